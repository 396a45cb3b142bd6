"""The calls that do it all at once: one map, or many."""

from typing import Any

from numpy.typing import ArrayLike

from fmscreen._base.arrays import as_rows
from fmscreen._base.public import public
from fmscreen.api.screener import Screener
from fmscreen.data.convert import TableLike
from fmscreen.data.digests import labels_digest
from fmscreen.data.labels import as_labels, encode_labels, tasks_of
from fmscreen.data.units import as_groups, units_of
from fmscreen.host.host import host_for
from fmscreen.options import Settings
from fmscreen.results.estimates import Estimates
from fmscreen.results.luck import having_seen
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Result
from fmscreen.results.verdicts import is_vacuous
from fmscreen.run.candidates import candidate_of
from fmscreen.run.evaluation import ReadyCandidate
from fmscreen.run.execution import Runner
from fmscreen.run.search_setup import SearchSetup
from fmscreen.search.sampling import Sampler
from fmscreen.search.scoring import Scorer


@public()
def min_accuracy(
    fmap: object,
    X: ArrayLike,
    y: ArrayLike,
    sampler: str | Sampler = Settings.sampler,
    scorer: str | Scorer = Settings.scorer,
    random_state: object = Settings.random_state,
    n_jobs: int | None = Settings.n_jobs,
    **options: Any,
) -> Result:
    """The certified R_min of one map on X as given. `options` are the other `Settings`."""
    options.update(sampler=sampler, scorer=scorer, random_state=random_state, n_jobs=n_jobs)
    settings = Settings.of(options, ranking=False)
    host = host_for(settings.plugins, settings.host)
    setup, candidate = SearchSetup.of(settings, host), candidate_of(fmap, host)
    made, rows = candidate.require_map(), as_rows(X)
    labels = as_labels(y, len(rows))
    tasks = tasks_of(labels, settings.sample_weight, settings.positive)
    groups = None if settings.groups is None else as_groups(settings.groups, len(rows))
    if (units := units_of(rows, labels, groups, settings.copies == "once")) is not None:
        tasks = [task.with_units(units, groups is not None) for task in tasks]
    with setup.spending(settings.resume) as setup:
        runner = Runner(tasks, setup, settings.n_jobs, settings.scheduler)
        result = runner.run_one(ReadyCandidate(candidate.name, made, rows, candidate.origin))
    if made.seen_labels and labels_digest(encode_labels(labels)[1]) in made.seen_labels:
        threshold = settings.threshold
        return having_seen(result, threshold, is_vacuous(threshold, setup.scorer, tasks))
    return result


@public()
def screen(
    maps: object, X: TableLike, y: ArrayLike, threshold: float | None = None, **options: Any
) -> Ranking:
    """Rank maps by certified score: a list, a dict from names, or None for the default catalogue.

    `options` are the other `Settings`. With `preprocess`, X is a table, and is prepared as on the
    command line. `holdout` is the fraction of rows to keep aside and test each certificate on, and
    `confirm` trains a QSVM for so many maps.
    """
    return Screener(X, y, copy=False, threshold=threshold, **options).rank(maps)


@public()
def dry_run(
    maps: object, X: TableLike, y: ArrayLike, threshold: float | None = None, **options: Any
) -> Estimates:
    """The circuits, shots and epsilon that `screen` would take with the same arguments."""
    return Screener(X, y, copy=False, threshold=threshold, **options).dry_run(maps)

"""The two calls that users make: one map, or many."""

import contextlib
import functools
import numbers
import os
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fmscreen import parallel
from fmscreen.arrays import as_rows
from fmscreen.errors import PluginError
from fmscreen.hosting.candidates import Candidate, candidates_of, feature_map
from fmscreen.ranking import Ranking
from fmscreen.results import Result
from fmscreen.rows.features import Features
from fmscreen.rows.study import Study
from fmscreen.running import execution
from fmscreen.search.evaluation import failure
from fmscreen.search.scoring import as_labels, tasks_of
from fmscreen.settings import Settings
from fmscreen.specs import require
from fmscreen.validation.baselines import simple_baselines
from fmscreen.validation.conclusions import conclusions
from fmscreen.validation.holdout import with_holdout

Progress = Callable[[Result, int, int], None]
# The settings that decide results and are JSON as they stand.
_PLAIN_SETTINGS = ("threshold", "random_state", "max_weight", "top", "memory", "shots", "delta")


def min_accuracy(
    fmap: Any,
    X: Any,
    y: Any,
    sampler: Any = "auto",
    scorer: Any = "accuracy",
    random_state: Any = 0,
    n_jobs: int | None = None,
    **options: Any,
) -> Result:
    """The certified R_min of one map on X as given. `options` are the other `Settings`."""
    settings = Settings.of(
        sampler=sampler, scorer=scorer, random_state=random_state, n_jobs=n_jobs, **options
    )
    made, rows = feature_map(fmap, settings.host), as_rows(X)
    tasks = tasks_of(as_labels(y, len(rows)), settings.sample_weight, settings.positive)
    name = made.name or type(made).__name__
    return execution.run_single(name, made, rows, tasks, settings)


def screen(
    maps: Any,
    X: Any,
    y: Any,
    threshold: float | None = None,
    *,
    preprocess: bool = False,
    qubits: int | None = None,
    raw: bool = False,
    holdout: float | None = None,
    confirm: int | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Ranking:
    """Rank maps by certified score: a list, a dict from names, or None for the default catalogue.

    With `preprocess`, X is a table, and is prepared as on the command line, with `qubits` and
    `raw`. `holdout` is the fraction of rows to keep aside and test each certificate on. `confirm`
    trains a QSVM for so many maps. `resume` is a file that keeps finished results for a later call.
    `progress` is called with each result, the number done and the total. `options` are the other
    `Settings`, as for `min_accuracy`.
    """
    settings = Settings.of(threshold=threshold, **options)
    whole = isinstance(confirm, numbers.Integral) and not isinstance(confirm, bool) and confirm >= 0
    require(confirm is None or whole, "confirm", confirm, "a number of maps, such as 10")
    usable = progress is None or callable(progress)
    require(usable, "progress", progress, "a function of a result, the number done and the total")
    candidates = candidates_of(maps, settings.host)
    study = Study(
        X,
        y,
        preprocess=preprocess,
        qubits=qubits,
        raw=raw,
        holdout=holdout,
        random_state=settings.random_state,
        sample_weight=settings.sample_weight,
        positive=settings.positive,
    )
    baselines, notes = [], list(study.notes)
    with contextlib.suppress(PluginError):  # each candidate will report a broken scorer
        baselines = simple_baselines(study, settings.made_scorer, settings.scorer_name)
    results = _rank(candidates, study, settings, resume, progress)
    if study.held:
        results = _hold_out(results, study, settings)
    preprocessing = _preprocessing(results, study.features) if preprocess else []
    notes += map(functools.partial(_describe, among=len(preprocessing)), preprocessing)
    if confirm:
        from fmscreen.validation.confirmation import Trial

        trial = Trial(study, settings)
        results = trial.confirm(results, int(confirm))
        baselines += trial.classical()
        notes += trial.notes
    recorded = {
        "maps": dict(sorted((name, fmap.spec if fmap else None) for name, fmap, _ in candidates)),
        "sampler": settings.sampler_name,
        "scorer": settings.scorer_name,
        **{name: getattr(settings, name) for name in _PLAIN_SETTINGS},
        "fast": bool(settings.fast),
        "positive": study.positive,
        "device": None if settings.device is None else type(settings.device).__name__,
        "preprocess": bool(preprocess),
        "qubits": study.features.qubits,
        "raw": bool(raw),
        "holdout": float(holdout) if holdout else None,
        "confirm": int(confirm) if confirm else None,
    }
    ranking = Ranking(results, study.data, recorded, study.split, preprocessing, baselines, notes)
    ranking.features, ranking.settings = study.features, settings
    ranking.labels, ranking.tasks = study.train.labels, study.train.tasks
    ranking.notes += conclusions(ranking, settings.made_scorer)
    return ranking


def _rank(
    candidates: list[Candidate],
    study: Study,
    settings: Settings,
    resume: str | os.PathLike[str] | None,
    progress: Progress | None,
) -> list[Result]:
    results: list[Result] = []
    lock, maps = threading.Lock(), {name: fmap for name, fmap, _ in candidates}

    def finished(result: Result) -> None:
        if result.feature_map is not maps[result.name]:  # it came from another process
            result = replace(result, feature_map=maps[result.name])
        with lock:
            results.append(result)
            if progress:
                progress(result, len(results), len(candidates))

    arguments = (candidates, study.features, study.train.tasks, settings, finished)
    if resume is None:
        execution.run_all(*arguments)
    else:
        from fmscreen.running.resume import run_resumable

        run_resumable(resume, *arguments)
    return sorted(results, key=lambda result: result.order)


def _hold_out(results: list[Result], study: Study, settings: Settings) -> list[Result]:
    held, results = study.held, list(results)
    assert held is not None

    def test(place: int) -> None:
        result, fmap = results[place], results[place].feature_map
        if fmap is None or result.verdict == "error":
            return
        try:
            X = study.features.for_map(fmap, held.X)
            results[place] = with_holdout(result, fmap, X, held.tasks, settings, len(results))
        except Exception as error:
            note = f"The held-out rows failed: {failure(result.name, fmap, error).error}"
            results[place] = replace(result, notes=[*result.notes, note])

    qubits = max(min(result.n_qubits or 0, 40) for result in results)
    room = settings.memory // (len(held.labels) * 32 << qubits)
    jobs = min(parallel.count_jobs(settings.n_jobs), len(results), room)
    parallel.for_each(lambda: test, range(len(results)), jobs)
    return results


def _preprocessing(results: list[Result], features: Features) -> list[dict[str, Any]]:
    """Each distinct preprocessor with the maps that it served, the most used first."""
    served: dict[str, dict[str, Any]] = {}
    for result in sorted(results, key=lambda result: result.name):
        if result.feature_map is not None and result.verdict != "error":
            fitted = features.preprocessor_for(result.feature_map)
            if (description := fitted.describe()) not in served:
                saved = {"description": description, "maps": [], "preprocessor": fitted.to_dict()}
                served[description] = saved
            served[description]["maps"].append(result.name)
    return sorted(served.values(), key=lambda one: -len(one["maps"]))


def _describe(preprocessing: dict[str, Any], among: int) -> str:
    names = preprocessing["maps"]
    whom = "" if among == 1 else f" for {names[0] if len(names) == 1 else f'{len(names)} maps'}"
    return f"Preprocessing{whom}: {preprocessing['description']}."

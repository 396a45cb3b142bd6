"""The two calls that users make: one map, or many."""

import threading
from collections.abc import Callable
from typing import Any

from fmscreen import execution, parallel
from fmscreen.arrays import as_rows
from fmscreen.candidates import candidates_of, feature_map
from fmscreen.evaluation import evaluate, plain_label
from fmscreen.features import Features
from fmscreen.ranking import Ranking
from fmscreen.results import Result
from fmscreen.scoring import as_labels, encode_labels, tasks_of
from fmscreen.settings import Settings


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
    return evaluate(name, made, rows, tasks, settings, parallel.count_jobs(n_jobs))


def screen(
    maps: Any,
    X: Any,
    y: Any,
    threshold: float | None = None,
    *,
    preprocess: bool = False,
    qubits: int | None = None,
    raw: bool = False,
    progress: Callable[[Result, int, int], None] | None = None,
    **options: Any,
) -> Ranking:
    """Rank maps by certified score: a list, a dict from names, or None for the default catalogue.

    With `preprocess`, X is a table, and is prepared as on the command line, with `qubits` and
    `raw`. `progress` is called with each result, the number done and the total. `options` are
    the other `Settings`, as for `min_accuracy`.
    """
    settings = Settings.of(threshold=threshold, **options)
    candidates = candidates_of(maps, settings.host)
    features = Features(X, preprocess, qubits, raw)
    labels = as_labels(y, len(features))
    tasks = tasks_of(labels, settings.sample_weight, settings.positive)
    results: list[Result] = []
    lock = threading.Lock()

    def finished(result: Result) -> None:
        with lock:
            results.append(result)
            if progress:
                progress(result, len(results), len(candidates))

    execution.run_all(candidates, features, tasks, settings, finished)
    results.sort(key=lambda result: result.order)
    data = {"rows": len(labels), "classes": list(map(plain_label, encode_labels(labels)[0]))}
    return Ranking(results, data, {}, [], [], features, labels, tasks, settings)

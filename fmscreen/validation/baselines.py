"""What the same rows give without a quantum map: the majority, and the best single feature."""

import math
from typing import NamedTuple

import numpy as np

from fmscreen.arrays import Floats
from fmscreen.maps.axes import AxisSpace
from fmscreen.maps.sources import Found, MatrixSource
from fmscreen.results import Baseline
from fmscreen.rows.study import Study
from fmscreen.search import scanning
from fmscreen.search.judging import Judge, clearances
from fmscreen.search.scoring import Scorer, Task


class Columns(NamedTuple):
    """Every feature, imputed and encoded but not reduced."""

    names: list[str]
    train: Floats
    held: Floats | None


def columns_of(study: Study) -> Columns:
    if not study.features.preprocess:
        return Columns(study.data["features"], study.train.X, study.held.X if study.held else None)
    from fmscreen.data import Preprocessor

    encoder = Preprocessor.fit(study.train.X, raw=True)
    train, names = encoder.encode(study.train.X)
    return Columns(names, train, encoder.encode(study.held.X)[0] if study.held else None)


def simple_baselines(study: Study, scorer: Scorer, scorer_name: str) -> list[Baseline]:
    """Both are scored as a map is: by the same scorer, and pair by pair."""
    names, train, held = columns_of(study)
    if scorer.gap:  # a gap is measured on the range of a Pauli axis
        low, half = train.min(axis=0), np.ptp(train, axis=0) / 2
        half[half == 0] = 1
        train, held = (train - low) / half - 1, None if held is None else (held - low) / half - 1
    source = MatrixSource(AxisSpace(len(names)), train, epsilon=0.0)
    judges = [Judge(source, task, scorer, scorer_name, 1) for task in study.train.tasks]
    for judge in judges:
        scanning.scan(judge, None, None, 1)

    def mean_score(cuts: list[Found], X: Floats, tasks: list[Task]) -> float:
        scores = (_score(cut, X, task, scorer) for cut, task in zip(cuts, tasks, strict=True))
        return math.fsum(scores) / len(cuts)

    def baseline(name: str, cuts: list[Found]) -> Baseline:
        score, held_score = mean_score(cuts, train, study.train.tasks), None
        if study.held and held is not None:
            held_score = mean_score(cuts, held, study.held.tasks)
        used = dict.fromkeys(names[cut.axis] for cut in cuts if cut.weight)
        return Baseline(name, score, False, held_score, ", ".join(used))

    return [
        baseline("majority", [judge.constant for judge in judges]),
        baseline("single feature", [judge.best for judge in judges]),
    ]


def _score(cut: Found, X: Floats, task: Task, scorer: Scorer) -> float:
    values = X[:, cut.axis] if cut.weight else np.ones(len(X))
    own = values if task.rows is None else values[task.rows]
    counted = clearances(own, task.positive, cut.threshold, cut.sign) > scorer.gap
    return float(scorer.score(counted, task))

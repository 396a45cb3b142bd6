"""What the same rows give without a quantum map: the majority, and the best single feature."""

import math
from typing import NamedTuple

import numpy as np

from fmscreen._base.arrays import Floats, Indices
from fmscreen.data import Preprocessor, Table
from fmscreen.data.labels import Task
from fmscreen.data.table import take_rows
from fmscreen.maps.axes import AxisSpace
from fmscreen.maps.sources import Found, MatrixSource
from fmscreen.results.records import Baseline
from fmscreen.run.split_data import SplitData
from fmscreen.search import scanning
from fmscreen.search.certificates import sums_of
from fmscreen.search.leaderboard import Leaderboard
from fmscreen.search.scoring import CheckedScorer


class EncodedColumns(NamedTuple):
    """Every feature, imputed and encoded but not reduced."""

    names: list[str]
    train: Floats
    held: Floats | None


def columns_of(data: SplitData, rows: Indices | None = None) -> EncodedColumns:
    """`rows` chooses among the training rows."""
    X = data.train.X if rows is None else take_rows(data.train.X, rows)
    if not isinstance(X, Table):
        return EncodedColumns(data.names, X, np.asarray(data.held.X) if data.held else None)
    encoder = Preprocessor.fit(data.train.X, raw=True)
    train, names = encoder.encode(X)
    return EncodedColumns(names, train, encoder.encode(data.held.X)[0] if data.held else None)


def simple_baselines(data: SplitData, scorer: CheckedScorer) -> list[Baseline]:
    """Both are scored as a map is: by the same scorer, and pair by pair."""
    names, train, held = columns_of(data)
    if scorer.gap:  # a gap is measured on the range of a Pauli axis
        low, half = train.min(axis=0), np.ptp(train, axis=0) / 2
        half[half == 0] = 1
        train, held = (train - low) / half - 1, None if held is None else (held - low) / half - 1

    def source_of(X: Floats) -> MatrixSource:
        return MatrixSource(AxisSpace(len(names)), X, epsilon=0.0)

    boards = [Leaderboard(source_of(train), task, scorer) for task in data.train.tasks]
    for board in boards:
        scanning.scan(board, None, None)

    def baseline(name: str, cuts: list[Found]) -> Baseline:
        rules = [board.rule(cut) for board, cut in zip(boards, cuts, strict=True)]

        def mean_score(X: Floats, tasks: list[Task]) -> float:
            each = zip(rules, sums_of(source_of(X), rules, tasks), tasks, strict=True)
            scores = (rule.count(sums.values, task, scorer, 0.0).score for rule, sums, task in each)
            return math.fsum(scores) / len(tasks)

        held_score = mean_score(held, data.held.tasks) if data.held and held is not None else None
        used = dict.fromkeys(names[cut.axis] for cut in cuts if cut.weight)
        return Baseline(
            name, mean_score(train, data.train.tasks), False, held_score, ", ".join(used)
        )

    return [
        baseline("majority", [board.constant for board in boards]),
        baseline("single feature", [board.best for board in boards]),
    ]

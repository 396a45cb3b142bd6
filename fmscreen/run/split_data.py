"""The data of one run: checked, described, and split into training and held-out rows."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Flags, Floats, Indices, as_rows
from fmscreen._base.errors import InputError
from fmscreen.data import Column, Table, as_table, digests, splitting, useful_columns
from fmscreen.data.convert import TableLike
from fmscreen.data.labels import Label, Task, as_labels, encode_labels, plain_label, tasks_of
from fmscreen.data.table import position_names, take_rows
from fmscreen.options import Settings
from fmscreen.results.context import DataSummary, Split
from fmscreen.run.features import Features


@dataclass(frozen=True)
class Rows:
    """Labelled rows, before any preprocessing."""

    X: Floats | Table
    codes: Indices  # each row's class from 0; with `positive`, 1 for those labels and else 0
    weights: Floats
    tasks: list[Task]


class SplitData:
    """What a ranking is made on, and `verify` builds again. `features` sees `train` only."""

    def __init__(self, X: TableLike, y: ArrayLike, settings: Settings) -> None:
        self.notes: list[str] = []
        self._X = self._as_table(X, y) if settings.preprocess else as_rows(X)
        self.names = _column_names(X, self._X)
        labels = as_labels(y, len(self._X))
        tasks = tasks_of(labels, settings.sample_weight, settings.positive)
        self._classes, self._codes = classes, codes = encode_labels(labels)
        given = settings.sample_weight
        self._weights = None if given is None else np.array(given, float)
        self.positive: list[Label] | None = None  # the labels set against the rest
        if settings.positive is not None:
            self.positive = [plain_label(classes[c]) for c in np.unique(codes[tasks[0].positive])]
            classes, codes = list(tasks[0].classes), tasks[0].positive.astype(np.intp)
        weights = np.ones(len(labels)) if self._weights is None else self._weights
        self.train = Rows(self._X, codes, weights, tasks)
        self.held: Rows | None = None
        self.split: Split | None = None
        if settings.holdout:
            self._hold_out(settings.holdout, settings.random_state, classes)
        self.features = Features(self.train.X, settings.qubits, settings.raw)

    @cached_property
    def summary(self) -> DataSummary:
        return DataSummary(
            len(self._codes),
            self.names,
            list(map(plain_label, self._classes)),
            digests.rows_digest(self._X, self._classes, self._codes),
            None if self._weights is None else digests.weights_digest(self._weights),
        )

    def _as_table(self, X: TableLike, y: ArrayLike) -> Table:
        """A table stays whole. Anything else loses its useless columns."""
        table = as_table(X)
        if table is not X:
            label = Column(str(getattr(y, "name", "y")), encode_labels(as_labels(y, len(table)))[1])
            table, self.notes = useful_columns(table, label)
        for column in table.columns:
            column.check()
        return table

    def _hold_out(self, fraction: float, seed: int, classes: list[object]) -> None:
        rows = self.train
        counts = np.bincount(rows.codes)
        if counts.min() < 2:
            raise InputError(
                f"Class {classes[counts.argmin()]!r} has one row, and a hold-out needs two or more "
                "of each class. Drop that class, or leave the hold-out off."
            )
        size = math.ceil(round(fraction * len(rows.codes), 6))
        held = splitting.choose(rows.codes, size, seed, spare=1)
        self.train, self.held = (
            Rows(
                take_rows(rows.X, np.flatnonzero(part)),
                rows.codes[part],
                rows.weights[part],
                [_task_within(task, part) for task in rows.tasks],
            )
            for part in (~held, held)
        )
        self.split = Split(
            len(self.train.codes), len(self.held.codes), np.flatnonzero(held).tolist()
        )


def _task_within(task: Task, part: Flags) -> Task:
    own = part if task.rows is None else part[task.rows]
    within = Task(task.positive[own], task.weights[own], task.classes)
    totals = np.bincount(within.positive, within.weights, 2)
    if not totals.all():
        raise InputError(
            f"The hold-out leaves class {task.classes[totals.argmin()]!r} no sample weight on one "
            "side of the split. Drop the rows of zero weight."
        )
    if task.rows is None:
        return within
    places = (np.cumsum(part) - 1)[task.rows[own]]
    return Task(within.positive, within.balanced_weights(), task.classes, places)


def _column_names(given: Any, X: Floats | Table) -> list[str]:
    if isinstance(X, Table):
        return X.names
    return [*map(str, given.columns)] if hasattr(given, "columns") else position_names(X.shape[1])

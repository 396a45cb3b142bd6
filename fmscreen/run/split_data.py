"""The data of one run: checked, described, and split into training and held-out rows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen._base.errors import InputError
from fmscreen._base.resume_file import digest
from fmscreen._base.wording import counted
from fmscreen.data import Table, digests, splitting
from fmscreen.data.convert import TableLike
from fmscreen.data.labels import Label, Task, as_weights, encode_labels, plain_label, tasks_of
from fmscreen.data.table import position_names, take_rows
from fmscreen.data.units import compact, units_of
from fmscreen.maps.base import FeatureMap
from fmscreen.options import Settings
from fmscreen.results.context import DataSummary, Split
from fmscreen.run.features import Features
from fmscreen.run.given_data import given_data


@dataclass(frozen=True)
class Rows:
    """Labelled rows, before any preprocessing."""

    X: Floats | Table
    codes: Indices  # each row's class from 0; with `positive`, 1 for those labels and else 0
    weights: Floats
    tasks: list[Task]
    units: Indices | None  # equal for rows that are not independent


class SplitData:
    """What a ranking is made on, and `verify` builds again. `features` sees `train` only."""

    def __init__(self, X: TableLike, y: ArrayLike, settings: Settings) -> None:
        self._X, labels, self._groups, self._n_rows, self.notes = given_data(X, y, settings)
        self.names, self.grouped = _column_names(X, self._X), self._groups is not None
        n_test, given = len(labels) - self._n_rows, settings.sample_weight
        weights = as_weights(given, self._n_rows)
        self._weights = None if given is None else weights
        weights = np.r_[weights, np.ones(n_test)] if n_test else weights
        tasks = tasks_of(labels, None if given is None else weights, settings.positive)
        self._classes, self._codes = classes, codes = encode_labels(labels)
        self.positive: list[Label] | None = None  # the labels set against the rest
        if settings.positive is not None:
            self.positive = [plain_label(classes[c]) for c in np.unique(codes[tasks[0].positive])]
            classes, codes = list(tasks[0].classes), tasks[0].positive.astype(np.intp)
        units = units_of(self._X, self._codes, self._groups, settings.copies == "once")
        self.train = whole = Rows(self._X, codes, weights, tasks, units)
        self.held: Rows | None = None
        self.split: Split | None = None
        self.notes += self._unit_notes(units)
        if n_test:
            self._set_apart(whole, classes)
        elif settings.holdout:
            held = _held_out(whole, settings.holdout, settings.random_state, classes)
            self._divide(whole, ~held, held, classes, np.flatnonzero(held).tolist())
        elif units is not None:
            self.train = replace(whole, tasks=[t.with_units(units, self.grouped) for t in tasks])
        one_only = not settings.certify and (settings.shots or settings.device is not None)
        self.features = Features(
            self.train.X, settings.qubits, settings.preparation, self.train.codes, bool(one_only)
        )

    @cached_property
    def summary(self) -> DataSummary:
        own = slice(self._n_rows)
        return DataSummary(
            self._n_rows,
            self.names,
            list(map(plain_label, self._classes)),
            self._digest(own),
            None if self._weights is None else digests.weights_digest(self._weights),
            groups_digest=None
            if self._groups is None
            else digests.groups_digest(self._groups[own]),
        )

    @cached_property
    def labels_digests(self) -> tuple[str, ...]:
        """Of all the given rows' labels, and of the training rows'."""
        held = self.split.held_out if self.split else []
        own = self._codes[: self._n_rows]
        return digests.labels_digest(own), digests.labels_digest(np.delete(own, held))

    def were_seen_by(self, fmap: FeatureMap | None) -> bool:
        return bool(fmap and fmap.seen_labels and {*fmap.seen_labels} & {*self.labels_digests})

    def _digest(self, rows: slice) -> str:
        X = self._X.take(rows) if isinstance(self._X, Table) else self._X[rows]
        return digests.rows_digest(X, self._classes, self._codes[rows])

    def _unit_notes(self, units: Indices | None) -> list[str]:
        own = compact(None if units is None else units[: self._n_rows])
        if own is None:
            return []
        count = int(own.max()) + 1
        rule = "stay together in every split, and count once in every bound."
        if self.grouped:
            return [f"The rows form {counted(count, 'group')}, which {rule}"]
        return [f"{self._n_rows - count:,} of the rows repeat others. A row and its copies {rule}"]

    def _set_apart(self, whole: Rows, classes: list[object]) -> None:
        """A test row that copies a training row, or shares its group, would test nothing."""
        train = np.arange(len(whole.codes)) < self._n_rows
        held = ~train if whole.units is None else ~np.isin(whole.units, whole.units[train])
        kin = "share a group with, or repeat," if self.grouped else "repeat"
        if not held.any():
            raise InputError(f"All the test rows {kin} training rows, so they can test nothing.")
        if lost := int(np.count_nonzero(~train & ~held)):
            self.notes.append(f"Left out {lost:,} of the test rows, which {kin} training rows.")
        groups = "" if self._groups is None else digests.groups_digest(self._groups)
        self._divide(
            whole, train, held, classes, [], digest(self._digest(slice(self._n_rows, None)), groups)
        )

    def _divide(
        self,
        whole: Rows,
        train: Flags,
        held: Flags,
        classes: list[object],
        held_out: list[int],
        test_digest: str | None = None,
    ) -> None:
        for part, name in (train, "training"), (held, "test" if test_digest else "held-out"):
            if not (counts := np.bincount(whole.codes[part], minlength=len(classes))).all():
                cause = "" if whole.units is None else ", as copies and groups stay together"
                raise InputError(
                    f"The {name} rows have none of class {classes[counts.argmin()]!r}{cause}. Give "
                    "more rows of that class, or drop it."
                )
        self.train, self.held = (self._part(whole, part) for part in (train, held))
        self.split = Split(len(self.train.codes), len(self.held.codes), held_out, test_digest)

    def _part(self, whole: Rows, part: Flags) -> Rows:
        units = compact(None if whole.units is None else whole.units[part])
        tasks = [_task_within(task, part).with_units(units, self.grouped) for task in whole.tasks]
        X = take_rows(whole.X, np.flatnonzero(part))
        return Rows(X, whole.codes[part], whole.weights[part], tasks, units)


def _held_out(rows: Rows, fraction: float, seed: int, classes: list[object]) -> Flags:
    """That share of the units of each class."""
    counts = np.bincount(rows.codes)
    if counts.min() < 2:
        raise InputError(
            f"Class {classes[counts.argmin()]!r} has one row, and a hold-out needs two or more "
            "of each class. Drop that class or, in a ranking, leave the hold-out off."
        )
    strata = rows.codes if rows.units is None else splitting.strata_of(rows.codes, rows.units)
    held = splitting.choose(strata, math.ceil(round(fraction * len(strata), 6)), seed, spare=1)
    return held if rows.units is None else held[rows.units]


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

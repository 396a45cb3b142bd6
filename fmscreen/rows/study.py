"""The data of one run: checked, described, and split into training and held-out rows."""

import hashlib
import json
import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from fmscreen.arrays import Flags, Floats, Indices
from fmscreen.errors import InputError
from fmscreen.rows import splitting
from fmscreen.rows.features import Features
from fmscreen.search.evaluation import plain_label
from fmscreen.search.scoring import Task, as_labels, encode_labels, tasks_of
from fmscreen.specs import require

_DIGEST_CELLS = 1 << 16


@dataclass(frozen=True)
class Rows:
    """Labelled rows, before any preprocessing."""

    X: Any  # an array, or a Table
    labels: np.ndarray
    codes: Indices  # each row's class from 0; with `positive`, 1 for those labels and else 0
    weights: Floats
    tasks: list[Task]


class Study:
    """What `screen` works on, and `verify` builds again. `features` sees the training rows only."""

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        preprocess: bool = False,
        qubits: int | None = None,
        raw: bool = False,
        holdout: float | None = None,
        random_state: int = 0,
        sample_weight: Any = None,
        positive: Any = None,
    ) -> None:
        fraction = holdout is None or (isinstance(holdout, numbers.Real) and 0 <= holdout < 1)
        require(fraction, "holdout", holdout, "a fraction of the rows, such as 0.25")
        self.notes: list[str] = []
        if preprocess:
            from fmscreen.data import Column, Table, as_table, useful_columns

            if not isinstance(X, Table):
                X = as_table(X)
                label = Column(str(getattr(y, "name", "y")), encode_labels(as_labels(y, len(X)))[1])
                X, self.notes = useful_columns(X, label)
        self.features = whole = Features(X, preprocess, qubits, raw)
        labels = as_labels(y, len(whole))
        tasks = tasks_of(labels, sample_weight, positive)
        classes, codes = encode_labels(labels)
        weights = np.ones(len(labels)) if sample_weight is None else np.array(sample_weight, float)
        self.data: dict[str, Any] = {
            "rows": len(labels),
            "features": whole.data.names if preprocess else _column_names(X, whole.data),
            "classes": list(map(plain_label, classes)),
            "digest": _digest(whole, classes, codes),
            "weights_digest": None if sample_weight is None else _weights_digest(weights),
        }
        self.positive: list[Any] | None = None  # the labels set against the rest
        if positive is not None:
            self.positive = [self.data["classes"][c] for c in np.unique(codes[tasks[0].positive])]
            classes, codes = list(tasks[0].classes), tasks[0].positive.astype(np.intp)
        self.train = Rows(whole.data, labels, codes, weights, tasks)
        self.held: Rows | None = None
        self.split: dict[str, Any] | None = None
        if holdout:
            self._hold_out(holdout, random_state, classes)

    def _hold_out(self, fraction: float, seed: int, classes: list[Any]) -> None:
        whole, rows = self.features, self.train
        counts = np.bincount(rows.codes)
        if counts.min() < 2:
            raise InputError(
                f"Class {classes[counts.argmin()]!r} has one row, and a hold-out needs two or more "
                "of each class. Drop that class, or leave the hold-out off."
            )
        size = math.ceil(round(fraction * len(whole), 6))
        held = splitting.choose(rows.codes, size, seed, spare=1)
        self.train, self.held = (
            Rows(
                whole.take(np.flatnonzero(part)),
                rows.labels[part],
                rows.codes[part],
                rows.weights[part],
                [_task_within(task, part) for task in rows.tasks],
            )
            for part in (~held, held)
        )
        self.features = Features(self.train.X, whole.preprocess, whole.qubits, whole.raw)
        self.split = {
            "training_rows": len(self.train.labels),
            "holdout_rows": len(self.held.labels),
            "held_out": np.flatnonzero(held).tolist(),
        }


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


def _column_names(X: Any, rows: Floats) -> list[str]:
    if hasattr(X, "columns"):
        return [str(name) for name in X.columns]
    return [f"column {index}" for index in range(rows.shape[1])]


def _digest(features: Features, classes: list[Any], codes: Indices) -> str:
    """SHA-256 of the values, row by row. Names, types and the way of saving play no part."""
    digest, columns = hashlib.sha256(), []
    whole = [int(c) if isinstance(c, float) and c.is_integer() else c for c in classes]
    digest.update(json.dumps([len(codes), list(map(str, whole))]).encode())
    digest.update(codes.astype("<i8").data)
    for place, column in enumerate(features.data.columns if features.preprocess else ()):
        values = column.values
        if column.categories is not None:
            used = np.unique(column.present)
            digest.update(json.dumps([place, [column.categories[c] for c in used]]).encode())
            values = np.searchsorted(used, values)
        missing = column.missing
        columns.append(np.where(missing, np.nan, values) if missing.any() else values)
    step = max(256 if columns else 1, _DIGEST_CELLS // (len(columns) or features.data.shape[1]))
    for first in range(0, len(codes), step):
        span = slice(first, first + step)
        block = np.array([c[span] for c in columns]).T if columns else features.data[span]
        digest.update(np.ascontiguousarray(block + 0.0, "<f8").data)  # -0.0 becomes 0.0
    return digest.hexdigest()


def _weights_digest(weights: Floats) -> str:
    return hashlib.sha256((weights + 0.0).astype("<f8").data).hexdigest()

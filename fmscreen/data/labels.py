"""Labels, and the two-class tasks that they make."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Flags, Floats, Indices, read_only
from fmscreen._base.errors import InputError, suggest
from fmscreen._base.public import public
from fmscreen.data.units import compact

MAX_CLASSES = 30

type Label = str | bool | int | float  # a class as JSON holds it


@public()
@dataclass(frozen=True)
class Task:
    """Two classes to tell apart. Each array has one entry for each of the task's rows."""

    positive: Flags
    weights: Floats  # sample weights; in a pair of a multiclass problem, balanced between classes
    classes: tuple[object, object] = (False, True)  # the negative and the positive label
    rows: Indices | None = None  # which rows of X take part; None for all
    units: Indices | None = None  # equal for rows that are not independent; None if all are
    grouped: bool = False  # whether a unit's rows may differ, and are not only copies

    def __post_init__(self) -> None:
        # Every candidate's scorer is given them.
        for name in "positive", "weights", "rows", "units":
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, read_only(np.asarray(array)))

    def __reduce__(self) -> tuple[type[Task], tuple[object, ...]]:
        return Task, tuple(getattr(self, field.name) for field in fields(self))

    def own(self, values: Floats) -> Floats:
        """The task's own rows of values whose last dimension runs over all the rows."""
        return values if self.rows is None else values[..., self.rows]

    def with_units(self, units: Indices | None, grouped: bool) -> Task:
        """Given the unit of each row of X."""
        own = compact(units if units is None or self.rows is None else units[self.rows])
        return self if own is None else replace(self, units=own, grouped=grouped)

    @cached_property
    def even(self) -> bool:
        """Whether every weight is 1."""
        return not np.count_nonzero(self.weights != 1)

    @cached_property
    def class_sizes(self) -> tuple[int, int]:
        """The rows in the smaller class, and in the larger."""
        positives = int(np.count_nonzero(self.positive))
        few, many = sorted((positives, len(self.positive) - positives))
        return few, many

    def balanced_weights(self) -> Floats:
        """`weights`, rescaled so that the two classes weigh the same."""
        weights, largest = self.weights, self.weights.max()
        if largest > 2**20 or (weights % 1).any():  # whole numbers stay whole, so ties stay exact
            weights = weights / largest
        totals = np.bincount(self.positive, weights, 2)
        if math.isclose(*totals, rel_tol=1e-13):
            return self.weights
        return weights * np.where(self.positive, *totals)


def as_labels(y: ArrayLike, n_rows: int) -> np.ndarray:
    """`y` as one label for each row."""
    try:
        labels = np.asarray(y)
    except ValueError:
        raise InputError("y must hold one label a row, but its entries differ in length.") from None
    if (classes := from_one_hot(labels)) is not labels:
        labels = np.asarray(y.columns)[classes] if hasattr(y, "columns") else classes
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise InputError(f"y must hold one label a row, but has shape {labels.shape}.")
    if len(labels) != n_rows:
        raise InputError(f"X has {n_rows} rows, but y has {len(labels)} labels.")
    if labels.dtype.kind == "O" or (labels.dtype.kind == "U" and not hasattr(y, "dtype")):
        missing = np.array([_is_missing(label) for label in np.asarray(y, object).ravel()])
    else:
        missing = ~np.isfinite(labels) if labels.dtype.kind == "f" else labels != labels
    if missing.any():
        raise InputError(f"y is missing, NaN or infinite at row {missing.argmax()}; drop that row.")
    return labels


def from_one_hot(labels: np.ndarray) -> np.ndarray:
    """The place of each row's one 1, if every row is such. Anything else is left as it is."""
    if labels.ndim != 2 or labels.shape[1] < 2 or labels.dtype.kind not in "biuf":
        return labels
    single = (np.count_nonzero(labels, axis=1) == 1) & (labels.sum(axis=1) == 1)
    return labels.argmax(axis=1) if single.all() else labels


def _is_missing(label: Any) -> bool:
    equal = label == label  # pandas' NA gives NA
    return label is None or not isinstance(equal, bool | np.bool_) or not equal


def encode_labels(labels: np.ndarray) -> tuple[list[object], Indices]:
    """The sorted classes as plain Python values, and each row's place among them."""
    if labels.dtype.kind in "biuf":  # two classes, the usual case, need no sort
        low, high = labels.min(), labels.max()
        later = labels == high
        if low != high and np.count_nonzero(later) + np.count_nonzero(labels == low) == len(labels):
            return [low.item(), high.item()], later.astype(np.intp)
    try:
        classes = np.unique(labels)
    except TypeError:
        raise InputError(
            "y mixes labels that cannot be sorted, such as numbers and text."
        ) from None
    plain = [c.item() if isinstance(c, np.generic) else c for c in classes.tolist()]
    return plain, np.searchsorted(classes, labels)


def tasks_of(
    labels: np.ndarray, sample_weight: ArrayLike | None = None, positive: object = None
) -> list[Task]:
    """One task for two classes, or for `positive` against the rest; otherwise one for each pair."""
    classes, codes = encode_labels(labels)
    weights = as_weights(sample_weight, len(labels))
    if len(classes) < 2:
        raise InputError(f"y has only one class, {classes[0]!r}; screening needs two.")
    if len(classes) > 2:
        _refuse_continuous(classes, len(labels), MAX_CLASSES if positive is None else len(labels))
    if positive is not None:
        chosen = _find_classes(positive, classes)
        rest = [label for code, label in enumerate(classes) if code not in chosen]
        names = (_group_name(rest), _group_name([classes[code] for code in chosen]))
        tasks = [Task(np.isin(codes, chosen), weights, names)]
    elif len(classes) == 2:
        tasks = [Task(codes == 1, weights, (classes[0], classes[1]))]
    else:
        tasks = []
        for low, high in itertools.combinations(range(len(classes)), 2):
            rows = np.flatnonzero((codes == low) | (codes == high))
            tasks.append(
                Task(codes[rows] == high, weights[rows], (classes[low], classes[high]), rows)
            )
    for task in tasks if sample_weight is not None else ():
        for label, total in zip(
            task.classes, np.bincount(task.positive, task.weights), strict=True
        ):
            if not total:
                raise InputError(f"Class {label!r} has zero sample weight; screening needs two.")
    if len(tasks) == 1:
        return tasks
    return [Task(t.positive, t.balanced_weights(), t.classes, t.rows) for t in tasks]


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = np.array(sample_weight, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold one number a row: {error}") from None
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight must have shape ({n_rows},), not {weights.shape}.")
    if not (np.isfinite(weights.sum()) and weights.min() >= 0):
        raise InputError("Every sample_weight must be finite, and zero or more.")
    return weights


def _refuse_continuous(classes: list[object], n_rows: int, most: int) -> None:
    fractional = any(isinstance(label, float) and not label.is_integer() for label in classes)
    if fractional or len(classes) > most or len(classes) > max(10, n_rows / 2):
        raise InputError(
            f"The target looks continuous: it has {len(classes)} different values"
            f"{', not all whole numbers,' if fractional else ''} in {n_rows} rows. fmscreen ranks "
            f"maps for classification, with at most {MAX_CLASSES} classes: choose another target, "
            "or cut this one into classes."
        )


def _find_classes(positive: Any, classes: list[object]) -> list[int]:
    """Labels may be typed as text, in any letter case."""
    single = isinstance(positive, str) or not isinstance(positive, Iterable)
    texts = [str(label).casefold() for label in classes]
    chosen = set()
    for label in [positive] if single else positive:
        if label in classes:
            chosen.add(classes.index(label))
        elif (text := str(label).strip().casefold()) in texts:
            chosen.add(texts.index(text))
        elif f"{text}.0" in texts:
            chosen.add(texts.index(f"{text}.0"))
        else:
            raise InputError(f"There is no class {label!r}. {suggest(text, map(str, classes))}")
    if not 0 < len(chosen) < len(classes):
        raise InputError("`positive` must name at least one class, and leave at least one out.")
    return sorted(chosen)


def _group_name(labels: list[object]) -> object:
    return labels[0] if len(labels) == 1 else " or ".join(map(str, labels))


def plain_label(label: object) -> Label:
    return label if isinstance(label, str | int | float) else str(label)

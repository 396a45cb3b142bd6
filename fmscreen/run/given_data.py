"""What the user gave, checked and in one piece: the rows, and below them any test rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Floats, as_rows, read_only
from fmscreen._base.errors import InputError
from fmscreen.data import Column, Table, as_table
from fmscreen.data.convert import TableLike
from fmscreen.data.labels import as_labels, encode_labels
from fmscreen.data.stacking import stacked
from fmscreen.data.units import as_groups
from fmscreen.data.usefulness import reasons_to_leave_out, subjects_in, without
from fmscreen.options import Settings


class GivenData(NamedTuple):
    X: Floats | Table
    labels: np.ndarray
    groups: np.ndarray | None
    n_rows: int  # without the test rows
    notes: list[str]


def given_data(X: TableLike, y: ArrayLike, settings: Settings) -> GivenData:
    """A `Table` stays whole. Any other table loses its useless columns."""
    rows = own = as_table(X) if settings.preprocess else as_rows(X)
    n_rows, notes = len(rows), list[str]()
    labels = own_labels = as_labels(y, n_rows)
    groups = None if settings.groups is None else as_groups(settings.groups, n_rows)
    if settings.test is not None:
        rows, labels, groups = _with_test_rows(rows, labels, groups, notes, *settings.test)
    if isinstance(rows, Table) and isinstance(own, Table):
        if own is not X:
            label = Column(str(getattr(y, "name", "y")), encode_labels(own_labels)[1])
            reasons = reasons_to_leave_out(own, label)
            if groups is None and (subjects := subjects_in(rows, reasons)):
                groups = np.nan_to_num(subjects.values, nan=-1)
            rows, left_out = without(rows, reasons)
            notes += left_out
        for column in rows.columns:
            column.check()
    return GivenData(rows, labels, groups, n_rows, notes)


def _with_test_rows(
    rows: Floats | Table,
    labels: np.ndarray,
    groups: np.ndarray | None,
    notes: list[str],
    X: Any,
    y: ArrayLike,
    test_groups: ArrayLike | None = None,
) -> tuple[Floats | Table, np.ndarray, np.ndarray | None]:
    if isinstance(rows, Table):
        rows = stacked(rows, as_table(X))
    elif (below := as_rows(X, "The test X")).shape[1] == rows.shape[1]:
        rows = read_only(np.vstack([rows, below]))
    else:
        raise InputError(f"The test X has {below.shape[1]} features, and X has {rows.shape[1]}.")
    n_test = len(rows) - len(labels)
    try:
        classes, codes = encode_labels(as_labels(y, n_test))
    except InputError as error:
        raise InputError(f"In the test data: {error}") from None
    known, own_codes = encode_labels(labels)
    if unknown := [label for label in classes if label not in known]:
        raise InputError(f"The test rows have the class {unknown[0]!r}, which no training row has.")
    examples = labels[[np.argmax(own_codes == known.index(label)) for label in classes]]
    if test_groups is not None:
        if groups is None:
            raise InputError("The test rows have groups, so give the training rows `groups` too.")
        more = as_groups(test_groups, n_test, "The test groups")
        numeric = groups.dtype.kind in "biuf" and more.dtype.kind in "biuf"
        groups = np.concatenate([one if numeric else one.astype(str) for one in (groups, more)])
    elif groups is not None:
        notes.append("The test rows have no groups, so their bounds take each for a new subject.")
        groups = np.r_[np.unique(groups, return_inverse=True)[1], len(groups) + np.arange(n_test)]
    return rows, np.concatenate([labels, examples[codes]]), groups

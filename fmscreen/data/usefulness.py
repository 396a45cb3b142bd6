"""Which columns are features: not those that say nothing, nor those that give the label away."""

import re
from functools import cached_property

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.wording import listing
from fmscreen.data.labels import MAX_CLASSES
from fmscreen.data.selection import is_label_name
from fmscreen.data.table import MAX_CATEGORIES, Column, Table

SUBJECTS = "the ID of subjects with several rows each, which are groups"
CLOCK = "a clock"

_ID_WORDS = {"id", "ids", "uuid", "guid", "identifier"}
_COUNTER_WORDS = {"index", "idx", "row", "no", "nr", "number", "num", "key", "serial", "code"}
_SUBJECT_WORDS = {"patient", "subject", "participant", "person", "user", "customer", "client"}
_SUBJECT_WORDS |= {"student", "employee", "sample", "specimen", "case", "record", "account", "mrn"}
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "clock", "epoch", "t", "ts", "seconds"}
_EXPORTED_INDEX = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1|row\.?names", re.I)
_FEWEST_ROWS = 20  # in fewer, a feature may follow the label exactly by chance
_FEWEST_SUBJECTS = 8


class _Label:
    def __init__(self, column: Column) -> None:
        self.words, self._values = _words(column.name), column.values

    @cached_property
    def codes(self) -> np.ndarray:
        return np.unique(self._values, return_inverse=True)[1]

    @cached_property
    def in_blocks(self) -> bool:
        return _in_blocks(self._values)

    def follows_from(self, values: np.ndarray) -> bool:
        """Whether equal values always have equal labels."""
        _, first, level = np.unique(values, return_index=True, return_inverse=True)
        return bool((self.codes[first][level] == self.codes).all())

    def is_split_by(self, values: np.ndarray) -> bool:
        """Whether each class has a range of the values to itself."""
        enough = len(values) == len(self._values) >= _FEWEST_ROWS
        return enough and _in_blocks(self.codes[np.argsort(values)])


def useful_columns(table: Table, label: Column | None = None) -> tuple[Table, list[str]]:
    """The table without constant, empty, free-text, row-counter, clock and ID columns, and notes.

    With `label`, columns that give it away by the file's order, or as its copy, go as well.
    """
    return without(table, reasons_to_leave_out(table, label))


def reasons_to_leave_out(table: Table, label: Column | None) -> dict[str, str]:
    """By the name of each column that is no feature."""
    known = None if label is None else _Label(label)
    reasons = {column.name: _reason(column, known) for column in table.columns}
    if [*reasons.values()] == [CLOCK]:  # alone, it is a grid of the one feature
        return {}
    return {name: reason for name, reason in reasons.items() if reason}


def subjects_in(table: Table, reasons: dict[str, str]) -> Column | None:
    """The first column that was found to name subjects."""
    return next((one for one in table.columns if reasons.get(one.name) == SUBJECTS), None)


def without(table: Table, reasons: dict[str, str]) -> tuple[Table, list[str]]:
    notes = [
        f"Left out {listing([name for name in reasons if reasons[name] == reason])}: {reason}."
        for reason in dict.fromkeys(reasons.values())
    ]
    kept = tuple(column for column in table.columns if column.name not in reasons)
    if not kept:
        raise InputError(
            f"No feature column is left. {' '.join(notes)} Name the features with --columns."
        )
    return Table(kept, table.left_out + len(reasons)), notes


def _reason(column: Column, label: _Label | None) -> str | None:
    values = column.present
    if not len(values):
        return "empty"
    if column.is_index or _EXPORTED_INDEX.fullmatch(column.name):
        return "a row index"
    start = values[:1000]  # settles most columns without a pass over all rows
    if (start == start[0]).all() and (values == start[0]).all():
        return None if column.is_flag else "constant"
    words, levels = _words(column.name), len(np.unique(start))
    if label and levels <= MAX_CLASSES and _is_copy(column, words, label):
        return "a copy of the label"
    whole = bool((start == np.floor(start)).all() and (values == np.floor(values)).all())
    if levels > 0.9 * len(start):
        reason = _numbering(column, words, whole, levels == len(start), label)
    else:
        reason = _repeated_id(column, words, label) if whole else None
    if reason or column.categories is None:
        return reason
    levels = int(np.count_nonzero(np.bincount(values)))
    free = levels > MAX_CATEGORIES or levels > max(10, len(values) / 2) or levels == len(values) > 4
    return "free text" if free and not column.fault else None


def _numbering(
    column: Column, words: list[str], whole: bool, distinct: bool, label: _Label | None
) -> str | None:
    """Why a column whose values hardly repeat only numbers the rows, if it does."""
    values = column.present
    if whole and (words[-1] in _ID_WORDS or words[0] == "id"):
        return "an ID"
    run_together = words[-1].endswith("id") and distinct and len(values) >= 50
    named = words[-1] in _COUNTER_WORDS | _SUBJECT_WORDS or run_together
    if whole and named and len(values) >= 10:
        return "an ID"
    if column.categories is not None:
        return None
    if whole and distinct and _counts_rows(values):
        return "a row counter"
    if _is_sorted(values):
        steps = np.abs(np.diff(values / 2))
        even, in_blocks = np.ptp(steps) <= 0.25 * steps.min(), bool(label and label.in_blocks)
        if (even and whole) or bool(even) + in_blocks + bool(_TIME_WORDS & {*words}) >= 2:
            return CLOCK
        if whole and in_blocks:
            return "numbered in the order of the classes"
    if whole and distinct and label and label.is_split_by(values):
        return "numbered class by class, as an ID may be"
    return None


def _repeated_id(column: Column, words: list[str], label: _Label | None) -> str | None:
    """A flag or a small set of codes is a feature, whatever its name."""
    values = column.present
    named = words[-1] in _ID_WORDS | _SUBJECT_WORDS
    named |= bool(_SUBJECT_WORDS & {*words}) and words[-1] in _COUNTER_WORDS | {"name"}
    if not (named or _counts_in_runs(column)):
        return None
    levels = len(np.unique(values))
    complete = len(values) == len(column.values)
    if label and complete and levels >= _FEWEST_SUBJECTS and label.follows_from(values):
        return SUBJECTS if named else "numbered in the order of the classes"
    return "an ID" if words[-1] in _ID_WORDS and levels > MAX_CLASSES else None


def _counts_in_runs(column: Column) -> bool:
    """1, 1, 1, 2, 2, 2, ..., from 0 or 1."""
    values = column.values
    run = int(np.argmax(values != values[0])) or 1
    if column.categories is not None or values[0] not in (0, 1) or len(values) <= 10 * run:
        return False
    return bool((values - values[0] == np.arange(len(values)) // run).all())


def _is_copy(column: Column, words: list[str], label: _Label) -> bool:
    """Whether it has one value for each class. On few rows a class, its name must say so too."""
    alike = {*label.words} <= {*words} or {*words} <= {*label.words}
    named = alike or any(map(is_label_name, words))
    enough = len(column.values) >= max(_FEWEST_ROWS, 2 * (label.codes.max() + 1))
    if column.missing.any() or not (named or enough):
        return False
    head = column.values[:1000], label.codes[:1000]
    if len(np.unique(np.c_[head], axis=0)) > len(np.unique(head[1])):
        return False
    same_levels = len(np.unique(column.values)) == label.codes.max() + 1
    return same_levels and label.follows_from(column.values)


def _in_blocks(labels: np.ndarray) -> bool:
    """Whether each class stands in one block of rows."""
    starts = np.r_[0, np.flatnonzero(labels[1:] != labels[:-1]) + 1]
    return 1 < len(starts) <= MAX_CLASSES and len(np.unique(labels[starts])) == len(starts)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def _is_sorted(values: np.ndarray) -> bool:
    """Whether the values only rise or only fall, through more levels than a short scale has."""
    ways = values[1:] > values[:-1], values[1:] < values[:-1]
    fewer, more = sorted(int(np.count_nonzero(way)) for way in ways)
    return fewer == 0 and more > 10


def _counts_rows(values: np.ndarray) -> bool:
    """Whole numbers that count up or down, perhaps with gaps, or did so before a shuffle."""
    n, span = len(values), float(values.max()) - float(values.min()) + 1
    if n < 5 or not span < 2**53:
        return False
    steps = np.diff(values)
    if ((steps > 0).all() or (steps < 0).all()) and (span == n or (n >= 10 and span <= 2 * n)):
        return True
    if n >= 10 and np.count_nonzero(steps == 1) >= 0.9 * len(steps):
        return True  # in blocks: 101, 102, ..., 201, 202
    # Measurements packed this closely would all but surely repeat a value.
    crowded = (span == n and n >= 10) or n * n > 30 * span
    return crowded and len(np.unique(values)) == n

"""Which column is the label, and which columns are features."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from fmscreen._base.errors import InputError, suggest
from fmscreen._base.wording import listing
from fmscreen.data.labels import MAX_CLASSES
from fmscreen.data.table import Column, Table

MAX_CATEGORIES = 100

_LABEL_NAMES = {"label", "labels", "target", "class", "classes", "classlabel", "y", "outcome"}
_LABEL_NAMES |= {"diagnosis", "species"}
_ID_WORDS = {"id", "ids", "uuid", "guid", "identifier"}
_COUNTER_WORDS = {"index", "idx", "row", "no", "nr", "number", "num", "key", "serial", "code"}
_EXPORTED_INDEX = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1|row\.?names", re.I)


def is_label_name(name: str) -> bool:
    return re.sub(r"[\W_]", "", name).casefold() in _LABEL_NAMES


def find_index(key: str | int, names: Sequence[str], flag: str, noun: str = "column") -> int:
    """The place of a name (exact, then in any case, then with any spacing) or of an index."""
    if isinstance(key, str):
        for fold in (str.strip, _fold_case, _fold_spacing):
            found = [i for i, name in enumerate(names) if fold(name) == fold(key)]
            if len(found) == 1:
                return found[0]
            if found:
                raise InputError(f"{flag} {key!r} fits the {noun}s {found}. Give the index.")
        if not re.fullmatch(r"-?\d{1,9}", key.strip()):
            raise InputError(f"{flag}: there is no {noun} {key!r}. {suggest(key, names)}")
    if not -len(names) <= int(key) < len(names):
        raise InputError(f"{flag}: there is no {noun} {key}. They run from 0 to {len(names) - 1}.")
    return int(key) % len(names)


def _fold_case(name: str) -> str:
    return name.strip().casefold()


def _fold_spacing(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()


def find_indices(keys: Iterable[str | int], names: Sequence[str], flag: str) -> list[int]:
    """The places of `keys`, each of which may be a list with commas."""
    found = []
    for key in keys:
        whole = isinstance(key, int) or _fold_case(key) in map(_fold_case, names)
        parts: list[str | int] = [key] if whole else [*filter(str.strip, str(key).split(","))]
        found += [find_index(part, names, flag) for part in parts]
    return list(dict.fromkeys(found))


def guess_target(table: Table, dropped: list[int], last_by_convention: bool) -> int:
    """The column plainly named as the label, else the last one where that is the custom."""
    columns = {i: c for i, c in enumerate(table.columns) if i not in dropped and len(c.present)}
    named = [i for i, column in columns.items() if is_label_name(column.name)]
    if len(named) > 1 or "x" in map(str.lower, table.names):  # y may be a coordinate
        named = [i for i in named if columns[i].name.lower() != "y" or _has_classes(columns[i])]
    if len(named) == 1:
        return named[0]
    likely = named or [i for i, column in columns.items() if _has_classes(column)]
    cause = ""
    if last_by_convention and columns:
        levels = len(np.unique(columns[max(columns)].present))
        if levels <= MAX_CLASSES or not likely:
            return max(columns)
        cause = f"The last column looks continuous: it has {levels:,} different values. "
    ends = (min(columns, default=0), max(columns, default=0))
    likely.sort(
        key=lambda i: (columns[i].missing.any(), i not in ends, len(np.unique(columns[i].present)))
    )
    choices = listing([table.names[i] for i in likely] or table.names, most=8)
    raise InputError(
        f"{cause}Say which column holds the class with --target NAME or INDEX. "
        f"{'Likely' if likely else 'The columns are'}: {choices}."
    )


def _has_classes(column: Column) -> bool:
    return 2 <= len(np.unique(column.present)) <= min(20, max(2, len(column.values) / 2))


def useful_columns(table: Table, label: Column | None = None) -> tuple[Table, list[str]]:
    """The table without constant, empty, free-text, row-counter and ID columns, and notes.

    With `label`, columns that give it away by the file's order, or as its copy, go as well.
    """
    by_class = label is not None and _is_grouped(label.values)
    kept: list[Column] = []
    left_out: dict[str, list[str]] = {}
    for column in table.columns:
        reason = _reason_to_leave_out(column, by_class)
        if not reason and label is not None and _is_copy(column, label):
            reason = "a copy of the label"
        if reason:
            left_out.setdefault(reason, []).append(column.name)
        else:
            kept.append(column)
    notes = [f"Left out {listing(names)}: {reason}." for reason, names in left_out.items()]
    if not kept:
        raise InputError(
            f"No feature column is left. {' '.join(notes)} Name the features with --columns."
        )
    return Table(tuple(kept), table.left_out + len(table.columns) - len(kept)), notes


def _is_grouped(labels: np.ndarray) -> bool:
    """Whether each class stands in one block of rows."""
    starts = np.r_[0, np.flatnonzero(labels[1:] != labels[:-1]) + 1]
    return 1 < len(starts) <= MAX_CLASSES and len(np.unique(labels[starts])) == len(starts)


def _is_copy(column: Column, label: Column) -> bool:
    """Whether the column is named like the label and only spells it otherwise, as `target_name`."""
    words, own = _words(column.name), _words(label.name)
    if not (any(map(is_label_name, words)) or set(own) <= set(words) or set(words) <= set(own)):
        return False
    codes = [np.unique(one.values, return_inverse=True)[1] for one in (column, label)]
    levels = codes[1].max() + 1
    return codes[0].max() + 1 == levels == len(np.unique(codes[0] * levels + codes[1]))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def _reason_to_leave_out(column: Column, by_class: bool) -> str | None:
    values = column.present
    if not len(values):
        return "empty"
    start = values[:1000]  # settles most columns without a pass over all rows
    if (start == start[0]).all() and (values == start[0]).all():
        return "constant"
    if _EXPORTED_INDEX.fullmatch(column.name):
        return "a row index"
    if not ((start == np.floor(start)).all() and (values == np.floor(values)).all()):
        return None
    distinct = len(np.unique(start)) / len(start)
    words = _words(column.name)
    if words[-1] in _ID_WORDS or words[0] == "id":
        return "an ID"
    if distinct > 0.9 and len(values) >= 10:
        run_together = words[-1].endswith("id") and distinct == 1 and len(values) >= 50
        if words[-1] in _COUNTER_WORDS or run_together:
            return "an ID"
    if column.categories is None:
        if distinct == 1 and _counts_rows(values):
            return "a row counter"
        return "numbered in the order of the classes" if by_class and _is_sorted(values) else None
    levels = np.count_nonzero(np.bincount(values))
    free = levels > MAX_CATEGORIES or levels > max(10, len(values) / 2) or levels == len(values) > 4
    return "free text" if free and not column.fault else None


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

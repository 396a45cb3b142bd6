"""Finds columns by name or place, and the label where none is named."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from fmscreen._base.errors import InputError, suggest
from fmscreen._base.wording import listing
from fmscreen.data.labels import MAX_CLASSES
from fmscreen.data.table import Column, Table, position_names

_LABEL_NAMES = {"label", "labels", "target", "class", "classes", "classlabel", "y", "outcome"}
_LABEL_NAMES |= {"diagnosis", "species"}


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


def guess_target(table: Table, dropped: list[int], declared: bool) -> int:
    """The column plainly named as the label, else the last one where that is the custom.

    It is so in a file without a header, and where the format has `declared` it.
    """
    columns = {i: c for i, c in enumerate(table.columns) if i not in dropped and len(c.present)}
    last_by_convention = declared or table.names == position_names(len(table.columns))
    named = [i for i, column in columns.items() if is_label_name(column.name)]
    if len(named) > 1 or "x" in map(str.lower, table.names):  # y may be a coordinate
        named = [i for i in named if columns[i].name.lower() != "y" or _has_classes(columns[i])]
    if len(named) == 1:
        return named[0]
    likely = named or [i for i, column in columns.items() if _has_classes(column)]
    cause = ""
    if last_by_convention and columns:
        levels = len(np.unique(columns[max(columns)].present))
        if levels > MAX_CLASSES and likely:
            cause = f"The last column looks continuous: it has {levels:,} different values. "
        elif not declared and _rivals(columns[min(columns)], columns[max(columns)]):
            cause = "The first column looks as much like a label as the last. "
        else:
            return max(columns)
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


def _rivals(first: Column, last: Column) -> bool:
    """Whether the last column holds numbers, and the first fewer classes, or as few in words."""
    levels = [len(np.unique(column.present)) for column in (first, last)]
    fewer = levels[0] < levels[1] + (first.categories is not None)
    return first is not last and last.categories is None and _has_classes(first) and fewer

"""Rows that a model is to label: the columns that it was fitted on, and no others."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.wording import counted, listing
from fmscreen.data.cells import number_text
from fmscreen.data.dataset import imputation_notes, without_totals
from fmscreen.data.encoding import Encoder
from fmscreen.data.options import ReadOptions
from fmscreen.data.selection import find_index, find_indices
from fmscreen.data.sources import read_source
from fmscreen.data.spellings import SHORTEST_WORD, fitted_spelling
from fmscreen.data.table import Column, Table, position_names


class Fitted(NamedTuple):
    """What is known of the table that a model was fitted on."""

    features: list[str]  # those that the model reads
    encoders: Mapping[str, Encoder]  # none without preprocessing
    offered: list[str]  # the same, with any that were then left out
    target: str | None
    classes: Sequence[object]


def read_new_rows(source: str, options: ReadOptions, fitted: Fitted, notes: list[str]) -> Table:
    """The features in their fitted order, under their fitted names and spellings."""
    content = read_source(source, options, notes)
    filled = np.flatnonzero(~np.all([one.missing for one in content.table.columns], axis=0))
    if not len(filled):
        raise InputError("The file has no data rows.")
    if empty := len(content.table) - 1 - int(filled[-1]):
        notes.append(f"Dropped {counted(empty, 'empty row')} below the data.")
    table = without_totals(content.table.take(slice(filled[-1] + 1)), notes)
    if content.is_sparse:
        absent = [name for name in fitted.features if name not in table.names]
        table = Table((*table.columns, *(Column(name, np.zeros(len(table))) for name in absent)))
    dropped = find_indices(options.drop, table.names, "--drop")
    if options.target is not None:
        dropped.append(find_index(options.target, table.names, "--target"))
    places = find_indices(options.columns, table.names, "--columns") or range(len(table.columns))
    kept = [table.columns[place] for place in places if place not in dropped]
    matched = zip(fitted.features, _matched(kept, fitted, notes), strict=True)
    columns = [replace(column, name=name) for name, column in matched]
    columns = [_as_fitted(one, fitted.encoders.get(one.name), notes) for one in columns]
    fills = {name: one.fill for name, one in fitted.encoders.items()}  # a flag's is ""
    notes += imputation_notes(one for one in columns if fills.get(one.name, "") != "")
    return Table(tuple(columns))


def _matched(given: list[Column], fitted: Fitted, notes: list[str]) -> list[Column]:
    """By name where both sides have names, else by position where that leaves no doubt."""
    names = [column.name for column in given]
    if not (_are_places(names) or _are_places(fitted.features)):
        return [given[_place_of(name, names, fitted.features)] for name in fitted.features]
    for layout in fitted.features, fitted.offered, _with_label(given, fitted):
        if len(layout) == len(given):
            notes.append("Matched the columns by position.")
            return [given[layout.index(name)] for name in fitted.features]
    raise InputError(
        f"The data has {counted(len(given), 'column')}, and without names on both sides they "
        f"cannot be matched to the {counted(len(fitted.features), 'feature')} that were fitted. "
        "Leave out the others with --drop, or list the features in order with --columns."
    )


def _are_places(names: list[str]) -> bool:
    return all(re.fullmatch(r"column \d+", name) for name in names)


def _place_of(name: str, names: list[str], features: list[str]) -> int:
    try:
        if name in names or not re.fullmatch(r"-?\d+", name):  # a number is no place here
            return names.index(name) if name in names else find_index(name, names, "")
    except InputError:
        pass
    raise InputError(f"The data has no column {name!r}. The model reads {listing(features)}.")


def _with_label(given: list[Column], fitted: Fitted) -> list[str]:
    """The columns of the fitted file, if this one has its classes or gaps in the same place."""
    whole, target = position_names(len(given)), fitted.target
    if target not in whole or not set(fitted.features) <= set(whole):
        return []
    label, classes = given[whole.index(target or "")], [*map(_text, fitted.classes)]
    texts = label.categories or map(_text, np.unique(label.present).tolist())
    return whole if all(fitted_spelling(text, classes, 0) in classes for text in texts) else []


def _text(label: object) -> str:
    return number_text(label) if isinstance(label, int | float) else str(label)


def _as_fitted(column: Column, encoder: Encoder | None, notes: list[str]) -> Column:
    """Each category in the spelling that was fitted. The model knows nothing of a new one."""
    if encoder is None or encoder.levels is None or column.categories is None:
        return column
    known = [*encoder.levels, str(encoder.fill)]
    column = column.as_written if column.as_written and "NA" in known else column
    words = tuple(fitted_spelling(word, known, SHORTEST_WORD) for word in column.categories or ())
    # Of two categories only one has an indicator, so the other's name may not have been kept.
    unnamed = encoder.levels == [encoder.fill]
    if len(new := sorted(set(words) - set(known))) > unnamed:
        notes.append(
            f"In {column.name!r}, read {listing(new)} as none of {listing(encoder.levels)}."
        )
    return replace(column, categories=words, as_written=None)

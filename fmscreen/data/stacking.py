"""One table below another, with the columns matched."""

from dataclasses import replace

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.wording import counted
from fmscreen.data.cells import number_text
from fmscreen.data.table import Column, Table, position_names


def stacked(top: Table, bottom: Table) -> Table:
    """`top`'s columns, by name where both have names. One that `bottom` lacks gets a fault."""
    by_name = {column.name: column for column in bottom.columns}
    if position_names(len(top.columns)) == top.names or position_names(len(by_name)) == [*by_name]:
        if len(by_name) != len(top.columns):
            raise InputError(
                f"The test data has {counted(len(by_name), 'column')}, and the training data "
                f"{len(top.columns)}. Give both the same columns."
            )
        by_name = dict(zip(top.names, bottom.columns, strict=True))

    def below(name: str) -> Column:
        fault = f"The test data has no column {name!r}."
        return by_name.get(name) or Column(name, np.full(len(bottom), np.nan), fault=fault)

    return Table(tuple(_joined(one, below(one.name)) for one in top.columns), top.left_out)


def _joined(top: Column, bottom: Column) -> Column:
    fault = top.fault or bottom.fault
    if top.categories is None:
        values = bottom.values
        if bottom.categories is not None:
            values = np.full(len(values), np.nan)
            if not bottom.missing.all():
                fault = (
                    fault or f"The column {top.name!r} holds numbers, but text in the test data."
                )
        return replace(top, values=np.r_[top.values, values], fault=fault)
    parts = [(top.categories, top.values), _as_words(bottom)]
    place = {word: code for code, word in enumerate(sorted({*parts[0][0], *parts[1][0]}))}
    codes = [np.array([*map(place.get, words), -1], np.int32)[own] for words, own in parts]
    as_written = None
    if top.as_written or bottom.as_written:
        as_written = _joined(top.as_written or top, bottom.as_written or bottom)
    return Column(top.name, np.concatenate(codes), tuple(place), fault, top.is_index, as_written)


def _as_words(column: Column) -> tuple[tuple[str, ...], np.ndarray]:
    if column.categories is not None:
        return column.categories, column.values
    numbers = np.unique(column.present)
    codes = np.where(column.missing, -1, np.searchsorted(numbers, column.values))
    return tuple(map(number_text, numbers)), codes

"""Typed columns: the one form that every source is turned into."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Floats, Indices, read_only
from fmscreen._base.errors import InputError
from fmscreen._base.public import public

MAX_CATEGORIES = 100


@public("fmscreen.data")
@dataclass(frozen=True, eq=False)
class Column:
    """Numbers (float64, NaN if missing), or codes into sorted `categories` (-1 if missing).

    `fault` says why the column cannot be used. It is raised only if the column is wanted.
    """

    name: str
    values: np.ndarray
    categories: tuple[str, ...] | None = None
    fault: str | None = None
    is_index: bool = False  # whether its file declares it an index of the rows
    as_written: Column | None = None  # the same with words such as NA as categories, if it has any

    @property
    def missing(self) -> np.ndarray:
        return np.isnan(self.values) if self.categories is None else self.values < 0

    @property
    def present(self) -> np.ndarray:
        missing = self.missing
        return self.values[~missing] if missing.any() else self.values

    @property
    def is_flag(self) -> bool:
        """Whether it has one value, and gaps for the rows that lack it, as with yes or blank."""
        present = self.present
        return 0 < len(present) < len(self.values) - 1 and bool((present == present[0]).all())

    def take(self, rows: ArrayLike | slice) -> Column:
        as_written = self.as_written and self.as_written.take(rows)
        return replace(self, values=self.values[rows], as_written=as_written)  # type: ignore[index]

    def check(self) -> None:
        if self.fault:
            raise InputError(self.fault)


@public("fmscreen.data")
@dataclass(frozen=True, eq=False)
class Table:
    """One or more columns of the same length."""

    columns: tuple[Column, ...]
    left_out: int = 0  # how many more columns there were before the useless ones went

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def take(self, rows: ArrayLike | slice) -> Table:
        """The rows given by indices, a mask or a slice."""
        return Table(tuple(column.take(rows) for column in self.columns), self.left_out)

    def numbers(self) -> Floats:
        """Rows by columns, for a map that was screened without preprocessing."""
        for column in self.columns:
            column.check()
            if column.categories is not None or column.missing.any():
                raise InputError(
                    f"The column {column.name!r} has text or gaps, but the rows were screened "
                    "without preprocessing. Give it a number in every row."
                )
        return np.column_stack([column.values for column in self.columns])


def position_names(count: int) -> list[str]:
    """Names for columns that have none."""
    return [f"column {index}" for index in range(count)]


def clean_names(names: Iterable[object]) -> list[str]:
    """Names without stray spaces; blank and repeated ones are spelled as pandas spells them."""
    taken: dict[str, None] = {}
    for index, given in enumerate(names):
        name = stem = " ".join(str(given).split()) or f"Unnamed: {index}"
        repeat = 0
        while name in taken:
            repeat += 1
            name = f"{stem}.{repeat}"
        taken[name] = None
    return list(taken)


def take_rows(X: Floats | Table, rows: Indices) -> Floats | Table:
    """Some rows, in the same form."""
    return X.take(rows) if isinstance(X, Table) else read_only(X[rows])


def spread_rows(n_rows: int, most: int) -> Indices:
    """At most so many rows, from all over the file and in no rhythm that it could share."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.unique((np.arange(most) * 0.6180339887498949 % 1 * n_rows).astype(np.intp))

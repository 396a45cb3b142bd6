"""Arrays, lists of rows and data frames as tables."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.errors import InputError
from fmscreen.data.cells import numeric_column, text_column
from fmscreen.data.table import Column, Table, clean_names, position_names

type TableLike = Table | ArrayLike  # a DataFrame is array-like


def as_table(X: Any) -> Table:
    """A 2-D array of any dtype, a list of rows or a DataFrame as typed columns."""
    if isinstance(X, Table):
        return X
    if hasattr(X, "toarray"):
        raise InputError("Sparse data is not supported. Pass X.toarray().")
    if hasattr(X, "columns") and X.shape[1]:
        names = clean_names(X.columns)
        if hasattr(X, "iloc"):
            return Table(tuple(_series_column(n, X.iloc[:, i]) for i, n in enumerate(names)))
    else:
        names = []
    array = np.asanyarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if array.ndim != 2 or not array.shape[1]:
        raise InputError(
            f"The features must be rows of equal length with at least one column, but have shape "
            f"{array.shape}. Reshape your data: X.reshape(-1, 1) if it is a single feature."
        )
    names = names or position_names(array.shape[1])
    return Table(tuple(array_column(name, array[:, i]) for i, name in enumerate(names)))


def array_column(name: str, values: np.ndarray, categorical: bool = False) -> Column:
    """Type a 1-D array. None, NaN and masked entries are missing."""
    kind = values.dtype.kind
    if kind == "c":
        raise InputError(f"Complex data not supported: split {name!r} into two real columns.")
    if kind in "biuf" and not categorical:
        return numeric_column(name, np.ma.filled(values.astype(np.float64, copy=False), np.nan))
    if kind == "S":
        values = np.char.decode(values, "utf-8", "replace")
    cells = (values.astype(str) if kind in "mM" else values).tolist()
    types = set(map(type, cells))
    if not categorical and types <= {float, int, bool, type(None)}:
        return numeric_column(name, np.array(cells, dtype=np.float64))
    if types != {str}:
        cells = ["" if cell is None else str(cell) for cell in cells]
    return text_column(name, cells, categorical=categorical)


def _series_column(name: str, series: Any) -> Column:
    if series.dtype.kind in "biuf":
        return numeric_column(name, series.to_numpy(dtype=np.float64, na_value=np.nan))
    if series.dtype.kind == "c":
        return array_column(name, series.to_numpy())
    cells = np.where(series.isna(), np.array(None), series.astype(object))
    return array_column(name, cells, categorical=series.dtype.name == "category")

"""Array types, and the check that every X passes on its way in."""

import math

import numpy as np
from numpy.typing import NDArray

from fmscreen._base.errors import InputError

type Floats = NDArray[np.float64]
type Complexes = NDArray[np.complex128]
type Flags = NDArray[np.bool_]
type Indices = NDArray[np.intp]


def as_rows(X: object, name: str = "X") -> Floats:
    """`X` as a finite float64 array of rows by features, read-only. Only converting copies it."""
    if hasattr(X, "toarray"):
        raise InputError(f"{name} is sparse; pass {name}.toarray().")
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        raise InputError(f"{name} has masked values; impute them or drop those rows.")
    try:
        rows = np.asarray(X)
        if rows.dtype.kind in "cmM":
            raise TypeError(f"it holds {rows.dtype}")
        rows = np.require(rows, float, "A")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a table of real numbers: {error}") from None
    if rows.shape[:1] == (0,):
        raise InputError(f"{name} has no rows.")
    if rows.ndim != 2:
        raise InputError(
            f"{name} must be 2-D, rows by features, but has shape {rows.shape}. Use "
            f"{name}.reshape(-1, 1) for one feature, or {name}.reshape(1, -1) for one row."
        )
    if not rows.shape[1]:
        raise InputError(f"{name} has no features.")
    if not all_finite(rows):
        row, column = np.argwhere(~np.isfinite(rows))[0]
        kind = "NaN" if np.isnan(rows[row, column]) else "infinite"
        raise InputError(
            f"{name} is {kind} at row {row}, column {column}; impute it or drop that row."
        )
    return read_only(rows)


def read_only[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A view that cannot be made writable again, for arrays that outside code is given."""
    return np.asarray(array.data.toreadonly())


def all_finite(values: Floats) -> bool:
    flat = values.ravel("K")
    # The sum of squares is the quickest pass. It overflows only past 1e154.
    return math.isfinite(np.vdot(flat, flat)) or bool(np.isfinite(flat).all())

"""Which rows are not independent. A unit is a group, or a row with its copies, and counts once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Floats, Indices
from fmscreen._base.errors import InputError
from fmscreen.data.table import Table

_BLOCK_CELLS = 1 << 18
_ODD = np.uint64(0x9E3779B97F4A7C15)
_FEW_LEVELS, _SCALE_LEVELS = 5, 20
_PLENTY = 10  # rows expected of one pattern, past which columns that go together explain any count
_FEWEST_PATTERNS = 12  # among fewer, the counts may have a common factor by chance
_MOST_GROWTH = 4  # of the largest group, when copies join groups


def units_of(
    X: Floats | Table, labels: np.ndarray, groups: np.ndarray | None, copies: bool
) -> Indices | None:
    """Each row's unit from 0, or None if every row is its own."""
    found = _copies(X, labels) if copies else None
    groups = None if groups is None else np.unique(groups, return_inverse=True)[1]
    if groups is None or found is None:
        return compact(found if groups is None else groups)
    from scipy.sparse import coo_array, csgraph

    n_groups, size = groups.max() + 1, groups.max() + found.max() + 2
    links = coo_array((np.ones(len(groups)), (groups, n_groups + found)), (size, size))
    joined = csgraph.connected_components(links, directed=False)[1][groups]
    chained = np.bincount(joined).max() > _MOST_GROWTH * np.bincount(groups).max()
    return compact(groups if chained else joined)  # a long chain comes of coincidences


def compact(units: Indices | None) -> Indices | None:
    """Numbered from 0 in the order of their first rows; None if no two rows share one."""
    if units is None:
        return None
    _, first, codes = np.unique(units, return_index=True, return_inverse=True)
    return None if len(first) == len(units) else np.argsort(np.argsort(first))[codes]


def as_groups(groups: ArrayLike, n_rows: int, name: str = "groups") -> np.ndarray:
    values = np.asarray(groups)
    values = values[:, 0] if values.shape == (n_rows, 1) else values
    if values.shape != (n_rows,):
        raise InputError(
            f"{name} must have shape ({n_rows},), one for each row, not {values.shape}."
        )
    if values.dtype.kind == "O":
        absent = [one is None or (one == one) is not True for one in map(_plain, values)]
        values = values.astype(str)
    else:
        absent = values != values
    if np.any(absent):
        raise InputError(f"{name} is missing at row {np.argmax(absent)}. Give every row a group.")
    return values


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value


def _copies(X: Floats | Table, labels: np.ndarray) -> Indices | None:
    """Equal rows share a number, unless their columns have so few values that they may coincide."""
    columns = [column.values for column in X.columns] if isinstance(X, Table) else X.T
    ordered = np.sort(columns[0])
    if (ordered[1:] > ordered[:-1]).all():
        return None
    hashes = _hashes(X)
    ordered = np.sort(hashes)
    if (ordered[1:] != ordered[:-1]).all():
        return None
    _, first, pattern, counts = np.unique(hashes, True, True, True)
    expected = _expected_counts(columns, first, counts)
    plausible = (expected >= _PLENTY) | (counts <= expected + 4 * np.sqrt(expected) + 2)
    coincide = (expected >= 1) & plausible
    # If all the counts share a factor, every row was repeated. Equal counts are a designed grid.
    repeats = np.gcd.reduce(counts) if len(counts) >= _FEWEST_PATTERNS and np.ptp(counts) else 1
    place = np.empty(len(pattern), np.intp)
    place[np.lexsort((np.unique(labels, return_inverse=True)[1], pattern))] = (
        np.arange(len(pattern)) // repeats
    )
    return np.where(coincide[pattern], len(counts) + place, pattern)


def _hashes(X: Floats | Table) -> np.ndarray:
    """64 bits for each row. Should two rows share them by accident, a bound only gets wider."""
    width = len(X.columns) if isinstance(X, Table) else X.shape[1]
    factors, hashes = np.random.PCG64(0).random_raw(width) | np.uint64(1), []
    step = max(256 if isinstance(X, Table) else 1, _BLOCK_CELLS // width)
    for first in range(0, len(X), step):
        span = slice(first, first + step)
        block = np.array([c.values[span] for c in X.columns]).T if isinstance(X, Table) else X[span]
        bits = np.where(block != block, np.inf, block + 0.0).view(np.uint64)
        bits = (bits ^ bits >> np.uint64(32)) * _ODD
        hashes.append((bits ^ bits >> np.uint64(29)) @ factors)
    return np.concatenate(hashes)


def _expected_counts(
    columns: Sequence[np.ndarray] | Floats, first: Indices, counts: Indices
) -> Floats:
    """How many rows would have each distinct row's values, if the columns were independent."""
    total = counts.sum()
    expected, told_apart = np.full(len(first), float(total)), np.zeros(len(first), np.intp)
    for column in columns:
        levels, level = np.unique(column[first], return_inverse=True)
        rows = np.bincount(level, counts)[level]
        scale = 2 * len(levels) <= len(first) or not np.nan_to_num(levels % 1).any()
        if len(levels) > (_SCALE_LEVELS if scale else _FEW_LEVELS):
            expected *= (rows - counts) / total  # a measurement's own copies are no evidence
        else:
            finer = np.unique(told_apart * len(levels) + level, return_inverse=True)[1]
            if finer.max() > told_apart.max():  # or it only repeats earlier columns
                expected, told_apart = expected * rows / total, finer
        if expected.max() < 1:
            break
    return expected

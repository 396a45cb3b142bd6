"""Hashes that tell whether two runs had the same rows."""

import hashlib
import json

import numpy as np

from fmscreen._base.arrays import Floats, Indices
from fmscreen.data.table import Table

_BLOCK_CELLS = 1 << 16


def rows_digest(X: Floats | Table, classes: list[object], codes: Indices) -> str:
    """SHA-256 of the values, row by row. Names, types and the way of saving play no part."""
    digest, columns = hashlib.sha256(), []
    whole = [int(c) if isinstance(c, float) and c.is_integer() else c for c in classes]
    digest.update(json.dumps([len(codes), list(map(str, whole))]).encode())
    digest.update(codes.astype("<i8").data)
    for place, column in enumerate(X.columns if isinstance(X, Table) else ()):
        values = column.values
        if column.categories is not None:
            used = np.unique(column.present)
            digest.update(json.dumps([place, [column.categories[c] for c in used]]).encode())
            values = np.searchsorted(used, values)
        missing = column.missing
        columns.append(np.where(missing, np.nan, values) if missing.any() else values)
    width = len(columns) if isinstance(X, Table) else X.shape[1]
    step = max(256 if columns else 1, _BLOCK_CELLS // width)
    for first in range(0, len(codes), step):
        span = slice(first, first + step)
        block = np.array([c[span] for c in columns]).T if isinstance(X, Table) else X[span]
        digest.update(np.ascontiguousarray(block + 0.0, "<f8").data)  # -0.0 becomes 0.0
    return digest.hexdigest()


def labels_digest(codes: np.ndarray) -> str:
    return hashlib.sha256(codes.astype("<i8").tobytes()).hexdigest()[:16]


def weights_digest(weights: Floats) -> str:
    return hashlib.sha256((weights + 0.0).astype("<f8").data).hexdigest()


def groups_digest(groups: np.ndarray) -> str:
    """Of which rows share a group. The groups' names play no part."""
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    return hashlib.sha256(first[codes].astype("<i8").data).hexdigest()

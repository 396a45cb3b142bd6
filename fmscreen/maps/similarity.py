"""The formulas of the kernels."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Complexes, Floats
from fmscreen._base.public import public

type KernelKind = Literal["fidelity", "projected"]
KERNEL_KINDS: tuple[KernelKind, ...] = get_args(KernelKind.__value__)
BLOCK = 128  # rows and columns, so that all but the products stay in cache


def in_blocks(
    n_rows: int, n_columns: int | None, step: int, block: Callable[[slice, slice], Floats]
) -> Floats:
    """A kernel from its blocks. With no `n_columns` it is symmetric, and only half is made."""
    kernel = np.empty((n_rows, n_rows if n_columns is None else n_columns))
    for top in range(0, n_rows, step):
        for left in range(top if n_columns is None else 0, kernel.shape[1], step):
            threads.checkpoint()
            rows, columns = slice(top, top + step), slice(left, left + step)
            kernel[rows, columns] = made = block(rows, columns)
            if n_columns is None and left > top:
                kernel[columns, rows] = made.T
    return kernel


@public()
def fidelities(left: Complexes, right: Complexes) -> Floats:
    """The squared overlap of each state of `left` with each of `right`."""
    bras = left.conj()

    def block(rows: slice, columns: slice) -> Floats:
        overlaps = (bras[rows] @ right[columns].T).astype(complex, copy=False).view(float)
        overlaps *= overlaps
        return overlaps[:, ::2] + overlaps[:, 1::2]

    return in_blocks(len(left), None if left is right else len(right), BLOCK, block)


def gaussian(left: Floats, right: Floats, gamma: float) -> Floats:
    """exp(-gamma * the squared distance) between each row of `left` and each of `right`."""
    centre = right.mean(axis=0)
    a, b = ((side - centre) * np.sqrt(2 * gamma) for side in (left, right))
    a_squares, b_squares = (np.square(side).sum(axis=1) / 2 for side in (a, b))

    def block(rows: slice, columns: slice) -> Floats:
        exponents = a[rows] @ b[columns].T
        exponents -= a_squares[rows, None]
        exponents -= b_squares[columns]
        return np.exp(exponents.clip(-80, 0, exponents), out=exponents)  # subnormals are slow

    return in_blocks(len(left), None if left is right else len(right), BLOCK, block)

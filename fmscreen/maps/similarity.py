"""The formulas of the kernels."""

from typing import Literal, TypeAlias, get_args

import numpy as np

from fmscreen._base.arrays import Complexes, Floats
from fmscreen._base.public import public

KernelKind: TypeAlias = Literal["fidelity", "projected"]
KERNEL_KINDS: tuple[KernelKind, ...] = get_args(KernelKind)


@public()
def fidelities(left: Complexes, right: Complexes) -> Floats:
    """The squared overlap of each state of `left` with each of `right`."""
    if left is not right:
        overlaps = (left.conj() @ right.T).view(float)
        overlaps *= overlaps
        return overlaps[:, ::2] + overlaps[:, 1::2]
    # The real parts are symmetric and the imaginary ones antisymmetric, which halves the work.
    parts = np.concatenate([left.real, left.imag], axis=1)
    real, imaginary = parts[:, : left.shape[1]], parts[:, left.shape[1] :]
    if not imaginary.any():
        return np.square(real @ real.T)
    kernel, crossed = parts @ parts.T, real @ imaginary.T
    crossed = crossed - crossed.T
    kernel *= kernel
    kernel += np.square(crossed, out=crossed)
    return kernel


def gaussian(left: Floats, right: Floats, gamma: float) -> Floats:
    """exp(-gamma * the squared distance) between each row of `left` and each of `right`."""
    centre = right.mean(axis=0)
    left, right = left - centre, right - centre
    exponents = left @ (2 * gamma * right).T
    exponents -= gamma * np.square(left).sum(axis=1)[:, None]
    exponents -= gamma * np.square(right).sum(axis=1)
    return np.exp(exponents.clip(-80, 0, exponents), out=exponents)  # subnormals are slow

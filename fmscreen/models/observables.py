"""A classifier as plain data: a threshold on a sum of axes for each pair of classes."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fmscreen._base.arrays import Floats
from fmscreen.maps.axes import CONSTANT, AxisSpace, PauliSpace
from fmscreen.search.certificates import Claim, labels_of
from fmscreen.shots.grouping import group_axes


@dataclass(frozen=True, eq=False)
class PauliModel:
    """A pair's decision is its coefficients times the axes' values, less its threshold. It is
    above zero for the later class. The pairs run (0, 1), (0, 2), ..., (1, 2), ..."""

    axes: list[str]
    coefficients: np.ndarray  # (pairs, axes)
    thresholds: np.ndarray
    settings: list[str]  # each has a basis for every qubit, from qubit 0; they cover the axes

    def __post_init__(self) -> None:
        n_pairs = math.comb(self.n_classes, 2)
        shapes = self.coefficients.shape, self.thresholds.shape
        if shapes != ((n_pairs, len(self.axes)), (n_pairs,)) or not n_pairs:
            raise ValueError("the parts of its observables do not fit together")

    @classmethod
    def of(cls, claims: Sequence[Claim], space: AxisSpace | None) -> PauliModel:
        """From the claim of each pair of classes."""
        axes = labels_of(claims)
        terms = np.array([[one.terms.get(axis, 0.0) for axis in axes] for one in claims])
        thresholds = np.array([one.threshold - one.terms.get(CONSTANT, 0.0) for one in claims])
        signs, settings = np.array([one.sign for one in claims]), []
        if isinstance(space, PauliSpace):
            settings = [one.bases for one in group_axes(space, [space.parse(a) or 0 for a in axes])]
        return cls(axes, signs[:, None] * terms, signs * thresholds, settings)

    @property
    def n_classes(self) -> int:
        return (1 + math.isqrt(1 + 8 * self.thresholds.size)) // 2

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(itertools.combinations(range(self.n_classes), 2))

    def decisions(self, values: Floats) -> Floats:
        """(pairs, rows), from (rows, axes) values."""
        return self.coefficients @ values.T - self.thresholds[:, None]

"""Certificates, and the one way in which any of them is counted.

A certificate is a threshold on a weighted sum of axes. A kind of certificate says which sum, and
the search, the hold-out, the baselines, `verify` and the plots all count it through `Claim`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from fmscreen._base.arrays import Flags, Floats
from fmscreen._base.public import public
from fmscreen.data.labels import Task
from fmscreen.maps.axes import CONSTANT, AxisSpace
from fmscreen.maps.sources import Source
from fmscreen.search.scoring import CheckedScorer


class Count(NamedTuple):
    """How a claim does on some rows."""

    correct: int
    score: float
    margin: float  # the least clearance of a row that the scorer counted


class Claim(ABC):
    """On `correct` rows, y * sign * (sum of terms - threshold) is more than the sum may be off.

    Subclasses are frozen dataclasses with the attributes below, and give `terms`.
    """

    threshold: float
    sign: int
    epsilon: float  # the most that the value of one axis may be off
    correct: int
    margin: float
    delta: float | None  # with shots, it holds with probability 1 - delta
    values: list[float] | None  # with shots, each row's sum as measured

    @property
    @abstractmethod
    def terms(self) -> Mapping[str, float]:
        """Each axis of the sum, with its coefficient."""

    def resolution(self, epsilon: float) -> float:
        """The most that the sum may be off, if each axis may be off by `epsilon`."""
        return epsilon * sum(map(abs, self.terms.values()))

    def clearances(self, sums: Floats, positive: Flags) -> Floats:
        """How far each row lies on its own side of the threshold."""
        sign = 1 if self.sign > 0 else -1
        return (sums - self.threshold) * (positive * (2.0 * sign) - sign)

    def count(self, sums: Floats, task: Task, scorer: CheckedScorer, epsilon: float) -> Count:
        clearances, least = self.clearances(sums, task.positive), self.resolution(epsilon)
        counted = clearances > least + scorer.gap
        margins = clearances.compress(counted if task.even else counted & (task.weights > 0))
        varies = len(margins) and self.terms.keys() != {CONSTANT}
        correct = int(np.count_nonzero(clearances > least if scorer.gap else counted))
        return Count(correct, scorer.score(counted, task), float(margins.min()) if varies else 0.0)

    def recounted(
        self, sums: Floats, task: Task, scorer: CheckedScorer, delta: float | None
    ) -> tuple[Self, float]:
        """The same rule with the figures that these sums give it, and its score."""
        correct, score, margin = self.count(sums, task, scorer, self.epsilon)
        figures = {"sign": 1 if self.sign > 0 else -1, "correct": correct, "margin": margin}
        measured = {"delta": delta, "values": None if delta is None else sums.tolist()}
        return type(self)(**vars(self) | figures | measured), score


@public()
@dataclass(frozen=True)
class Certificate(Claim):
    """`correct` rows have y * sign * (a - threshold) > epsilon, with a their value on `axis`."""

    axis: str
    threshold: float
    sign: int
    epsilon: float
    correct: int
    margin: float
    delta: float | None = None
    values: list[float] | None = field(default=None, repr=False)

    @property
    def terms(self) -> Mapping[str, float]:
        return {self.axis: 1.0}


def axes_of(space: AxisSpace, claims: Sequence[Claim]) -> dict[str, int]:
    """The index of each axis that the claims read, but for the constant one."""
    labels = {label for claim in claims for label in claim.terms} - {CONSTANT}
    return {label: space.parse(label) or 0 for label in labels}


def sums_of(source: Source, claims: Sequence[Claim], tasks: Sequence[Task]) -> list[Floats]:
    """Each claim's sum on its task's rows, from a source that has not been used."""
    indices = axes_of(source.space, claims)
    axes = sorted(set(indices.values()))
    source.reserve(len(axes))
    by_index = dict(zip(axes, source.checked_values(axes), strict=True)) if axes else {}
    values = {label: by_index[index] for label, index in indices.items()}
    return [
        task.own(sum_of(claim, values, source.n_rows))
        for claim, task in zip(claims, tasks, strict=True)
    ]


def sum_of(claim: Claim, values: Mapping[str, Floats], n_rows: int) -> Floats:
    """The claim's sum on every row, given the values of its axes."""
    first, *rest = (
        np.full(n_rows, weight) if label == CONSTANT else weight * values[label]
        for label, weight in claim.terms.items()
    )
    return sum(rest, first)

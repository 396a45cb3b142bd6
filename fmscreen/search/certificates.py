"""Certificates, and the one way in which any of them is counted.

A certificate is a threshold on a weighted sum of axes. A kind of certificate says which sum, and
the search, the hold-out, the baselines, `verify` and the plots all count it through `Claim`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Self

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


class Claim:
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

    if TYPE_CHECKING:  # a field in one subclass, and a property in another

        @property
        def terms(self) -> Mapping[str, float]:
            """Each axis of the sum, with its coefficient."""

    @property
    def title(self) -> str:
        """Its axis, or how many it has."""
        return f"{len(self.terms)} terms" if len(self.terms) > 1 else next(iter(self.terms))

    def resolution(self, epsilon: float) -> float:
        """The most that the sum may be off, if each axis may be off by `epsilon`."""
        return epsilon * sum(map(abs, self.terms.values()))

    def clearances(self, sums: Floats, positive: Flags) -> Floats:
        """How far each row lies on its own side of the threshold."""
        sign = 1 if self.sign > 0 else -1
        return (sums - self.threshold) * (positive * (2.0 * sign) - sign)

    def count(self, sums: Floats, task: Task, scorer: CheckedScorer, epsilon: float) -> Count:
        clearances, least = self.clearances(sums, task.positive), self.resolution(epsilon)
        counted = clearances > self.resolution(epsilon + scorer.gap)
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
        found = figures | {"delta": delta, "values": None if delta is None else sums.tolist()}
        return type(self)(**{key: found.get(key, own) for key, own in vars(self).items()}), score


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


@public()
@dataclass(frozen=True)
class Observable(Claim):
    """`correct` rows have y * (sum of c * a - threshold) > epsilon * sum of |c|.

    `terms` gives each axis its coefficient c. Their sizes add up to one.
    """

    terms: dict[str, float]
    threshold: float
    epsilon: float  # it includes the rounding of the sum
    correct: int
    margin: float
    delta: float | None = None
    values: list[float] | None = field(default=None, repr=False)
    sign = 1

    @classmethod
    def of(cls, one: Certificate) -> Observable:
        """The same claim, with the sign in its coefficient."""
        values = one.values and [one.sign * value for value in one.values]
        terms, threshold = {one.axis: float(one.sign)}, one.sign * one.threshold
        return cls(terms, threshold, one.epsilon, one.correct, one.margin, one.delta, values)


class Sums(NamedTuple):
    """A claim's sum on some rows."""

    values: Floats
    epsilon: float  # the least that its claim may state


def labels_of(claims: Sequence[Claim]) -> list[str]:
    """Each axis that the claims read, but for the constant one."""
    return sorted({label for claim in claims for label in claim.terms} - {CONSTANT})


def axes_of(space: AxisSpace, claims: Sequence[Claim]) -> dict[str, int]:
    """The same, with their indices."""
    return {label: space.parse(label) or 0 for label in labels_of(claims)}


def sums_of(source: Source, claims: Sequence[Claim], tasks: Sequence[Task]) -> list[Sums]:
    """Each claim's sum on its task's rows, from a source that has not been used."""
    indices = axes_of(source.space, claims)
    axes = sorted(set(indices.values()))
    source.reserve(len(axes))
    by_index = dict(zip(axes, source.checked_values(axes), strict=True)) if axes else {}
    values = {label: by_index[index] for label, index in indices.items()}
    return [
        Sums(
            task.own(sum_of(claim, values, source.n_rows)),
            float(source.epsilon) + rounding([values[a] for a in claim.terms if a != CONSTANT]),
        )
        for claim, task in zip(claims, tasks, strict=True)
    ]


def rounding(values: Sequence[Floats] | Floats) -> float:
    """The most that a sum of these axes is rounded, for each unit of its coefficients' sizes."""
    return (len(values) + 1) * 2.0**-52 * float(np.abs(values).max()) if len(values) > 1 else 0.0


def sum_of(claim: Claim, values: Mapping[str, Floats], n_rows: int) -> Floats:
    """The claim's sum on every row, given the values of its axes."""
    first, *rest = (
        np.full(n_rows, weight) if label == CONSTANT else weight * values[label]
        for label, weight in claim.terms.items()
    )
    return sum(rest, first)

"""Intervals for one model's figure, and for the difference between two on the same rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from fmscreen._base.arrays import Flags
from fmscreen.results.decision import CONFIDENCE, Accuracy, Advantage
from fmscreen.validation.tuning import Problem

TAIL = (1 - CONFIDENCE) / 2


@dataclass(frozen=True)
class Judge:
    """Of predictions on a problem's rows. A unit counts as one draw, however many rows it has."""

    problem: Problem
    spread: float = 1.0  # by which errors exceed those of independent predictions
    tries: int = 1  # choices that saw these labels, and so are counted in each interval

    def interval(self, right: Flags) -> tuple[float, float, float]:
        """The objective, and Clopper and Pearson's bounds at the effective number of rows."""
        from scipy.special import betaincinv

        estimate, tail = self.problem.objective(right), TAIL / self.tries
        count = 1 / (self._squared_stakes().sum() * self.spread**2)
        hits, misses = count * (share := min(1.0, max(0.0, estimate))), count * (1 - share)
        low = betaincinv(hits, misses + 1, tail) if hits else 0.0
        high = betaincinv(hits + 1, misses, 1 - tail) if misses else 1.0
        return estimate, round(min(estimate, float(low)), 9), round(max(estimate, float(high)), 9)

    def accuracy(self, right: Flags, held_out: bool, balanced: bool) -> Accuracy:
        found = Accuracy(*self.interval(right), len(right), held_out)
        if self.problem.score:
            return replace(found, measure="score")
        return replace(found, measure="balanced accuracy") if balanced else found

    def gap(self, right: Flags, other: Flags, among: int = 1) -> tuple[float, float, float]:
        """By how much the first is better, with bounds. The upper one holds `among` so many."""
        problem = self.problem
        gaps = problem.by_unit(problem.stakes * (right * 1.0 - other))
        # McNemar's variance, with a unit more each way, so that no disagreement is no certainty.
        error = self.spread * math.sqrt(np.square(gaps).sum() + 2 * self._squared_stakes().mean())
        difference = problem.objective(right) - problem.objective(other)
        below, above = (-NormalDist().inv_cdf(TAIL / self.tries / n) * error for n in (1, among))
        return difference, max(-1.0, difference - below), min(1.0, difference + above)

    def advantage(self, right: Flags, rivals: Mapping[str, Flags]) -> Advantage:
        """To win, the map must beat every rival. To lose, it need only lose to one of them."""
        gaps = {name: self.gap(right, other, len(rivals)) for name, other in rivals.items()}
        difference, low, high = (round(min(one), 9) for one in zip(*gaps.values(), strict=True))
        return Advantage(
            "quantum" if low > 0 else "classical" if high < 0 else "tie",
            difference,
            low,
            high,
            min(gaps, key=lambda name: gaps[name][0]),
            {name: self.problem.objective(other) for name, other in rivals.items()},
        )

    def _squared_stakes(self) -> np.ndarray:
        return np.square(self.problem.by_unit(self.problem.stakes))

"""The figures and the verdict that follow from a candidate's certificates."""

import math
from typing import TypedDict

from fmscreen.results.records import Pair, Verdict
from fmscreen.search.certificates import Certificate


class Headline(TypedDict):
    verdict: Verdict
    r_min: float
    score: float
    exact: bool
    exact_within_weight: bool
    chance: float | None
    certificate: Certificate


def headline(
    pairs: list[Pair], complete: bool, max_weight: int | None, threshold: float | None
) -> Headline:
    """The fields of a `Result` that follow from its pairs, and from how far the search went."""
    worst, score = min(pairs, key=lambda pair: pair.score), mean_score(pairs)
    exact, chance = complete and max_weight is None, mean_chance([pair.chance for pair in pairs])
    return {
        "verdict": verdict_of(score, exact, chance, threshold),
        "r_min": worst.r_min,
        "score": score,
        "exact": exact,
        "exact_within_weight": complete,
        "chance": chance,
        "certificate": worst.certificate,
    }


def mean_score(pairs: list[Pair]) -> float:
    return math.fsum(pair.score for pair in pairs) / len(pairs)


def mean_chance(levels: list[float | None]) -> float | None:
    """The mean of the pairs' levels. A pair that has none could reach any score, so counts as 1."""
    if all(level is None for level in levels):
        return None
    return math.fsum(1.0 if level is None else level for level in levels) / len(levels)


def verdict_of(score: float, exact: bool, chance: float | None, threshold: float | None) -> Verdict:
    goal = chance if threshold is None else threshold
    if goal is not None and score >= goal - 1e-12:  # a mean of ratios may fall one bit short
        return "keep"
    return "discard" if exact and threshold is not None else "unproven"

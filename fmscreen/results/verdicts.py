"""The figures and the verdict that follow from a candidate's certificates."""

import math
from typing import TypedDict

from fmscreen.data.labels import Task
from fmscreen.results.records import Pair, Verdict
from fmscreen.search.certificates import Certificate, Observable
from fmscreen.search.scoring import CheckedScorer, reaches


class Headline(TypedDict):
    verdict: Verdict
    r_min: float
    score: float
    exact: bool
    exact_within_weight: bool
    chance: float | None
    certificate: Certificate
    observable: Observable | None


def headline(
    pairs: list[Pair],
    complete: bool,
    max_weight: int | None,
    threshold: float | None,
    vacuous: bool,
) -> Headline:
    """The fields of a `Result` that follow from its pairs, and from how far the search went."""
    worst, score = min(pairs, key=lambda pair: pair.score), mean_score(pairs)
    exact = complete and max_weight is None and worst.observable is None
    chance = mean_chance([pair.chance for pair in pairs])
    worst_axis = min(pairs, key=lambda p: p.score if p.axis_score is None else p.axis_score)
    return {
        "verdict": verdict_of(score, exact, chance, threshold, vacuous),
        "r_min": worst_axis.r_min,
        "score": score,
        "exact": exact,
        "exact_within_weight": complete,
        "chance": chance,
        "certificate": worst_axis.certificate,
        "observable": worst.observable,
    }


def mean_score(pairs: list[Pair]) -> float:
    return math.fsum(pair.score for pair in pairs) / len(pairs)


def mean_chance(levels: list[float | None]) -> float | None:
    """The mean of the pairs' levels. A pair that has none could reach any score, so counts as 1."""
    if all(level is None for level in levels):
        return None
    return math.fsum(1.0 if level is None else level for level in levels) / len(levels)


def is_vacuous(threshold: float | None, scorer: CheckedScorer, tasks: list[Task]) -> bool:
    """Whether a constant answer reaches the threshold, which then says nothing of a map."""
    return threshold is not None and reaches(scorer.constant(tasks), threshold)


def verdict_of(
    score: float, exact: bool, chance: float | None, threshold: float | None, vacuous: bool = False
) -> Verdict:
    if threshold is not None and not reaches(score, threshold):
        return "discard" if exact else "unproven"
    needs_chance = threshold is None or vacuous
    return "unproven" if needs_chance and not reaches(score, chance) else "keep"

"""What the best of several maps must score before it is better than chance."""

import math
from dataclasses import replace
from typing import NamedTuple

from fmscreen.data.labels import Task
from fmscreen.results.records import Result
from fmscreen.results.verdicts import mean_chance, verdict_of
from fmscreen.search.capacity import ChanceLevels
from fmscreen.search.scoring import CHANCE_LEVEL, CheckedScorer, reaches

SEEN = (
    "The map was trained on these labels, so it has no chance level here, and gets no QSVM. Screen "
    "it on other rows."
)


class Standing(NamedTuple):
    score: float
    chance: float | None

    @property
    def beats_chance(self) -> bool:
        return reaches(self.score, self.chance)


def standing_among(
    result: Result, count: int, tasks: list[Task], scorer: CheckedScorer
) -> Standing:
    """The best of `count` candidates had as many tries, so its level is 1% / `count`.

    Where a sum falls short of that, its pair stands on its single axis, if that does not.
    """
    if SEEN in result.notes:
        return Standing(result.score or 0.0, None)
    standings, level = [], CHANCE_LEVEL / count / len(tasks)
    for pair, task in zip(result.pairs, tasks, strict=True):
        levels = ChanceLevels(scorer, task, level, result.choices, pair.observable is not None)
        own = axis = Standing(pair.axis_score or pair.score, levels.of_axis(result.reach))
        if pair.bits is not None:
            own = Standing(pair.score, levels.of_sum(len(pair.claim.terms), pair.bits))
        standings.append(axis if axis.beats_chance and not own.beats_chance else own)
    scores, chances = zip(*standings, strict=True)
    return Standing(math.fsum(scores) / len(scores), mean_chance([*chances]))


def kept_among(result: Result, count: int, tasks: list[Task], scorer: CheckedScorer) -> Result:
    """For a threshold that says nothing: it must not come to keep a map by the luck of many."""
    if result.verdict != "keep" or standing_among(result, count, tasks, scorer).beats_chance:
        return result
    return replace(result, verdict="unproven")


def having_seen(result: Result, threshold: float | None, vacuous: bool) -> Result:
    """For a map that was trained on these labels. Its certificates hold, but not their levels."""
    if result.score is None:
        return result
    return replace(
        result,
        chance=None,
        verdict=verdict_of(result.score, result.exact, None, threshold, vacuous),
        pairs=[replace(pair, chance=None) for pair in result.pairs],
        notes=[*dict.fromkeys([*result.notes, SEEN])],
    )

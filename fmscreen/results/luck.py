"""What the best of several maps must score before it is better than chance."""

from dataclasses import replace

from fmscreen.data.labels import Task
from fmscreen.results.records import Result
from fmscreen.results.verdicts import mean_chance, verdict_of
from fmscreen.search.scoring import CHANCE_LEVEL, CheckedScorer


def chance_among(
    result: Result, count: int, tasks: list[Task], scorer: CheckedScorer
) -> float | None:
    """The best of `count` candidates had as many tries, so its level is 1% / `count`."""
    n_axes, level = max(1, result.reach) * result.choices, CHANCE_LEVEL / count / len(tasks)
    return mean_chance([scorer.chance(task, n_axes, level) for task in tasks])


def kept_among(result: Result, count: int, tasks: list[Task], scorer: CheckedScorer) -> Result:
    """For a threshold that says nothing: it must not come to keep a map by the luck of many."""
    if result.verdict != "keep" or result.score is None:
        return result
    chance = chance_among(result, count, tasks, scorer)
    return replace(result, verdict=verdict_of(result.score, result.exact, chance, None))

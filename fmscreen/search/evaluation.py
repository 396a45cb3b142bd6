"""One candidate, from its rows to its result."""

import math
from typing import Any

from fmscreen.arrays import Floats
from fmscreen.errors import InputError, PluginError
from fmscreen.maps.base import FeatureMap
from fmscreen.maps.sources import Source
from fmscreen.results import Coverage, Pair, Result, Verdict
from fmscreen.search.driver import Search
from fmscreen.search.judging import Judge
from fmscreen.search.scoring import Task
from fmscreen.settings import Settings

CHANCE_LEVEL = 0.01


def source_of(fmap: FeatureMap, X: Floats, settings: Settings) -> Source:
    """The map's values on X: computed, or with `shots` or a `device`, measured."""
    rows = fmap.check_width(X)
    if settings.made_device is not None:
        from fmscreen.shots.jobs import DeviceShots

        return DeviceShots(fmap, rows, settings.made_device, settings)
    if settings.shots is not None:
        from fmscreen.shots.measured import SimulatedShots

        return SimulatedShots(fmap, rows, settings.shots, settings)
    return fmap.source(rows, settings.memory)


def plan(
    fmap: FeatureMap, X: Floats, tasks: list[Task], settings: Settings
) -> tuple[Source, list[Search]]:
    """The source and a search for each task. Nothing has been computed or spent yet."""
    source = source_of(fmap, X, settings)
    sampler = settings.made_sampler, settings.sampler_name, settings.random_state
    sizes = sorted(task.class_sizes for task in tasks)[len(tasks) // 2]
    searches = [Search(source, *sampler, settings.max_weight, sizes) for _ in tasks]
    # Each task may ask for other axes: even a uniform draw depends on how many the scores call for.
    source.reserve(min(searches[0].job.size, sum(search.budget for search in searches)))
    return source, searches


def evaluate(
    name: str, fmap: FeatureMap, X: Floats, tasks: list[Task], settings: Settings, jobs: int
) -> Result:
    """Search every task on one source, so that states are computed once."""
    source, searches = plan(fmap, X, tasks, settings)

    def solve(task: Task, search: Search, goal: float | None) -> Pair:
        judge = Judge(source, task, settings.made_scorer, settings.scorer_name, settings.top)
        search.run(judge, jobs, goal)
        certificate, score = judge.certify()
        rows = len(task.positive)
        chance = judge.chance(search.reach, CHANCE_LEVEL / len(tasks))
        axes = [source.space.label(leader.axis) for leader in judge.leaders]
        classes = [plain_label(label) for label in task.classes]
        return Pair(classes, rows, certificate.correct / rows, score, chance, certificate, axes)

    goal = settings.threshold if settings.fast else None
    pairs = [solve(task, search, goal) for task, search in zip(tasks, searches, strict=True)]
    for place, task in enumerate(tasks):
        # Pairs that stopped at the goal may have to make up for others that cannot reach it.
        if goal is not None and _mean_score(pairs) < goal <= pairs[place].score:
            searches[place].job.restart()
            pairs[place] = solve(task, searches[place], None)

    first = searches[0]
    evaluated = min(search.job.evaluated for search in searches)
    complete = evaluated == first.job.size and source.delta is None
    uniform, limit = first.plan.uniform, first.job.max_weight
    figures = headline(pairs, complete, limit, settings.threshold)
    coverage = None
    if uniform and evaluated >= uniform[0]:
        coverage = Coverage.of(uniform[0], uniform[1], limit)
    notes = list(dict.fromkeys(note for search in searches for note in search.notes))
    if figures["chance"] is None:
        notes.append(
            "There is no chance level: either shuffled labels could reach any score with so few "
            "rows for so many axes, or the scorer gives no bound for these weights."
        )
    if source.delta is not None:
        notes.append(
            "The values were measured with shots. The bound holds for the device's true "
            f"expectations with probability {1 - source.delta:g}."
        )
    return Result(
        name=name,
        **figures,
        axes_evaluated=evaluated,
        pairs=pairs,
        spec=fmap.spec,
        n_features=X.shape[1],
        n_qubits=getattr(source.space, "n_qubits", None),
        sampler=first.name,
        max_weight=limit,
        reach=first.reach,
        coverage=coverage,
        notes=notes,
        details=dict(source.details),
        feature_map=fmap,
    )


def headline(
    pairs: list[Pair], complete: bool, max_weight: int | None, threshold: float | None
) -> dict[str, Any]:
    """The fields of a `Result` that follow from its pairs, and from how far the search went."""
    worst, score = min(pairs, key=lambda pair: pair.score), _mean_score(pairs)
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


def _mean_score(pairs: list[Pair]) -> float:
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


def failure(name: str, fmap: FeatureMap | None, error: Exception) -> Result:
    """The result of a candidate that raised `error`."""
    known = isinstance(error, InputError | PluginError)
    return Result(
        name,
        "error",
        error=str(error) if known else f"{type(error).__name__}: {error}",
        spec=fmap.spec if fmap else None,
        details={"exception": type(error).__name__},
        feature_map=fmap,
    )


def plain_label(label: Any) -> Any:
    """A class label as JSON can hold it."""
    return label if isinstance(label, str | int | float) else str(label)

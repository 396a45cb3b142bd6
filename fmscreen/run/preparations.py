"""Screens each candidate under each preparation that is worth a try, and keeps its best."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from fmscreen._base.errors import InputError
from fmscreen.data.labels import Task
from fmscreen.results.records import Result
from fmscreen.results.verdicts import headline, is_vacuous
from fmscreen.run.candidates import Candidate
from fmscreen.run.features import Features
from fmscreen.run.search_setup import SearchSetup
from fmscreen.search.scoring import CHANCE_LEVEL

Finished: TypeAlias = Callable[[Result], None]


def run_prepared(
    candidates: list[Candidate],
    features: Features,
    run: Callable[[list[Candidate], Finished], None],
    tasks: list[Task],
    setup: SearchSetup,
    finished: Finished,
) -> None:
    """`run` screens candidates as they are. `finished` gets each one's final result."""
    if features.usual is None:
        return run(candidates, finished)
    by_name, lock = {one.name: one for one in candidates}, threading.Lock()
    waiting = {one.name: _ways(one, features) for one in candidates}  # the last is tried next
    found: dict[str, list[Result]] = {name: [] for name in waiting}
    rescued = set()

    def take(result: Result) -> None:
        name, fmap = result.name, by_name[result.name].feature_map
        with lock:
            found[name].insert(0, replace(result, prepare=waiting[name].pop()))
            scored = [one for one in found[name] if one.score is not None]
            if name in rescued:
                found[name].append(found[name].pop(0))  # the first error is the one to report
                waiting[name] *= not scored
            elif fmap and not (waiting[name] or scored) and _may_be_rescued(result):
                rescued.add(name)
                waiting[name] = [*reversed(features.rescues_for(fmap))]
            if waiting[name]:
                return
        if not (fmap and scored):
            return finished(replace(found[name][0], prepare=None))
        best = max(scored, key=lambda one: one.score or 0)
        finished(_allowing_for(best, features.choices(fmap, best.prepare), tasks, setup))

    while longest := max(map(len, waiting.values())):
        due = [name for name in waiting if len(waiting[name]) == longest]
        run([by_name[name]._replace(prepare=waiting[name][-1]) for name in due], take)


def _ways(candidate: Candidate, features: Features) -> list[str | None]:
    try:
        return features.ways_for(candidate.require_map())
    except Exception:  # the run itself reports what is wrong with the candidate
        return [features.usual]


def _may_be_rescued(failed: Result) -> bool:
    """Whether the rows could be at fault, and no device has been given a job."""
    return failed.error_class is InputError and "jobs" not in failed.details


def _allowing_for(result: Result, choices: int, tasks: list[Task], setup: SearchSetup) -> Result:
    """With the chance level for the best of so many preparations."""
    if choices == 1:
        return result
    scorer, threshold, level = setup.scorer, setup.options.threshold, CHANCE_LEVEL / len(tasks)
    pairs = [
        replace(pair, chance=scorer.chance(task, result.reach * choices, level))
        for pair, task in zip(result.pairs, tasks, strict=True)
    ]
    vacuous = is_vacuous(threshold, scorer, tasks)
    figures = headline(pairs, result.exact_within_weight, result.max_weight, threshold, vacuous)
    return replace(result, **figures, pairs=pairs, choices=choices)

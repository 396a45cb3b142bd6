"""Screens each candidate under each preparation that is worth a try, and keeps its best."""

import threading
from collections.abc import Callable
from dataclasses import replace

from fmscreen._base.errors import InputError
from fmscreen.results.records import Result
from fmscreen.run.candidates import Candidate
from fmscreen.run.features import Features

type Finished = Callable[[Result], None]


def run_prepared(
    candidates: list[Candidate],
    features: Features,
    run: Callable[[list[Candidate], Finished], None],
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
        finished(max(scored, key=lambda one: one.score or 0))

    while longest := max(map(len, waiting.values())):
        due = [name for name in waiting if len(waiting[name]) == longest]
        run([by_name[name]._replace(prepare=waiting[name][-1]) for name in due], take)


def _ways(candidate: Candidate, features: Features) -> list[str | None]:
    try:
        if candidate.prepare:
            return [candidate.prepare]
        return features.ways_for(candidate.require_map())
    except Exception:  # the run itself reports what is wrong with the candidate
        return [features.usual]


def _may_be_rescued(failed: Result) -> bool:
    """Whether the rows could be at fault, and no device has been given a job."""
    return failed.error_class is InputError and "jobs" not in failed.details

"""Runs many candidates. One that fails gets an error result, and the others still run."""

from collections.abc import Callable

from fmscreen import parallel
from fmscreen.candidates import Candidate
from fmscreen.evaluation import evaluate, failure
from fmscreen.features import Features
from fmscreen.results import Result
from fmscreen.scoring import Task
from fmscreen.settings import Settings

BYTES_PER_AMPLITUDE = 56  # a state, its float32 copy, and one worker's keys


def run_one(
    candidate: Candidate, features: Features, tasks: list[Task], settings: Settings, jobs: int
) -> Result:
    name, fmap, error = candidate
    if fmap is None:
        return failure(name, None, error or AssertionError())
    try:
        return evaluate(name, fmap, features.for_map(fmap), tasks, settings, jobs)
    except Exception as raised:
        return failure(name, fmap, raised)


def run_all(
    candidates: list[Candidate],
    features: Features,
    tasks: list[Task],
    settings: Settings,
    finished: Callable[[Result], None],
) -> None:
    """Call `finished` with each result, in any order and from any thread."""
    jobs = parallel.count_jobs(settings.n_jobs)
    side_by_side = min(jobs, len(candidates))
    if side_by_side > 1:
        largest = max(_footprint(candidate, features) for candidate in candidates)
        side_by_side = max(1, min(side_by_side, settings.memory // largest))

    def run(candidate: Candidate) -> None:
        finished(run_one(candidate, features, tasks, settings, jobs // side_by_side))

    parallel.for_each(lambda: run, candidates, side_by_side)


def _footprint(candidate: Candidate, features: Features) -> int:
    """A guess at the bytes that a candidate holds, if each feature takes a qubit."""
    fmap = candidate.feature_map
    width = features.for_map(fmap).shape[1] if fmap else 0
    return len(features) * BYTES_PER_AMPLITUDE << min(width, 40)

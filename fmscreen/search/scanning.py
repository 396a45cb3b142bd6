"""Runs the parts of one pruned scan on threads that share the best score so far."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar

from fmscreen import parallel
from fmscreen.maps.sources import Part
from fmscreen.search.judging import Judge

SECONDS_PER_THREAD = 0.002  # less work than this is not worth starting a thread for

# Set while a candidate has a cluster. It runs a scan there, or returns False to leave it here.
elsewhere: ContextVar[Callable[[Judge, Sequence[int] | None, int | None], bool] | None]
elsewhere = ContextVar("elsewhere", default=None)


def scan(judge: Judge, masks: Sequence[int] | None, max_weight: int | None, jobs: int) -> None:
    """Offer the judge every axis of the scan. The leaders do not depend on `jobs`."""
    if (spread := elsewhere.get()) and spread(judge, masks, max_weight):
        return
    source = judge.source
    worth = int(source.scan_seconds(masks, max_weight) / SECONDS_PER_THREAD) if jobs > 1 else 1

    def start_worker() -> Callable[[Part], None]:
        scanner = judge.scanner()
        return lambda part: judge.admit(scanner(part, judge.bar))

    workers = min(jobs, worth, source.most_workers())
    parallel.for_each(start_worker, judge.parts(masks, max_weight), workers)


def scan_until(
    judge: Judge, masks: Sequence[int] | None, max_weight: int | None, goal: float
) -> int | None:
    """Scan in order until a score reaches `goal`. If parts are left, returns the axes covered."""
    scanner, covered = judge.scanner(), 0
    for part in judge.parts(masks, max_weight):
        parallel.checkpoint()
        if judge.best.score >= goal:
            return covered
        judge.admit(scanner(part, judge.bar))
        covered += part.n_axes
    return None

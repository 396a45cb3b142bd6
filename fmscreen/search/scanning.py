"""Runs the parts of one pruned scan, in order or on threads that share the best score so far."""

from collections.abc import Callable, Sequence

from fmscreen._base import threads
from fmscreen.maps.sources import Part
from fmscreen.search.leaderboard import Leaderboard

SECONDS_PER_THREAD = 0.002  # less work than this is not worth starting a thread for

# Offers a leaderboard every axis with these X-masks (None: any), up to a weight.
type Scan = Callable[[Leaderboard, Sequence[int] | None, int | None], None]


def scan(
    board: Leaderboard, masks: Sequence[int] | None, max_weight: int | None, jobs: int = 1
) -> None:
    """A `Scan` on this machine. The leaders do not depend on `jobs`."""
    source = board.source
    worth = int(source.scan_seconds(masks, max_weight) / SECONDS_PER_THREAD) if jobs > 1 else 1

    def start_worker() -> Callable[[Part], None]:
        scanner = board.scanner()
        return lambda part: board.admit(scanner(part, board.bar))

    workers = min(jobs, worth, source.most_workers())
    threads.for_each(start_worker, board.parts(masks, max_weight), workers)


def scan_until(
    board: Leaderboard, masks: Sequence[int] | None, max_weight: int | None, goal: float
) -> int | None:
    """Scan in order until a score reaches `goal`. If parts are left, returns the axes covered."""
    scanner, covered = board.scanner(), 0
    for part in board.parts(masks, max_weight):
        threads.checkpoint()
        if board.best.score >= goal:
            return covered
        board.admit(scanner(part, board.bar))
        covered += part.n_axes
    return None

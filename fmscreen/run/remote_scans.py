"""The parts of one large scan as calls on a cluster."""

import contextlib
import dataclasses
import itertools
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from fmscreen._base.arrays import Floats, read_only
from fmscreen.data.labels import Task
from fmscreen.maps.base import FeatureMap
from fmscreen.maps.sources import Found, Part, Source
from fmscreen.run.cluster import Cluster, Parcel, Shared
from fmscreen.run.evaluation import ReadyCandidate, plan
from fmscreen.run.search_setup import SearchSetup
from fmscreen.search.leaderboard import Leaderboard
from fmscreen.search.scanning import Scan

LARGE_SCAN_SECONDS = 1.0  # a scan estimated at less is not worth sending out
CALL_SECONDS = (0.1, 2.0)  # the least and the most work in one call of a scan
CALLS_EACH = 8  # for each thread, so that the last ones end together


def has_large_scan(one: ReadyCandidate, tasks: list[Task], setup: SearchSetup) -> bool:
    """Whether a candidate plans a full scan that is worth sending out."""
    with contextlib.suppress(Exception, SystemExit):  # its run will say what is wrong
        source, (search, *_) = plan(one.feature_map, one.X, tasks, setup)
        partial = search.budget < search.ledger.size or setup.options.fast or search.plan.steers
        return not partial and _is_large(source, None, search.ledger.max_weight)
    return False


def _is_large(source: Source, masks: Sequence[int] | None, max_weight: int | None) -> bool:
    return source.delta is None and source.scan_seconds(masks, max_weight) >= LARGE_SCAN_SECONDS


class RemoteScan:
    """A `Scan` that sends one candidate's large scans out, and leaves the others `here`.

    Each call starts from the best axes so far.
    """

    def __init__(
        self,
        cluster: Cluster,
        one: ReadyCandidate,
        tasks: list[Task],
        setup: SearchSetup,
        here: Scan,
    ) -> None:
        self._cluster, self._here = cluster, here
        self._recipe = _Recipe(one.feature_map, one.X, tasks, setup.portable())

    @cached_property
    def _shared(self) -> Shared | None:
        try:
            parcel = Parcel.of(self._recipe)
        except Exception:  # what cannot be pickled is scanned here
            return None
        return self._cluster.share(parcel)

    def __call__(
        self, board: Leaderboard, masks: Sequence[int] | None, max_weight: int | None
    ) -> None:
        if not _is_large(board.source, masks, max_weight) or self._shared is None:
            return self._here(board, masks, max_weight)
        least, most = CALL_SECONDS
        seconds = board.source.scan_seconds(masks, max_weight)
        each = seconds / sum(self._cluster.workers().values()) / CALLS_EACH
        n_parts = sum(1 for _ in board.parts(masks, max_weight))
        step = max(1, int(n_parts * min(max(each, least), most) / seconds))
        task = [task is board.task for task in self._recipe.tasks].index(True)
        key = _ScanKey(task, None if masks is None else tuple(masks), max_weight)
        calls = (Parcel.of((key, first, step, board.leaders)) for first in range(0, n_parts, step))
        for _, outcome in self._cluster.run(_scan_parts, self._shared, calls):
            if isinstance(outcome, Exception):
                raise outcome
            board.admit(outcome)


class _ScanKey(NamedTuple):
    task: int
    masks: tuple[int, ...] | None
    max_weight: int | None


@dataclasses.dataclass
class _Recipe:
    """What a worker makes its own source from, so that states and parts never travel."""

    fmap: FeatureMap
    X: Floats
    tasks: list[Task]
    setup: SearchSetup

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.source = plan(self.fmap, read_only(self.X), self.tasks, self.setup)[0]
        self.epsilon = self.source.epsilon  # which simulates, before threads share the source
        self.threads = threading.Semaphore(self.source.most_workers())
        self._lock = threading.Lock()
        self._cursors: dict[_ScanKey, tuple[int, Iterator[Part]]] = {}

    def parts(self, board: Leaderboard, key: _ScanKey, first: int, count: int) -> list[Part]:
        """Calls come mostly in order, so a scan's parts are listed about once."""
        with self._lock:
            place, parts = self._cursors.get(key, (first + 1, iter(())))
            if place > first:
                place, parts = 0, board.parts(key.masks, key.max_weight)
            self._cursors = {key: (first + count, parts)}
            return list(itertools.islice(parts, first - place, first - place + count))


def _scan_parts(shared: Parcel, call: Parcel) -> list[Found]:
    recipe: _Recipe = shared.open()
    (key, first, count, leaders), setup = call.open(), recipe.setup
    with recipe.threads:
        board = Leaderboard(recipe.source, recipe.tasks[key.task], setup.scorer, setup.options.top)
        board.admit(leaders)
        scanner = board.scanner()
        for part in recipe.parts(board, key, first, count):
            board.admit(scanner(part, board.bar))
    return board.leaders

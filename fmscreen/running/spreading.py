"""Candidates, and the parts of one large scan, as calls on a cluster."""

import contextlib
import copy
import dataclasses
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from fmscreen.arrays import Floats
from fmscreen.errors import InputError, PluginError
from fmscreen.maps.base import FeatureMap
from fmscreen.maps.sources import Found, Part, Source
from fmscreen.results import Result
from fmscreen.running.cluster import Cluster, Parcel
from fmscreen.search.evaluation import evaluate, failure, plan
from fmscreen.search.judging import Judge
from fmscreen.search.scoring import Task
from fmscreen.settings import Settings

LARGE_SCAN_SECONDS = 1.0  # a scan estimated at less is not worth spreading
CALL_SECONDS = (0.1, 2.0)  # the least and the most work in one call of a scan
CALLS_EACH = 8  # for each thread, so that the last ones end together

Prepared = tuple[str, FeatureMap, Floats]  # a candidate's name, map and rows


def failed(name: str, fmap: FeatureMap | None, error: Exception | SystemExit) -> Result:
    """`failure`, which also keeps a plugin's `sys.exit` to its own candidate."""
    if isinstance(error, SystemExit):
        error = PluginError(f"It raised SystemExit({error.code!r}).")
    return failure(name, fmap, error)


def run_candidates(
    cluster: Cluster,
    prepared: list[Prepared],
    tasks: list[Task],
    settings: Settings,
    finished: Callable[[Result], None],
) -> list[Prepared]:
    """Run each candidate on one worker thread. Returns those that cannot be pickled."""
    if not prepared:
        return []
    tables = list({id(X): X for _, _, X in prepared}.values())
    places = {id(X): place for place, X in enumerate(tables)}
    maps, unsent = {name: fmap for name, fmap, _ in prepared}, []

    def calls() -> Iterator[tuple[str, Parcel, int]]:
        for name, fmap, X in prepared:
            try:
                parcel = Parcel.of(fmap)
            except Exception:
                unsent.append((name, fmap, X))
            else:
                yield name, parcel, places[id(X)]

    def finish(name: str, outcome: Result | Exception) -> None:
        result = outcome if isinstance(outcome, Result) else failure(name, maps[name], outcome)
        finished(dataclasses.replace(result, spec=maps[name].spec, feature_map=maps[name]))

    shared, lost = cluster.share(_parcel((tables, tasks, _portable(settings)))), []
    for call, outcome in cluster.run(_run_candidate, shared, calls()):
        if isinstance(outcome, Result):
            finish(call[0], outcome)
        else:
            lost.append(call)
    for call in lost:  # Dask blames every call on a worker that dies, so each is tried alone
        ((_, outcome),) = cluster.run(_run_candidate, shared, [call])
        finish(call[0], outcome)
    return unsent


def _run_candidate(shared: Parcel, call: tuple[str, Parcel, int]) -> Result:
    name, parcel, place = call
    try:
        tables, tasks, settings = shared.open()
        result = evaluate(name, parcel.open(), tables[place], tasks, settings, 1)
    except (Exception, SystemExit) as error:
        return failed(name, None, error)
    return dataclasses.replace(result, feature_map=None)


def has_large_scan(fmap: FeatureMap, X: Floats, tasks: list[Task], settings: Settings) -> bool:
    """Whether a candidate plans a full scan that is worth spreading."""
    with contextlib.suppress(Exception, SystemExit):  # its run will say what is wrong
        source, (search, *_) = plan(fmap, X, tasks, settings)
        whole = search.budget == search.job.size and not (settings.fast or search.plan.steers)
        return whole and _is_large(source, None, search.job.max_weight)
    return False


def _is_large(source: Source, masks: Sequence[int] | None, max_weight: int | None) -> bool:
    return source.delta is None and source.scan_seconds(masks, max_weight) >= LARGE_SCAN_SECONDS


class SpreadScans:
    """Spreads one candidate's large scans. Each call starts from the best axes so far."""

    def __init__(
        self, cluster: Cluster, fmap: FeatureMap, X: Floats, tasks: list[Task], settings: Settings
    ) -> None:
        self._cluster = cluster
        self._recipe = _Recipe(fmap, X, tasks, _portable(settings))

    @cached_property
    def _shared(self) -> Any:
        try:
            parcel = Parcel.of(self._recipe)
        except Exception:  # what cannot be pickled is scanned here
            return None
        return self._cluster.share(parcel)

    def __call__(self, judge: Judge, masks: Sequence[int] | None, max_weight: int | None) -> bool:
        """Run this scan on the cluster, or return False if it is better run here."""
        if not _is_large(judge.source, masks, max_weight) or self._shared is None:
            return False
        least, most = CALL_SECONDS
        seconds = judge.source.scan_seconds(masks, max_weight)
        each = seconds / sum(self._cluster.workers().values()) / CALLS_EACH
        n_parts = sum(1 for _ in judge.parts(masks, max_weight))
        step = max(1, int(n_parts * min(max(each, least), most) / seconds))
        task = [task is judge.task for task in self._recipe.tasks].index(True)
        scan = _Scan(task, None if masks is None else tuple(masks), max_weight)
        calls = (Parcel.of((scan, first, step, judge.leaders)) for first in range(0, n_parts, step))
        for _, outcome in self._cluster.run(_scan_parts, self._shared, calls):
            if isinstance(outcome, Exception):
                raise outcome
            judge.admit(outcome)
        return True


class _Scan(NamedTuple):
    task: int
    masks: tuple[int, ...] | None
    max_weight: int | None


@dataclasses.dataclass
class _Recipe:
    """What a worker makes its own source from, so that states and parts never travel."""

    fmap: FeatureMap
    X: Floats
    tasks: list[Task]
    settings: Settings

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.source = plan(self.fmap, self.X, self.tasks, self.settings)[0]
        self.epsilon = self.source.epsilon  # which simulates, before threads share the source
        self.threads = threading.Semaphore(self.source.most_workers())
        self._lock = threading.Lock()
        self._cursors: dict[_Scan, tuple[int, Iterator[Part]]] = {}

    def parts(self, judge: Judge, scan: _Scan, first: int, count: int) -> list[Part]:
        """Calls come mostly in order, so a scan's parts are listed about once."""
        with self._lock:
            place, parts = self._cursors.get(scan, (first + 1, iter(())))
            if place > first:
                place, parts = 0, judge.parts(scan.masks, scan.max_weight)
            self._cursors = {scan: (first + count, parts)}
            return list(itertools.islice(parts, first - place, first - place + count))


def _scan_parts(shared: Parcel, call: Parcel) -> list[Found]:
    recipe: _Recipe = shared.open()
    (scan, first, count, leaders), settings = call.open(), recipe.settings
    with recipe.threads:
        scorer = settings.made_scorer, settings.scorer_name
        judge = Judge(recipe.source, recipe.tasks[scan.task], *scorer, settings.top)
        judge.admit(leaders)
        scanner = judge.scanner()
        for part in recipe.parts(judge, scan, first, count):
            judge.admit(scanner(part, judge.bar))
    return judge.leaders


def _portable(settings: Settings) -> Settings:
    """The sampler and scorer are already made, so workers need no plugin host."""
    portable = copy.copy(settings)
    portable.host = portable.sample_weight = None
    return portable


def _parcel(content: Any) -> Parcel:
    try:
        return Parcel.of(content)
    except Exception as error:
        raise InputError(
            f"The sampler or scorer cannot be pickled ({error}), so it cannot go to Dask workers. "
            "Mend that, or run without a cluster."
        ) from error

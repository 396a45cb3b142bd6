"""Runs candidates, on threads or on a cluster. One that fails gets an error; the others run."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable

from fmscreen import parallel
from fmscreen.arrays import Floats
from fmscreen.errors import InputError, PluginError
from fmscreen.hosting.candidates import Candidate
from fmscreen.maps.base import FeatureMap
from fmscreen.results import Result
from fmscreen.rows.features import Features
from fmscreen.running import spreading
from fmscreen.running.cluster import Cluster, connect
from fmscreen.running.footprints import by_lanes
from fmscreen.running.spreading import Prepared, failed
from fmscreen.search import scanning
from fmscreen.search.evaluation import evaluate
from fmscreen.search.scoring import Task
from fmscreen.settings import Settings


def run_single(
    name: str, fmap: FeatureMap, X: Floats, tasks: list[Task], settings: Settings
) -> Result:
    """One candidate, whose large scans may go to a cluster. It raises if the candidate fails."""
    jobs = parallel.count_jobs(settings.n_jobs)
    with _connect(settings) as cluster:
        try:
            return _credit(_evaluate((name, fmap, X), tasks, settings, jobs, cluster), settings)
        except PluginError as error:
            raise PluginError(_with_origins(str(error), fmap.spec, settings)) from error


def run_all(
    candidates: list[Candidate],
    features: Features,
    tasks: list[Task],
    settings: Settings,
    finished: Callable[[Result], None],
) -> None:
    """Call `finished` with each result, in any order and from any thread."""

    def finish(result: Result) -> None:
        finished(_credit(result, settings))

    def run(jobs: int, cluster: Cluster | None, one: Prepared) -> None:
        try:
            result = _evaluate(one, tasks, settings, jobs, cluster)
        except (Exception, SystemExit) as error:
            result = failed(one[0], one[1], error)
        finish(result)

    jobs = parallel.count_jobs(settings.n_jobs)
    with _connect(settings) as cluster:
        left = _prepare(candidates, features, finish)
        if cluster:
            few = len(left) < sum(cluster.workers().values())
            large = {
                one[0]: one
                for one in left
                if few and spreading.has_large_scan(*one[1:], tasks, settings)
            }
            whole = [one for one in left if one[0] not in large]
            left = spreading.run_candidates(cluster, whole, tasks, settings, finish)
            for one in large.values():
                run(jobs, cluster, one)
    for lanes, group in by_lanes(left, settings, jobs).items():
        start_worker = functools.partial(functools.partial, run, jobs // lanes, None)
        parallel.for_each(start_worker, group, lanes)


def _connect(settings: Settings) -> contextlib.AbstractContextManager[Cluster | None]:
    """A device's jobs stay here: after losing a worker, a cluster would pay for them again."""
    if settings.device is None:
        return connect(settings.scheduler)
    if settings.scheduler is not None:
        raise InputError("A device is driven from this machine, so leave `scheduler` out.")
    return contextlib.nullcontext()


def _prepare(
    candidates: list[Candidate], features: Features, finish: Callable[[Result], None]
) -> list[Prepared]:
    """Each candidate with its rows. Those that have already failed are finished."""
    prepared = []
    for name, fmap, error in candidates:
        parallel.checkpoint()
        try:
            if fmap is None:
                raise error or AssertionError
            prepared.append((name, fmap, features.for_map(fmap)))
        except (Exception, SystemExit) as raised:
            finish(failed(name, fmap, raised))
    return prepared


def _evaluate(
    one: Prepared, tasks: list[Task], settings: Settings, jobs: int, cluster: Cluster | None
) -> Result:
    spread = spreading.SpreadScans(cluster, *one[1:], tasks, settings) if cluster else None
    token = scanning.elsewhere.set(spread)
    try:
        return evaluate(*one, tasks, settings, jobs)
    finally:
        scanning.elsewhere.reset(token)


def _credit(result: Result, settings: Settings) -> Result:
    """Name the outside plugins behind an error, or behind a sampler that had to be corrected."""
    if result.error:
        return dataclasses.replace(result, error=_with_origins(result.error, result.spec, settings))
    corrected = any(note.startswith("The sampler ") for note in result.notes)
    if corrected and (origin := settings.host.origin("sampler", settings.sampler)):
        return dataclasses.replace(result, notes=[*result.notes, origin])
    return result


def _with_origins(message: str, spec: str | None, settings: Settings) -> str:
    given = {"sampler": settings.sampler, "scorer": settings.scorer}
    blamed = {kind: one for kind, one in given.items() if message.startswith(f"The {kind} ")}
    origins = (settings.host.origin(*one) for one in (blamed or {"feature map": spec}).items())
    return " ".join(filter(None, [message, *origins]))

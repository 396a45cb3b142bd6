"""Runs candidates, on threads or on a cluster. One that fails gets an error; the others run."""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass

from fmscreen._base import threads
from fmscreen._base.errors import PluginError
from fmscreen.data.labels import Task
from fmscreen.results.records import Result
from fmscreen.run import remote_candidates, remote_scans
from fmscreen.run.candidates import Candidate
from fmscreen.run.cluster import Cluster, connect
from fmscreen.run.evaluation import ReadyCandidate, evaluate, failure
from fmscreen.run.features import Features
from fmscreen.run.footprints import by_lanes
from fmscreen.run.search_setup import SearchSetup
from fmscreen.search import scanning


@dataclass(frozen=True)
class Runner:
    tasks: list[Task]
    setup: SearchSetup
    n_jobs: int | None
    scheduler: object

    def run_one(self, candidate: ReadyCandidate) -> Result:
        """One candidate, whose large scans may go to a cluster. It raises if that fails."""
        with self._connect() as cluster:
            try:
                return self._evaluate(candidate, threads.count_jobs(self.n_jobs), cluster)
            except PluginError as error:
                if error.attributed or not candidate.origin:
                    raise
                raise PluginError(f"{error} {candidate.origin}") from error

    def run_all(
        self, candidates: list[Candidate], features: Features, finished: Callable[[Result], None]
    ) -> None:
        """Call `finished` with each result, in any order and from any thread."""

        def run(jobs: int, cluster: Cluster | None, one: ReadyCandidate) -> None:
            try:
                result = self._evaluate(one, jobs, cluster)
            except (Exception, SystemExit) as error:
                result = failure(one.name, one.feature_map, error, one.origin)
            finished(result)

        jobs, tasks, setup = threads.count_jobs(self.n_jobs), self.tasks, self.setup
        with self._connect() as cluster:
            left = _ready(candidates, features, finished)
            if cluster:
                few = len(left) < sum(cluster.workers().values())
                large = {
                    one.name: one
                    for one in left
                    if few and remote_scans.has_large_scan(one, tasks, setup)
                }
                whole = [one for one in left if one.name not in large]
                left = remote_candidates.run_candidates(cluster, whole, tasks, setup, finished)
                for one in large.values():
                    run(jobs, cluster, one)
        for lanes, group in by_lanes(left, setup, jobs).items():
            start_worker = functools.partial(functools.partial, run, jobs // lanes, None)
            threads.for_each(start_worker, group, lanes)

    def _connect(self) -> contextlib.AbstractContextManager[Cluster | None]:
        """A device's jobs stay here: after losing a worker, a cluster would pay for them again."""
        return contextlib.nullcontext() if self.setup.device else connect(self.scheduler)

    def _evaluate(self, one: ReadyCandidate, jobs: int, cluster: Cluster | None) -> Result:
        scan: scanning.Scan = functools.partial(scanning.scan, jobs=jobs)
        if cluster:
            scan = remote_scans.RemoteScan(cluster, one, self.tasks, self.setup, here=scan)
        return evaluate(one, self.tasks, self.setup, scan)


def with_rows(candidate: Candidate, features: Features) -> ReadyCandidate:
    fmap, prepare = candidate.require_map(), candidate.prepare
    rows, choices = features.for_map(fmap, prepare=prepare), features.choices(fmap, prepare)
    return ReadyCandidate(candidate.name, fmap, rows, candidate.origin, choices)


def _ready(
    candidates: list[Candidate], features: Features, finished: Callable[[Result], None]
) -> list[ReadyCandidate]:
    """Each candidate with its rows. Those that have already failed are finished."""
    ready = []
    for one in candidates:
        threads.checkpoint()
        try:
            ready.append(with_rows(one, features))
        except (Exception, SystemExit) as error:
            finished(failure(one.name, one.feature_map, error, one.origin))
    return ready

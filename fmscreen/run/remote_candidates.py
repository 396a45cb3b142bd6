"""Whole candidates as calls on a cluster."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fmscreen._base.arrays import read_only
from fmscreen._base.errors import InputError
from fmscreen.data.labels import Task
from fmscreen.results.records import Result
from fmscreen.run.cluster import Cluster, Parcel
from fmscreen.run.evaluation import ReadyCandidate, evaluate, failure
from fmscreen.run.search_setup import SearchSetup
from fmscreen.search import scanning


class _CandidateCall(NamedTuple):
    name: str
    feature_map: Parcel
    table: int  # the place of its rows among the shared ones
    origin: str
    choices: int


def run_candidates(
    cluster: Cluster,
    ready: list[ReadyCandidate],
    tasks: list[Task],
    setup: SearchSetup,
    finished: Callable[[Result], None],
) -> list[ReadyCandidate]:
    """Run each candidate on one worker thread. Returns those that cannot be pickled."""
    if not ready:
        return []
    tables = list({id(one.X): one.X for one in ready}.values())
    places = {id(X): place for place, X in enumerate(tables)}
    maps, unsent = {one.name: one.feature_map for one in ready}, []

    def calls() -> Iterator[_CandidateCall]:
        for one in ready:
            try:
                parcel = Parcel.of(one.feature_map)
            except Exception:
                unsent.append(one)
            else:
                yield _CandidateCall(one.name, parcel, places[id(one.X)], one.origin, one.choices)

    def finish(call: _CandidateCall, outcome: Result | Exception) -> None:
        fmap = maps[call.name]
        if isinstance(outcome, Exception):
            outcome = failure(call.name, fmap, outcome, call.origin)
        finished(dataclasses.replace(outcome, spec=fmap.spec, feature_map=fmap))

    shared, lost = cluster.share(_parcel((tables, tasks, setup.portable()))), []
    for call, outcome in cluster.run(_run_candidate, shared, calls()):
        if isinstance(outcome, Result):
            finish(call, outcome)
        else:
            lost.append(call)
    for call in lost:  # Dask blames every call on a worker that dies, so each is tried alone
        ((_, outcome),) = cluster.run(_run_candidate, shared, [call])
        finish(call, outcome)
    return unsent


def _run_candidate(shared: Parcel, call: _CandidateCall) -> Result:
    try:
        tables, tasks, setup = shared.open()
        rows = read_only(tables[call.table])
        one = ReadyCandidate(call.name, call.feature_map.open(), rows, choices=call.choices)
        result = evaluate(one, tasks, setup, scanning.scan)
    except (Exception, SystemExit) as error:
        return failure(call.name, None, error, call.origin)
    return dataclasses.replace(result, feature_map=None)


def _parcel(content: object) -> Parcel:
    try:
        return Parcel.of(content)
    except Exception as error:
        raise InputError(
            f"The sampler or scorer cannot be pickled ({error}), so it cannot go to Dask workers. "
            "Mend that, or run without a cluster."
        ) from error

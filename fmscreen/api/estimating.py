"""What a run with shots would cost and score, found without spending any."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from fmscreen._base.arrays import Floats
from fmscreen.data.labels import Task
from fmscreen.maps.sources import Source
from fmscreen.results.estimates import Estimate, Estimates
from fmscreen.results.records import Result
from fmscreen.run.candidates import Candidate
from fmscreen.run.evaluation import failure, plan
from fmscreen.run.execution import Runner, with_rows
from fmscreen.run.search_setup import SearchSetup
from fmscreen.run.shortlist import Finalist, measured
from fmscreen.run.split_data import SplitData
from fmscreen.search.driver import Search
from fmscreen.search.leaderboard import Leaderboard
from fmscreen.search.scoring import CheckedScorer
from fmscreen.shots.grouping import group_axes
from fmscreen.shots.measured import MeasuredSource


def estimates_of(
    finalists: list[Finalist], ideal: list[Result], data: SplitData, runner: Runner
) -> Estimates:
    """`ideal` are the maps' results without shots."""
    scores, features, estimates = {one.name: one.score for one in ideal}, data.features, Estimates()
    for candidate, setup in finalists:
        if candidate.feature_map and not candidate.prepare:
            with contextlib.suppress(Exception):  # the estimate says what is wrong with the map
                candidate = candidate._replace(prepare=features.ways_for(candidate.feature_map)[0])
        estimate = _estimate(candidate, data, setup)
        if estimate.error is None and (score := scores[candidate.name]) is not None:
            options = replace(setup.options, shots=setup.shots)
            rehearsal = replace(setup, options=options, device=None)
            (result,) = measured([Finalist(candidate, rehearsal)], features, runner)
            estimate = replace(estimate, ideal_score=score, predicted_score=result.score)
        estimates.append(estimate)
    return estimates


def _estimate(candidate: Candidate, data: SplitData, setup: SearchSetup) -> Estimate:
    name, tasks = candidate.name, data.train.tasks
    try:
        _, fmap, X, *_ = with_rows(candidate, data.features)
        source, searches = plan(fmap, X, tasks, setup)
        assert isinstance(source, MeasuredSource)
        first = _first_request(source, searches[0], tasks[0], setup.scorer)
        cost = source.routed_cost or fmap.circuit_cost(X)
    except Exception as error:
        return Estimate(name, error=failure(name, None, error, candidate.origin).error)
    later = source.reserved - len(first)  # each of these may need a setting of its own
    n_settings = len(group_axes(source.space, first)) + later
    certified = min(len(tasks) * setup.options.terms, source.reserved)  # and so may each of these
    held = len(data.held.codes) * certified if data.held else 0
    return Estimate(
        name,
        source.space.n_qubits,
        source.reserved,
        n_settings * source.n_rows + held,
        source.shots,
        later + held > 0,
        source.radius,
        source.n_rows * (source.n_rows - 1) // 2,
        depth=cost.depth if cost else None,
        two_qubit_gates=cost.two_qubit_gates if cost else None,
    )


class _Asked(BaseException):
    """Carries a search's first request out of it."""


class _Listener(Source):
    """Stands in for a source until its first value is asked for."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.space, source.n_rows)

    @property
    def block_length(self) -> int:
        return 1 << 20

    def values(self, axes: Sequence[int]) -> Floats:
        raise _Asked(list(axes))


def _first_request(source: Source, search: Search, task: Task, scorer: CheckedScorer) -> list[int]:
    """The axes that the search asks for before it has seen any score."""
    try:
        search.run(Leaderboard(_Listener(source), task, scorer))
    except _Asked as asked:
        return asked.args[0]
    return []

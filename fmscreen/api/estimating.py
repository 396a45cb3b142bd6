"""What a run with shots would cost, found without spending any."""

from collections.abc import Sequence

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen.data.labels import Task
from fmscreen.maps.sources import Source
from fmscreen.results.estimates import Estimate, Estimates
from fmscreen.run.candidates import Candidate
from fmscreen.run.evaluation import failure, plan
from fmscreen.run.search_setup import SearchSetup
from fmscreen.run.split_data import SplitData
from fmscreen.search.driver import Search
from fmscreen.search.leaderboard import Leaderboard
from fmscreen.search.scoring import CheckedScorer
from fmscreen.shots.grouping import group_axes
from fmscreen.shots.measured import MeasuredSource


def estimates_of(candidates: list[Candidate], data: SplitData, setup: SearchSetup) -> Estimates:
    if not setup.measured:
        raise InputError("A dry run counts circuits and shots, so it needs `shots` or a `device`.")
    return Estimates(_estimate(candidate, data, setup) for candidate in candidates)


def _estimate(candidate: Candidate, data: SplitData, setup: SearchSetup) -> Estimate:
    name, tasks = candidate.name, data.train.tasks
    try:
        fmap = candidate.require_map()
        source, searches = plan(
            fmap, data.features.for_map(fmap, prepare=data.features.ways_for(fmap)[0]), tasks, setup
        )
        assert isinstance(source, MeasuredSource)
        first = _first_request(source, searches[0], tasks[0], setup.scorer)
    except Exception as error:
        return Estimate(name, error=failure(name, None, error, candidate.origin).error)
    later = source.reserved - len(first)  # each of these may need a setting of its own
    n_settings = len(group_axes(source.space, first)) + later
    held = len(data.held.codes) * len(tasks) if data.held else 0  # a certified axis each
    return Estimate(
        name,
        source.space.n_qubits,
        source.reserved,
        n_settings * source.n_rows + held,
        source.shots,
        later + held > 0,
        source.radius,
        source.n_rows * (source.n_rows - 1) // 2,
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

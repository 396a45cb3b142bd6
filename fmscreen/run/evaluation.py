"""One candidate, from its rows to its result."""

from dataclasses import replace
from typing import NamedTuple

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import FmscreenError, PluginError
from fmscreen._base.faults import describe
from fmscreen.circuits.scaled import ScaledMap
from fmscreen.data.labels import Task, plain_label
from fmscreen.maps.base import FeatureMap, checked_source
from fmscreen.maps.sources import Source
from fmscreen.results.records import Coverage, Pair, Result
from fmscreen.results.verdicts import headline, is_vacuous, mean_score
from fmscreen.run.search_setup import SearchSetup
from fmscreen.search import scanning
from fmscreen.search.capacity import ChanceLevels
from fmscreen.search.certificates import Observable
from fmscreen.search.driver import Search
from fmscreen.search.leaderboard import Leaderboard
from fmscreen.search.ledger import Ledger
from fmscreen.search.sampling import Shortlist
from fmscreen.search.scoring import CHANCE_LEVEL, reaches
from fmscreen.search.sums import best_sum

NO_CHANCE = (
    "There is no chance level: either shuffled labels could reach any score with so few "
    "independent rows for so many axes, or the scorer gives no bound for these weights."
)


class ReadyCandidate(NamedTuple):
    """A candidate with the rows that its map takes."""

    name: str
    feature_map: FeatureMap
    X: Floats
    origin: str = ""  # a sentence that names the map's plugin, if that is an outside one
    choices: int = 1  # the preparations that the labels could have picked, with this one


def source_of(fmap: FeatureMap, X: Floats, setup: SearchSetup, stream: int = 0) -> Source:
    """The map's values on X: computed, or measured. Each `stream` has shots of its own."""
    rows, options = fmap.check_width(X), setup.options
    if not setup.measured:
        return checked_source(fmap, rows, options.memory)
    from fmscreen.shots.dispatch import Dispatcher
    from fmscreen.shots.jobs import DeviceShots
    from fmscreen.shots.measured import ShotOptions, SimulatedShots

    seed = options.random_state + (stream << 64)
    taking = ShotOptions(setup.shots, options.delta, seed, options.memory)
    if setup.device is None:
        return SimulatedShots(fmap, rows, taking)
    while isinstance(fmap, ScaledMap):  # a device may know the map's own framework
        rows, fmap = fmap.rows(rows), fmap.unscaled
    dispatcher = Dispatcher(fmap, rows, setup.device, setup.device_id, setup.book)
    return DeviceShots(dispatcher, rows, taking)


def plan(
    fmap: FeatureMap, X: Floats, tasks: list[Task], setup: SearchSetup
) -> tuple[Source, list[Search]]:
    """The source and a search for each task. Nothing has been computed or spent yet."""
    source, options = source_of(fmap, X, setup), setup.options
    sizes = sorted(task.class_sizes for task in tasks)[len(tasks) // 2]
    ledgers = [Ledger(source, options.random_state, options.max_weight, sizes) for _ in tasks]
    searches = [Search(ledger, setup.sampler) for ledger in ledgers]
    # Each task may ask for other axes: even a uniform draw depends on how many the scores call for.
    asking = searches[:1] if isinstance(setup.sampler.value, Shortlist) else searches
    budget = min(ledgers[0].size, sum(search.budget for search in asking))
    source.reserve(ledgers[0].size if options.terms > 1 and source.delta is None else budget)
    return source, searches


def evaluate(
    candidate: ReadyCandidate, tasks: list[Task], setup: SearchSetup, scan: scanning.Scan
) -> Result:
    """Search every task on one source, so that states are computed once."""
    (name, fmap, X, _, choices), options = candidate, setup.options
    source, searches = plan(fmap, X, tasks, setup)

    def solve(task: Task, search: Search, goal: float | None) -> Pair:
        board = Leaderboard(source, task, setup.scorer, options.top, setup.blur)
        search.run(board, scan, goal)
        certificate, score = board.certify()
        rows = len(task.positive)
        levels = ChanceLevels(setup.scorer, task, level, choices, options.terms > 1)
        r_min, chance = certificate.correct / rows, levels.of_axis(search.reach)
        axes = [source.space.label(leader.axis) for leader in board.leaders]
        classes = [plain_label(label) for label in task.classes]
        pair = Pair(classes, rows, r_min, score, chance, certificate, axes)
        if options.terms == 1:
            return pair
        pair = replace(pair, observable=Observable.of(certificate), axis_score=score)
        if reaches(score, goal or 1.0):
            return pair
        found = best_sum(board, search.ledger, options.terms, levels, score)
        return pair if found is None else replace(pair, **found._asdict())

    level = CHANCE_LEVEL / len(tasks)
    vacuous = is_vacuous(options.threshold, setup.scorer, tasks)
    goal = options.threshold if options.fast and not vacuous else None
    pairs = [solve(task, search, goal) for task, search in zip(tasks, searches, strict=True)]
    for place, task in enumerate(tasks):
        # Pairs that stopped at the goal may have to make up for others that cannot reach it.
        if goal is not None and mean_score(pairs) < goal <= pairs[place].score:
            searches[place].ledger.restart()
            pairs[place] = solve(task, searches[place], None)

    first = searches[0]
    evaluated = min(search.ledger.evaluated for search in searches)
    complete = evaluated == first.ledger.size and source.delta is None
    uniform, limit = first.plan.uniform, first.ledger.max_weight
    figures = headline(pairs, complete, limit, options.threshold, vacuous)
    coverage = None
    if uniform and evaluated >= uniform[0]:
        coverage = Coverage.of(uniform[0], uniform[1], limit)
    return Result(
        name=name,
        **figures,
        axes_evaluated=evaluated,
        pairs=pairs,
        spec=fmap.spec,
        n_features=X.shape[1],
        n_qubits=getattr(source.space, "n_qubits", None),
        cost=source.routed_cost or fmap.circuit_cost(X),
        sampler=first.sampler.name,
        max_weight=limit,
        reach=first.reach,
        choices=choices,
        coverage=coverage,
        notes=_notes(searches, figures["chance"], source.delta),
        details=dict(source.details),
        feature_map=fmap,
    )


def _notes(searches: list[Search], chance: float | None, delta: float | None) -> list[str]:
    notes = list(dict.fromkeys(note for search in searches for note in search.notes))
    if notes and (origin := searches[0].sampler.origin):
        notes.append(origin)
    if chance is None:
        notes.append(NO_CHANCE)
    if delta is not None:
        notes.append(
            "The values were measured with shots. The bound holds for the device's true "
            f"expectations with probability {1 - delta:g}."
        )
    return notes


def failure(
    name: str, fmap: FeatureMap | None, error: Exception | SystemExit, origin: str = ""
) -> Result:
    """The result of a candidate that raised `error`. Even `sys.exit` stops only that candidate."""
    if isinstance(error, SystemExit):
        error = PluginError(f"It raised SystemExit({error.code!r}).").with_traceback(
            error.__traceback__
        )
    own = error if isinstance(error, FmscreenError) else None
    return Result(
        name,
        "error",
        error=describe(error) if own and own.attributed else f"{describe(error)} {origin}".rstrip(),
        spec=fmap.spec if fmap else None,
        details={**(own.details if own else {}), "exception": type(error).__name__},
        feature_map=fmap,
        error_class=type(own) if own else None,
    )

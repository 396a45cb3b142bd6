"""How much memory a candidate will hold, and so how many may run side by side."""

from fmscreen.arrays import Floats
from fmscreen.axes import PauliSpace
from fmscreen.maps import FeatureMap
from fmscreen.search import Search
from fmscreen.settings import Settings
from fmscreen.sources import Source
from fmscreen.spreading import Prepared
from fmscreen.states import StateSource, state_bytes

STATE_COPIES = 3.5  # the states, their float32 copy, and one worker's keys
BLOCK_BYTES = 24  # for each value of a block: itself, and two temporaries


def by_lanes(prepared: list[Prepared], settings: Settings, jobs: int) -> dict[int, list[Prepared]]:
    """Candidates by how many of their size may run side by side within `memory`."""
    most = min(jobs, len(prepared))
    sized: dict[int, list[Prepared]] = {}
    for one in prepared:
        fitting = settings.memory // footprint(*one[1:], settings) if most > 1 else 1
        sized.setdefault(max(1, min(most, fitting)), []).append(one)
    groups: dict[int, list[Prepared]] = {}
    for lanes, group in sized.items():  # a short group gives its spare threads to the scans
        groups.setdefault(min(lanes, len(group)), []).extend(group)
    return groups


def footprint(fmap: FeatureMap, X: Floats, settings: Settings) -> int:
    """About the most bytes that a candidate holds on one thread. No value is computed for this."""
    try:
        source = fmap.source(fmap.check_width(X), settings.memory)
        block = BLOCK_BYTES * source.n_rows * min(source.block_length, source.space.size)
        return max(1, block, _held(source, settings) + min(block, settings.memory // 64))
    except (Exception, SystemExit):  # its run will fail at once, and say why
        return 1


def _held(source: Source, settings: Settings) -> int:
    space, rows = source.space, source.n_rows
    if not isinstance(space, PauliSpace):
        return 0
    states = int(STATE_COPIES * state_bytes(min(space.n_qubits, 64), rows))
    if isinstance(source, StateSource):
        return states
    from fmscreen.circuits.routes import EitherSource
    from fmscreen.circuits.wide import ConeSource

    if not isinstance(source, ConeSource | EitherSource):  # as density matrices would take
        return 2 * state_bytes(2 * space.n_qubits, rows)
    search = Search(source, settings.made_sampler, "", settings.random_state, settings.max_weight)
    weight = search.job.max_weight or space.n_qubits
    if isinstance(source, EitherSource):  # its cones' caches start afresh at this size
        return min(states, settings.memory // 4) if weight <= (source.cheap_weight or 0) else states
    half = (weight + 1) // 2  # an axis is the overlap of two echoes, each kept for reuse
    echoes = space.count(half) * state_bytes(min(half * source.widest, 64), rows)
    return min(echoes + 8 * rows * space.count(weight), settings.memory * 15 // 32)

"""How much memory a candidate will hold, and so how many may run side by side."""

from fmscreen.maps.base import checked_source
from fmscreen.maps.sources import Source
from fmscreen.maps.states import SUMMED_BYTES, SUMMED_QUBITS, StateSource
from fmscreen.run.evaluation import ReadyCandidate
from fmscreen.run.search_setup import SearchSetup
from fmscreen.search.driver import Search
from fmscreen.search.ledger import Ledger

BLOCK_BYTES = 24  # for each value of a block: itself, and two temporaries
TINY_SECONDS = 1e-4  # threads would spend longer than such a scan on handing over the GIL


def by_lanes(
    ready: list[ReadyCandidate], setup: SearchSetup, jobs: int
) -> dict[int, list[ReadyCandidate]]:
    """Candidates by how many of their size may run side by side within `memory`."""
    most = 1 if setup.paid else min(jobs, len(ready))
    sized: dict[int, list[ReadyCandidate]] = {}
    for one in ready:
        fitting = _lanes_for(one, setup, most) if most > 1 else 1
        sized.setdefault(max(1, min(most, fitting)), []).append(one)
    groups: dict[int, list[ReadyCandidate]] = {}
    for lanes, group in sized.items():  # a short group gives its spare threads to the scans
        groups.setdefault(min(lanes, len(group)), []).extend(group)
    return groups


def _lanes_for(one: ReadyCandidate, setup: SearchSetup, most: int) -> int:
    """How many such candidates are worth running at once, and fit. No value is computed."""
    fmap, memory = one.feature_map, setup.options.memory
    try:
        source = checked_source(fmap, fmap.check_width(one.X), memory)
        if (
            isinstance(source, StateSource)
            and not setup.measured
            and source.scan_seconds(None, None) < TINY_SECONDS
        ):
            return 1
        summed = setup.options.terms > 1 and source.space.size <= 4**SUMMED_QUBITS
        for_sums = SUMMED_BYTES * source.space.size * summed
        if most * (footprint(source, None, memory) + for_sums) <= memory:
            return most
        weight = Search(
            Ledger(source, 0, setup.options.max_weight), setup.sampler
        ).ledger.max_weight
        return memory // (footprint(source, weight, memory) + for_sums)
    except Exception, SystemExit:  # its run will fail at once, and say why
        return most


def footprint(source: Source, max_weight: int | None, memory: int) -> int:
    """About the most bytes that a search holds on one thread."""
    block = BLOCK_BYTES * source.n_rows * min(source.block_length, source.space.size)
    return max(1, block, source.held_bytes(max_weight) + min(block, memory // 64))

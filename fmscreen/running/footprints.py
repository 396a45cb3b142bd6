"""How much memory a candidate will hold, and so how many may run side by side."""

from fmscreen.arrays import Floats
from fmscreen.maps.base import FeatureMap
from fmscreen.running.spreading import Prepared
from fmscreen.search.driver import Search
from fmscreen.settings import Settings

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
        weight = Search(source, settings.made_sampler, "", 0, settings.max_weight).job.max_weight
        return max(1, block, source.held_bytes(weight) + min(block, settings.memory // 64))
    except (Exception, SystemExit):  # its run will fail at once, and say why
        return 1

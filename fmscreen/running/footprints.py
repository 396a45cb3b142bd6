"""How much memory a candidate will hold, and so how many may run side by side."""

from fmscreen.arrays import Floats
from fmscreen.maps.base import FeatureMap
from fmscreen.maps.sources import Source
from fmscreen.maps.states import StateSource
from fmscreen.running.spreading import Prepared
from fmscreen.search.driver import Search
from fmscreen.settings import Settings

BLOCK_BYTES = 24  # for each value of a block: itself, and two temporaries
TINY_SECONDS = 1e-4  # threads would spend longer than such a scan on handing over the GIL


def by_lanes(prepared: list[Prepared], settings: Settings, jobs: int) -> dict[int, list[Prepared]]:
    """Candidates by how many of their size may run side by side within `memory`."""
    most = min(jobs, len(prepared))
    sized: dict[int, list[Prepared]] = {}
    for one in prepared:
        fitting = _lanes_for(*one[1:], settings, most) if most > 1 else 1
        sized.setdefault(max(1, min(most, fitting)), []).append(one)
    groups: dict[int, list[Prepared]] = {}
    for lanes, group in sized.items():  # a short group gives its spare threads to the scans
        groups.setdefault(min(lanes, len(group)), []).extend(group)
    return groups


def _lanes_for(fmap: FeatureMap, X: Floats, settings: Settings, most: int) -> int:
    """How many such candidates are worth running at once, and fit. No value is computed."""
    try:
        source = fmap.source(fmap.check_width(X), settings.memory)
        if (
            isinstance(source, StateSource)
            and not settings.measured
            and source.scan_seconds(None, None) < TINY_SECONDS
        ):
            return 1
        if most * footprint(source, None, settings) <= settings.memory:
            return most
        weight = Search(source, settings.made_sampler, "", 0, settings.max_weight).job.max_weight
        return settings.memory // footprint(source, weight, settings)
    except (Exception, SystemExit):  # its run will fail at once, and say why
        return most


def footprint(source: Source, max_weight: int | None, settings: Settings) -> int:
    """About the most bytes that a search holds on one thread."""
    block = BLOCK_BYTES * source.n_rows * min(source.block_length, source.space.size)
    return max(1, block, source.held_bytes(max_weight) + min(block, settings.memory // 64))

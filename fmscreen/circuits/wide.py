"""The source for wide, shallow circuits: each axis from its light cones alone."""

import itertools
import math
import threading
from collections.abc import Iterator, Sequence

import numpy as np

from fmscreen._base.arrays import Floats
from fmscreen.circuits.overlaps import Cache, Overlaps
from fmscreen.maps.axes import PauliSpace, set_bits
from fmscreen.maps.sources import Source
from fmscreen.maps.states import state_bytes

ALL = "XYZ"
CHEAP_QUBITS = 12  # searches keep to weights whose echoes are no wider, where a site's own is not
HEAVY_EVERY = 40  # about one listed axis in so many is a cluster of the full weight
AXIS_SECONDS = 1e-5  # Python's share of one listed axis, or of one overlap
ECHO_SECONDS = 2e-4  # and of one echo
AMPLITUDE_SECONDS = 1e-9  # for each gate on one qubit of a cone


class Extensions(list[int]):
    """The axis `stem` times each Pauli on each lower qubit. Most are plain products."""

    stem: int


class ConeSource(Source):
    """Sites whose cones meet form a cluster, and an axis's value is the product over clusters."""

    space: PauliSpace
    cheap_weight: int

    def __init__(self, overlaps: Overlaps, memory: int) -> None:
        reach = overlaps.reach
        super().__init__(PauliSpace(len(reach)), overlaps.n_rows)
        self._overlaps, self._memory = overlaps, memory
        self._clusters = Cache(memory // 4)
        self._lock = threading.Lock()
        self._singles: Floats | None = None
        self._single_axes = [digit << 2 * site for site in range(len(reach)) for digit in (1, 2, 3)]
        # For each site, the sites whose cones meet its own.
        self._near = [
            sum(1 << s for s, other in enumerate(reach) if cone & other) for cone in reach
        ]
        self.widest = max(cone.bit_count() for cone in reach)
        islands = self._split(list(zip(range(len(reach)), itertools.repeat("Z"))))
        self._largest_cluster = max(map(len, islands))
        self.fitting_weight = self._heaviest(overlaps.most_qubits)
        self.cheap_weight = min(self.fitting_weight, max(2, self._heaviest(CHEAP_QUBITS)))

    @property
    def epsilon(self) -> float:
        return self._overlaps.epsilon

    def values(self, axes: Sequence[int]) -> Floats:
        with self._lock:
            return self._extended(axes) if isinstance(axes, Extensions) else self._listed(axes)

    def checked_values(self, axes: Sequence[int]) -> Floats:
        return self.values(axes)

    def held_bytes(self, max_weight: int | None) -> int:
        half = ((max_weight or self.space.n_qubits) + 1) // 2  # an axis overlaps two kept echoes
        echoes = self.space.count(half) * state_bytes(min(half * self.widest, 64), self.n_rows)
        values = 8 * self.n_rows * self.space.count(max_weight)
        return min(echoes + values, self._memory * 15 // 32)  # the caches start afresh at this size

    def blocks(
        self, masks: Sequence[int] | None, max_weight: int | None
    ) -> Iterator[Sequence[int]]:
        if masks is not None or not max_weight:
            yield from super().blocks(masks, max_weight)
            return
        yield [0]
        for stem in itertools.chain.from_iterable(self.space.blocks(1024, max_weight - 1)):
            lowest = ((stem & -stem).bit_length() - 1) // 2 if stem else self.space.n_qubits
            if lowest:
                block = Extensions(map(stem.__or__, self._single_axes[: 3 * lowest]))
                block.stem = stem
                yield block

    def _listed(self, axes: Sequence[int]) -> Floats:
        values = np.ones((len(axes), self.n_rows))
        for row, axis in zip(values, axes, strict=True):
            for cluster in self._split(self.space.factors(axis)):
                if len(cluster) > 2:
                    row *= self._cluster(cluster)[0]
                else:
                    choices = self._every_pauli(*(site for site, _ in cluster))
                    row *= choices[tuple([ALL.index(pauli) for _, pauli in cluster])]
        return values

    def _cluster(self, factors: tuple[tuple[int, str], ...]) -> Floats:
        if (values := self._clusters.get(factors)) is None:
            values = self._clusters.keep(factors, self._overlaps.expectations(factors))
        return values

    def _every_pauli(self, *sites: int) -> Floats:
        """One site's three values, or a near pair's three by three, which share their echoes."""
        values = self._cluster(tuple([(site, ALL) for site in sites]))
        return values.reshape(*[3] * len(sites), -1)

    def _extended(self, block: Extensions) -> Floats:
        if self._singles is None:
            self._singles = self._listed(self._single_axes)
        values = self._singles[: len(block)] * self._listed([block.stem])
        factors, near = self.space.factors(block.stem), 0
        for site, _ in factors:
            near |= self._near[site]
        lower = set_bits(near & (1 << len(block) // 3) - 1)
        if len(factors) == 1:
            top, pauli = factors[0]
            for site in lower:
                values[3 * site : 3 * site + 3] = self._every_pauli(site, top)[:, ALL.index(pauli)]
        else:
            places = [3 * site + digit for site in lower for digit in range(3)]
            values[places] = self._listed([block[place] for place in places])
        return values

    def _split(self, factors: list[tuple[int, str]]) -> list[tuple[tuple[int, str], ...]]:
        """Ascending factors as clusters, in descending order of their highest sites."""
        paulis, clusters = dict(factors), []
        left = sum(1 << site for site in paulis)
        while left:
            members = [left.bit_length() - 1]
            left ^= 1 << members[0]
            for site in members:
                if joined := left & self._near[site]:
                    members += set_bits(joined)
                    left ^= joined
            clusters.append(tuple([(site, paulis[site]) for site in sorted(members)]))
        return clusters

    def _width(self, weight: int) -> int:
        """The most qubits that an echo may have, for any axis up to this weight."""
        half = (min(weight, self._largest_cluster) + 1) // 2
        return min(half * self.widest, self._largest_cluster)

    def _heaviest(self, width: int) -> int:
        weights = range(1, self.space.n_qubits + 1)
        return sum(self._width(weight) <= width for weight in weights)

    def _count_clusters(self, weight: int) -> float:
        """Roughly how many clusters have at most this many Paulis."""
        n_qubits = self.space.n_qubits
        later = (sum(map(int.bit_count, self._near)) / n_qubits - 1) / 2
        sizes = range(1, min(weight, self._largest_cluster, 30) + 1)
        return sum(
            3**size * min(n_qubits * later ** (size - 1), math.comb(n_qubits, size))
            for size in sizes
        )

    def cone_seconds(self, n_axes: int, weight: int) -> float:
        """The cost of the echoes and overlaps behind so many axes up to this weight."""
        if weight > self.fitting_weight:
            return math.inf
        cones, n_axes = self._overlaps.cones, min(n_axes, 2**200)
        depth = max(2.0, max(one.n_gates for one in cones) / self.space.n_qubits)
        reach, width = self._overlaps.reach, self._width(weight)
        typical = sum(2.0 ** cone.bit_count() for cone in reach) / len(reach)
        amplitudes = self.n_rows * typical * 2.0 ** (width - self.widest)
        # An axis of weight 1 or 2 brings all three echoes of each of its sites.
        echoes = min(
            n_axes * (3 * weight if weight <= 2 else 2), self._count_clusters((weight + 1) // 2)
        )
        overlaps = min(n_axes, self._count_clusters(weight))
        echo = ECHO_SECONDS * len(cones) + AMPLITUDE_SECONDS * amplitudes * 2 * depth
        overlap = AXIS_SECONDS * len(cones) + AMPLITUDE_SECONDS * amplitudes / 8
        return echoes * echo + overlaps * overlap

    def list_seconds(self, n_axes: int) -> float:
        """For axes up to `cheap_weight`."""
        return self.search_seconds(n_axes, self.cheap_weight)

    def search_seconds(self, n_axes: int, weight: int) -> float:
        """The cost of listed axes up to a weight, of which few have all their Paulis close."""
        listing = super().list_seconds(n_axes) + min(n_axes, 2**200) * 4 * AXIS_SECONDS
        heavy = self.cone_seconds(n_axes // HEAVY_EVERY, weight)
        return listing + max(heavy, self.cone_seconds(n_axes, min(2, weight)))

    def scan_seconds(self, masks: Sequence[int] | None, max_weight: int | None) -> float:
        n_qubits = self.space.n_qubits
        weight = n_qubits if max_weight is None else min(max_weight, n_qubits)
        n_axes = self.space.count(weight) if masks is None else len(masks) << n_qubits
        # Extensions are listed only where they are near their stem.
        near = max(map(int.bit_count, self._near)) * (weight - 1) / n_qubits
        listed = min(n_axes, 2**200) * (min(1.0, near) if masks is None and max_weight else 1.0)
        scoring = super().list_seconds(n_axes) / 4
        return scoring + listed * AXIS_SECONDS + self.cone_seconds(n_axes, weight)

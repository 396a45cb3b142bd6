"""Chooses between light cones and state vectors for a wide circuit."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import TooLargeError
from fmscreen.circuits.batch import Batch
from fmscreen.circuits.overlaps import Overlaps
from fmscreen.circuits.wide import AMPLITUDE_SECONDS, ConeSource
from fmscreen.kernels.objective import Objective
from fmscreen.maps.sources import Part, PartScanner, Source
from fmscreen.maps.states import MAX_QUBITS, StateSource, state_bytes

CONES, STATES = "light cones", "state vectors"
CHEAP_ROW_SECONDS = 0.25  # where a row of the transform costs more, searches keep to cones


def wide_source(
    batches: Sequence[Batch], n_rows: int, memory: int, make_states: Callable[[], StateSource]
) -> Source:
    """The best source for these batches."""
    n_qubits = batches[0].circuit.n_qubits
    states_fit = n_qubits <= MAX_QUBITS and state_bytes(n_qubits, 2) <= memory
    # States fill half of the memory, so cones beside them get half too.
    cone_memory = memory // 2 if states_fit else memory
    overlaps = Overlaps(batches, n_rows, cone_memory)
    cones = ConeSource(overlaps, cone_memory)
    if states_fit:
        states = make_states()
        depth = max(one.n_gates for one in overlaps.cones) / n_qubits
        simulation = AMPLITUDE_SECONDS * (n_rows << n_qubits) * depth
        light = 0
        for weight in range(1, cones.cheap_weight + 1):
            n_axes = cones.space.count(weight)
            if cones.cone_seconds(n_axes, weight) > simulation + states.list_seconds(n_axes):
                break
            light = weight
        return EitherSource(cones, states, light) if light else states
    if not cones.fitting_weight:
        site = [cone.bit_count() for cone in overlaps.reach].index(cones.widest)
        raise TooLargeError(
            f"The circuit is too deep for its width: states of {n_qubits} qubits do not fit in "
            f"memory, and the light cone of qubit {site} spans {cones.widest} qubits, where "
            f"{overlaps.most_qubits} fit. Use fewer reps or qubits, or entangle only neighbours, "
            "with gates that commute (CZ, RZZ) or in pairwise layers: a chain of CX gates carries "
            "a cone along its whole length."
        )
    cones.details["route"] = CONES
    return cones


class EitherSource(Source):
    """Light cones for the axes up to the weight `light`, and state vectors for the rest."""

    def __init__(self, cones: ConeSource, states: StateSource, light: int) -> None:
        super().__init__(states.space, states.n_rows)
        self._cones, self._states, self._light = cones, states, light
        self.cheap_weight = light if states.scan_seconds([0], None) > CHEAP_ROW_SECONDS else None
        self.details["route"] = CONES
        self._used: set[str] = set()

    def _use(self, route: Source) -> Source:
        self._used.add(CONES if route is self._cones else STATES)
        self.details["route"] = " and ".join(sorted(self._used))
        return route

    def _route(self, masks: Sequence[int] | None, max_weight: int | None) -> Source:
        light = max_weight is not None and max_weight <= self._light
        return self._cones if light and masks is None else self._states

    @property
    def epsilon(self) -> float:
        return self._cones.epsilon  # it counts every gate more often than state vectors do

    def values(self, axes: Sequence[int]) -> Floats:
        light = np.array([self.space.weight(axis) <= self._light for axis in axes], bool)
        values = np.empty((len(axes), self.n_rows))
        for route, chosen in ((self._cones, light), (self._states, ~light)):
            if places := np.flatnonzero(chosen).tolist():
                values[places] = self._use(route).values([axes[place] for place in places])
        return values

    @property
    def block_length(self) -> int:
        return self._states.block_length

    def list_seconds(self, n_axes: int) -> float:
        """For axes up to `cheap_weight`."""
        if self.cheap_weight is None:
            return self._states.list_seconds(n_axes)
        return self._cones.search_seconds(n_axes, self._light)

    def scan_seconds(self, masks: Sequence[int] | None, max_weight: int | None) -> float:
        return self._route(masks, max_weight).scan_seconds(masks, max_weight)

    def held_bytes(self, max_weight: int | None) -> int:
        return self._route(None, max_weight).held_bytes(max_weight)

    def most_workers(self) -> int:
        return self._states.most_workers()

    def parts(self, masks: Sequence[int] | None, max_weight: int | None) -> Iterator[Part]:
        route = self._use(self._route(masks, max_weight))
        if route is self._states and self._states.resident:
            route.values([])  # simulate once, before threads share the states
        return (Part(part.n_axes, (route, part)) for part in route.parts(masks, max_weight))

    def scanner(self, objective: Objective, top: int) -> PartScanner:
        scanners = {route: route.scanner(objective, top) for route in (self._cones, self._states)}
        return lambda part, bar: scanners[part.content[0]](part.content[1], bar)

"""Cirq circuits in the gates, and on the qubits, that a sampler takes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cirq

from fmscreen import InputError


class Placed(NamedTuple):
    """A row's circuit, still to be measured."""

    circuit: cirq.Circuit
    read: tuple[cirq.Qid, ...]  # where each of the map's qubits is at its end


class Hardware(NamedTuple):
    """What a sampler accepts. With neither gates nor a grid, that is anything."""

    gateset: cirq.CompilationTargetGateset | None = None
    grid: Any = None  # a graph of the pairs that take a gate; None for all pairs of a line

    def translated(self, circuit: cirq.Circuit) -> cirq.Circuit:
        """One that is already in the gate set stays as it was written."""
        if self.gateset is None:
            return circuit
        try:
            made = circuit
            if not self.gateset.validate(circuit):
                made = cirq.optimize_for_target_gateset(
                    _in_pairs(circuit), gateset=self.gateset, ignore_failures=False
                )
        except (TypeError, ValueError) as error:
            raise InputError(f"The map cannot be written in the device's gates: {error}") from error
        return cirq.Circuit(cirq.Moment(op for op in moment if op.qubits) for moment in made)

    def placed(self, circuits: Sequence[cirq.Circuit], qubits: Sequence[cirq.Qid]) -> list[Placed]:
        """Every row starts on the same physical qubits."""
        every = [*qubits, *sorted(set().union(*(c.all_qubits() for c in circuits)) - {*qubits})]
        if self.grid is not None and not all(map(self._fits_grid, circuits)):
            return self._routed(circuits, every, len(qubits))
        moves = dict(zip(every, every, strict=True))
        if self.gateset is not None and self.grid is None:
            moves = dict(zip(every, cirq.LineQubit.range(len(every)), strict=True))
        read = tuple(moves[qubit] for qubit in qubits)
        if [*moves] != [*moves.values()]:
            circuits = [circuit.transform_qubits(moves) for circuit in circuits]
        return [Placed(self.translated(circuit), read) for circuit in circuits]

    def _fits_grid(self, circuit: cirq.Circuit) -> bool:
        joined = (op.qubits for op in circuit.all_operations() if len(op.qubits) > 1)
        on_grid = circuit.all_qubits() <= {*self.grid}
        return on_grid and all(len(pair) == 2 and self.grid.has_edge(*pair) for pair in joined)

    def _routed(
        self, circuits: Sequence[cirq.Circuit], qubits: list[cirq.Qid], n_read: int
    ) -> list[Placed]:
        router, start, placed = cirq.RouteCQC(self.grid), None, []
        for circuit in circuits:
            whole = cirq.Circuit(cirq.I.on_each(qubits), _in_pairs(circuit))
            routed, first, swaps = router.route_circuit(whole, initial_mapper=start)
            start = cirq.HardCodedInitialMapper(first)
            read = tuple(swaps[first[qubit]] for qubit in qubits[:n_read])
            untagged = cirq.Circuit(op.untagged for op in routed.all_operations())
            placed.append(Placed(self.translated(untagged), read))
        return placed


def hardware_of(sampler: object) -> Hardware:
    """From the device of the sampler's processor, as Google's samplers have one."""
    processor: Any = getattr(sampler, "processor", None)
    if not hasattr(processor, "get_device"):
        return Hardware()
    metadata = processor.get_device().metadata
    gatesets = getattr(metadata, "compilation_target_gatesets", None) or [None]
    return Hardware(gatesets[0], metadata.nx_graph)


def _in_pairs(circuit: cirq.Circuit) -> cirq.Circuit:
    """With no gate on more than two qubits, and no global phase."""

    def by_matrix(op: cirq.Operation) -> Any:
        if not cirq.has_unitary(op):
            return NotImplemented
        return list(cirq.quantum_shannon_decomposition(list(op.qubits), cirq.unitary(op)))

    parts = cirq.decompose(
        circuit, keep=lambda op: len(op.qubits) <= 2, fallback_decomposer=by_matrix
    )
    return cirq.Circuit(op for op in parts if op.qubits)

"""Qiskit circuits: which instructions and qubits count, and Qiskit's own states for them."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from qiskit import circuit as qc
from qiskit.circuit import library
from qiskit.quantum_info import Statevector

from fmscreen import Complexes, InputError
from fmscreen_plugins.frameworks import load, need
from fmscreen_plugins.frameworks.native import Labels, Native, first_half
from fmscreen_plugins.frameworks.writer import Writer
from fmscreen_plugins.qiskit import internals
from fmscreen_plugins.qiskit.formulas import Formulas
from fmscreen_plugins.qiskit.gates import (
    RowPreparation,
    Step,
    is_vector_preparation,
    steps_of,
    terms_of,
    write,
)


def aer_for(noise: object) -> Any:
    need("qiskit_aer", "qiskit", "A Qiskit circuit with noise, a reset or a measurement")
    return load("qiskit", "noise", "Noise").Aer(noise)


def from_bound(circuit: qc.QuantumCircuit, aer: Any) -> QiskitCircuit:
    if circuit.parameters:
        names = ", ".join(parameter.name for parameter in circuit.parameters[:6])
        raise InputError(f"The function's circuit has unbound parameters ({names}); bind them.")
    return QiskitCircuit(circuit, aer)


class QiskitCircuit(Native):
    framework = "qiskit"

    def __init__(
        self, circuit: qc.QuantumCircuit, aer: Any = None, angle: Formulas | None = None
    ) -> None:
        self.aer, self.angle, self.width = aer, angle or Formulas({}), circuit.num_qubits
        self._phases = [circuit.global_phase]
        self.steps = list(steps_of(circuit, range(self.width)))
        self.mixed = aer is not None
        if not all(instruction.is_standard_gate() for instruction, _ in self.steps):
            self.steps = _without_final_measurements(list(self._opened(self.steps)))
            if aer is None:
                self.steps = list(_without_idling(self.steps))
                self.mixed = not all(_is_unitary(step) for step, _ in self.steps) or any(
                    step.name in ("reset", "measure", "initialize")
                    for step, _ in _leaves(self.steps)
                )
        # The circuit's index of each of our qubits.
        self.order = list(range(self.width))
        if circuit.layout is not None:
            self.order = circuit.layout.final_index_layout()
            used = {qubit for _, qubits in self.steps for qubit in qubits}
            borrowed = [] if self.mixed else sorted(used - {*self.order})
            self.order, self.ancillas = self.order + borrowed, len(borrowed)
        self.labels = tuple(range(len(self.order)))
        self.libraries = ("qiskit", "qiskit-aer") if self.mixed else ("qiskit",)

    def _opened(self, steps: Iterable[Step]) -> Iterator[Step]:
        """The steps, with every instruction opened that could hide a reset or a measurement."""
        for instruction, qubits in steps:
            op = _custom(instruction)
            if isinstance(op, qc.ControlFlowOp):
                raise InputError(
                    f"The circuit has classical control flow ({op.name}), which is not computed "
                    "exactly here. Write it with controlled gates, and unroll any loop."
                )
            if isinstance(op, qc.Barrier | qc.Store) or instruction.name.startswith("save_"):
                continue
            if internals.is_unbound_initialize(op):
                if instruction.is_parameterized():
                    op = RowPreparation("raw_feature_vector", len(qubits), instruction.params)
                    yield qc.CircuitInstruction(op), qubits
                    continue
                op = library.Initialize(_unit([complex(value) for value in instruction.params]))
            whole = (
                op is None or _is_unitary(instruction) or op.name in ("kraus", "quantum_channel")
            )
            if whole or op.definition is None:
                yield instruction, qubits
            else:
                self._phases.append(op.definition.global_phase)
                yield from self._opened(steps_of(op.definition, qubits))

    def parameters(self) -> list[Any]:
        return [
            sum(abs(value) for value in instruction.params if isinstance(value, float))
            * _scale(instruction)
            for instruction, _ in _leaves(self.steps)
        ]

    def first_half(self) -> Self:
        half = copy.copy(self)
        half.steps = first_half(self.steps, lambda step: step[1])
        return half

    def write(self, writer: Writer, labels: Labels) -> None:
        place = {index: labels.index(label) for label, index in enumerate(self.order)}
        for phase in self._phases:
            if phase != 0:
                writer.phase((), self.angle(phase))
        for instruction, qubits in self.steps:
            write(writer, instruction, [place[qubit] for qubit in qubits], self.angle)

    def noisy_steps(self, labels: Labels) -> Writer:
        return (self.aer or aer_for(None)).noisy_steps(self)

    def state(self, labels: Labels) -> Complexes:
        place = {index: labels.index(label) for label, index in enumerate(self.order)}
        circuit = qc.QuantumCircuit(len(labels), global_phase=sum(map(float, self._phases)))
        wires = circuit.qubits
        used: set[int] = set()
        for instruction, qubits in self.steps:
            fresh = not instruction.is_standard_gate() and used.isdisjoint(qubits)
            if fresh and is_vector_preparation(instruction.operation):  # the same, unsynthesised
                instruction = qc.CircuitInstruction(library.Initialize(instruction.params))
            used.update(qubits)
            internals.append_unchecked(
                circuit, instruction.replace(qubits=[wires[place[qubit]] for qubit in qubits])
            )
        return Statevector(circuit).data

    @staticmethod
    def densities(circuits: Sequence[QiskitCircuit], labels: Labels) -> Complexes:
        if any(circuit.labels != labels for circuit in circuits):
            raise InputError("With noise, every row's circuit must have the same qubits.")
        return (circuits[0].aer or aer_for(None)).densities(circuits)


def _custom(instruction: qc.CircuitInstruction) -> Any:
    """The operation, unless it is a standard gate, whose Python object is slow to make."""
    return None if instruction.is_standard_gate() else instruction.operation


def _unit(amplitudes: list[complex]) -> Complexes:
    vector = np.array(amplitudes)
    if not vector.any():
        raise InputError("A row is all zeros, which raw_feature_vector cannot normalise. Drop it.")
    vector /= np.abs(vector).max()
    return vector / np.linalg.norm(vector)


def _is_unitary(instruction: qc.CircuitInstruction) -> bool:
    op = _custom(instruction)
    return isinstance(op, qc.Gate) or not isinstance(op, qc.Instruction)


def _scale(instruction: qc.CircuitInstruction) -> float:
    """How many radians a gate turns for each unit of its parameters."""
    op = _custom(instruction)
    if not isinstance(op, library.PauliEvolutionGate):
        return 1.0
    return 2 * sum(abs(term[2]) for term in terms_of(op, range(op.num_qubits)))


def _leaves(steps: Iterable[Step]) -> Iterator[Step]:
    for instruction, qubits in steps:
        op = _custom(instruction)
        if type(op) in (qc.Gate, qc.ControlledGate) and op.definition is not None:
            yield from _leaves(steps_of(op.definition, qubits))
        else:
            yield instruction, qubits


def _without_final_measurements(steps: list[Step]) -> list[Step]:
    busy: set[int] = set()
    kept = []
    for instruction, qubits in reversed(steps):
        op = _custom(instruction)
        if not (isinstance(op, qc.Measure) and busy.isdisjoint(qubits)):
            kept.append((instruction, qubits))
            busy.update(() if isinstance(op, qc.Delay) else qubits)
    return kept[::-1]


def _without_idling(steps: list[Step]) -> Iterator[Step]:
    """Without noise, a delay does nothing, nor does resetting a qubit that is still |0>."""
    used: set[int] = set()
    for instruction, qubits in steps:
        op = _custom(instruction)
        if not (isinstance(op, qc.Delay) or (isinstance(op, qc.Reset) and qubits[0] not in used)):
            used.update(qubits)
            yield instruction, qubits

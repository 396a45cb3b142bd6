"""Noise that really attaches to the gates: as Aer's density matrices, and as a gate list."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from qiskit import circuit as qc
from qiskit import transpile
from qiskit.circuit import library
from qiskit.quantum_info import Kraus, Operator
from qiskit.synthesis import SuzukiTrotter
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel

from fmscreen import Complexes, InputError, TooLargeError
from fmscreen.circuits import Channel
from fmscreen_plugins.frameworks.writer import DEPHASING, UnlowerableError, Writer, commute
from fmscreen_plugins.qiskit import internals
from fmscreen_plugins.qiskit.channels import error_matrix, kraus_of, readout_matrix
from fmscreen_plugins.qiskit.gates import STANDARD, Step, steps_of, terms_of, write

MAX_ACTIVE_QUBITS = 14
_RUNNABLE = {  # the standard gates of Aer's density-matrix method
    *("id", "x", "y", "z", "h", "s", "sdg", "t", "tdg", "sx", "sxdg", "p", "u", "u1", "u2", "u3"),
    *("r", "rx", "ry", "rz", "rxx", "ryy", "rzz", "rzx", "cx", "cy", "cz", "cp", "ccx", "swap"),
    *("ecr", "cu1"),
}
_DEPHASING = Kraus(list(DEPHASING)).to_instruction()


class Aer:
    """Runs circuits under a noise model, or under none."""

    def __init__(self, noise: NoiseModel | None) -> None:
        if not isinstance(noise, NoiseModel | None):
            raise InputError("For a Qiskit circuit, noise_model must be a qiskit_aer NoiseModel.")
        self._noise = noise
        self._basis = frozenset(_RUNNABLE.intersection(noise.basis_gates) if noise else _RUNNABLE)
        self._readout: dict[int | None, Any] = {}  # by qubit; None for all the others
        self._noisy: dict[str, dict[tuple[int, ...] | None, Any]] = {}  # errors by name and place
        self._matrices: dict[tuple[str, int], Complexes] = {}  # of errors, by id and width
        for error in noise.to_dict()["errors"] if noise else ():
            places: list[Any] = list(map(tuple, error.get("gate_qubits", ()))) or [None]
            if error["type"] != "roerror":
                for name in error["operations"]:
                    self._noisy.setdefault(name, {}).update(dict.fromkeys(places, error))
            elif len(error["probabilities"]) == 2:
                matrix = readout_matrix(error["probabilities"])
                self._readout |= {place[0] if place else None: matrix for place in places}
            else:
                raise InputError("Readout errors that join qubits have no exact route; use shots.")
        if unknown := self._noisy.keys() & (STANDARD.keys() - _RUNNABLE - {"reset", "delay"}):
            raise InputError(
                f"Noise on {', '.join(sorted(unknown))} has no exact route. Put it on basis "
                "gates or in a ReadoutError, or pass the simulator as `device` to sample it."
            )

    def translated_if_possible(self, circuit: qc.QuantumCircuit) -> qc.QuantumCircuit:
        """A parameterised circuit with its standard gates in the basis, to spare every row that."""
        translated = circuit.copy_empty_like()
        for step in steps_of(circuit, range(circuit.num_qubits)):
            standard = step[0].is_standard_gate()
            _extend(translated, self._translated([step]) if standard else [step])
        return translated

    def densities(self, circuits: Sequence[Any]) -> Complexes:
        runnable = []
        for circuit in circuits:
            steps, active = self._active(circuit)
            if len(active) > MAX_ACTIVE_QUBITS:
                raise TooLargeError(
                    f"The circuit acts on {len(active)} qubits, and a density matrix is limited "
                    f"to {MAX_ACTIVE_QUBITS}. Use fewer, or a `device` with shots."
                )
            runnable.append(qc.QuantumCircuit(circuit.width))
            _extend(runnable[-1], steps)
            runnable[-1].save_density_matrix(circuit.order)
        simulator = AerSimulator(
            method="density_matrix", noise_model=self._noise, max_parallel_threads=1
        )
        result = simulator.run(runnable, shots=1).result()
        if not result.success:
            raise InputError(f"Aer could not run the circuit: {result.status}")
        states = (np.asarray(result.data(i)["density_matrix"]) for i in range(len(circuits)))
        return np.array([self._read_out(s, c.order) for s, c in zip(states, circuits, strict=True)])

    def noisy_steps(self, circuit: Any) -> Writer:
        """What Aer does to the circuit: each instruction, and then the error attached to it."""
        steps, active = self._active(circuit)
        order = circuit.order + sorted(active - {*circuit.order})
        writer, place = Writer(len(order)), {qubit: index for index, qubit in enumerate(order)}
        for instruction, qubits in steps:
            name, ours = instruction.name, tuple(place[qubit] for qubit in qubits)
            if name == "delay":
                raise UnlowerableError("Aer works out the noise on a delay as it runs")
            if name in ("kraus", "reset"):
                writer.kraus(kraus_of(name, instruction.params), ours)
            elif name == "quantum_channel":
                error = internals.quantum_error(instruction.operation).to_dict()
                writer.channel(self._channel(error, ours))
            else:
                write(writer, instruction, list(ours), circuit.angle)
            errors = self._noisy.get(instruction.label or name, {})
            if error := errors.get(tuple(qubits), errors.get(None)):
                writer.channel(self._channel(error, ours))
        for index, matrix in self._readouts(circuit.order):
            writer.channel(Channel(matrix, (index,)))
        return writer

    def _channel(self, error: Any, qubits: tuple[int, ...]) -> Channel:
        key = error["id"], len(qubits)
        if key not in self._matrices:
            self._matrices[key] = error_matrix(error, len(qubits))
        return Channel(self._matrices[key], qubits)

    def _active(self, circuit: Any) -> tuple[list[Step], set[int]]:
        """The translated steps and their qubits, without the device's idle ones."""
        steps = list(self._translated(circuit.steps))
        active = {q for step, qubits in steps if step.name != "delay" for q in qubits}
        active.update(circuit.order)
        return [step for step in steps if active.issuperset(step[1])], active

    def _translated(self, steps: Iterable[Step]) -> Iterator[Step]:
        """Noise attaches by name, so each gate must be a basis gate, and truly the one so named."""
        for step in steps:
            instruction, qubits = step
            name, standard = instruction.name, instruction.is_standard_gate()
            if standard and name in self._basis:
                self._require_coupled(name, qubits)
                yield step
                continue
            op = instruction.operation
            if instruction.label in self._noisy and isinstance(op, qc.Gate):
                labelled = library.UnitaryGate(Operator(op), label=instruction.label)
                yield qc.CircuitInstruction(labelled), qubits
            elif isinstance(op, qc.Measure):  # with its outcome unread
                yield qc.CircuitInstruction(_DEPHASING), qubits
            elif (
                isinstance(op, qc.Reset | qc.Delay)
                or name in ("kraus", "quantum_channel")
                or (
                    isinstance(op, library.UnitaryGate) and (not self._noise or name in self._noisy)
                )
            ):
                yield step
            elif qubits and not isinstance(op, qc.Barrier):
                yield from self._translated(steps_of(self._opened(op, standard), qubits))

    def _opened(self, op: qc.Operation, standard: bool) -> qc.QuantumCircuit:
        if standard:
            template = _template(op.name, self._basis)
            values = dict(zip(STANDARD[op.name].params, op.params, strict=True))
            return template.assign_parameters(values, strict=False)
        exact = getattr(op, "definition", None) is not None
        if isinstance(op, library.PauliEvolutionGate):  # its definition is a product formula
            commuting = commute(terms_of(op, range(op.num_qubits)))
            exact = commuting and isinstance(op.synthesis, SuzukiTrotter)
        if exact:
            return op.definition
        circuit = qc.QuantumCircuit(op.num_qubits)
        circuit.unitary(Operator(op), circuit.qubits)
        return circuit

    def _require_coupled(self, name: str, qubits: list[int]) -> None:
        places = self._noisy.get(name, {}).keys()
        if len(qubits) > 1 and len(places) > 1 and not places & {None, tuple(qubits)}:
            raise InputError(
                f"The noise model has errors for {name} on other qubits but none on {qubits}, so "
                "that gate would run ideally. Transpile the circuit for the noise's backend "
                "first, or add an error (the identity, if it is ideal) for those qubits."
            )

    def _readouts(self, order: list[int]) -> Iterator[tuple[int, Complexes]]:
        for place, qubit in enumerate(order):
            if (matrix := self._readout.get(qubit, self._readout.get(None))) is not None:
                yield place, matrix

    def _read_out(self, density: Complexes, order: list[int]) -> Complexes:
        """Aer's saved states ignore readout error."""
        for place, matrix in self._readouts(order):
            shape = (len(density) >> place + 1, 2, 1 << place)
            parts = matrix.reshape(2, 2, 2, 2), density.reshape(*shape, *shape)
            density = np.einsum("ijkl,akbcld->aibcjd", *parts).reshape(density.shape)
        return density


@functools.cache
def _template(name: str, basis: frozenset[str]) -> qc.QuantumCircuit:
    circuit = qc.QuantumCircuit(STANDARD[name].num_qubits)
    circuit.append(STANDARD[name], circuit.qubits)
    return transpile(circuit, basis_gates=sorted(basis), optimization_level=0)


def _extend(circuit: qc.QuantumCircuit, steps: Iterable[Step]) -> None:
    wires = circuit.qubits
    for instruction, qubits in steps:
        internals.append_unchecked(
            circuit, instruction.replace(qubits=[wires[qubit] for qubit in qubits])
        )

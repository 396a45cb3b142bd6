"""PennyLane tapes: which operations count, and PennyLane's own states for them."""

import copy
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pennylane as qml
from pennylane.operation import Operator

from fmscreen import Complexes, InputError
from fmscreen_plugins.frameworks.amplitudes import normalised
from fmscreen_plugins.frameworks.native import Labels, Native, first_half
from fmscreen_plugins.frameworks.tensors import is_single
from fmscreen_plugins.frameworks.writer import (
    DEPHASING,
    RESET,
    UnlowerableError,
    Writer,
)
from fmscreen_plugins.pennylane.gates import IDLE, dense, in_double, is_traced, write
from fmscreen_plugins.pennylane.parameters import BATCH, with_plain_parameters


class Recorded(NamedTuple):
    """A circuit as its function made it, with the wires of its device."""

    script: qml.tape.QuantumScript
    wires: Labels | None = None


class Tape(Native):
    framework, libraries = "pennylane", ("pennylane",)
    traceable = True

    def __init__(self, recorded: Recorded, noise: qml.NoiseModel | None) -> None:
        tape, wires = recorded
        if wires is not None and not {*tape.wires} <= {*wires}:
            raise InputError(f"The circuit uses wires that its device lacks: {tape.wires}.")
        self.labels = tuple(tape.wires if wires is None else wires)
        if wires is None and {*self.labels} == set(range(len(self.labels))):
            self.labels = tuple(range(len(self.labels)))
        self.operations = _without_final_measurements(
            [*map(with_plain_parameters, tape.operations)]
        )
        self.starts_from_amplitudes = any(
            isinstance(op, qml.StatePrep) for op in tape.operations[:1]
        )
        if noise is not None:
            if not isinstance(noise, qml.NoiseModel) or noise.meas_map:
                raise InputError("noise_model must be a qml.NoiseModel with no readout noise.")
            self.operations = _with_noise(self.operations, noise)
        self.mixed = any(
            isinstance(op, qml.operation.Channel | qml.ops.Conditional) or _measures(op)
            for op in self.operations
        )

    def parameters(self) -> list[Any]:
        for op in self.operations:  # a row of zeros gives NaN amplitudes, which are no angles
            if isinstance(op, qml.StatePrep) and not np.isfinite(dense(op.data[0])).all():
                normalised(dense(op.data[0]))
        return [dense(value) for op in self.operations for value in op.data or [0]]

    def single_parameters(self) -> bytes:
        return b"".join(v.tobytes() for op in self.operations for v in op.data if is_single(v))

    def first_half(self) -> Self:
        half, gates = copy.copy(self), [op for op in self.operations if not isinstance(op, IDLE)]
        half.operations = first_half(gates, lambda op: op.wires)
        return half

    def write(self, writer: Writer, labels: Labels) -> None:
        index = {label: qubit for qubit, label in enumerate(labels)}
        with qml.QueuingManager.stop_recording():
            for op in self.operations:
                write(writer, op, index)

    def noisy_steps(self, labels: Labels) -> Writer:
        writer, index = Writer(len(labels)), {label: qubit for qubit, label in enumerate(labels)}
        with qml.QueuingManager.stop_recording():
            for op in self.operations:
                qubits = [index[wire] for wire in reversed(op.wires)]
                if isinstance(op, qml.operation.Channel):
                    if is_traced(op):
                        raise UnlowerableError(f"the channel {op.name} depends on the row")
                    writer.kraus(in_double(op).kraus_matrices(), qubits)
                elif _measures(op) and op.postselect is None and hasattr(op, "reset"):
                    writer.kraus(RESET if op.reset else DEPHASING, qubits)
                elif _measures(op) or isinstance(op, qml.ops.Conditional):
                    raise UnlowerableError(f"{op.name} is no gate or constant channel")
                else:
                    write(writer, op, index)
        return writer

    def _script(self, labels: Labels) -> list[Operator]:
        """The operations in double precision, on wires where labels[0] is the lowest bit."""
        wire_map = {label: wire for wire, label in enumerate(reversed(labels))}
        with qml.QueuingManager.stop_recording():
            script = qml.tape.QuantumScript(list(map(in_double, self.operations)))
            return qml.map_wires(script, wire_map)[0][0].operations

    def state(self, labels: Labels) -> Complexes:
        script = qml.tape.QuantumScript(self._script(labels), [qml.state()])
        (state,) = qml.execute([script], qml.device("default.qubit", wires=len(labels)))
        if np.size(state) != 1 << len(labels):
            raise InputError(BATCH)
        return np.ravel(state)

    @staticmethod
    def densities(circuits: Sequence[Tape], labels: Labels) -> Complexes:
        wires = range(len(labels))
        scripts = []
        for circuit in circuits:
            operations = [qml.Identity(wires), *circuit._script(labels)]
            if len(operations) > 1 and isinstance(operations[1], qml.operation.StatePrepBase):
                operations[:2] = operations[1::-1]
            script = qml.tape.QuantumScript(operations, [qml.density_matrix(wires)])
            if any(_measures(op) and op.postselect is not None for op in operations):
                raise InputError("Postselection is not a channel, so it has no exact route here.")
            (script,), _ = qml.defer_measurements(script)
            if len(script.wires) > max(len(labels), 12):
                raise InputError(
                    f"Deferring the mid-circuit measurements takes {len(script.wires)} qubits, "
                    "too many for a density matrix. Measure fewer times."
                )
            scripts.append(script)
        return np.array(qml.execute(scripts, qml.device("default.mixed")))


def _with_noise(operations: list[Operator], noise: qml.NoiseModel) -> list[Operator]:
    """`qml.add_noise` hashes each gate, which a traced one refuses. Bound rows check this copy."""
    traced = any(map(is_traced, operations))
    script = qml.tape.QuantumScript(operations)
    (script,), _ = qml.add_noise(script, qml.NoiseModel({}) if traced else noise)
    if not traced:
        return script.operations
    noisy = []
    for op in script.operations:  # with its templates opened
        around = [op]
        for condition, function in noise.model_map.items():
            if condition(op):
                added = qml.tape.make_qscript(function)(op, **noise.metadata).operations
                place = added.index(op) if op in added else -1
                around = added[: max(place, 0)] + around + added[place + 1 :]
        noisy += around
    return noisy


def _measures(op: Operator) -> bool:
    return type(op).__name__ in ("MidMeasure", "MidMeasureMP", "PauliMeasure")


def _without_final_measurements(operations: list[Operator]) -> list[Operator]:
    if not any(map(_measures, operations)):
        return operations
    busy: set[Hashable] = set()
    kept, read = [], set()
    for op in reversed(operations):
        plain = _measures(op) and not getattr(op, "reset", False) and op.postselect is None
        if isinstance(op, IDLE) or (plain and op not in read and not busy & {*op.wires}):
            continue
        kept.append(op)
        busy.update(op.wires)
        if isinstance(op, qml.ops.Conditional):
            read.update(op.meas_val.measurements)
    return kept[::-1]

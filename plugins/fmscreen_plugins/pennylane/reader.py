"""PennyLane tapes: their gates, and PennyLane's own states for them."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import pennylane as qml

from fmscreen import Angle, Complexes, InputError
from fmscreen_plugins.frameworks.native import Labels, Native
from fmscreen_plugins.frameworks.writer import (
    DEPHASING,
    MAX_MATRIX_QUBITS,
    RESET,
    UnlowerableError,
    Writer,
    constant_gate,
    real,
)

recording = qml.queuing.AnnotatedQueue

_ROTATIONS = {qml.RX: "X", qml.RY: "Y", qml.RZ: "Z"}
_ROTATIONS |= {qml.IsingXX: "XX", qml.IsingYY: "YY", qml.IsingZZ: "ZZ"}
_CONSTANTS = {  # each with its number of controls
    kind: (constant_gate(base.compute_matrix()), controls)
    for kind, base, controls in (
        *((kind, kind, 0) for kind in (qml.H, qml.X, qml.Y, qml.Z, qml.S, qml.T, qml.SWAP)),
        *((qml.CNOT, qml.X, 1), (qml.CZ, qml.Z, 1), (qml.Toffoli, qml.X, 2)),
    )
}
_GENERATED = (qml.DoubleExcitationPlus, qml.DoubleExcitationMinus, qml.FermionicSWAP)
_IDLE = (qml.Identity, qml.Barrier, qml.WireCut, qml.Snapshot)


def from_qnode(qnode: Any, call: inspect.BoundArguments, noise: Any) -> "Tape":
    if getattr(qnode.device, "readout_err", None) or getattr(qnode.device, "noise_model", None):
        raise InputError(
            "The QNode's device has noise of its own, which its circuit does not show. Write the "
            "noise as channels, or pass the device as `device` to sample it."
        )
    tape = qml.workflow.construct_tape(qnode, level="user")(*call.args, **call.kwargs)
    return Tape(tape, noise, qnode.device.wires)


def from_queue(queue: Any, returned: Any, noise: Any) -> "Tape":
    script = qml.tape.QuantumScript
    return Tape(returned if isinstance(returned, script) else script.from_queue(queue), noise)


class Tape(Native):
    framework, libraries = "pennylane", ("pennylane",)

    def __init__(self, tape: Any, noise: Any, wires: Any = None) -> None:
        if wires is not None and not {*tape.wires} <= {*wires}:
            raise InputError(f"The circuit uses wires that its device lacks: {tape.wires}.")
        self.labels = tuple(tape.wires if wires is None else wires)
        if wires is None and {*self.labels} == set(range(len(self.labels))):
            self.labels = tuple(range(len(self.labels)))
        self.operations = _without_final_measurements(tape.operations)
        if noise is not None:
            if not isinstance(noise, qml.NoiseModel) or noise.meas_map:
                raise InputError("noise_model must be a qml.NoiseModel with no readout noise.")
            self.operations = _with_noise(self.operations, noise)
        self.mixed = any(
            isinstance(op, qml.operation.Channel | qml.ops.Conditional) or _measures(op)
            for op in self.operations
        )

    def parameters(self) -> list[Any]:
        return [_dense(value) for op in self.operations for value in op.data or [0]]

    def write(self, writer: Writer, labels: Labels) -> None:
        index = {label: qubit for qubit, label in enumerate(labels)}
        with qml.QueuingManager.stop_recording():
            for op in self.operations:
                _write(writer, op, index)

    def noisy_steps(self, labels: Labels) -> Writer:
        writer, index = Writer(len(labels)), {label: qubit for qubit, label in enumerate(labels)}
        with qml.QueuingManager.stop_recording():
            for op in self.operations:
                qubits = [index[wire] for wire in reversed(op.wires)]
                if isinstance(op, qml.operation.Channel):
                    if _traced(op):
                        raise UnlowerableError(f"the channel {op.name} depends on the row")
                    writer.kraus(_in_double(op).kraus_matrices(), qubits)
                elif _measures(op) and op.postselect is None and hasattr(op, "reset"):
                    writer.kraus(RESET if op.reset else DEPHASING, qubits)
                elif _measures(op) or isinstance(op, qml.ops.Conditional):
                    raise UnlowerableError(f"{op.name} is no gate or constant channel")
                else:
                    _write(writer, op, index)
        return writer

    def _script(self, labels: Labels) -> Any:
        """The operations in double precision, on wires where labels[0] is the lowest bit."""
        wire_map = {label: wire for wire, label in enumerate(reversed(labels))}
        with qml.QueuingManager.stop_recording():
            script = qml.tape.QuantumScript(list(map(_in_double, self.operations)))
            return qml.map_wires(script, wire_map)[0][0].operations

    def state(self, labels: Labels) -> Complexes:
        script = qml.tape.QuantumScript(self._script(labels), [qml.state()])
        (state,) = qml.execute([script], qml.device("default.qubit", wires=len(labels)))
        if np.ndim(state) != 1:
            raise InputError("The function makes a batch of circuits from one row; make one.")
        return np.asarray(state)

    @staticmethod
    def densities(circuits: Sequence["Tape"], labels: Labels) -> Complexes:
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


def _with_noise(operations: list[Any], noise: Any) -> list[Any]:
    """`qml.add_noise` hashes each gate, which a traced one refuses. Bound rows check this copy."""
    traced = any(map(_traced, operations))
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


def _measures(op: Any) -> bool:
    return type(op).__name__ in ("MidMeasure", "MidMeasureMP", "PauliMeasure")


def _without_final_measurements(operations: list[Any]) -> list[Any]:
    if not any(map(_measures, operations)):
        return operations
    busy: set[Any] = set()
    kept, read = [], set()
    for op in reversed(operations):
        plain = _measures(op) and not getattr(op, "reset", False) and op.postselect is None
        if isinstance(op, _IDLE) or (plain and op not in read and not busy & {*op.wires}):
            continue
        kept.append(op)
        busy.update(op.wires)
        if isinstance(op, qml.ops.Conditional):
            read.update(op.meas_val.measurements)
    return kept[::-1]


def _traced(op: Any) -> bool:
    return any(np.asarray(value).dtype == object for value in op.data)


def _dense(value: Any) -> Any:
    return value.toarray().ravel() if hasattr(value, "toarray") else qml.math.unwrap([value])[0]


def _in_double(op: Any) -> Any:
    if all(isinstance(value, int | float) or hasattr(value, "toarray") for value in op.data):
        return op
    values = [np.asarray(_dense(value)) for value in op.data]
    values = [v.astype(np.result_type(v, float)) if v.dtype.kind in "fc" else v for v in values]
    return qml.ops.functions.bind_new_parameters(op, values)


def _write(writer: Writer, op: Any, index: dict[Any, int]) -> None:
    kind, qubits, start = type(op), [index[wire] for wire in op.wires], len(writer.circuit.gates)
    if kind in _CONSTANTS:
        writer.constant(_CONSTANTS[kind][0], qubits, _CONSTANTS[kind][1])
    elif kind in _ROTATIONS:
        writer.rotate(_ROTATIONS[kind], qubits, real(op.data[0]))
    elif kind in (qml.MultiRZ, qml.PauliRot):
        word = op.hyperparameters.get("pauli_word", "Z" * len(qubits))
        writer.rotate(word, qubits, real(op.data[0]))
    elif kind in (qml.PhaseShift, qml.U1):
        writer.phase(qubits, real(op.data[0]))
    elif kind is qml.U3:
        writer.euler(qubits, *map(real, op.data))
    elif kind is qml.U2:
        writer.euler(qubits, np.pi / 2, *map(real, op.data))
    elif kind is qml.GlobalPhase:
        writer.phase((), -real(op.data[0]))
    elif kind in _GENERATED:
        generator = qml.matrix(op.generator(), wire_order=op.wires)
        writer.evolve_matrix(generator, qubits[::-1], -real(op.data[0]))
    elif kind in _IDLE:
        return
    elif (
        kind in (qml.StatePrep, qml.AmplitudeEmbedding) and not start and writer.can_prepare(qubits)
    ):
        writer.prepare(_dense(op.data[0]), qubits[::-1])
        return
    else:
        _write_composite(writer, op, qubits, index)
    if writer.audited is not None and op.has_matrix:
        writer.audit(start, op.name, qubits[::-1], op.matrix)


def _write_composite(writer: Writer, op: Any, qubits: list[int], index: dict[Any, int]) -> None:
    own = type(op).__module__.startswith("pennylane.")
    scalars = op.data and all(isinstance(v, Angle) or not np.ndim(v) for v in op.data)
    # A power or an exponential may decompose into another root, or into Trotter steps.
    exact = not isinstance(op, qml.ops.Exp | qml.ops.Pow)
    if own and isinstance(op, qml.ops.Controlled):
        with writer.controlled([index[wire] for wire in op.control_wires], op.control_values):
            _write(writer, op.base, index)
    elif own and isinstance(op, qml.ops.Adjoint):
        with writer.inverted():
            _write(writer, op.base, index)
    elif isinstance(op, qml.ops.Pow) and isinstance(op.z, int) and op.z >= 0:
        for _ in range(op.z):
            _write(writer, op.base, index)
    elif type(op) is qml.ops.Evolution and op.base.pauli_rep is not None:
        terms = [
            ("".join(word.values()), [index[wire] for wire in word], float(real(coefficient)))
            for word, coefficient in op.base.pauli_rep.items()
        ]
        writer.evolve(terms, real(op.data[0]))
    elif (
        op.has_matrix
        and len(qubits) <= MAX_MATRIX_QUBITS
        and not _traced(op)
        and not (own and scalars and exact and op.has_decomposition)
    ):
        writer.unitary(_in_double(op).matrix(), qubits[::-1])
    elif type(op) is qml.QubitUnitary:
        raise UnlowerableError(f"a matrix on {len(qubits)} wires")
    elif exact and op.has_decomposition and (own or not op.has_matrix):
        for part in op.decomposition():
            _write(writer, part, index)
    else:
        raise UnlowerableError(f"the operation {op.name} has no exact gate list")

"""PennyLane's operations as a gate list."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.operation import Operator

from fmscreen import Angle
from fmscreen_plugins.frameworks.writer import (
    MAX_MATRIX_QUBITS,
    UnlowerableError,
    Writer,
    constant_gate,
    real,
)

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
IDLE = (qml.Identity, qml.Barrier, qml.WireCut, qml.Snapshot)


def is_traced(op: Operator) -> bool:
    return any(np.asarray(value).dtype == object for value in op.data)


def dense(value: object) -> Any:
    return value.toarray().ravel() if hasattr(value, "toarray") else qml.math.unwrap([value])[0]


def in_double(op: Operator) -> Operator:
    if all(isinstance(value, int | float) or hasattr(value, "toarray") for value in op.data):
        return op
    values = [np.asarray(dense(value)) for value in op.data]
    values = [v.astype(np.result_type(v, float)) if v.dtype.kind in "fc" else v for v in values]
    return qml.ops.functions.bind_new_parameters(op, values)


def write(writer: Writer, op: Operator, index: dict[Hashable, int]) -> None:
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
    elif kind in IDLE:
        return
    elif (
        kind in (qml.StatePrep, qml.AmplitudeEmbedding) and not start and writer.can_prepare(qubits)
    ):
        options = op.hyperparameters
        rescaled = options.get("normalize") or options.get("pad_with") is not None
        writer.prepare(op.data[0] if is_traced(op) else dense(op.data[0]), qubits[::-1], rescaled)
        return
    else:
        _write_composite(writer, op, qubits, index)
    if writer.audited is not None and op.has_matrix:
        writer.audit(start, op.name, qubits[::-1], op.matrix)


def _write_composite(
    writer: Writer, op: Operator, qubits: list[int], index: dict[Hashable, int]
) -> None:
    own = type(op).__module__.startswith("pennylane.")
    scalars = op.data and all(isinstance(v, Angle) or not np.ndim(v) for v in op.data)
    # A power or an exponential may decompose into another root, or into Trotter steps.
    exact = not isinstance(op, qml.ops.Exp | qml.ops.Pow)
    if own and isinstance(op, qml.ops.Controlled):
        with writer.controlled([index[wire] for wire in op.control_wires], op.control_values):
            write(writer, op.base, index)
    elif own and isinstance(op, qml.ops.Adjoint):
        with writer.inverted():
            write(writer, op.base, index)
    elif isinstance(op, qml.ops.Pow) and isinstance(op.z, int) and op.z >= 0:
        for _ in range(op.z):
            write(writer, op.base, index)
    elif type(op) is qml.ops.Evolution and op.base.pauli_rep is not None:
        terms = [
            ("".join(word.values()), [index[wire] for wire in word], float(real(coefficient)))
            for word, coefficient in op.base.pauli_rep.items()
        ]
        writer.evolve(terms, real(op.data[0]))
    elif (
        op.has_matrix
        and len(qubits) <= MAX_MATRIX_QUBITS
        and not is_traced(op)
        and not (own and scalars and exact and op.has_decomposition)
    ):
        writer.unitary(in_double(op).matrix(), qubits[::-1])
    elif type(op) is qml.QubitUnitary:
        raise UnlowerableError(f"a matrix on {len(qubits)} wires")
    elif exact and op.has_decomposition and (own or not op.has_matrix):
        for part in op.decomposition():
            write(writer, part, index)
    else:
        raise UnlowerableError(f"the operation {op.name} has no exact gate list")

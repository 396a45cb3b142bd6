"""Runs an exported map with PennyLane alone. Exported scripts hold a copy of this file."""

from typing import Any

import numpy as np
import pennylane as qml


def state_of(feature_map: Any, row: np.ndarray) -> np.ndarray:
    gates = qml.tape.make_qscript(feature_map)(row)
    device = qml.device("default.qubit", wires=sorted(gates.wires, reverse=True))
    return qml.execute([qml.tape.QuantumScript(gates.operations, [qml.state()])], device)[0]


def sample(feature_map: Any, rows: np.ndarray, bases: str, shots: int, device: Any) -> list[Any]:
    """`device` is a PennyLane device."""
    turns = [
        gate
        for wire, basis in enumerate(bases)
        for gate in getattr(qml, basis)(wire).diagonalizing_gates()
    ]
    tapes = [
        qml.tape.QuantumScript(
            [*qml.tape.make_qscript(feature_map)(row).operations, *turns],
            [qml.sample(wires=range(len(bases)))],
            shots=shots,
        )
        for row in rows
    ]
    outcomes = qml.execute(tapes, device or qml.device("default.qubit"))
    return [np.reshape(bits, (shots, len(bases))) for bits in outcomes]

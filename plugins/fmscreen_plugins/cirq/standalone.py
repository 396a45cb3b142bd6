"""Runs an exported map with Cirq alone. Exported scripts hold a copy of this file."""

from typing import Any

import cirq
import numpy as np


def circuit_of(feature_map: Any, row: np.ndarray) -> cirq.Circuit:
    if not isinstance(feature_map, cirq.Circuit):
        return feature_map(row)
    names = sorted(cirq.parameter_names(feature_map))
    return cirq.resolve_parameters(feature_map, dict(zip(names, row.tolist(), strict=True)))


def state_of(feature_map: Any, row: np.ndarray) -> np.ndarray:
    bound = circuit_of(feature_map, row)
    order = sorted(bound.all_qubits(), reverse=True)
    return bound.final_state_vector(qubit_order=order, dtype=np.complex128)


def sample(feature_map: Any, rows: np.ndarray, bases: str, shots: int, device: Any) -> list[Any]:
    """`device` is a sampler that takes any gate on LineQubits."""
    line, turns = cirq.LineQubit.range(len(bases)), {"X": cirq.H, "Y": cirq.X**0.5}
    ending = cirq.Circuit(
        [turns[basis](qubit) for basis, qubit in zip(bases, line, strict=True) if basis != "Z"],
        cirq.measure(*line, key="bits"),
    )
    circuits = [circuit_of(feature_map, row) + ending for row in rows]
    results = (device or cirq.Simulator()).run_batch(circuits, repetitions=shots)
    return [result.measurements["bits"] for (result,) in results]

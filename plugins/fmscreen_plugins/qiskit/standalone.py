"""Runs an exported map with Qiskit alone. Exported scripts hold a copy of this file."""

from typing import Any

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, transpile
from qiskit.primitives import BackendSamplerV2, StatevectorSampler
from qiskit.providers import BackendV2
from qiskit.quantum_info import Statevector


def state_of(feature_map: QuantumCircuit, row: np.ndarray) -> np.ndarray:
    return Statevector(feature_map.assign_parameters(row)).data


def sample(
    feature_map: QuantumCircuit, rows: np.ndarray, bases: str, shots: int, device: Any
) -> list[np.ndarray]:
    """`device` is a backend, or a SamplerV2. Circuits are routed for its backend, if it has one."""
    measured = feature_map.copy()
    measured.add_register(ClassicalRegister(len(bases), "bits"))
    for qubit, basis in enumerate(bases):
        if basis == "Y":
            measured.sdg(qubit)
        if basis != "Z":
            measured.h(qubit)
    measured.measure(range(len(bases)), range(len(bases)))
    circuits = [measured.assign_parameters(row) for row in rows]
    sampler = BackendSamplerV2(backend=device) if isinstance(device, BackendV2) else device
    backend = getattr(sampler, "backend", None)
    if callable(backend):
        backend = backend()
    if backend is not None:
        circuits = transpile(circuits, backend, seed_transpiler=0)
    elif sampler is not None:
        circuits = transpile(circuits, basis_gates=["rz", "sx", "x", "cx"], optimization_level=1)
    results = (sampler or StatevectorSampler()).run(circuits, shots=shots).result()
    bits = (np.unpackbits(result.data.bits.array, axis=1) for result in results)
    return [one[:, ::-1][:, : len(bases)] for one in bits]

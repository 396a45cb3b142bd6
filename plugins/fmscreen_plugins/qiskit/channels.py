"""Aer's errors and Qiskit's other non-unitary instructions, as constant channels."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from qiskit.quantum_info import Pauli

from fmscreen import Complexes
from fmscreen.circuits import Channel
from fmscreen_plugins.frameworks.writer import MAX_CHANNEL_QUBITS, RESET, UnlowerableError
from fmscreen_plugins.qiskit.gates import STANDARD

# Aer leaves out an error's rarer terms. The trace that is lost with them widens epsilon.
LEAST_CHANCE = 1e-10


def kraus_of(name: str, params: Sequence[Any]) -> Any:
    """The Kraus operators of the instruction that Aer knows by this name."""
    if name in ("kraus", "unitary"):
        return params
    if name == "reset":
        return RESET
    if name == "pauli":
        return Pauli(params[0]).to_matrix()
    return STANDARD[name].base_class(*params).to_matrix()


def error_matrix(error: Mapping[str, Any], n_qubits: int) -> Complexes:
    """The superoperator of a quantum error, from its `to_dict`. Aer's own is slow to make."""
    if n_qubits > MAX_CHANNEL_QUBITS:
        raise UnlowerableError(f"an error on {n_qubits} qubits")
    qubits, total = tuple(range(n_qubits)), np.zeros((4**n_qubits,) * 2, complex)
    for chance, instructions in zip(error["probabilities"], error["instructions"], strict=True):
        if chance <= LEAST_CHANCE:
            continue
        parts = [
            Channel.from_kraus(kraus_of(each["name"], each.get("params", ())), each["qubits"])
            for each in reversed(instructions)
        ]
        total += chance * functools.reduce(np.matmul, [part.on(qubits) for part in parts])
    return total


def readout_matrix(chances: Any) -> Complexes:
    """Readout error as a linear map on one qubit.

    Measured in its own basis, each Pauli P reads on average as `kept` P + `bias` I.
    """
    kept, bias = 1 - chances[0][1] - chances[1][0], chances[1][0] - chances[0][1]
    replacement = (1 - kept) * np.eye(2) + bias * np.array([[1, 1 - 1j], [1 + 1j, -1]])
    return kept * np.eye(4) + np.outer(replacement / 2, np.eye(2))

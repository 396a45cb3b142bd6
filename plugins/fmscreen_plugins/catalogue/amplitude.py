"""Amplitude embedding: the row itself, padded and normalised, as the state."""

import numpy as np

from fmscreen import Batch, Circuit, CircuitMap, Floats, InputError, require


class Amplitude(CircuitMap):
    """PennyLane's AmplitudeEmbedding, padded with zeros and normalised, so `scale` cancels."""

    def __init__(self, scale: float = 1.0) -> None:
        require(scale != 0, "scale", scale, "other than zero")
        self.scale = scale

    def features_for(self, qubits: int) -> int:
        return 2**qubits

    def circuit(self, n_features: int) -> None:
        return None

    def lower(self, X: Floats) -> list[Batch]:
        n_qubits = max(1, (X.shape[1] - 1).bit_length())
        largest = np.abs(X).max(axis=1, keepdims=True)
        if not largest.all():
            raise InputError(
                f"Row {largest.argmin()} is all zeros, which amplitude embedding cannot "
                "normalise. Drop it, or add a constant feature."
            )
        padded = np.zeros((len(X), 1 << n_qubits), complex)
        padded[:, : X.shape[1]] = X / largest * np.sign(self.scale)
        padded /= np.linalg.norm(padded, axis=1, keepdims=True)
        # PennyLane's wire 0 is the highest bit of a feature's index, and qubit 0 is our lowest.
        wires = padded.reshape(len(X), *[2] * n_qubits).transpose(0, *range(n_qubits, 0, -1))
        return [Batch(Circuit(n_qubits), X, initial=wires.reshape(len(X), -1))]

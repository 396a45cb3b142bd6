"""Amplitude embedding: the row itself, padded and normalised, as the state."""

import inspect

import numpy as np

from fmscreen import Batch, Circuit, CircuitMap, Floats, InputError, require

_ONE_ROW = """def amplitudes(x):
    if not np.any(x):
        raise ValueError("A row of zeros cannot be normalised.")
    return embedded(np.array([x], float))[0]
"""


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
        if not (filled := X.any(axis=1)).all():
            raise InputError(
                f"Row {filled.argmin()} is all zeros, which amplitude embedding cannot "
                "normalise. Drop it, or add a constant feature."
            )
        states = embedded(X * np.sign(self.scale))
        return [Batch(Circuit(states.shape[1].bit_length() - 1), X, initial=states)]

    def amplitudes_script(self) -> str:
        return f"import numpy as np\n\n{inspect.getsource(embedded)}\n\n{_ONE_ROW}"


def embedded(rows: np.ndarray) -> np.ndarray:
    """Each row as a state. Qubit 0 is the highest bit of a feature's index, as in PennyLane, and
    the lowest bit of the state's."""
    n_qubits = max(1, (rows.shape[1] - 1).bit_length())
    padded = np.zeros((len(rows), 1 << n_qubits), complex)
    padded[:, : rows.shape[1]] = rows / np.abs(rows).max(axis=1, keepdims=True)
    padded /= np.linalg.norm(padded, axis=1, keepdims=True)
    wires = padded.reshape(len(rows), *[2] * n_qubits).transpose(0, *range(n_qubits, 0, -1))
    return wires.reshape(len(rows), -1)

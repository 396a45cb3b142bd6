"""What a function may return that is no framework's: a state vector, or fmscreen's own circuit."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from fmscreen import (
    NORM_TOLERANCE,
    SINGLE_EPSILON,
    Circuit,
    Complexes,
    InputError,
    simulation_epsilon,
)
from fmscreen.circuits import Unitary
from fmscreen_plugins.frameworks.native import Labels, Native, first_half
from fmscreen_plugins.frameworks.tensors import as_numpy, is_single
from fmscreen_plugins.frameworks.writer import UnlowerableError, Writer


class Frameless(Native):
    mixed = False

    def __init__(self, n_qubits: int, noise: object) -> None:
        if noise is not None:
            raise InputError("A noise_model needs a Qiskit, PennyLane or Cirq circuit.")
        self.labels = tuple(range(n_qubits))

    def _require_same(self, labels: Labels) -> None:
        if labels != self.labels:
            raise InputError("The function must use the same number of qubits for every row.")

    def noisy_steps(self, labels: Labels) -> NoReturn:
        raise UnlowerableError("it has no noise")

    @staticmethod
    def densities(circuits: Sequence[Any], labels: Labels) -> NoReturn:
        raise UnlowerableError("it has no noise")


class StateVector(Frameless):
    """Amplitudes, with qubit 0 as the lowest bit of their index."""

    framework, libraries = "numpy", ("numpy",)

    def __init__(self, returned: object, function: str, noise: object) -> None:
        try:
            vector = np.array(as_numpy(returned))
            self._vector = vector = vector[0] if vector.shape[:-1] == (1,) else vector
        except ValueError:
            vector = np.array(None)
        if fault := _fault(returned, vector):
            raise InputError(
                f"The function {function} must apply PennyLane gates, or return a circuit or a "
                f"normalised state vector, but it returns {fault}"
            )
        super().__init__(len(vector).bit_length() - 1, noise)

    def write(self, writer: Writer, labels: Labels) -> NoReturn:
        raise UnlowerableError("the function returns a state vector")

    def state(self, labels: Labels) -> Complexes:
        self._require_same(labels)
        return self._vector.astype(complex)

    def parameters(self) -> list[Any]:
        return []

    def epsilon(self) -> float:
        return SINGLE_EPSILON if is_single(self._vector) else simulation_epsilon(0)


def _fault(returned: object, vector: np.ndarray) -> str:
    if returned is None:
        return "None. Is a `return` missing?"
    kind = f"a {type(returned).__name__}"
    if vector.dtype.kind not in "biufc" or not vector.ndim:
        return f"{kind}."
    if vector.ndim > 1 or len(vector) < 2 or len(vector).bit_count() > 1:
        return f"{kind} of shape {vector.shape}, where one row's state has 2**n entries."
    norm = np.linalg.norm(vector.astype(complex))
    return "" if abs(norm - 1) <= NORM_TOLERANCE else f"{kind} of norm {norm:.7g}."


class OwnCircuit(Frameless):
    framework, libraries = "fmscreen", ()
    traceable = True

    def __init__(self, circuit: Circuit, noise: object) -> None:
        super().__init__(circuit.n_qubits, noise)
        self._circuit = circuit.copy()

    def first_half(self) -> OwnCircuit:
        half = Circuit(len(self.labels))
        half.gates = first_half(
            self._circuit.gates, lambda g: g.qubits + getattr(g, "controls", ())
        )
        return OwnCircuit(half, None)

    def write(self, writer: Writer, labels: Labels) -> None:
        self._require_same(labels)
        writer.circuit.gates += self._circuit.gates

    def state(self, labels: Labels) -> Complexes:
        self._require_same(labels)
        return self._circuit.run(np.empty((1, 0)))[0][0]

    def parameters(self) -> list[Any]:
        return [gate.angle for gate in self._circuit.gates if not isinstance(gate, Unitary)]

"""A provider for sQUlearn's encoding circuits, as objects or as specs."""

import sys
from typing import Any

import numpy as np

import fmscreen
from fmscreen import Batch, CircuitMap, Floats


class Encoding(CircuitMap):
    """An encoding circuit with its trainable parameters fixed: given, or drawn from `seed`.

    With `rescale`, features in [0, pi] are moved to the circuit's own `feature_bounds`.
    """

    def __init__(
        self, encoding: Any, parameters: Any = None, seed: int = 0, rescale: bool = False
    ) -> None:
        self.native, self.parameters, self.seed, self.rescale = encoding, parameters, seed, rescale
        self.name, self.n_features = type(encoding).__name__, encoding.num_features
        self._by_width: dict[int, Any] = {}

    def features_for(self, qubits: int) -> int:
        return self.n_features or min(self.native.num_qubits, self.native.num_encoding_slots)

    def bound(self, features: Any) -> Any:
        """sQUlearn's circuit on numbers or symbols, for Qiskit."""
        parameters = self.parameters
        if parameters is None:
            parameters = self.native.generate_initial_parameters(len(features), self.seed)
        return self.native.get_circuit(features, np.asarray(parameters, float)).qiskit_circuit

    def inputs(self, X: Floats) -> Floats:
        low, high = self.native.feature_bounds
        return low + (high - low) * np.clip(X / np.pi, 0, 1) if self.rescale else X

    def circuit(self, n_features: int) -> None:
        return None

    def lower(self, X: Floats) -> list[Batch]:
        """Built once on symbols, and handed to the Qiskit provider, which lowers it to gates."""
        from qc_executor import Parameters

        width = X.shape[1]
        if width not in self._by_width:
            self._by_width[width] = fmscreen.feature_map(self.bound(Parameters("x", width)))
        qiskit_map = self._by_width[width]
        return qiskit_map.lower(qiskit_map.check(self.inputs(X)))

    def reference(self, row: Floats, axis: str) -> float:
        """The same value by another route, for `fmscreen.testing`."""
        from qiskit.quantum_info import Pauli, Statevector

        paulis, qubits = zip(*((word[0], int(word[1:])) for word in axis.split()), strict=True)
        state = Statevector(self.bound(self.inputs(row)))
        return state.expectation_value(Pauli("".join(reversed(paulis))), list(qubits)).real


def from_spec(
    circuit: str = "ChebyshevPQC", qubits: int = 4, reps: int = 1, seed: int = 0
) -> Encoding:
    """One of sQUlearn's encoding circuits by its class name, for features in [0, pi]."""
    import squlearn.encoding_circuit as library

    fmscreen.require(hasattr(library, circuit), "circuit", circuit, "a class of sQUlearn's")
    encoding = getattr(library, circuit)(num_qubits=qubits, num_layers=reps)
    return Encoding(encoding, seed=seed, rescale=True)


@fmscreen.hookimpl
def fmscreen_feature_maps(register: fmscreen.Register) -> None:
    register("squlearn", from_spec)


@fmscreen.hookimpl
def fmscreen_adapt(foreign: Any, options: dict[str, Any]) -> Encoding | None:
    # An object of sQUlearn's can exist only once it has been imported, so this imports nothing.
    module = sys.modules.get("squlearn.encoding_circuit.encoding_circuit_base")
    if module and isinstance(foreign, module.EncodingCircuitBase):
        return Encoding(foreign, **options)
    return None

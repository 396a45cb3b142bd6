"""For gates that Qiskit's parameters cannot hold. Exported scripts may hold a copy of this file."""

import copy
from collections.abc import Callable
from typing import Any, Self

from qiskit import QuantumCircuit
from qiskit.circuit import Gate, ParameterExpression, ParameterVector


class RowGate(Gate):
    """A gate whose definition is made from its parameters, once they are numbers."""

    def __init__(self, build: Callable[..., QuantumCircuit], n_qubits: int, row: Any) -> None:
        super().__init__("row_gate", n_qubits, list(row))
        self._build, self._inverted = build, False

    @property
    def definition(self) -> QuantumCircuit | None:
        if any(isinstance(a, ParameterExpression) and a.parameters for a in self.params):
            return None
        made = self._build([float(value) for value in self.params])
        return made.inverse() if self._inverted else made

    @definition.setter
    def definition(self, _: QuantumCircuit | None) -> None:
        """Qiskit resets it when it binds; it is always made afresh."""

    def inverse(self, annotated: bool = False) -> Self:
        other = copy.copy(self)
        other.params, other._inverted = list(self.params), not self._inverted
        return other


def by_parameters(
    build: Callable[..., QuantumCircuit], n_qubits: int, n_features: int
) -> QuantumCircuit:
    """A circuit on the vector x, from a function of one row."""
    native = QuantumCircuit(n_qubits, name="feature_map")
    native.append(RowGate(build, n_qubits, ParameterVector("x", n_features)), native.qubits)
    return native

"""Gate lists as Qiskit circuits, QPY and OpenQASM 3."""

import copy
import io
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, qasm3, qpy
from qiskit.circuit import Gate, Parameter, ParameterExpression, ParameterVector, library

import fmscreen
from fmscreen.circuits import Phase, Rotation
from fmscreen_plugins.frameworks.spelling import plain_gates, scalar_names

_ROTATIONS = {"X": library.RXGate, "Y": library.RYGate, "Z": library.RZGate}
_NAMED = {"h": library.HGate, "x": library.XGate, "z": library.ZGate, "swap": library.SwapGate}
_METHODS = ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "sign")
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: operator.methodcaller(name) for name in _METHODS},
    "sqrt": lambda a: a**0.5,
    "square": lambda a: a * a,
    "tanh": lambda a: 1 - 2 / ((2 * a).exp() + 1),
}


class QiskitExporter(fmscreen.Exporter):
    """A QuantumCircuit on the ParameterVector x."""

    suffixes = (".qpy", ".qasm")

    def export(self, fmap: fmscreen.CircuitMap, n_features: int) -> QuantumCircuit:
        try:
            return super().export(fmap, n_features)
        except fmscreen.InputError:  # perhaps a formula that Qiskit's expressions cannot hold
            return self.by_row(fmap, n_features)

    def convert(self, circuit: fmscreen.Circuit, n_features: int) -> QuantumCircuit:
        return _symbolic(circuit, list(ParameterVector("x", n_features)))

    def bound(
        self,
        circuit: fmscreen.Circuit,
        inputs: Sequence[float],
        initial: fmscreen.Complexes | None = None,
    ) -> QuantumCircuit:
        native = QuantumCircuit(circuit.n_qubits, name="feature_map")
        if initial is not None:
            native.prepare_state(initial)
        return _append(native, plain_gates(circuit, inputs, {}))

    def by_row(self, fmap: fmscreen.CircuitMap, n_features: int) -> QuantumCircuit:
        n_qubits = fmap.lower(np.ones((1, n_features)))[0].circuit.n_qubits
        gate = RowGate(super().by_row(fmap, n_features), n_qubits, ParameterVector("x", n_features))
        native = QuantumCircuit(n_qubits, name="feature_map")
        native.append(gate, native.qubits)
        return native

    def dump(self, circuit: fmscreen.Circuit, n_features: int, suffix: str) -> bytes:
        if suffix == ".qasm":  # OpenQASM has no vectors of inputs
            scalars = [Parameter(name) for name in scalar_names(n_features)]
            return qasm3.dumps(_symbolic(circuit, scalars)).encode()
        buffer = io.BytesIO()
        qpy.dump(self.convert(circuit, n_features), buffer)
        return buffer.getvalue()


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

    def inverse(self, annotated: bool = False) -> "RowGate":
        other = copy.copy(self)
        other.params, other._inverted = list(self.params), not self._inverted
        return other


def _symbolic(circuit: fmscreen.Circuit, inputs: list[Parameter]) -> QuantumCircuit:
    try:
        gates = list(plain_gates(circuit, inputs, _FUNCTIONS))
    except (AttributeError, TypeError, RuntimeError) as error:
        raise fmscreen.InputError(f"Qiskit's parameters cannot hold an angle: {error}") from None
    native = _append(QuantumCircuit(circuit.n_qubits, name="feature_map"), gates)
    for unused in set(inputs) - set(native.parameters):  # Qiskit would shift the later columns
        native.rz(unused, 0)
        native.rz(-unused, 0)
    return native


def _append(native: QuantumCircuit, gates: Any) -> QuantumCircuit:
    for gate in gates:
        if isinstance(gate, Phase):
            made, qubits, controls = (
                library.PhaseGate(gate.angle),
                gate.qubits[-1:],
                gate.qubits[:-1],
            )
        else:
            qubits, controls = gate.qubits, gate.controls
            if isinstance(gate, Rotation):
                made = _ROTATIONS[gate.paulis](gate.angle)
            else:
                made = _NAMED[gate.name]() if gate.name else library.UnitaryGate(gate.matrix)
        if controls:
            symbolic = isinstance(gate, Rotation) and len(controls) > 1
            made = made.control(len(controls), annotated=symbolic)
        native.append(made, [*controls, *qubits], copy=False)
    return native

"""Gate lists as Qiskit circuits, QPY and OpenQASM 3."""

import inspect
import io
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, qasm3, qpy
from qiskit.circuit import Parameter, ParameterVector, library

import fmscreen
from fmscreen.circuits import Phase, Rotation
from fmscreen_plugins.frameworks.spelling import plain_gates, scalar_names, source_of
from fmscreen_plugins.qiskit import row_gate, standalone

Functions = dict[str, Callable[..., Any]]

# Qiskit's expressions take NumPy's other functions, or none like them.
_PRINTED: Functions = {
    "sqrt": lambda a: a**0.5,
    "square": lambda a: a * a,
    "tanh": lambda a: 1 - 2 / (np.exp(2 * a) + 1),
}
_FUNCTIONS = _PRINTED | {"sign": operator.methodcaller("sign")}
_IMPORTS = """import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit import library
"""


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
        return row_gate.by_parameters(super().by_row(fmap, n_features), n_qubits, n_features)

    def dump(self, circuit: fmscreen.Circuit, n_features: int, suffix: str) -> bytes:
        if suffix == ".qasm":  # OpenQASM has no vectors of inputs
            scalars = [Parameter(name) for name in scalar_names(n_features)]
            return qasm3.dumps(_symbolic(circuit, scalars)).encode()
        buffer = io.BytesIO()
        qpy.dump(self.convert(circuit, n_features), buffer)
        return buffer.getvalue()

    def script(self, circuit: fmscreen.Circuit, n_features: int) -> str:
        x = fmscreen.Angle.inputs(n_features)
        try:
            _symbolic(circuit, [*ParameterVector("x", n_features)], _PRINTED)
        except fmscreen.InputError:
            lines = [*map(_line, plain_gates(circuit, x, {}))]
            return _row_script(lines, circuit.n_qubits, n_features)
        lines = [*map(_line, plain_gates(circuit, x, _PRINTED))]
        text = "".join(lines)
        if unused := [place for place, one in enumerate(x) if repr(one) not in text]:
            lines.append(f"idle = sum(x[place] for place in {unused})  # keeps each column's place")
            lines += ["qc.rz(idle, 0)", "qc.rz(-idle, 0)"]
        made = f'feature_map = circuit(ParameterVector("x", {n_features}))\n'
        return f"{_IMPORTS}{_function(lines, circuit.n_qubits)}\n\n{made}"

    def amplitudes_script(self, n_qubits: int, n_features: int) -> str:
        return _row_script(["qc.prepare_state(amplitudes(x))"], n_qubits, n_features)

    def running_script(self) -> str:
        return inspect.getsource(standalone)


def _symbolic(
    circuit: fmscreen.Circuit, inputs: list[Parameter], functions: Functions = _FUNCTIONS
) -> QuantumCircuit:
    try:
        gates = list(plain_gates(circuit, inputs, functions))
    except (AttributeError, TypeError, RuntimeError) as error:
        raise fmscreen.InputError(f"Qiskit's parameters cannot hold an angle: {error}") from None
    native = _append(QuantumCircuit(circuit.n_qubits, name="feature_map"), gates)
    used = {*native.parameters}
    if unused := [one for one in inputs if one not in used]:  # Qiskit would shift the later columns
        native.rz(sum(unused), 0)
        native.rz(-sum(unused), 0)
    return native


def _parts(gate: Any) -> tuple[str, list[Any], tuple[int, ...], tuple[int, ...]]:
    """A gate's class in Qiskit's library, its arguments, its qubits and its controls."""
    if isinstance(gate, Phase):
        return "PhaseGate", [gate.angle], gate.qubits[-1:], gate.qubits[:-1]
    if isinstance(gate, Rotation):
        return f"R{gate.paulis}Gate", [gate.angle], gate.qubits, gate.controls
    if gate.name:
        return f"{gate.name.title()}Gate", [], gate.qubits, gate.controls
    return "UnitaryGate", [gate.matrix], gate.qubits, gate.controls


def _append(native: QuantumCircuit, gates: Any) -> QuantumCircuit:
    for gate in gates:
        name, arguments, qubits, controls = _parts(gate)
        made = getattr(library, name)(*arguments)
        if controls:
            made = made.control(len(controls), annotated=_stays_annotated(gate))
        native.append(made, [*controls, *qubits], copy=False)
    return native


def _stays_annotated(gate: Any) -> bool:
    """Qiskit cannot take such a gate apart while its angle is a parameter."""
    return isinstance(gate, Rotation) and len(gate.controls) > 1


def _line(gate: Any) -> str:
    name, arguments, qubits, controls = _parts(gate)
    values, places = [*map(source_of, arguments)], [*controls, *qubits]
    if name != "UnitaryGate" and len(controls) < 2:
        method = "c" * len(controls) + name.removesuffix("Gate").lower().replace("phase", "p")
        return f"qc.{method}({', '.join([*values, *map(str, places)])})"
    made = f"library.{name}({', '.join(values)})"
    made += f".control({len(controls)}, annotated={_stays_annotated(gate)})" * bool(controls)
    return f"qc.append({made}, {places})"


def _function(lines: list[str], n_qubits: int) -> str:
    body = [f'qc = QuantumCircuit({n_qubits}, name="feature_map")', *lines, "return qc"]
    return "def circuit(x):\n" + "".join(f"    {line}\n" for line in body)


def _row_script(lines: list[str], n_qubits: int, n_features: int) -> str:
    """For a circuit that takes only numbers."""
    made = f"feature_map = by_parameters(circuit, {n_qubits}, {n_features})\n"
    head, _, body = inspect.getsource(row_gate).partition("\n\n\n")
    return f"{head}\n{_IMPORTS}{_function(lines, n_qubits)}\n\n{body}\n\n{made}"

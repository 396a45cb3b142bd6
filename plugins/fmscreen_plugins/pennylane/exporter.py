"""Gate lists as PennyLane quantum functions, and as their source code."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pennylane as qml

import fmscreen
from fmscreen.circuits import Phase, Rotation
from fmscreen_plugins.frameworks.spelling import source_of
from fmscreen_plugins.pennylane import standalone

_NAMED = {"h": "Hadamard", "x": "PauliX", "z": "PauliZ", "swap": "SWAP"}
_CONTROLLED = {"x": "CNOT", "z": "CZ"}

# An operation's name, its arguments, its wires, and its control wires.
Call = tuple[str, list[Any], list[int], list[int]]


class PennyLaneExporter(fmscreen.Exporter):
    """A quantum function of one row, on the wires 0 to n - 1."""

    def convert(self, circuit: fmscreen.Circuit, n_features: int) -> Callable[[Any], None]:
        calls = list(_calls(circuit))

        def feature_map(x: Any) -> None:
            _operations(calls, x)

        return feature_map

    def bound(
        self,
        circuit: fmscreen.Circuit,
        inputs: Sequence[float],
        initial: fmscreen.Complexes | None = None,
    ) -> list[qml.operation.Operator]:
        """The operations, which are also queued if a quantum function is being recorded."""
        wires = range(circuit.n_qubits)[::-1]
        start = [] if initial is None else [qml.StatePrep(initial, wires)]
        return start + _operations(list(_calls(circuit, initial is None)), inputs)

    def script(self, circuit: fmscreen.Circuit, n_features: int) -> str:
        lines = ["import numpy as np", "import pennylane as qml", "", "", "def feature_map(x):"]
        lines.append(f'    """One row of {n_features} features on {circuit.n_qubits} wires."""')
        for name, arguments, wires, controls in _calls(circuit):
            call = f"qml.{name}({', '.join([*map(source_of, arguments), f'wires={wires}'])})"
            lines.append(f"    qml.ctrl({call}, {controls})" if controls else f"    {call}")
        return "\n".join(lines) + "\n"

    def amplitudes_script(self, n_qubits: int, n_features: int) -> str:
        loading = f"qml.StatePrep(amplitudes(x), wires={[*range(n_qubits)][::-1]})"
        return f"import pennylane as qml\n\ndef feature_map(x):\n    {loading}\n"

    def running_script(self) -> str:
        return inspect.getsource(standalone)


def _calls(circuit: fmscreen.Circuit, keep_idle: bool = True) -> Iterator[Call]:
    idle = set(range(circuit.n_qubits))
    for gate in circuit.gates:
        wires, controls = list(gate.qubits), list(getattr(gate, "controls", ()))
        idle.difference_update(wires, controls)
        if isinstance(gate, Phase):
            if wires:
                yield "PhaseShift", [gate.angle], wires[-1:], wires[:-1]
            else:
                yield "GlobalPhase", [-gate.angle], [], []
        elif isinstance(gate, Rotation):
            if gate.paulis in ("X", "Y", "Z"):
                yield f"R{gate.paulis}", [gate.angle], wires, controls
            else:
                yield "PauliRot", [gate.angle, gate.paulis], wires, controls
        elif gate.name in _CONTROLLED and len(controls) == 1:
            yield _CONTROLLED[gate.name], [], controls + wires, []
        elif gate.name:
            yield _NAMED[gate.name], [], wires, controls
        else:
            yield "QubitUnitary", [gate.matrix], wires[::-1], controls
    if idle and keep_idle:
        yield "Identity", [], sorted(idle), []


def _operations(calls: list[Call], x: Any) -> list[qml.operation.Operator]:
    operations = []
    for name, arguments, wires, controls in calls:
        values = [a.substitute(x, {}) if isinstance(a, fmscreen.Angle) else a for a in arguments]
        made = getattr(qml, name)(*values, wires=wires)
        operations.append(qml.ctrl(made, controls) if controls else made)
    return operations

"""Gate lists as Cirq circuits and Cirq JSON."""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import cirq
import numpy as np
import sympy

import fmscreen
from fmscreen.circuits import Phase, Rotation
from fmscreen_plugins.cirq import standalone
from fmscreen_plugins.frameworks.spelling import plain_gates, scalar_names, source_of

_ROTATIONS = {"X": cirq.rx, "Y": cirq.ry, "Z": cirq.rz}
_NAMED = {"h": cirq.H, "x": cirq.X, "z": cirq.Z, "swap": cirq.SWAP}

# NumPy's name for each of sympy's functions.
FUNCTIONS: dict[str, Any] = {
    **{name: getattr(sympy, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"arc{name}": getattr(sympy, f"a{name}") for name in ("sin", "cos", "tan", "sinh", "tanh")},
    "exp": sympy.exp,
    "log": sympy.log,
    "sign": sympy.sign,
    "arctan2": sympy.atan2,
    "absolute": sympy.Abs,
    "minimum": sympy.Min,
    "maximum": sympy.Max,
    "remainder": sympy.Mod,
}
_SPELLED: dict[str, Callable[..., Any]] = FUNCTIONS | {
    "sqrt": sympy.sqrt,
    "square": lambda a: a * a,
    "log1p": lambda a: sympy.log(1 + a),
    "log2": lambda a: sympy.log(a, 2),
    "log10": lambda a: sympy.log(a, 10),
}
_PRINTED: dict[str, Callable[..., Any]] = {  # NumPy's functions that sympy has no name for
    "negative": lambda a: -1.0 * a,
    "square": lambda a: a * a,
    "log1p": lambda a: np.log(1 + a),
    "log2": lambda a: np.log(a) / math.log(2),
    "log10": lambda a: np.log(a) / math.log(10),
}


class CirqExporter(fmscreen.Exporter):
    """A Circuit on LineQubits, with the symbols x0, x1, ... (x00, x01, ... past ten)."""

    suffixes = (".json",)

    def convert(self, circuit: fmscreen.Circuit, n_features: int) -> cirq.Circuit:
        symbols = [sympy.Symbol(name) for name in scalar_names(n_features)]
        native = _build(circuit.n_qubits, [], plain_gates(circuit, symbols, _SPELLED))
        used = cirq.parameter_names(native)
        if unused := [symbol for symbol in symbols if symbol.name not in used]:
            native.append(cirq.rz(sign * sum(unused))(cirq.LineQubit(0)) for sign in (1, -1))
        return native

    def bound(
        self,
        circuit: fmscreen.Circuit,
        inputs: Sequence[float],
        initial: fmscreen.Complexes | None = None,
    ) -> cirq.Circuit:
        start = []
        if initial is not None:
            start = [_preparation(initial).on(*cirq.LineQubit.range(circuit.n_qubits)[::-1])]
        return _build(circuit.n_qubits, start, plain_gates(circuit, inputs, {}))

    def dump(self, circuit: fmscreen.Circuit, n_features: int, suffix: str) -> bytes:
        try:
            return cirq.to_json(self.convert(circuit, n_features)).encode()
        except TypeError as error:
            raise fmscreen.InputError(
                f"Cirq JSON cannot hold this map ({error}). Write a .py file."
            ) from None

    def script(self, circuit: fmscreen.Circuit, n_features: int) -> str:
        x = fmscreen.Angle.inputs(n_features)
        gates = list(plain_gates(circuit, x, _PRINTED))
        lines = [*map(_line, gates)]
        text = "".join(lines)
        lines[:0] = [f"cirq.I(q[{q}])" for q in range(circuit.n_qubits) if f"q[{q}]" not in text]
        if unused := " + ".join(repr(one) for one in x if repr(one) not in text):  # as in `convert`
            lines += [f"cirq.rz({unused})(q[0])", f"cirq.rz(-({unused}))(q[0])"]
        return (
            "import cirq\nimport numpy as np\nimport sympy\n"
            f"x = sympy.symbols({scalar_names(n_features)})\n"
            f"q = cirq.LineQubit.range({circuit.n_qubits})\n"
            "feature_map = cirq.Circuit(\n" + "".join(f"    {line},\n" for line in lines) + ")\n"
        )

    def amplitudes_script(self, n_qubits: int, n_features: int) -> str:
        made = f"_preparation(amplitudes(x)).on(*cirq.LineQubit.range({n_qubits})[::-1])"
        function = f"def feature_map(x):\n    return cirq.Circuit({made})\n"
        return f"import cirq\nimport numpy as np\n{inspect.getsource(_preparation)}\n\n{function}"

    def running_script(self) -> str:
        return inspect.getsource(standalone)


def _line(gate: Any) -> str:
    if isinstance(gate, Phase):
        made = f"cirq.ZPowGate(exponent={gate.angle / math.pi!r})"
        qubits, controls = gate.qubits[-1:], gate.qubits[:-1]
    elif isinstance(gate, Rotation):
        made = f"cirq.r{gate.paulis.lower()}({gate.angle!r})"
        qubits, controls = gate.qubits, gate.controls
    else:
        made = (
            repr(_NAMED[gate.name]) if gate.name else f"cirq.MatrixGate({source_of(gate.matrix)})"
        )
        qubits, controls = gate.qubits[::-1], gate.controls
    made = re.sub(r"np\.(?!array)(\w+)", lambda found: f"sympy.{_SPELLED[found[1]].__name__}", made)
    made += f".controlled({len(controls)})" * bool(controls)
    return f"{made}({', '.join(f'q[{qubit}]' for qubit in (*controls, *qubits))})"


def _preparation(state: np.ndarray) -> cirq.MatrixGate:
    """A Householder reflection, with the phase that makes it send |0...0> to `state`."""
    phase = np.exp(1j * np.angle(state[0]))
    normal = np.array(state, complex)
    normal[0] += phase
    mirror = np.eye(len(state)) - 2 * np.outer(normal, normal.conj()) / np.vdot(normal, normal)
    return cirq.MatrixGate(-phase * mirror, name="prepare", unitary_check=False)


def _build(n_qubits: int, operations: list[cirq.Operation], gates: Iterable[Any]) -> cirq.Circuit:
    line = cirq.LineQubit.range(n_qubits)
    for gate in gates:
        if isinstance(gate, Phase):
            made, qubits, controls = (
                cirq.Z ** (gate.angle / math.pi),
                gate.qubits[-1:],
                gate.qubits[:-1],
            )
        elif isinstance(gate, Rotation):
            made, qubits, controls = _ROTATIONS[gate.paulis](gate.angle), gate.qubits, gate.controls
        else:
            made = _NAMED.get(gate.name) or cirq.MatrixGate(gate.matrix)
            qubits, controls = gate.qubits[::-1], gate.controls
        made = made.controlled(len(controls)) if controls else made
        operations.append(made.on(*(line[qubit] for qubit in (*controls, *qubits))))
    idle = set(line).difference(*(operation.qubits for operation in operations))
    return cirq.Circuit(cirq.I.on_each(sorted(idle)), operations)  # or Cirq would drop them

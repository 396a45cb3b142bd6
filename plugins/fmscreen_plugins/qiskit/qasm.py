"""OpenQASM 3 as Qiskit writes it, which is more than Qiskit's importer reads.

That importer gives a custom gate its arguments in alphabetical order, and refuses products of
them, powers and functions. So angles are worked out here, and it is left the rest.
"""

import dataclasses
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import openqasm3
from openqasm3 import ast
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterExpression
from qiskit_qasm3_import.converter import ConvertVisitor
from qiskit_qasm3_import.exceptions import raise_from_node
from qiskit_qasm3_import.expression import ValueResolver

from fmscreen_plugins.qiskit.internals import FIRST_GATE_QUBIT

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
}
# NumPy's functions take Qiskit's expressions. Qiskit writes acos, and the standard has arccos.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "exp", "log")},
    **{a + f: getattr(np, f"arc{f}") for a in ("a", "arc") for f in ("sin", "cos", "tan")},
    "abs": abs,
    "conj": lambda a: a,  # of a real number
    "sqrt": lambda a: a**0.5,
    "sign": lambda a: a.sign() if isinstance(a, ParameterExpression) else np.sign(a),
}


def read(text: str) -> tuple[QuantumCircuit, list[str]]:
    """The circuit, and the names of its inputs as they are declared."""
    if re.search(r"^\s*OPENQASM\s+2", text, re.MULTILINE):
        raise ValueError("OpenQASM 2 has no free parameters; save as QPY or OpenQASM 3")
    program = openqasm3.parse(text)
    declared = [s.identifier.name for s in program.statements if isinstance(s, ast.IODeclaration)]
    return _Importer(declared).convert(program).circuit, declared


class _Importer(ConvertVisitor):
    def __init__(self, inputs: list[str]) -> None:
        super().__init__()
        self._inputs = {*inputs}
        self._in_inputs: dict[str, list[ast.Identifier]] = {}  # see `_refuse_double_binding`
        self._renamed: dict[str, str] = {}  # the arguments of the gate that is being defined

    def visit_QuantumGateDefinition(self, node: ast.QuantumGateDefinition, context: Any) -> Any:
        """Its arguments get names that sort in their order, and that no input can have."""
        names = [f"{node.name.name}#{place:06}" for place in range(len(node.arguments))]
        self._renamed = {old.name: new for old, new in zip(node.arguments, names, strict=True)}
        if len(self._renamed) < len(names):
            raise_from_node(node, f"gate '{node.name.name}' names an argument twice")
        if node.qubits[0].name == FIRST_GATE_QUBIT and self._renamed.keys() <= self._inputs:
            self._in_inputs[node.name.name] = node.arguments
        renamed = _changed(node, arguments=[ast.Identifier(name) for name in names])
        context = super().visit_QuantumGateDefinition(renamed, context)
        self._renamed = {}
        return context

    def visit_QuantumGate(self, node: ast.QuantumGate, context: Any) -> Any:
        self._refuse_double_binding(node)
        angles = [self._literal(argument, context) for argument in node.arguments]
        return super().visit_QuantumGate(_changed(node, arguments=angles), context)

    def visit_QuantumPhase(self, node: ast.QuantumPhase, context: Any) -> Any:
        angle = self._literal(node.argument, context)
        return super().visit_QuantumPhase(_changed(node, argument=angle), context)

    def _refuse_double_binding(self, call: ast.QuantumGate) -> None:
        """Qiskit writes a boxed gate's body in the circuit's inputs, whatever the gate is given."""
        if self._in_inputs.get(call.name.name, call.arguments) != call.arguments:
            raise_from_node(
                call,
                f"Qiskit wrote the formulas for '{call.name.name}' both into that gate and into "
                "its call, so the file is not the circuit that was saved. Decompose the circuit "
                "before saving it, or save it as QPY",
            )

    def _literal(self, node: ast.Expression, context: Any) -> ast.FloatLiteral:
        with np.errstate(all="ignore"):
            value = self._value(node, context)
        if isinstance(value, ParameterExpression):
            return ast.FloatLiteral(value)
        if isinstance(value, complex) or not np.isfinite(float(value)):
            raise_from_node(node, f"the angle {openqasm3.dumps(node)} is no real number")
        return ast.FloatLiteral(float(value))

    def _value(self, node: ast.Expression, context: Any) -> Any:
        match node:
            case ast.BinaryExpression(op, left, right) if op.name in _OPERATORS:
                a, b = self._value(left, context), self._value(right, context)
                if op.name == "/" and isinstance(a, int) and isinstance(b, int) and a % b:
                    raise_from_node(
                        node, f"{a}/{b} is a whole number in OpenQASM 3; write {a}.0/{b}"
                    )
                # A power of whole numbers could take any time and memory.
                return _OPERATORS[op.name](a * 1.0 if op.name == "**" else a, b)
            case ast.UnaryExpression(op, operand) if op.name == "-":
                return -self._value(operand, context)
            case ast.FunctionCall(name, arguments):
                if name.name not in _FUNCTIONS or len(arguments) != 1:
                    known = ", ".join(sorted(_FUNCTIONS))
                    raise_from_node(node, f"an angle cannot use '{name.name}', only {known}")
                return _FUNCTIONS[name.name](self._value(arguments[0], context))
            case ast.Identifier(name):
                node = _changed(node, name=self._renamed.get(name, name))
        value, _ = ValueResolver(context).resolve(node)
        if not isinstance(value, int | float | Parameter):
            raise_from_node(node, f"{openqasm3.dumps(node)} is not an angle")
        return value


def _changed(node: Any, **fields: Any) -> Any:
    """A copy that keeps its place in the file, for messages."""
    copy = dataclasses.replace(node, **fields)
    copy.span = node.span
    return copy

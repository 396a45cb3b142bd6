"""Qiskit's parameter expressions as angles.

They are read from their printed form, as `sympify` is slow and can return the wrong variable.
"""

import ast
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from qiskit.circuit import ParameterExpression

from fmscreen import Angle, Floats
from fmscreen.circuits import AngleLike
from fmscreen_plugins.frameworks.writer import UnlowerableError, real

_NAMES: dict[Any, str] = {
    **{name: name for name in ("sin", "cos", "tan", "exp", "log", "sign")},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan")},
    "abs": "absolute",
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Pow: "power",
}


class Formulas:
    """Turns a gate's parameter into an angle, given each named parameter's."""

    def __init__(self, angles: Mapping[str, AngleLike]) -> None:
        self._angles = list(angles.values())
        self._slots = {name: f"_{slot}" for slot, name in enumerate(angles)}
        names = "|".join(map(re.escape, sorted(angles, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![\w.])(?:{names or '$^'})(?![\w(])")
        self._read: dict[str, tuple[ParameterExpression, AngleLike]] = {}

    def __call__(self, value: object) -> AngleLike:
        if not isinstance(value, ParameterExpression):
            return real(value)
        text = str(value)
        if text not in self._read:
            source = self._pattern.sub(lambda name: self._slots[name[0]], text)
            self._read[text] = value, self._walk(ast.parse(source, mode="eval").body)
        return self._read[text][1]

    def hold(self, row: Floats, values: Mapping[str, float]) -> bool:
        """Whether every angle read so far has the value that Qiskit gives it on this row."""
        read, inputs = self._read.values(), list(row)
        try:
            with np.errstate(all="ignore"):
                ours = [a.substitute(inputs, {}) if isinstance(a, Angle) else a for _, a in read]
            theirs = [e.bind_all({p: values[p.name] for p in e.parameters}) for e, _ in read]
        except ArithmeticError, RuntimeError:
            return False
        return np.allclose(ours, theirs, rtol=1e-13, atol=1e-12) or not np.isfinite(ours).all()

    def _walk(self, node: ast.expr) -> AngleLike:
        match node:
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Name(id=slot) if slot[0] == "_":
                return self._angles[int(slot[1:])]
            case ast.BinOp(left, op, right):
                return Angle.apply(_NAMES[type(op)], self._walk(left), self._walk(right))
            case ast.UnaryOp(ast.USub(), operand):
                return -self._walk(operand)
            case ast.Call(func=ast.Name(id=name), args=[operand]) if name in _NAMES:
                return Angle.apply(_NAMES[name], self._walk(operand))
        raise UnlowerableError(f"the expression {ast.unparse(node)} is not a real formula")

"""Angles as formulas in a row's inputs."""

import numbers
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from fmscreen._base.public import public

ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "negative": operator.neg,
    "absolute": operator.abs,
}
_INFIX = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"}
PERIODIC = {"sin", "cos", "tan", "remainder"}
FUNCTIONS = PERIODIC | {
    *("arcsin", "arccos", "arctan", "arctan2", "sinh", "cosh", "tanh", "arcsinh", "arctanh"),
    *("exp", "log", "log1p", "log2", "log10", "sqrt", "square", "sign", "minimum", "maximum"),
}


@public("fmscreen.circuits")
class TracingError(TypeError):
    """Code asked for the value of an `Angle`, which differs from row to row."""


def _operator(name: str, reflected: bool = False) -> Callable[..., Angle]:
    def method(*operands: Any) -> Angle:
        if not isinstance(operands[-1], (Angle, float, numbers.Real)):  # the first is an Angle
            return NotImplemented
        return Angle.apply(name, *(reversed(operands) if reflected else operands))

    return method


@public()
class Angle:
    """A real formula in the inputs of a row. Arithmetic and NumPy's functions build larger ones.

    Comparing one or converting it to a number raises, so no branch on data passes unnoticed.
    """

    __slots__ = ("_width", "operands", "operation")
    _width: int  # only on an input: how many there are in a row

    def __init__(self, operation: str, operands: tuple[Any, ...]) -> None:
        self.operation = operation  # "input", or the name of a NumPy function
        self.operands = operands

    @staticmethod
    def inputs(count: int) -> list[Angle]:
        """x[0] to x[count - 1]."""
        inputs = [Angle("input", (column,)) for column in range(count)]
        for angle in inputs:
            angle._width = count
        return inputs

    @staticmethod
    def apply(name: str, *operands: AngleLike) -> Angle:
        """NumPy's function `name` of the operands."""
        if name not in ARITHMETIC and name not in FUNCTIONS:
            raise TracingError(f"An angle cannot use the function {name!r}.")
        return Angle(name, (*[a if isinstance(a, Angle) else float(a) for a in operands],))

    def substitute(self, inputs: Sequence[Any], functions: Mapping[str, Callable[..., Any]]) -> Any:
        """The same formula on other objects. A function not in `functions` is NumPy's."""
        name = self.operation
        if name == "input":
            return inputs[self.operands[0]]
        function = functions.get(name) or ARITHMETIC.get(name) or getattr(np, name)
        return function(
            *(a.substitute(inputs, functions) if isinstance(a, Angle) else a for a in self.operands)
        )

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __mod__, __neg__, __abs__ = _operator("remainder"), _operator("negative"), _operator("absolute")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        each = np.frompyfunc(lambda *a: Angle.apply(ufunc.__name__, *a), len(operands), 1)
        return each(*(np.asarray(operand, dtype=object) for operand in operands))

    def __format__(self, numbers: str) -> str:
        """The formula as Python, with its constants in the format `numbers`."""
        if self.operation == "input":
            return f"x[{self.operands[0]}]"
        texts = [format(operand, numbers) for operand in self.operands]
        if self.operation not in _INFIX:
            return f"np.{self.operation}({', '.join(texts)})"
        nested = (a.operation in _INFIX if isinstance(a, Angle) else a < 0 for a in self.operands)
        enclosed = (f"({text})" if wrap else text for text, wrap in zip(texts, nested, strict=True))
        return f" {_INFIX[self.operation]} ".join(enclosed)

    def __repr__(self) -> str:
        return format(self)

    def _refuse(self, *_: object) -> NoReturn:
        raise TracingError(
            "An angle that depends on the row has no single value. Use NumPy's functions on it, "
            "such as np.sin in place of math.sin, and do not compare it or branch on it."
        )

    __bool__ = __float__ = __int__ = __complex__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _refuse


AngleLike = Angle | float


def n_operands(name: str) -> int | None:
    """None for a function that an angle cannot use."""
    return getattr(np, name).nin if name in ARITHMETIC or name in FUNCTIONS else None


def formulas_in(angles: Iterable[AngleLike]) -> list[Angle]:
    """Every part of these angles once, each after its operands."""
    found: dict[int, Angle] = {}

    def visit(angle: object) -> None:
        if isinstance(angle, Angle) and id(angle) not in found:
            for operand in angle.operands:
                visit(operand)
            found[id(angle)] = angle

    for angle in angles:
        visit(angle)
    return list(found.values())


def with_inputs(angles: Sequence[AngleLike], inputs: Sequence[Angle]) -> list[AngleLike]:
    """The same formulas of other inputs. Parts that they share stay shared."""
    made: dict[int, Angle] = {}
    for part in formulas_in(angles):
        operands = tuple(made.get(id(operand), operand) for operand in part.operands)
        is_input = part.operation == "input"
        made[id(part)] = inputs[part.operands[0]] if is_input else Angle(part.operation, operands)
    return [made.get(id(angle), angle) for angle in angles]


def row_width(angles: Iterable[AngleLike]) -> int:
    """How many features the rows have that these angles were written for."""
    inputs = [part for part in formulas_in(angles) if part.operation == "input"]
    return max((getattr(one, "_width", one.operands[0] + 1) for one in inputs), default=0)

"""Evaluates many angles on many rows at once, and differentiates them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen.circuits.angles import PERIODIC, Angle, AngleLike

# From a function's value and its operands, to its derivative by each operand.
DERIVATIVES: dict[str, Callable[..., tuple[Any, ...]]] = {
    "add": lambda f, a, b: (1, 1),
    "subtract": lambda f, a, b: (1, -1),
    "multiply": lambda f, a, b: (b, a),
    "divide": lambda f, a, b: (1 / b, -f / b),
    "power": lambda f, a, b: (b * a ** (b - 1), f * np.log(np.where(a > 0, a, 1))),
    "remainder": lambda f, a, b: (1, -(a // b)),
    "minimum": lambda f, a, b: (a <= b, a > b),
    "maximum": lambda f, a, b: (a >= b, a < b),
    "arctan2": lambda f, a, b: (b / (a * a + b * b), -a / (a * a + b * b)),
    "negative": lambda f, a: (-1,),
    "absolute": lambda f, a: (np.sign(a),),
    "sign": lambda f, a: (0,),
    "square": lambda f, a: (2 * a,),
    "sqrt": lambda f, a: (0.5 / f,),
    "sin": lambda f, a: (np.cos(a),),
    "cos": lambda f, a: (-np.sin(a),),
    "tan": lambda f, a: (1 + f * f,),
    "arcsin": lambda f, a: ((1 - a * a) ** -0.5,),
    "arccos": lambda f, a: (-((1 - a * a) ** -0.5),),
    "arctan": lambda f, a: (1 / (1 + a * a),),
    "sinh": lambda f, a: (np.cosh(a),),
    "cosh": lambda f, a: (np.sinh(a),),
    "tanh": lambda f, a: (1 - f * f,),
    "arcsinh": lambda f, a: ((1 + a * a) ** -0.5,),
    "arctanh": lambda f, a: (1 / (1 - a * a),),
    "exp": lambda f, a: (f,),
    "log": lambda f, a: (1 / a,),
    "log1p": lambda f, a: (1 / (1 + a),),
    "log2": lambda f, a: (1 / (a * np.log(2)),),
    "log10": lambda f, a: (1 / (a * np.log(10)),),
}


class AngleTable:
    """Gives each distinct angle a slot, and computes all slots with a few NumPy calls."""

    def __init__(self, angles: Sequence[AngleLike]) -> None:
        nodes: dict[tuple[Any, ...], int] = {}  # (operation, *operand nodes), equal ones merged
        depths: list[int] = []
        seen: dict[int, int] = {}

        def visit(angle: AngleLike) -> int:
            if (node := seen.get(id(angle))) is not None:
                return node
            key: tuple[Any, ...]
            if not isinstance(angle, Angle):
                key, depth = ("constant", angle), 0
            elif angle.operation == "input":
                key, depth = ("input", *angle.operands), 0
            else:
                key = (angle.operation, *map(visit, angle.operands))
                depth = 1 + max(depths[key[1]], depths[key[-1]])  # it has one operand or two
            node = seen[id(angle)] = nodes.setdefault(key, len(nodes))
            if node == len(depths):
                depths.append(depth)
            return node

        slot_of: dict[int, int] = {}
        self.slots = [slot_of.setdefault(visit(angle), len(slot_of)) for angle in angles]

        groups: dict[tuple[int, str], list[tuple[Any, ...]]] = {}
        for (operation, *operands), node in nodes.items():
            groups.setdefault((depths[node], operation), []).append((node, *operands))
        place = np.empty(len(nodes), np.intp)
        self._stages: list[tuple[str, slice, list[Any]]] = []
        self.n_nodes = self.n_inputs = 0
        uses = np.bincount(self.slots, minlength=1).astype(float)
        # Nodes whose round-off, which grows with their size, reaches a gate.
        amplified: list[int] = []
        for (depth, operation), members in sorted(groups.items()):
            targets, *columns = (np.array(column) for column in zip(*members, strict=True))
            span = slice(self.n_nodes, self.n_nodes + len(targets))
            place[targets] = np.arange(span.start, span.stop)
            self.n_nodes = span.stop
            self._stages.append(
                (operation, span, [place[c] for c in columns] if depth else columns)
            )
            if operation == "input":
                self.n_inputs = int(columns[0].max()) + 1
            elif operation in PERIODIC:
                amplified.extend(place[columns[0]])
        self._outputs = place[list(slot_of)]
        self._uses = uses[: len(slot_of)]
        self._amplified = np.array(amplified, np.intp)

    def evaluate(self, inputs: Floats) -> tuple[Floats, float]:
        """The (slots, rows) table, and the largest sum of |angles| that any row has."""
        with np.errstate(all="ignore"):
            values = self._values(inputs)
            table = values[self._outputs]
            sizes = self._uses @ np.abs(table)
            if len(self._amplified):
                sizes += np.abs(values[self._amplified]).sum(axis=0)
        return table, float(sizes.max())

    def pull_back(self, inputs: Floats, slopes_of: Callable[[Floats], Floats]) -> Floats:
        """Derivatives by the inputs. `slopes_of` takes the table, and gives those by its cells."""
        found = np.zeros(inputs.shape)
        with np.errstate(all="ignore"):
            values = self._values(inputs)
            slopes = np.zeros_like(values)
            slopes[self._outputs] = slopes_of(values[self._outputs])
            for operation, span, operands in reversed(self._stages):
                if operation == "input":
                    found[:, operands[0]] = slopes[span].T
                elif operation != "constant":
                    each = DERIVATIVES[operation](values[span], *(values[a] for a in operands))
                    for nodes, derivative in zip(operands, each, strict=True):
                        cells = nodes[:, None] * len(inputs) + np.arange(len(inputs))
                        np.add.at(
                            slopes.ravel(), cells.ravel(), (slopes[span] * derivative).ravel()
                        )
        return found

    def _values(self, inputs: Floats) -> Floats:
        if inputs.shape[1] < self.n_inputs:
            raise InputError(
                f"The circuit reads {self.n_inputs} features, but X has {inputs.shape[1]}."
            )
        values = np.empty((self.n_nodes, len(inputs)))
        for operation, span, operands in self._stages:
            if operation == "constant":
                values[span] = operands[0][:, None]
            elif operation == "input":
                values[span] = inputs.T[operands[0]]
            else:
                getattr(np, operation)(*[values[a] for a in operands], out=values[span])
        return values

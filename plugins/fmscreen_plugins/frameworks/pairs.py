"""The check that a function of two rows is a kernel's circuit: U(a), and then U(b) inverted."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np

from fmscreen import SINGLE_EPSILON, Floats, InputError
from fmscreen_plugins.frameworks.native import Labels, Native

MAX_CHECKED_QUBITS = 20
TOLERANCE = 1e-7


def embedding_of(whole: Native, name: str) -> Native:
    """U(row), from the circuit for that row twice."""
    half = whole.first_half()
    if half is None or whole.mixed:
        _refuse(name, "is not made of gates alone")
    return half


def check_kernel(
    circuit: Callable[[Floats, Floats], Native], rows: Floats, labels: Labels, name: str
) -> None:
    """The overlaps of the recovered embedding must be the function's own."""
    if len(labels) > MAX_CHECKED_QUBITS:
        _refuse(name, f"has more than {MAX_CHECKED_QUBITS} qubits, too many to check")
    halves = [embedding_of(circuit(row, row), name).state(labels) for row in rows]
    for first in range(len(rows)):
        for second in {0, (first + 1) % len(rows)}:
            whole = circuit(rows[first], rows[second])
            ours = abs(np.vdot(halves[second], halves[first]))
            slack = SINGLE_EPSILON if whole.single_parameters() else TOLERANCE
            if not abs(abs(whole.state(labels)[0]) - ours) <= slack + whole.epsilon():
                _refuse(name, "is not one embedding and then the same gates inverted")


def _refuse(name: str, fault: str) -> NoReturn:
    raise InputError(
        f"The function {name} has two free arguments, as a kernel k(a, b) has, but its circuit "
        f"{fault}. If it is a kernel, pass its embedding alone: a function of one row. If one "
        "argument holds weights, say which takes the row, as inputs='x', and give weights=..."
    )

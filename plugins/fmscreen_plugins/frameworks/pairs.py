"""The check that a function of two rows is a kernel's circuit: U(a), and then U(b) inverted."""

import itertools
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
        refuse(name, "is not made of gates alone")
    return half


def check_kernel(
    circuit: Callable[[Floats, Floats], Native], rows: Floats, labels: Labels, name: str
) -> None:
    """The overlaps of the recovered embedding must be the function's own."""
    if len(labels) > MAX_CHECKED_QUBITS:
        refuse(name, f"has more than {MAX_CHECKED_QUBITS} qubits, too many to check")
    alike = [circuit(row, row) for row in rows]
    halves = [embedding_of(whole, name).state(labels) for whole in alike]
    for first, second in [(0, 0), *itertools.pairwise(range(len(rows)))]:
        whole = alike[first] if first == second else circuit(rows[first], rows[second])
        ours = abs(np.vdot(halves[second], halves[first]))
        slack = SINGLE_EPSILON if whole.single_parameters() else TOLERANCE
        if not abs(abs(whole.state(labels)[0]) - ours) <= slack + whole.epsilon():
            refuse(name, "is not one embedding and then the same gates inverted")


def refuse(name: str, fault: str) -> NoReturn:
    raise InputError(
        f"The function {name} has two free arguments, as a kernel k(a, b) has, but its circuit "
        f"{fault}. If it is a kernel, pass its embedding alone: a function of one row. If one "
        "argument holds weights, say which takes the row, as inputs='x', and give weights=... If "
        "each takes a column, list both in inputs."
    )

"""What the exporters share: a gate list in the few gates that every framework has."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fmscreen import Angle, Circuit
from fmscreen.circuits import Gate, Phase, Rotation, Unitary

PHASES_SUMMED = 32  # longer sums would nest too deeply


def plain_gates(
    circuit: Circuit, inputs: Sequence[Any], functions: Mapping[str, Callable[..., Any]]
) -> Iterator[Any]:
    """The gates with `inputs` put in their angles, every rotation on one qubit, no global phase."""
    for whole in _without_global_phases(circuit):
        for gate in _split(whole) if isinstance(whole, Rotation) else [whole]:
            if not isinstance(gate, Unitary) and isinstance(gate.angle, Angle):
                gate = gate._replace(angle=gate.angle.substitute(inputs, functions))
            yield gate


def _without_global_phases(circuit: Circuit) -> Iterator[Gate]:
    """Global phases as pairs of gates, since files and Qiskit's kernels fail on symbolic ones."""
    angles = []
    for gate in circuit.gates:
        if isinstance(gate, Phase) and not gate.qubits:
            angles.append(gate.angle)
        elif isinstance(gate, Rotation) and not (gate.paulis.strip("I") or gate.controls):
            angles.append(gate.angle * -0.5)
        else:
            yield gate
    for first in range(0, len(angles), PHASES_SUMMED):
        twice = 2 * functools.reduce(operator.add, angles[first : first + PHASES_SUMMED])
        yield from (Phase((0,), twice), Rotation("Z", (0,), -twice))


def _split(gate: Rotation) -> list[Gate]:
    acting = [(p, qubit) for p, qubit in zip(gate.paulis, gate.qubits, strict=True) if p != "I"]
    if not acting:
        return [Phase(gate.controls, gate.angle * -0.5)]
    last = acting[-1][1]
    if len(acting) == 1:
        return [gate._replace(paulis=acting[0][0], qubits=(last,))]
    frame = Circuit(max(gate.qubits) + 1)
    for pauli, qubit in acting:
        if pauli == "X":
            frame.h(qubit)
        elif pauli == "Y":
            frame.rotate("X", (qubit,), math.pi / 2)
    for (_, control), (_, target) in itertools.pairwise(acting):
        frame.cx(control, target)
    back = [g._replace(angle=-g.angle) if isinstance(g, Rotation) else g for g in frame.gates]
    return [*frame.gates, gate._replace(paulis="Z", qubits=(last,)), *reversed(back)]


def scalar_names(count: int) -> list[str]:
    """x0, x1, ..., padded with zeros so that they sort alike by name and by number."""
    return [f"x{column:0{len(str(count - 1))}}" for column in range(count)]


def source_of(value: object) -> str:
    """An angle, a number or a matrix as Python, with NumPy as np."""
    return f"np.array({value.tolist()})" if isinstance(value, np.ndarray) else repr(value)

"""What the exporters share: a gate list in the few gates that every framework has."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from fmscreen import Angle, Circuit
from fmscreen.circuits import Gate, Phase, Rotation, Unitary


def plain_gates(
    circuit: Circuit, inputs: Sequence[Any], functions: Mapping[str, Callable[..., Any]]
) -> Iterator[Any]:
    """The gates with `inputs` put in their angles, and every rotation on one qubit."""
    for whole in circuit.gates:
        for gate in _split(whole) if isinstance(whole, Rotation) else [whole]:
            if not isinstance(gate, Unitary) and isinstance(gate.angle, Angle):
                gate = gate._replace(angle=gate.angle.substitute(inputs, functions))
            yield gate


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

"""Rewrites a circuit in the few gates that the simulator runs, exposing all that is diagonal."""

import bisect
import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fmscreen.circuits.angles import AngleLike
from fmscreen.circuits.gates import NAMED_MATRICES, Gate, Phase, Rotation, Unitary
from fmscreen.maps.axes import set_bits

_AXES = frozenset("XYZ")
_Y_TO_Z = np.array([[1, -1j], [1, 1j]]) / np.sqrt(2)
_TO_Z = {"X": NAMED_MATRICES["h"], "Y": _Y_TO_Z}
_FROM_Z = {pauli: matrix.conj().T for pauli, matrix in _TO_Z.items()}


class Turn(NamedTuple):
    """exp(-i angle P / 2), or its inverse if `negated`.

    P is X or Y on the one qubit in `mask`, or Z on all of them; an empty mask is a global phase.
    """

    pauli: str
    mask: int
    angle: AngleLike
    negated: bool = False


type Primitive = Turn | Unitary


def mask_of(qubits: Sequence[int]) -> int:
    return sum(1 << qubit for qubit in qubits)


def qubits_of(gate: Primitive) -> Sequence[int]:
    return _qubits_in(gate.mask) if isinstance(gate, Turn) else gate.qubits + gate.controls


@functools.lru_cache(maxsize=4096)
def _qubits_in(mask: int) -> tuple[int, ...]:
    return (*set_bits(mask),)


def is_diagonal(gate: Primitive | None) -> bool:
    return isinstance(gate, Turn) and gate.pauli == "Z"


def is_cx(gate: Primitive | None) -> bool:
    return isinstance(gate, Unitary) and gate.name == "x" and len(gate.controls) == 1


def inverse_of(gate: Primitive) -> Primitive:
    if isinstance(gate, Turn):
        return gate._replace(negated=not gate.negated)
    return gate if gate.name else gate._replace(matrix=gate.matrix.conj().T)  # named: Hermitian


def primitives(n_qubits: int, given: Sequence[Gate]) -> list[Primitive]:
    """The same unitary, global phase included. CX pairs around diagonal gates are folded in."""
    gates: list[Primitive | None] = []
    history: list[list[int]] = [[] for _ in range(n_qubits)]  # each qubit's gates
    for whole in given:
        for gate in _expand(whole):
            if not (isinstance(gate, Unitary) and is_cx(gate) and _fold(gate, gates, history)):
                for qubit in qubits_of(gate):
                    history[qubit].append(len(gates))
                gates.append(gate)
    return [gate for gate in gates if gate is not None]


def _fold(cx: Unitary, gates: list[Primitive | None], history: list[list[int]]) -> bool:
    """Cancel `cx` against an earlier one, if only diagonal gates lie between them."""
    (control,), (target,) = cx.controls, cx.qubits
    on_control, on_target = (
        next((i for i in reversed(history[qubit]) if not is_diagonal(gates[i])), None)
        for qubit in (control, target)
    )
    if on_target is None or on_target != on_control:
        return False
    earlier = gates[on_target]
    if not (isinstance(earlier, Unitary) and is_cx(earlier) and earlier.qubits == cx.qubits):
        return False
    gates[on_target] = None
    history[control].remove(on_target)
    place = history[target].index(on_target)
    del history[target][place]
    for index in history[target][place:]:
        turn = gates[index]
        assert isinstance(turn, Turn)
        if turn.mask >> control & 1:
            history[control].remove(index)
        else:
            bisect.insort(history[control], index)
        gates[index] = turn._replace(mask=turn.mask ^ 1 << control)
    return True


def _expand(gate: Gate) -> Iterator[Primitive]:
    if isinstance(gate, Rotation) and gate.paulis in _AXES and not gate.controls:
        yield Turn(gate.paulis, 1 << gate.qubits[0], gate.angle)
    elif isinstance(gate, Phase):
        yield from _controlled(0, gate.qubits, gate.angle, scale=2.0, negated=True)
    elif isinstance(gate, Rotation):
        acting = [(p, qubit) for p, qubit in zip(gate.paulis, gate.qubits, strict=True) if p != "I"]
        mask = mask_of([qubit for _, qubit in acting])
        if len(acting) == 1 and not gate.controls:
            yield Turn(acting[0][0], mask, gate.angle)
        else:
            yield from (Unitary(_TO_Z[p], (qubit,)) for p, qubit in acting if p != "Z")
            yield from _controlled(mask, gate.controls, gate.angle)
            yield from (Unitary(_FROM_Z[p], (qubit,)) for p, qubit in acting if p != "Z")
    elif gate.name == "z" and len(gate.controls) <= 2:
        yield from _sign_flip(gate.qubits + gate.controls)
    elif gate.name or len(gate.qubits + gate.controls) > 3 or _off_diagonal(gate):
        yield gate
    else:
        phases = np.angle(gate.matrix.diagonal())
        for bit in range(len(gate.qubits)):  # the phase that each set of ones adds
            pairs = phases.reshape(-1, 2, 1 << bit)
            pairs[:, 1] -= pairs[:, 0]
        for ones in np.flatnonzero(phases).tolist():
            qubits = tuple(gate.qubits[bit] for bit in set_bits(ones))
            yield from _expand(Phase(qubits + gate.controls, float(phases[ones])))


@functools.lru_cache(maxsize=4096)
def _sign_flip(qubits: tuple[int, ...]) -> tuple[Primitive, ...]:
    return (*_expand(Phase(qubits, math.pi)),)


def _off_diagonal(gate: Unitary) -> bool:
    return bool(np.count_nonzero(gate.matrix) > np.count_nonzero(gate.matrix.diagonal()))


def _controlled(
    mask: int, controls: Sequence[int], angle: AngleLike, scale: float = 1.0, negated: bool = False
) -> Iterator[Turn]:
    """A Z rotation under controls: each control is the projector (1 - Z) / 2, multiplied out."""
    scale /= 2 ** len(controls)
    share = angle if scale == 1 else angle * scale
    terms = [(mask, negated)]
    for control in controls:
        terms += [(term | 1 << control, not sign) for term, sign in terms]
    return (Turn("Z", term, share, sign) for term, sign in terms)

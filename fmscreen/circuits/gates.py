"""The three kinds of gate, and what makes one valid."""

import functools
import numbers
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fmscreen._base.arrays import Complexes, read_only
from fmscreen._base.errors import InputError
from fmscreen._base.public import public
from fmscreen.circuits.angles import Angle, AngleLike

MAX_CONTROLS = 8  # each control of a rotation or phase doubles its terms

_ANGLES = Angle | float | numbers.Real
NAMED_MATRICES: dict[str, Complexes] = {
    "h": np.array([[1, 1], [1, -1]], complex) / np.sqrt(2),
    "x": np.array([[0, 1], [1, 0]], complex),
    "z": np.array([[1, 0], [0, -1]], complex),
    "swap": np.eye(4, dtype=complex)[[0, 2, 1, 3]],
}
NAMED_MATRICES.update({name: read_only(matrix) for name, matrix in NAMED_MATRICES.items()})


@public("fmscreen.circuits")
class Rotation(NamedTuple):
    """exp(-i angle P / 2) where every control is 1. paulis[j] acts on qubits[j]."""

    paulis: str
    qubits: tuple[int, ...]
    angle: AngleLike
    controls: tuple[int, ...] = ()


@public("fmscreen.circuits")
class Phase(NamedTuple):
    """exp(i angle) where every qubit is 1; with no qubits, a global phase."""

    qubits: tuple[int, ...]
    angle: AngleLike


@public("fmscreen.circuits")
class Unitary(NamedTuple):
    """A constant matrix where every control is 1. qubits[0] is the lowest bit of its index."""

    matrix: Complexes
    qubits: tuple[int, ...]
    controls: tuple[int, ...] = ()
    name: str = ""  # its key in NAMED_MATRICES, if it has one


Gate = Rotation | Phase | Unitary


def qubits_under(gate: Gate) -> tuple[int, ...]:
    """A gate's qubits, then its controls."""
    return gate.qubits if isinstance(gate, Phase) else gate.qubits + gate.controls


def angles_of(gates: Iterable[Gate]) -> list[AngleLike]:
    return [gate.angle for gate in gates if not isinstance(gate, Unitary)]


def check_gate(gate: object, n_qubits: int) -> None:
    """Refuse what the simulator would misread."""
    if not isinstance(gate, Gate):
        raise InputError(f"A gate must be a Rotation, a Phase or a Unitary, not {gate!r:.60}.")
    if type(gate.qubits) is not tuple or type(getattr(gate, "controls", ())) is not tuple:
        raise InputError(f"Give qubits and controls as tuples, such as (0,), in {gate!r:.80}.")
    qubits = qubits_under(gate)
    for qubit in qubits:
        if type(qubit) is not int or not 0 <= qubit < n_qubits:
            raise InputError(f"A gate needs distinct qubits below {n_qubits}, not {qubits}.")
    if len(qubits) > 1 and len(set(qubits)) < len(qubits):
        raise InputError(f"A gate needs distinct qubits below {n_qubits}, not {qubits}.")
    if isinstance(gate, Unitary):
        _check_matrix(gate)
        return
    if not isinstance(gate.angle, _ANGLES):
        raise InputError(f"An angle must be a number or an Angle, not {gate.angle!r:.60}.")
    if isinstance(gate, Rotation):
        paulis = gate.paulis
        if len(paulis) != len(gate.qubits) or paulis.strip("IXYZ"):
            raise InputError(f"{paulis!r} is not one of I, X, Y, Z for each of {gate.qubits}.")
    if (len(gate.controls) if isinstance(gate, Rotation) else len(qubits) - 1) > MAX_CONTROLS:
        raise InputError(f"A rotation or phase takes at most {MAX_CONTROLS} controls.")


def _check_matrix(gate: Unitary) -> None:
    matrix, size, known = gate.matrix, 2 ** len(gate.qubits), NAMED_MATRICES.get(gate.name)
    fits = isinstance(matrix, np.ndarray) and matrix.shape == (size, size)
    if fits and matrix is known:
        return
    if not (fits and _is_unitary(matrix.astype(complex).tobytes(), size)):
        raise InputError(f"The matrix on qubits {gate.qubits} is not a {size} x {size} unitary.")
    if gate.name and not (known is not None and np.array_equal(matrix, known)):
        raise InputError(f"This matrix is not that of {gate.name!r}. Leave the gate's name empty.")


def _is_unitary(entries: bytes, size: int) -> bool:
    return (_small_unitary if size <= 4 else _unitary)(entries, size)


def _unitary(entries: bytes, size: int) -> bool:
    matrix = np.frombuffer(entries, complex).reshape(size, size)
    return bool(np.abs(matrix @ matrix.conj().T - np.eye(size)).max() < 1e-12)


_small_unitary = functools.lru_cache(maxsize=256)(_unitary)

"""A circuit as a list of three kinds of gate, with angles that may depend on the row."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fmscreen.arrays import Complexes
from fmscreen.circuits.angles import Angle, AngleLike
from fmscreen.errors import InputError

if TYPE_CHECKING:
    from fmscreen.circuits.program import Program

MAX_CONTROLS = 8  # each control of a rotation or phase doubles its terms

NAMED_MATRICES: dict[str, Complexes] = {
    "h": np.array([[1, 1], [1, -1]], complex) / np.sqrt(2),
    "x": np.array([[0, 1], [1, 0]], complex),
    "z": np.array([[1, 0], [0, -1]], complex),
    "swap": np.eye(4, dtype=complex)[[0, 2, 1, 3]],
}


class Rotation(NamedTuple):
    """exp(-i angle P / 2) where every control is 1. paulis[j] acts on qubits[j]."""

    paulis: str
    qubits: tuple[int, ...]
    angle: AngleLike
    controls: tuple[int, ...] = ()


class Phase(NamedTuple):
    """exp(i angle) where every qubit is 1; with no qubits, a global phase."""

    qubits: tuple[int, ...]
    angle: AngleLike


class Unitary(NamedTuple):
    """A constant matrix where every control is 1. qubits[0] is the lowest bit of its index."""

    matrix: Complexes
    qubits: tuple[int, ...]
    controls: tuple[int, ...] = ()
    name: str = ""  # its key in NAMED_MATRICES, if it has one; "channel" for a superoperator


Gate: TypeAlias = Rotation | Phase | Unitary


class Circuit:
    """Gates on `n_qubits` qubits, in the order applied. It is compiled once, on first use."""

    def __init__(self, n_qubits: int) -> None:
        self.n_qubits = n_qubits
        self.gates: list[Gate] = []

    @cached_property
    def program(self) -> "Program":
        from fmscreen.circuits.program import Program

        return Program(self)

    def rotate(
        self, paulis: str, qubits: Sequence[int], angle: AngleLike, controls: Sequence[int] = ()
    ) -> None:
        """Add a `Rotation`: `rotate("ZZ", (0, 1), angle)` is Qiskit's RZZ."""
        if len(paulis) != len(qubits) or paulis.strip("IXYZ"):
            raise InputError(f"{paulis!r} is not one of I, X, Y, Z for each qubit of {qubits}.")
        self._check_controls(len(controls))
        self._add(Rotation(paulis, (*qubits,), _real(angle), (*controls,)), (*qubits, *controls))

    def phase(self, qubits: Sequence[int], angle: AngleLike) -> None:
        """Add a `Phase`: Qiskit's P on one qubit, CP on two."""
        self._check_controls(len(qubits) - 1)
        self._add(Phase((*qubits,), _real(angle)), qubits)

    def unitary(
        self, matrix: ArrayLike, qubits: Sequence[int], controls: Sequence[int] = ()
    ) -> None:
        """Add a `Unitary`."""
        array, size = np.array(matrix, dtype=complex), 2 ** len(qubits)
        if array.shape != (size, size) or not (
            np.abs(array @ array.conj().T - np.eye(size)).max() < 1e-12
        ):
            raise InputError(f"The matrix on qubits {qubits} is not a {size} x {size} unitary.")
        name = next((n for n, known in NAMED_MATRICES.items() if np.array_equal(array, known)), "")
        self._add(Unitary(array, (*qubits,), (*controls,), name), (*qubits, *controls))

    def h(self, qubit: int) -> None:
        self._add_named("h", (qubit,))

    def x(self, qubit: int, controls: Sequence[int] = ()) -> None:
        self._add_named("x", (qubit,), (*controls,))

    def cx(self, control: int, target: int) -> None:
        self._add_named("x", (target,), (control,))

    def cz(self, control: int, target: int) -> None:
        self._add_named("z", (target,), (control,))

    def swap(self, first: int, second: int) -> None:
        self._add_named("swap", (first, second))

    def _add_named(
        self, name: str, qubits: tuple[int, ...], controls: tuple[int, ...] = ()
    ) -> None:
        self._add(Unitary(NAMED_MATRICES[name], qubits, controls, name), qubits + controls)

    def _add(self, gate: Gate, qubits: Sequence[int]) -> None:
        if qubits and (
            min(qubits) < 0 or max(qubits) >= self.n_qubits or len(set(qubits)) < len(qubits)
        ):
            raise InputError(f"A gate needs distinct qubits below {self.n_qubits}, not {qubits}.")
        self.gates.append(gate)
        self.__dict__.pop("program", None)

    @staticmethod
    def _check_controls(count: int) -> None:
        if count > MAX_CONTROLS:
            raise InputError(f"A rotation or phase takes at most {MAX_CONTROLS} controls.")


def _real(angle: AngleLike) -> AngleLike:
    return angle if isinstance(angle, Angle) else float(angle)

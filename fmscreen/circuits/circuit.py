"""A circuit as a list of gates, with angles that may depend on the row."""

import numbers
import operator
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Complexes, Floats, read_only
from fmscreen._base.errors import InputError
from fmscreen._base.public import public
from fmscreen._base.specs import require
from fmscreen._base.wording import counted
from fmscreen.circuits import drawing
from fmscreen.circuits.angles import Angle, AngleLike
from fmscreen.circuits.counting import cost_of
from fmscreen.circuits.gates import NAMED_MATRICES, Gate, Phase, Rotation, Unitary, check_gate
from fmscreen.circuits.program import Program
from fmscreen.maps.cost import Cost


@public()
class Circuit:
    """Gates on `n_qubits` qubits, in the order applied.

    It is compiled on first use, and again whenever `gates` has changed.
    """

    def __init__(self, n_qubits: int) -> None:
        whole = isinstance(n_qubits, numbers.Integral) and n_qubits >= 0
        require(whole, "A circuit's n_qubits", n_qubits, "a whole number")
        self.n_qubits = int(n_qubits)
        self.gates: list[Gate] = []
        self._checked = _Checked(self.n_qubits, [])

    def rotate(
        self, paulis: str, qubits: Sequence[int], angle: AngleLike, controls: Sequence[int] = ()
    ) -> None:
        """Add a `Rotation`: `rotate("ZZ", (0, 1), angle)` is Qiskit's RZZ."""
        self._add(Rotation(paulis, _several(qubits), _real(angle), _several(controls)))

    def phase(self, qubits: Sequence[int], angle: AngleLike) -> None:
        """Add a `Phase`: Qiskit's P on one qubit, CP on two."""
        self._add(Phase(_several(qubits), _real(angle)))

    def unitary(
        self, matrix: ArrayLike, qubits: Sequence[int], controls: Sequence[int] = ()
    ) -> None:
        """Add a `Unitary`."""
        array = read_only(np.array(matrix, dtype=complex))
        name = next((n for n, known in NAMED_MATRICES.items() if np.array_equal(array, known)), "")
        array = NAMED_MATRICES.get(name, array)
        self._add(Unitary(array, _several(qubits), _several(controls), name))

    def h(self, qubit: int) -> None:
        self._add_named("h", (_one(qubit),))

    def x(self, qubit: int, controls: Sequence[int] = ()) -> None:
        self._add_named("x", (_one(qubit),), _several(controls))

    def cx(self, control: int, target: int) -> None:
        self._add_named("x", (_one(target),), (_one(control),))

    def cz(self, control: int, target: int) -> None:
        self._add_named("z", (_one(target),), (_one(control),))

    def swap(self, first: int, second: int) -> None:
        self._add_named("swap", (_one(first), _one(second)))

    def _add_named(
        self, name: str, qubits: tuple[int, ...], controls: tuple[int, ...] = ()
    ) -> None:
        self._add(Unitary(NAMED_MATRICES[name], qubits, controls, name))

    def _add(self, gate: Gate) -> None:
        check_gate(gate, self.n_qubits)
        self.gates.append(gate)
        if self._checked.open:
            self._checked.gates.append(gate)

    def run(self, inputs: Floats, initial: Complexes | None = None) -> tuple[Complexes, float]:
        """A state for each row of inputs, from `initial` or from |0...0>, and their epsilon."""
        return self._current().program.run(inputs, initial)

    def slopes(self, inputs: Floats, states: Complexes, costates: Complexes) -> Floats:
        """A loss's derivatives by the `inputs` that gave these `states`, by the adjoint method.

        `costates` are its derivatives by the states' conjugates.
        """
        shape = len(inputs), 1 << self.n_qubits
        if not states.shape == costates.shape == shape:
            raise InputError(f"The states and the costates must both have the shape {shape}.")
        return self._current().program.slopes(inputs, states, costates)

    def checked_gates(self) -> Sequence[Gate]:
        """The gates as they are now, refused if any is not valid."""
        return self._current().gates

    @property
    def cost(self) -> Cost:
        return self._current().cost

    @property
    def n_inputs(self) -> int:
        """The columns up to the last that an angle reads."""
        return self._current().program.n_inputs

    def copy(self) -> Circuit:
        """A circuit to edit apart from this one. Until either changes, they are compiled once."""
        other, checked = object.__new__(type(self)), self._current()
        vars(other).update(vars(self), gates=checked.gates.copy(), _checked=checked)
        return other

    __copy__ = copy

    def _current(self) -> _Checked:
        checked, gates = self._checked, self.gates
        same = checked.n_qubits == self.n_qubits and len(checked.gates) == len(gates)
        if not (same and all(map(operator.is_, checked.gates, gates, strict=True))):
            for gate in gates:
                check_gate(gate, self.n_qubits)
            gates[:] = map(_sealed, gates)
            checked = self._checked = _Checked(self.n_qubits, gates.copy())
        checked.open = False
        return checked

    def draw(self, width: int = 80) -> str:
        """A diagram in text, folded at this many columns."""
        return drawing.diagram(self.n_qubits, self.checked_gates(), width)

    def __repr__(self) -> str:
        return (
            f"<Circuit of {counted(len(self.gates), 'gate')} on {counted(self.n_qubits, 'qubit')}>"
        )

    def __str__(self) -> str:
        return "\n".join([repr(self), *map(drawing.gate_line, self.checked_gates())])

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "_checked"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _checked=_Checked(0, []))

    if not TYPE_CHECKING:  # which would then pass any misspelt method

        def __getattr__(self, name: str) -> NoReturn:
            raise AttributeError(
                f"A Circuit has no {name!r}. Add gates with rotate, phase, unitary, h, x, cx, cz "
                "and swap: RY on qubit 0 is rotate('Y', [0], angle)."
            )


class _Checked:
    """Gates that are known to be valid. Once closed they never change, so copies share them."""

    def __init__(self, n_qubits: int, gates: list[Gate]) -> None:
        self.n_qubits, self.gates, self.open = n_qubits, gates, True

    @cached_property
    def program(self) -> Program:
        return Program.of(self.n_qubits, self.gates)

    @cached_property
    def cost(self) -> Cost:
        return cost_of(self.n_qubits, self.gates)


def _sealed(gate: Gate) -> Gate:
    """The gate with a matrix that cannot change after it is compiled."""
    if isinstance(gate, Unitary) and gate.matrix.flags.writeable:
        return gate._replace(matrix=read_only(gate.matrix.astype(complex)))
    return gate


def _several(qubits: Iterable[int]) -> tuple[int, ...]:
    try:
        return (*map(operator.index, qubits),)
    except TypeError:
        example = [qubits] if isinstance(qubits, numbers.Integral) else [0, 1]
        raise InputError(
            f"Give the qubits as a list of whole numbers, such as {example}, not {qubits!r:.40}."
        ) from None


def _one(qubit: int) -> int:
    try:
        return operator.index(qubit)
    except TypeError:
        raise InputError(f"Give one qubit by its number, such as 0, not {qubit!r:.40}.") from None


def _real(angle: AngleLike) -> AngleLike:
    return angle if isinstance(angle, Angle) else float(angle)

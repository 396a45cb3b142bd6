"""Collects a framework's operations as a gate list."""

import contextlib
import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen import Angle, Circuit, Complexes, InputError
from fmscreen.circuits import AngleLike, Channel, Gate, Phase, Rotation, Unitary
from fmscreen_plugins.frameworks.amplitudes import Amplitudes, product_states

MAX_MATRIX_QUBITS = 6
MAX_CHANNEL_QUBITS = 4
MAX_PREPARED_QUBITS = 26
AUDITED_OF_EACH_KIND = 3
# The Kraus operators of a reset, and of a measurement whose outcome is not read.
RESET = np.array([[[1.0, 0], [0, 0]], [[0, 1], [0, 0]]])
DEPHASING = np.array([[[1.0, 0], [0, 0]], [[0, 0], [0, 1]]])
_PAULIS = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}

Qubits = Sequence[int]
Terms = Sequence[tuple[str, Qubits, float]]  # a sum of Pauli words, each with its coefficient


class UnlowerableError(Exception):
    """No gate list is known to be the same map."""


def real(value: Any) -> AngleLike:
    """A gate's parameter as an angle."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, Angle | float):
        return value
    number = complex(value)
    if number.imag:
        raise InputError(f"An angle is {number} on some row, which is not real. Rescale X.")
    return number.real


def commute(terms: Terms) -> bool:
    words = [{q: p for p, q in zip(w, qubits, strict=True) if p != "I"} for w, qubits, _ in terms]
    return not any(
        sum(second.get(qubit, pauli) != pauli for qubit, pauli in first.items()) % 2
        for first, second in itertools.combinations(words, 2)
    )


class Writer:
    """A `Circuit` in the making. Every gate is put under the controls now in force."""

    def __init__(self, n_qubits: int, audited: Counter[str] | None = None) -> None:
        self.circuit = Circuit(n_qubits)
        self.audited = audited  # if given: how many gates of each kind `audit` has compared
        self.controls: tuple[int, ...] = ()
        self.channels: list[tuple[int, Channel]] = []  # each after so many gates
        self._inverting = 0
        self.prepared: list[Amplitudes] = []

    def rotate(self, paulis: str, qubits: Qubits, angle: AngleLike) -> None:
        self.circuit.rotate(paulis, qubits, angle, self.controls)

    def phase(self, qubits: Qubits, angle: AngleLike) -> None:
        self.circuit.phase((*self.controls, *qubits), angle)

    def unitary(self, matrix: ArrayLike, qubits: Qubits) -> None:
        if len(qubits) > MAX_MATRIX_QUBITS:
            raise UnlowerableError(f"a matrix on {len(qubits)} qubits")
        if qubits:
            self.circuit.unitary(matrix, qubits, self.controls)
        else:
            self.phase((), float(np.angle(np.ravel(matrix)[0])))

    def constant(self, gate: Unitary, qubits: Qubits, n_controls: int = 0) -> None:
        """A gate from `constant_gate`, on the qubits that follow its controls."""
        controls = (*self.controls, *qubits[:n_controls])
        self.circuit.gates.append(
            Unitary(gate.matrix, (*qubits[n_controls:],), controls, gate.name)
        )

    def kraus(self, operators: ArrayLike, qubits: Qubits) -> None:
        if len(qubits) > MAX_CHANNEL_QUBITS:
            raise UnlowerableError(f"a channel on {len(qubits)} qubits")
        self.channel(Channel.from_kraus(operators, qubits))

    def channel(self, channel: Channel) -> None:
        self.channels.append((len(self.circuit.gates), channel))

    def steps(self) -> list[Gate | Channel]:
        """The gates and the channels, in the order applied."""
        steps: list[Gate | Channel] = [*self.circuit.gates]
        for place, channel in reversed(self.channels):
            steps.insert(place, channel)
        return steps

    def euler(self, qubits: Qubits, theta: AngleLike, phi: AngleLike, lam: AngleLike) -> None:
        """OpenQASM's U gate."""
        self.phase(qubits, lam)
        self.rotate("Y", qubits, theta)
        self.phase(qubits, phi)

    def evolve(self, terms: Terms, time: AngleLike) -> None:
        """exp(-i time H) exactly, with no Trotter steps."""
        if commute(terms):
            for word, qubits, coefficient in terms:
                self.rotate(word, qubits, time * (2 * coefficient))
            return
        support = sorted({qubit for _, qubits, _ in terms for qubit in qubits})
        if len(support) > MAX_MATRIX_QUBITS:
            raise UnlowerableError(f"an evolution on {len(support)} qubits")
        matrix = np.zeros((2 ** len(support),) * 2, complex)
        for word, qubits, coefficient in terms:
            letters = dict(zip(qubits, word, strict=True))
            factors = [_PAULIS[letters.get(qubit, "I")] for qubit in reversed(support)]
            matrix += coefficient * functools.reduce(np.kron, factors)
        self.evolve_matrix(matrix, support, time)

    def evolve_matrix(self, hermitian: ArrayLike, qubits: Qubits, time: AngleLike) -> None:
        """The same for a matrix: phases, in its eigenbasis."""
        energies, basis = np.linalg.eigh(np.asarray(hermitian, complex))
        for bit in range(len(qubits)):  # the energy that each set of ones adds
            pairs = energies.reshape(-1, 2, 1 << bit)
            pairs[:, 1] -= pairs[:, 0]
        self.unitary(basis.conj().T, qubits)
        for ones in np.flatnonzero(energies).tolist():
            chosen = [qubit for bit, qubit in enumerate(qubits) if ones >> bit & 1]
            self.phase(chosen, time * -float(energies[ones]))
        self.unitary(basis, qubits)

    @contextlib.contextmanager
    def controlled(self, qubits: Qubits, values: Sequence[Any]) -> Iterator[None]:
        outer = self.controls
        flipped = [qubit for qubit, value in zip(qubits, values, strict=True) if not value]
        for qubit in flipped:
            self.circuit.x(qubit)
        self.controls = (*outer, *qubits)
        yield
        self.controls = outer
        for qubit in flipped:
            self.circuit.x(qubit)

    @contextlib.contextmanager
    def inverted(self) -> Iterator[None]:
        gates = self.circuit.gates
        start = len(gates)
        self._inverting += 1
        yield
        self._inverting -= 1
        gates[start:] = map(_inverse, reversed(gates[start:]))

    def can_prepare(self, qubits: Qubits) -> bool:
        """Whether these qubits are still |0>, so that a state can be put in their place."""
        used = [gate.qubits + getattr(gate, "controls", ()) for gate in self.circuit.gates]
        used += [(*factor.qubits,) for factor in self.prepared]
        used += [channel.qubits for _, channel in self.channels]
        narrow = self.circuit.n_qubits <= MAX_PREPARED_QUBITS
        return narrow and not (self.controls or self._inverting or set().union(*used) & {*qubits})

    def prepare(
        self, state: ArrayLike | Sequence[AngleLike], qubits: Qubits, rescaled: bool = False
    ) -> None:
        self.prepared.append(Amplitudes.read(state, qubits, rescaled))

    @property
    def initial(self) -> Complexes | None:
        """The state that the gates start from, unless it is |0...0>."""
        if any(factor.columns for factor in self.prepared):
            raise UnlowerableError("the state that it starts from depends on the row")
        if not self.prepared:
            return None
        states = product_states(self.prepared, self.circuit.n_qubits, np.empty((1, 0)))
        return None if states is None else states[0]

    def audit(self, start: int, kind: str, qubits: Qubits, matrix: Callable[[], ArrayLike]) -> None:
        """Compare the gates from `start` on with the framework's own matrix for them."""
        if self.audited is None or self.controls or not 0 < len(qubits) <= 4:
            return
        self.audited[kind] += 1
        if self.audited[kind] > AUDITED_OF_EACH_KIND or self.prepared:
            return
        small, size = Circuit(len(qubits)), 2 ** len(qubits)
        for gate in self.circuit.gates[start:]:
            moved: dict[str, Any] = {
                field: tuple(map(list(qubits).index, getattr(gate, field)))
                for field in {"qubits", "controls"} & set(gate._fields)
            }
            small.gates.append(gate._replace(**moved))
        columns, epsilon = small.run(np.zeros((size, 1)), np.eye(size, dtype=complex))
        if not same_states(columns.T.reshape(1, -1), np.reshape(matrix(), (1, -1)), epsilon):
            raise UnlowerableError(f"the gate {kind} differs from its own matrix")


def constant_gate(matrix: Complexes) -> Unitary:
    """A matrix that is checked once, to be written many times."""
    circuit = Circuit(len(matrix).bit_length() - 1)
    circuit.unitary(matrix, range(circuit.n_qubits))
    (gate,) = circuit.gates
    assert isinstance(gate, Unitary)
    return gate


def same_states(ours: Complexes, theirs: Complexes, epsilon: float) -> bool:
    """Whether each row is the same up to a global phase, well within `epsilon`."""
    phases = np.exp(1j * np.angle(np.einsum("ij,ij->i", ours.conj(), theirs)))
    return bool(np.linalg.norm(ours * phases[:, None] - theirs, axis=1).max() <= epsilon / 2)


def _inverse(gate: Gate) -> Gate:
    if isinstance(gate, Rotation | Phase):
        return gate._replace(angle=-gate.angle)
    return gate if gate.name else gate._replace(matrix=gate.matrix.conj().T)

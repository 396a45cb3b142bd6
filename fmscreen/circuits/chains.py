"""Fidelity kernels of wide, shallow circuits, as exact matrix product states.

A gate is a short sum of products of one-qubit matrices. It multiplies each bond that it spans by
that number of terms, so nothing is truncated, and the cost is known before any row is run. A map
without entangling gates has bonds of 1: its kernel is a product over the qubits.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Complexes, Floats
from fmscreen.circuits.angle_table import AngleTable
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.gates import Unitary
from fmscreen.circuits.primitives import Primitive, Turn, primitives, qubits_of
from fmscreen.maps.resolution import simulation_epsilon
from fmscreen.maps.similarity import in_blocks

MAX_BOND = 16
BLOCK_VALUES = 1 << 16  # of the pairs' partial contractions, so that they stay in cache
SITE_STEPS = 30  # what a site costs for each pair of rows, besides its products

_IDENTITY = np.eye(2, dtype=complex)
_PAULIS = {
    "X": np.array([[0, 1], [1, 0]], complex),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1 + 0j]),
}
_UNITS = np.eye(4, dtype=complex).reshape(2, 2, 2, 2)  # [a, b] is |a><b|

type Term = dict[int, Complexes]  # a matrix for each qubit, or one for each row
type Sites = list[Complexes]  # for each qubit: (rows, left bond, 2, right bond)


class Chain:
    def __init__(self, circuit: Circuit) -> None:
        self.n_qubits = circuit.n_qubits
        gates = primitives(circuit.n_qubits, circuit.checked_gates())
        self._gates = [gate for gate in gates if qubits_of(gate)]
        self.bonds = [1] * (self.n_qubits + 1)  # before each qubit, and after the last
        for gate in self._gates:
            qubits = qubits_of(gate)
            for bond in range(min(qubits) + 1, max(qubits) + 1):
                self.bonds[bond] = min(self.bonds[bond] * _count_terms(gate), MAX_BOND + 1)

    @property
    def fits(self) -> bool:
        return max(self.bonds) <= MAX_BOND

    @property
    def steps(self) -> int:
        """The work of one overlap, where that of two state vectors is their length."""
        return sum(SITE_STEPS + 8 * a * b * (a + b) for a, b in itertools.pairwise(self.bonds))

    @property
    def row_bytes(self) -> int:
        return sum(80 * a * b for a, b in itertools.pairwise(self.bonds))

    def sites(self, inputs: Floats) -> Sites:
        table = AngleTable([gate.angle for gate in self._gates if isinstance(gate, Turn)])
        (angles, angle_sum), slots = table.evaluate(inputs), iter(table.slots)
        simulation_epsilon(angle_sum)  # refuses angles that are not finite, or too large to resolve
        sites = [np.tile(_IDENTITY[0, :, None], (len(inputs), 1, 1, 1))] * self.n_qubits
        for gate in self._gates:
            threads.checkpoint()
            terms = (
                _turn(gate, angles[next(slots)]) if isinstance(gate, Turn) else [*_unitary(gate)]
            )
            first, last, count = min(qubits_of(gate)), max(qubits_of(gate)), len(terms)
            for qubit in range(first, last + 1):
                rows, left, _, right = (site := sites[qubit]).shape
                opens, closes = qubit == first, qubit == last
                shape = rows, 1 if opens else count, left, 2, 1 if closes else count, right
                grown = np.zeros(shape, complex)
                for place, term in enumerate(terms):
                    matrix = term.get(qubit, _IDENTITY)[..., None, :, :]
                    grown[:, 0 if opens else place, :, :, 0 if closes else place] += matrix @ site
                sites[qubit] = grown.reshape(rows, shape[1] * left, 2, -1)
        return sites

    def fidelities(self, left: Sites, right: Sites) -> Floats:
        def block(rows: slice, columns: slice) -> Floats:
            return _contracted([s[rows].conj() for s in left], [s[columns] for s in right])

        step = max(1, int(BLOCK_VALUES**0.5) // max(self.bonds))
        return in_blocks(len(left[0]), None if left is right else len(right[0]), step, block)


def _contracted(bras: Sites, kets: Sites) -> Floats:
    m, n = len(bras[0]), len(kets[0])
    partial = np.ones((m, 1, n, 1), complex)  # a bra's row and bond, then a ket's
    for bra, ket in zip(bras, kets, strict=True):
        _, left, _, right = bra.shape
        if left == right == 1:
            partial *= (bra[:, 0, :, 0] @ ket[:, 0, :, 0].T)[:, None, :, None]
            continue
        half = bra.reshape(m, left, -1).transpose(0, 2, 1) @ partial.reshape(m, left, -1)
        half = half.reshape(m, 2, right, n, left).transpose(3, 0, 2, 4, 1).reshape(n, m * right, -1)
        partial = (half @ ket.reshape(n, -1, right)).reshape(n, m, right, right)
        partial = partial.transpose(1, 2, 0, 3)
    return np.abs(partial[:, 0, :, 0]) ** 2


def _count_terms(gate: Primitive) -> int:
    return 2 if isinstance(gate, Turn) else 4 ** (len(gate.qubits) - 1) + bool(gate.controls)


def _turn(gate: Turn, angles: Floats) -> list[Term]:
    halves = (-angles if gate.negated else angles)[:, None, None] / 2
    first, *others = qubits_of(gate)
    pauli = _PAULIS[gate.pauli]
    turned = dict.fromkeys(others, pauli) | {first: -1j * np.sin(halves) * pauli}
    return [{first: np.cos(halves) * _IDENTITY}, turned]


def _unitary(gate: Unitary) -> Iterator[Term]:
    """A controlled U is the identity, plus U - 1 where the controls are 1."""
    matrix, (lowest, *others) = gate.matrix.astype(complex), gate.qubits
    if gate.controls:
        matrix -= np.eye(len(matrix))
        yield {}
    for row, column in itertools.product(range(len(matrix) // 2), repeat=2):
        term = {q: _UNITS[row >> bit & 1, column >> bit & 1] for bit, q in enumerate(others)}
        term[lowest] = matrix[2 * row : 2 * row + 2, 2 * column : 2 * column + 2]
        yield term | dict.fromkeys(gate.controls, _UNITS[1, 1])

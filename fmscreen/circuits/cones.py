"""Backward light cones of a circuit, and the small programs that run them.

For a Pauli string P, only the gates in its cone survive in U* P U. So its echo, U* P U |0...0>,
is a short vector on the cone's qubits, with every other qubit at 0. The expectation of a product
P Q is the overlap of the two echoes, and so needs no state as wide as both cones together.
"""

import itertools
import math
from collections.abc import Hashable, Sequence

import numpy as np

from fmscreen._base.arrays import Complexes, Floats
from fmscreen.circuits.angle_table import AngleTable
from fmscreen.circuits.angles import Angle
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.gates import Gate, Phase, Rotation, Unitary
from fmscreen.circuits.primitives import Primitive, Turn, is_diagonal, primitives, qubits_of
from fmscreen.circuits.program import Program
from fmscreen.maps.axes import set_bits
from fmscreen.maps.resolution import simulation_epsilon

# A Pauli is RX(a), then RZ(b), then a global phase c.
_PAULI_ANGLES = {
    "X": (math.pi, 0.0, math.pi / 2),
    "Y": (math.pi, math.pi, math.pi / 2),
    "Z": (0.0, math.pi, math.pi / 2),
}


class Cones:
    """One circuit's cones. `reach[site]` is the mask of the qubits in that site's cone."""

    def __init__(self, circuit: Circuit) -> None:
        gates = primitives(circuit.n_qubits, circuit.checked_gates())
        self.n_qubits, self.n_gates = circuit.n_qubits, len(gates)
        self._angles = AngleTable([gate.angle for gate in gates if isinstance(gate, Turn)])
        slots = iter(self._angles.slots)
        gate_slots = [next(slots) if isinstance(gate, Turn) else -1 for gate in gates]

        # One backward pass serves every site: these are masks of sites, one for each qubit.
        touched = [1 << qubit for qubit in range(self.n_qubits)]
        mixed = touched.copy()  # where the evolved observable need not commute with Z
        self._gates: list[tuple[int, Primitive, Sequence[int], int]] = []
        for place in reversed(_uncancelled(gates, self.n_qubits)):
            gate, sites = gates[place], 0
            qubits = qubits_of(gate)
            turned = gate.qubits if isinstance(gate, Unitary) else qubits
            turned = () if is_diagonal(gate) else turned
            for qubit in qubits:
                sites |= touched[qubit] if qubit in turned else mixed[qubit]
            for qubit in qubits:
                touched[qubit] |= sites
            for qubit in turned:
                mixed[qubit] |= sites
            if sites:
                self._gates.append((sites, gate, qubits, gate_slots[place]))
        self._gates.reverse()
        self.reach = [0] * self.n_qubits
        for qubit, sites in enumerate(touched):
            for site in set_bits(sites):
                self.reach[site] |= 1 << qubit
        self._shapes: dict[Hashable, Program] = {}
        self._echoes: dict[tuple[int, int], tuple[Program, list[int]]] = {}

    def angles(self, inputs: Floats) -> tuple[Floats, float]:
        """The table that `echo` reads, and an epsilon for any product of overlaps.

        The errors of factors no larger than 1 add up. A gate lies in the cones of one overlap at
        most: in both of its echoes, forwards and backwards. So does each site's Pauli, once.
        """
        table, angle_sum = self._angles.evaluate(inputs)
        return table, simulation_epsilon(
            2 * angle_sum + 8 * self.n_qubits, 4 * (self.n_gates + self.n_qubits)
        )

    def echo(self, factors: Sequence[tuple[int, str]], qubits: int, table: Floats) -> Complexes:
        """A (strings, rows, 2**k) array, on the k qubits of a mask that holds their cones.

        Each factor is a site and one Pauli or several, and the strings are all their combinations.
        """
        key = sum(1 << site for site, _ in factors), qubits
        if key not in self._echoes:
            self._echoes[key] = self._cut_out(*key)
        program, slots = self._echoes[key]
        strings = itertools.product(*(paulis for _, paulis in factors))
        paulis = np.array([[a for p in string for a in _PAULI_ANGLES[p]] for string in strings]).T
        inputs = np.empty((len(paulis) + len(slots), paulis.shape[1], table.shape[1]))
        inputs[: len(paulis)] = paulis[:, :, None]
        inputs[len(paulis) :] = table[slots, None]
        states = program.run(inputs.reshape(len(inputs), -1).T)[0]
        return states.reshape(*inputs.shape[1:], -1)

    def _cut_out(self, sites: int, qubits: int) -> tuple[Program, list[int]]:
        """The echo's program, shared by all cones of one shape, and the angles that it reads."""
        local = {qubit: place for place, qubit in enumerate(set_bits(qubits))}
        slots: dict[int, int] = {}
        gates, shape = [], []
        for _, gate, wide, slot in [entry for entry in self._gates if entry[0] & sites]:
            column = slots.setdefault(slot, len(slots)) if slot >= 0 else -1
            narrow = tuple([local[qubit] for qubit in wide])
            kind = (gate.pauli, gate.negated) if isinstance(gate, Turn) else gate.matrix.tobytes()
            gates.append((gate, narrow, column))
            shape.append((kind, narrow, column))
        observed = tuple(local[site] for site in set_bits(sites))
        key = len(local), observed, *shape
        if key not in self._shapes:
            self._shapes[key] = _echo_program(len(local), gates, observed, len(slots))
        return self._shapes[key], list(slots)


def _echo_program(
    width: int,
    gates: list[tuple[Primitive, tuple[int, ...], int]],
    observed: tuple[int, ...],
    n_angles: int,
) -> Program:
    """The gates, a Pauli on each observed qubit, and the gates undone."""
    inputs = Angle.inputs(3 * len(observed) + n_angles)
    angles = inputs[3 * len(observed) :]
    signed = angles, [-angle for angle in angles]

    def placed(gate: Primitive, qubits: tuple[int, ...], column: int, undo: bool) -> Gate:
        if isinstance(gate, Turn):
            return Rotation(gate.pauli * len(qubits), qubits, signed[gate.negated ^ undo][column])
        matrix, targets = gate.matrix.conj().T if undo else gate.matrix, len(gate.qubits)
        return Unitary(matrix, qubits[:targets], qubits[targets:], gate.name)

    echo = [placed(*entry, False) for entry in gates]
    for place, qubit in enumerate(observed):
        x, z, phase = inputs[3 * place : 3 * place + 3]
        echo += [Rotation("X", (qubit,), x), Rotation("Z", (qubit,), z), Phase((), phase)]
    return Program.of(width, echo + [placed(*entry, True) for entry in reversed(gates)])


def _uncancelled(gates: list[Primitive], n_qubits: int) -> list[int]:
    """The places of the gates left once adjacent one-qubit inverses are dropped.

    Between two XX or YY rotations lie a change of basis and its inverse, which would hide that
    the rotations commute.
    """
    history: list[list[int]] = [[] for _ in range(n_qubits)]
    for place, gate in enumerate(gates):
        qubits = qubits_of(gate)
        if len(qubits) == 1 and (past := history[qubits[0]]) and _undoes(gate, gates[past[-1]]):
            past.pop()
        else:
            for qubit in qubits:
                history[qubit].append(place)
    return sorted({place for past in history for place in past})


def _undoes(gate: Primitive, earlier: Primitive) -> bool:
    """Whether a one-qubit gate is the inverse of the one before it."""
    if isinstance(gate, Unitary) and isinstance(earlier, Unitary):
        alone = len(qubits_of(earlier)) == 1
        return alone and bool(np.abs(gate.matrix @ earlier.matrix - np.eye(2)).max() < 1e-15)
    if isinstance(gate, Turn) and isinstance(earlier, Turn) and gate[:2] == earlier[:2]:
        if isinstance(gate.angle, Angle) or isinstance(earlier.angle, Angle):
            return False
        return gate.angle == (-earlier.angle if gate.negated == earlier.negated else earlier.angle)
    return False

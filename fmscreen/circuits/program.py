"""Schedules a circuit's gates into a few passes over the state, and runs them."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from operator import itemgetter

import numpy as np

from fmscreen import kernels
from fmscreen._base.arrays import Complexes, Floats
from fmscreen.circuits.angle_table import AngleTable
from fmscreen.circuits.angles import AngleLike
from fmscreen.circuits.gates import Gate, Unitary
from fmscreen.circuits.primitives import (
    Primitive,
    Turn,
    inverse_of,
    is_cx,
    mask_of,
    primitives,
    qubits_of,
)
from fmscreen.maps.axes import set_bits
from fmscreen.maps.resolution import simulation_epsilon

TABLE_CELLS = 1 << 16  # angles computed at once, so that they stay in cache
FEW_TERMS = 3  # up to this many diagonal terms are cheaper one by one than tabulated

Stage = tuple[str, list[Primitive]]
Item = tuple[int, int, Primitive | None]  # mask, detail, and the gate that gives its slot


class Program:
    """A circuit in the simulator's own terms. It depends on no row, so it can be reused."""

    def __init__(self, n_qubits: int, gates: list[Primitive]) -> None:
        self.n_qubits, self._gates = n_qubits, gates
        steps = []
        items: list[tuple[int, int, int, bool]] = []
        angles: list[AngleLike] = []
        turn_items, dense = [], _code("DENSE")
        matrices, offset = [np.zeros(1)], 1
        for kind, step_items in _steps(_schedule(gates, self.n_qubits), self.n_qubits):
            steps.append((kind, len(items), len(items) + len(step_items)))
            for mask, detail, gate in step_items:
                if isinstance(gate, Turn):
                    turn_items.append(len(items))
                    angles.append(gate.angle)
                items.append((mask, detail, offset, isinstance(gate, Turn) and gate.negated))
                if isinstance(gate, Unitary):
                    matrices.append(
                        _sparse(gate)
                        if kind == dense
                        else gate.matrix.astype(complex).ravel().view(float)
                    )
                    offset += len(matrices[-1])
        self._angles = AngleTable(angles)
        self.n_inputs = self._angles.n_inputs
        self._steps = np.array(steps, np.int64)
        self._items = np.array([*items, (0, 0, 0, 0)], np.int64)  # the kernel needs one at least
        self._items[turn_items, 2] = self._angles.slots
        self._matrices = np.concatenate(matrices)

    @classmethod
    def of(cls, n_qubits: int, gates: Sequence[Gate]) -> Program:
        return cls(n_qubits, primitives(n_qubits, gates))

    def run(self, inputs: Floats, initial: Complexes | None = None) -> tuple[Complexes, float]:
        """Each row's state, and the resolution of expectations taken from them."""
        states = np.empty((len(inputs), 1 << self.n_qubits), complex)
        if initial is not None:
            states[:] = initial
        epsilon, simulate = 0.0, kernels.active().simulate
        chunk = max(TABLE_CELLS // (self._angles.n_nodes + 1) // 8, 8) * 8
        for first in range(0, len(inputs), chunk):
            table, angle_sum = self._angles.evaluate(inputs[first : first + chunk])
            epsilon = max(epsilon, simulation_epsilon(angle_sum, len(self._gates)))
            out = states[first : first + chunk].view(float)
            program = self.n_qubits, self._steps, self._items, self._matrices
            simulate(*program, table, out, initial is not None)
        return states, epsilon

    def slopes(self, inputs: Floats, states: Complexes, costates: Complexes) -> Floats:
        """The derivative of 2 Re <costate|state> by each input of each row, with costates fixed."""
        inverse = self._inverse
        program = self.n_qubits, inverse._steps, inverse._items, inverse._matrices
        sides = (np.ascontiguousarray(one, complex).view(float) for one in (states, costates))
        return inverse._angles.pull_back(
            inputs, lambda table: kernels.active().differentiate(*program, table, *sides)
        )

    @cached_property
    def _inverse(self) -> Program:
        return Program(self.n_qubits, [*map(inverse_of, reversed(self._gates))])


def _stage_kind(gate: Primitive) -> str:
    if isinstance(gate, Turn):
        return "diagonal" if gate.pauli == "Z" else "layer"
    if len(gate.qubits + gate.controls) == 1:
        return "layer"
    return "permutation" if is_cx(gate) or (gate.name == "swap" and not gate.controls) else "dense"


def _schedule(gates: list[Primitive], n_qubits: int) -> list[Stage]:
    """Put each gate in the earliest stage of its kind that no gate on its qubits comes after."""
    stages: list[Stage] = [("global", []), ("layer", [])]
    latest = [1] * n_qubits
    for gate in gates:
        qubits, kind = qubits_of(gate), _stage_kind(gate)
        place = max(map(latest.__getitem__, qubits)) if qubits else 0
        while qubits and place < len(stages) and stages[place][0] != kind:
            place += 1
        if place == len(stages):
            stages.append((kind, []))
        stages[place][1].append(gate)
        for qubit in qubits:
            latest[qubit] = place

    # One-qubit phases cost nothing in the opening layer, and let the layers around them merge.
    merged = stages[:2]
    for (kind, members), (following, _) in itertools.pairwise([*stages[2:], ("", [])]):
        local = kind == "diagonal" and all(len(qubits_of(gate)) == 1 for gate in members)
        absorbed = kind == "layer" or (local and (following == "layer" or len(merged) == 2))
        if absorbed and merged[-1][0] == "layer":
            merged[-1][1].extend(members)
        else:
            merged.append((kind, members))
    return merged


def _steps(stages: list[Stage], n_qubits: int) -> Iterator[tuple[int, list[Item]]]:
    for kind, gates in stages:
        if kind == "global":
            yield _code("GLOBAL_PHASE"), [(0, 0, gate) for gate in gates]
        elif kind == "layer":
            yield _code("LAYER"), sorted(map(_factor, gates), key=itemgetter(0))
        elif kind == "permutation":
            yield _code("PERMUTATION"), [(move, 0, None) for move in _moves(gates, n_qubits)]
        elif kind == "diagonal":
            terms: list[Item] = [(gate.mask, 0, gate) for gate in gates if isinstance(gate, Turn)]
            quadratic = [term for term in terms if term[0].bit_count() <= 2]
            if len(quadratic) > FEW_TERMS:
                yield _code("QUADRATIC"), quadratic
                terms = [term for term in terms if term[0].bit_count() > 2]
            yield from ((_code("PARITY"), [term]) for term in terms)
        else:
            for gate in gates:
                assert isinstance(gate, Unitary)
                yield _code("DENSE"), [(mask_of(gate.qubits), mask_of(gate.controls), gate)]


def _factor(gate: Primitive) -> Item:
    if isinstance(gate, Turn):
        return gate.mask, _code(f"TURN_{gate.pauli}"), gate
    real = gate.name or not gate.matrix.imag.any()
    return 1 << gate.qubits[0], _code("REAL_MATRIX" if real else "COMPLEX_MATRIX"), gate


@cache
def _code(kind: str) -> int:
    """Of a step or a factor. It is the same at every vector level."""
    return int(
        {**kernels.active().StepKind.__members__, **kernels.active().FactorKind.__members__}[kind]
    )


def _moves(gates: list[Primitive], n_qubits: int) -> Iterator[int]:
    """How the source index changes when counting the target index carries into each bit."""
    sources = [1 << qubit for qubit in range(n_qubits)]
    for gate in gates:
        first, second = qubits_of(gate)
        if is_cx(gate):
            sources[second] ^= sources[first]
        else:
            sources[first], sources[second] = sources[second], sources[first]
    return itertools.accumulate(sources, int.__xor__)


def _sparse(gate: Unitary) -> Floats:
    """The gate's matrix as the kernel reads it, with its lowest qubit as the lowest bit."""
    bits = np.argsort(gate.qubits).tolist()
    order = [mask_of([bits[b] for b in set_bits(index)]) for index in range(len(gate.matrix))]
    matrix = gate.matrix[np.ix_(order, order)]
    rows, columns = np.nonzero(matrix)
    entries = np.column_stack((columns, matrix.real[rows, columns], matrix.imag[rows, columns]))
    return np.concatenate((np.bincount(rows, minlength=len(matrix)), entries.ravel()))

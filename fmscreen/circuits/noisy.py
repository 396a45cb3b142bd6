"""Gates and constant channels, run on the simulator as a vector on twice the qubits.

The vector is the density matrix, row after row: its high qubits index rows, and its low ones
columns. So a gate acts on the high copy of its qubits, and its conjugate on the low one.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Complexes, Floats
from fmscreen._base.errors import TooLargeError
from fmscreen._base.public import public
from fmscreen.circuits.gates import Gate, Phase, Rotation, Unitary
from fmscreen.circuits.program import Program
from fmscreen.maps.mixed import CHUNK_VALUES
from fmscreen.maps.states import MAX_QUBITS

MAX_FUSED_QUBITS = 2
PASS_COST = 3  # of one pass over the vector, in products for each amplitude
ROUND_OFF = 2.0**-52  # an entry of a superoperator that is no larger stands for zero


@public("fmscreen.circuits")
class Channel(NamedTuple):
    """A constant linear map on the density matrix of `qubits`, flattened row after row.

    qubits[0] is the lowest bit of that matrix's indices.
    """

    matrix: Complexes
    qubits: tuple[int, ...]

    @staticmethod
    def from_kraus(operators: ArrayLike, qubits: Sequence[int]) -> Channel:
        size = 2 ** len(qubits)
        kraus = np.asarray(operators, complex).reshape(-1, size, size)
        matrix = np.einsum("kac,kbd->abcd", kraus, kraus.conj())
        return Channel(matrix.reshape(size * size, -1), (*qubits,))

    def on(self, qubits: tuple[int, ...]) -> Complexes:
        """Its matrix on these qubits, which include its own."""
        if qubits == self.qubits:
            return self.matrix
        own = [qubits.index(qubit) for qubit in self.qubits]
        own += [bit + len(qubits) for bit in own]
        index = np.arange(4 ** len(qubits))
        inner = (index[:, None] >> own & 1) @ (1 << np.arange(len(own)))
        outer = index & ~sum(1 << bit for bit in own)
        return self.matrix[inner[:, None], inner] * (outer[:, None] == outer)


@public("fmscreen.circuits")
class NoisyProgram:
    """Steps on `n_qubits`, compiled once. All but the first `n_kept` qubits are traced out."""

    def __init__(
        self,
        steps: Iterable[Gate | Channel],
        n_qubits: int,
        n_kept: int,
        initial: Complexes | None = None,
    ) -> None:
        if 2 * n_qubits > MAX_QUBITS:
            raise TooLargeError(f"A noisy circuit takes at most {MAX_QUBITS // 2} qubits.")
        gates = [gate for step in _fused(steps) for gate in _doubled(step, n_qubits)]
        self._program = Program.of(2 * n_qubits, gates)
        self._initial = None if initial is None else np.outer(initial, initial.conj()).ravel()
        self._shape = (1 << n_qubits - n_kept, 1 << n_kept)

    def run(self, inputs: Floats) -> tuple[Complexes, float]:
        """Each row's density matrix, and the resolution of expectations taken from them."""
        dropped, size = self._shape
        step = max(1, CHUNK_VALUES >> self._program.n_qubits) if dropped > 1 else len(inputs)
        parts, epsilon = [], 0.0
        for first in range(0, len(inputs), step):
            vectors, resolution = self._program.run(inputs[first : first + step], self._initial)
            whole = vectors.reshape(-1, dropped, size, dropped, size)
            parts.append(np.einsum("naiaj->nij", whole) if dropped > 1 else whole[:, 0, :, 0])
            epsilon = max(epsilon, resolution)
            del vectors, whole  # before the next are made
        return parts[0] if len(parts) == 1 else np.concatenate(parts), epsilon


def _doubled(step: Gate | Channel, n_qubits: int) -> Iterator[Gate]:
    high = tuple(qubit + n_qubits for qubit in step.qubits)
    if isinstance(step, Channel):
        if not np.array_equal(step.matrix, np.eye(len(step.matrix))):
            # The simulator needs no unitarity, and applies a matrix with a name just as it is.
            yield Unitary(_cleaned(step.matrix), step.qubits + high, name="channel")
    elif isinstance(step, Phase):
        if high:
            yield from (Phase(high, step.angle), Phase(step.qubits, -step.angle))
    else:
        yield step._replace(qubits=high, controls=tuple(c + n_qubits for c in step.controls))
        if isinstance(step, Rotation):  # the conjugate of Y is -Y
            yield step if step.paulis.count("Y") % 2 else step._replace(angle=-step.angle)
        else:
            yield step._replace(matrix=step.matrix.conj())


def _fused(steps: Iterable[Gate | Channel]) -> list[Gate | Channel]:
    """The same map, with each channel joined to its constant neighbours where that is cheaper."""
    kept: dict[int, Gate | Channel] = {}
    latest: dict[int, int] = {}  # for each qubit, the place of the last step on it
    for place, step in enumerate(steps):
        own = {*_support(step)}
        for before in sorted({latest[qubit] for qubit in own if qubit in latest}):
            shared = {qubit for qubit in own if latest.get(qubit) == before}
            theirs = {*_support(kept[before])}
            if shared in (own, theirs) and (joined := _joined(kept[before], step)):
                step = joined
                if shared == theirs:
                    del kept[before]
                else:  # later steps may already follow on its other qubits, so it stays in place
                    place = before
        kept[place] = step
        latest.update(dict.fromkeys(own, place))
    return list(kept.values())


def _support(step: Gate | Channel) -> tuple[int, ...]:
    return step.qubits + getattr(step, "controls", ())


def _joined(first: Gate | Channel, second: Gate | Channel) -> Channel | None:
    """Two steps as one channel. The qubits of one are among those of the other."""
    if not (isinstance(first, Channel | Unitary) and isinstance(second, Channel | Unitary)):
        return None
    qubits = max(_support(first), _support(second), key=len)
    if len(qubits) > MAX_FUSED_QUBITS or Channel not in (type(first), type(second)):
        return None
    matrix = _cleaned(_as_channel(second).on(qubits) @ _as_channel(first).on(qubits))
    joined = Channel(matrix, qubits)
    return joined if _cost(joined) <= _cost(first) + _cost(second) else None


def _as_channel(step: Channel | Unitary) -> Channel:
    if isinstance(step, Channel):
        return step
    size = len(step.matrix)
    whole = np.eye(size << len(step.controls), dtype=complex)
    whole[-size:, -size:] = step.matrix
    return Channel.from_kraus(whole, _support(step))


def _cost(step: Channel | Unitary) -> float:
    return PASS_COST + np.count_nonzero(step.matrix) / len(step.matrix)


def _cleaned(matrix: Complexes) -> Complexes:
    return np.where(np.abs(matrix) <= ROUND_OFF, 0, matrix)

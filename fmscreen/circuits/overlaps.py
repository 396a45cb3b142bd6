"""Expectations as overlaps of two echoes, on every row, within a cap on memory."""

import functools
import math
import operator
from collections.abc import Hashable, Sequence

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Floats
from fmscreen._base.errors import TooLargeError
from fmscreen.circuits.batch import Batch
from fmscreen.circuits.cones import Cones
from fmscreen.maps.axes import set_bits
from fmscreen.maps.states import MAX_QUBITS, state_bytes

ECHO_SHARE = 48  # one echo takes at most this part of the memory; more rows go in chunks
ENTRY_BYTES = 300  # what a cached array costs beyond its values

Factors = Sequence[tuple[int, str]]


class Cache(dict[Hashable, np.ndarray]):
    """Arrays that can be computed again. It starts afresh when it is full."""

    def __init__(self, most_bytes: int) -> None:
        self._most, self._held = most_bytes, 0

    def keep(self, key: Hashable, array: np.ndarray) -> np.ndarray:
        if self._held + array.nbytes > self._most:
            self.clear()
            self._held = 0
        self._held += array.nbytes + ENTRY_BYTES
        self[key] = array
        return array


class Overlaps:
    """The cones of every batch. `reach[site]` holds that site's cone in all of them."""

    def __init__(self, batches: Sequence[Batch], n_rows: int, memory: int) -> None:
        self.batches, self.n_rows, self._room = batches, n_rows, memory // ECHO_SHARE
        self.cones = [Cones(batch.circuit) for batch in batches]
        masks = zip(*(cones.reach for cones in self.cones), strict=True)
        self.reach: list[int] = [functools.reduce(operator.or_, site) for site in masks]
        self.most_qubits = min(MAX_QUBITS, (self._room // state_bytes(0)).bit_length() - 1)
        self._echoes = Cache(memory // 4)

    @functools.cached_property
    def _angles(self) -> list[tuple[Floats, float]]:
        return [c.angles(b.inputs) for c, b in zip(self.cones, self.batches, strict=True)]

    @property
    def epsilon(self) -> float:
        return max(epsilon for _, epsilon in self._angles)

    def qubits(self, factors: Factors) -> int:
        """The mask of the qubits in the cone of these factors."""
        mask = 0
        for site, _ in factors:
            mask |= self.reach[site]
        return mask

    def expectations(self, factors: Factors) -> Floats:
        """A (strings, rows) array, for every combination of the factors' Paulis."""
        threads.checkpoint()
        left, right = tuple(factors[: len(factors) // 2]), tuple(factors[len(factors) // 2 :])
        on_left, on_right = self.qubits(left), self.qubits(right)
        width, shared = max(on_left.bit_count(), on_right.bit_count()), on_left & on_right
        if width > self.most_qubits:
            raise TooLargeError(
                f"An axis with {len(factors)} Paulis close together needs a light cone of {width} "
                f"qubits, and {self.most_qubits} fit in memory. Use the sampler 'auto' or "
                "'guided', or a max_weight such as 2."
            )
        values = np.empty((math.prod([len(paulis) for _, paulis in factors]), self.n_rows))
        step = self._room // state_bytes(width)
        for number, batch in enumerate(self.batches):
            for first in range(0, len(batch.inputs), step):
                piece = number, first, min(first + step, len(batch.inputs))
                rows = slice(*piece[1:]) if batch.rows is None else batch.rows[first : piece[2]]
                ket = self._on_shared(right, on_right, shared, piece)
                if left:
                    bra = self._on_shared(left, on_left, shared, piece)
                    values[:, rows] = np.einsum("aij,bij->abi", bra, ket).reshape(len(values), -1)
                else:
                    values[:, rows] = ket[:, :, 0]
        return values

    def _on_shared(
        self, factors: Factors, qubits: int, shared: int, piece: tuple[int, int, int]
    ) -> Floats:
        """An echo's amplitudes, as doubles, where every qubit that is not shared is 0."""
        if (echo := self._echoes.get((factors, piece))) is None:
            number, first, stop = piece
            table = self._angles[number][0][:, first:stop]
            echo = self.cones[number].echo(factors, qubits, table)
            self._echoes.keep((factors, piece), echo)
        return echo.take(_columns(qubits, shared), axis=2).view(float)


def _columns(qubits: int, shared: int) -> np.ndarray:
    places = [(qubits & (1 << qubit) - 1).bit_count() for qubit in set_bits(shared)]
    return (_small_subsets if len(places) < 12 else _subsets)(*places)


def _subsets(*places: int) -> np.ndarray:
    indices = np.zeros(1, np.intp)
    for place in places:
        indices = np.concatenate([indices, indices | 1 << place])
    return indices


_small_subsets = functools.lru_cache(maxsize=1024)(_subsets)

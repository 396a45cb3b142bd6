"""Sources whose values are Pauli expectations of state vectors."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from fmscreen import kernels
from fmscreen._base import threads
from fmscreen._base.arrays import Complexes, Floats
from fmscreen._base.errors import TooLargeError
from fmscreen.kernels.objective import Objective
from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.sources import Found, Part, PartScanner, Source

DEFAULT_MEMORY = 4 << 30  # bytes of working arrays for one candidate
MAX_QUBITS = 29  # the kernels keep an axis index in 58 bits
INDEX_BITS = 2 * MAX_QUBITS
GROUP_BITS = 4  # the transform takes X-masks 16 at a time
PART_VALUES = 1 << 25  # values in one part of a scan: some milliseconds
SIMULATION_AXES = 10  # for each qubit: listed axes that cost as much as simulating the rows
CALL_PRODUCTS = 1 << 28  # amplitudes read in one call for listed axes: a tenth of a second
SUMMED_QUBITS = 12  # the widest states whose axes are all summed over the rows at once
SUMMED_BYTES = 16  # for each axis meanwhile
LEAST_WEIGHT = 0.01  # of the largest, for a row to enter such a sum

Simulate = Callable[[Floats], tuple[Complexes, float]]


def state_bytes(n_qubits: int, n_rows: int = 1) -> int:
    return 16 * n_rows << n_qubits


def require_room(n_qubits: int, n_rows: int, memory: int) -> None:
    """Refuse states that cannot be held, along with the simulator's spare one."""
    if n_qubits > MAX_QUBITS or state_bytes(n_qubits, n_rows + 1) > memory:
        raise TooLargeError(
            f"States of {n_qubits} qubits do not fit in memory: {n_rows} of them and a spare take "
            f"{state_bytes(n_qubits, n_rows + 1) / 2**30:.3g} GiB, and the cap is "
            f"{memory / 2**30:.3g} GiB (and {MAX_QUBITS} qubits). Use fewer qubits or rows, a "
            "shallow circuit with the 'auto' sampler, or a larger `memory`."
        )


def pauli_values(states: Complexes, axes: Sequence[int]) -> Floats:
    """The (axes, rows) expectations of C-ordered states."""
    if states.shape[1] < 4:  # the kernel reads whole vectors; an idle qubit changes nothing
        states = np.pad(states, ((0, 0), (0, 4 - states.shape[1])))
    indices = np.array(axes, np.uint64)
    values = np.empty((len(indices), len(states)))
    step = max(1, CALL_PRODUCTS // states.size)
    for first in range(0, len(indices), step):
        threads.checkpoint()
        span = slice(first, first + step)
        kernels.active().expectations(states.view(float), indices[span], values[span])
    return values


def _summed_projectors(states: Complexes, weights: Floats) -> np.ndarray:
    """Re M + Im M in single precision, where M is the sum of weight * |state><state|."""
    # Adding one and taking it off again clears what would multiply to a slow subnormal number.
    right = np.empty((2, *states.shape), np.float32)
    re, im = np.add(np.moveaxis(states[..., None].view(float), 2, 0), 1, right, casting="same_kind")
    right -= 1
    factors = weights.astype(np.float32)[:, None]
    if not im.any():
        return (re * factors).T @ re
    left = np.empty_like(right)
    np.add(re, im, left[0])
    np.subtract(im, re, left[1])
    left *= factors
    return left.reshape(-1, states.shape[1]).T @ right.reshape(-1, states.shape[1])


class StateSource(Source):
    """Holds every row's state if that fits in `memory`; otherwise simulates them chunk by chunk."""

    space: PauliSpace

    def __init__(self, simulate: Simulate, X: Floats, n_qubits: int, memory: int) -> None:
        require_room(n_qubits, 1, memory)
        super().__init__(PauliSpace(n_qubits), len(X))
        self._simulate, self._X, self._memory = simulate, X, memory
        self._bytes = state_bytes(n_qubits, len(X))
        self._chunk = max(1, memory // 2 // state_bytes(n_qubits))
        self._states: Complexes | None = None
        self._planes: tuple[Any, bool] | None = None
        self._epsilon = 0.0
        self._lock = threading.Lock()  # threads of one scan make the states and their copy once

    @property
    def resident(self) -> bool:
        return self.n_rows <= self._chunk

    def _chunks(self) -> Iterator[tuple[slice, Complexes]]:
        for first in range(0, self.n_rows, self._chunk):
            rows = slice(first, first + self._chunk)
            with self._lock:
                states = self._states
                if states is None:
                    states, epsilon = self._simulate(self._X[rows])
                    self._epsilon = max(self._epsilon, epsilon)
                if self.resident:
                    self._states = states
            yield rows, states
            del states  # before the next chunk is made

    @property
    def epsilon(self) -> float:
        if not self._epsilon:
            self.values([])
        return self._epsilon

    def values(self, axes: Sequence[int]) -> Floats:
        if self._states is not None:
            return pauli_values(self._states, axes)
        values = np.empty((len(axes), self.n_rows))
        for rows, states in self._chunks():
            values[:, rows] = pauli_values(states, axes)
            del states
        return values

    def checked_values(self, axes: Sequence[int]) -> Floats:
        return self.values(axes)

    def weighted_sums(self, weights: Floats) -> np.ndarray | None:
        """The Pauli decomposition of one matrix: the weighted sum of the rows' projectors."""
        n_qubits = self.space.n_qubits
        if not 2 <= n_qubits <= SUMMED_QUBITS or SUMMED_BYTES * self.space.size > self._memory:
            return None
        weights = weights / np.abs(weights).max()
        size, total = 1 << n_qubits, None
        for rows, states in self._chunks():
            used = np.flatnonzero(np.abs(weights[rows]) > LEAST_WEIGHT)
            for some in np.array_split(used, 1 + (len(used) * size >> 21)):
                threads.checkpoint()
                part = _summed_projectors(states[some], weights[rows][some])
                total = part if total is None else np.add(total, part, out=total)
        assert total is not None
        kernels.active().pauli_decompose(total[None])
        return total.ravel()

    @property
    def block_length(self) -> int:
        if self.resident:  # on very many rows, still enough axes to repay reading the states
            return max(super().block_length, min(32, self._memory // 64 // self.n_rows))
        return max(1, self._memory // 32 // self.n_rows)  # each block simulates every row again

    def list_seconds(self, n_axes: int) -> float:
        n_qubits = self.space.n_qubits
        again = 0 if self.resident else SIMULATION_AXES * n_qubits / self.block_length
        return super().list_seconds(n_axes) * (1 + (1 + again) * (1 << n_qubits) / 40)

    def _transform_workers(self) -> int:
        """Beside the states and their float32 copy, each worker keeps two bytes a value."""
        return (self._memory - self._bytes * 3 // 2) // (self._bytes * 2)

    def _transform_seconds(self, masks: Sequence[int] | None, max_weight: int | None) -> float:
        n_qubits = self.space.n_qubits
        if n_qubits < GROUP_BITS or self._transform_workers() < 1:
            return float("inf")
        groups = len({x >> GROUP_BITS for x in masks}) if masks else 1 << n_qubits - GROUP_BITS
        # Very many rows leave the caches, and more axes come too close to the best to rule out.
        return groups * self._bytes * 2e-10 * (1 + min(self.n_rows / 20_000, 5))

    def _transforms(self, masks: Sequence[int] | None, max_weight: int | None) -> bool:
        return self._transform_seconds(masks, max_weight) < super().scan_seconds(masks, max_weight)

    def scan_seconds(self, masks: Sequence[int] | None, max_weight: int | None) -> float:
        listed = super().scan_seconds(masks, max_weight)
        return min(listed, self._transform_seconds(masks, max_weight))

    def held_bytes(self, max_weight: int | None) -> int:
        return self._bytes * 7 // 2  # the states, their float32 copy, and one worker's keys

    def most_workers(self) -> int:
        return max(1, self._transform_workers())

    def parts(self, masks: Sequence[int] | None, max_weight: int | None) -> Iterator[Part]:
        if not self._transforms(masks, max_weight):
            return super().parts(masks, max_weight)
        n_qubits = self.space.n_qubits
        if masks is None:  # low weights first: they tend to win, and they win ties
            groups = sorted(range(1 << n_qubits - GROUP_BITS), key=int.bit_count)
            runs = [range(group << GROUP_BITS, group + 1 << GROUP_BITS) for group in groups]
        else:
            runs = list(_runs(masks))
        return (
            Part(
                sum(self.space.count_in_masks(run, max_weight) for run in some),
                _Ranges([(run.start, run.stop) for run in some], max_weight),
            )
            for some in _growing(runs, max(1, PART_VALUES // self._bytes))
        )

    def scanner(self, objective: Objective, top: int) -> PartScanner:
        kernel, scan_listed = (
            kernels.active().StateScanner(objective, top),
            super().scanner(objective, top),
        )

        def scan(part: Part, bar: Found) -> list[Found]:
            ranges = part.content
            if not isinstance(ranges, _Ranges):
                return scan_listed(part, bar)
            doubles = next(self._chunks())[1].view(float)
            with self._lock:
                self._planes = self._planes or kernels.active().single_planes(doubles)
            found = kernel.scan(
                doubles,
                *self._planes,
                ranges.spans,
                ranges.max_weight,
                round(bar.score * objective.total),
                bar.weight << INDEX_BITS | bar.axis,
            )
            return [
                Found(score / objective.total, rank >> INDEX_BITS, rank % 2**INDEX_BITS, *cut)
                for score, rank, *cut in found
            ]

        return scan


class _Ranges:
    """Ranges of X-masks, as the kernel takes them."""

    def __init__(self, spans: list[tuple[int, int]], max_weight: int | None) -> None:
        self.spans = np.array(spans, np.uint64)
        self.max_weight = MAX_QUBITS if max_weight is None else min(max_weight, MAX_QUBITS)


def _growing(runs: list[range], most: int) -> Iterator[list[range]]:
    """Up to `most` at a time, and fewer at first: a search may stop there, or threads share it."""
    first, step = 0, max(1, most // 32)
    while first < len(runs):
        yield runs[first : first + step]
        first, step = first + step, min(4 * step, most)


def _runs(masks: Sequence[int]) -> Iterator[range]:
    """Ascending masks as consecutive runs, none of which crosses a group."""
    for _, run in itertools.groupby(enumerate(masks), lambda p: (p[1] - p[0], p[1] >> GROUP_BITS)):
        members = [mask for _, mask in run]
        yield range(members[0], members[-1] + 1)

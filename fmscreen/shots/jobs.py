"""Measures axes on a device: settings into jobs, and bits into counts."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from fmscreen._base.arrays import Floats, Indices
from fmscreen._base.errors import TooLargeError
from fmscreen.maps.axes import PauliSpace
from fmscreen.shots.device import Run
from fmscreen.shots.dispatch import Dispatcher
from fmscreen.shots.grouping import Setting, group_axes
from fmscreen.shots.measured import MeasuredSource, ShotOptions

JOB_CIRCUITS = 1000  # a failure costs one job, so jobs stay modest where the device sets no limit
JOB_SHOTS = 1 << 21
JOB_BITS = 1 << 26
MAX_AXES = 100_000  # on a device; each may need a circuit for every row
MAX_SHORT_JOBS = 100  # times that one circuit may come back with fewer shots than were asked for


class DeviceShots(MeasuredSource):
    """Axes of one request share settings. `details` counts what has been spent."""

    def __init__(self, dispatcher: Dispatcher, X: Floats, options: ShotOptions) -> None:
        super().__init__(PauliSpace(dispatcher.experiment.n_qubits), X, options)
        self._dispatcher, self._device = dispatcher, dispatcher.device
        dispatcher.details.update(self.details)
        self.details, self.routed_cost = dispatcher.details, dispatcher.experiment.cost

    def reserve(self, n_axes: int) -> None:
        if n_axes > MAX_AXES:
            raise TooLargeError(
                f"The search may measure {min(n_axes, 10**300):.3g} axes, and a device takes at "
                f"most {MAX_AXES:,}. Use the sampler 'auto' or 'guided', or a max_weight such as 2."
            )
        super().reserve(n_axes)

    @property
    def block_length(self) -> int:
        """Long, since only the axes of one request can share a setting."""
        return max(1, self._memory // 64 // self.n_rows)

    def measure(self, axes: Sequence[int]) -> Indices:
        odd = np.zeros((len(axes), self.n_rows), np.intp)
        for run, members, parities in self._parities(axes, group_axes(self.space, axes)):
            odd[members, run.row] += parities.sum(axis=0)
        return odd

    def moments(
        self, axes: Sequence[int], settings: Sequence[Setting], coefficients: Floats
    ) -> tuple[Floats, Floats]:
        """From each shot's own sum, since the terms of one setting vary together."""
        places = {one.bases: place for place, one in enumerate(settings)}
        means, squares = np.zeros((2, len(settings), len(coefficients), self.n_rows))
        for (row, bases), members, parities in self._parities(axes, settings):
            sums, place = (1 - 2 * parities) @ coefficients[:, members].T, places[bases]
            means[place, :, row] += sums.sum(axis=0) / self.shots
            squares[place, :, row] += np.square(sums).sum(axis=0) / self.shots
        return means.sum(axis=0), (squares - means**2).clip(0).sum(axis=0)

    def _parities(
        self, axes: Sequence[int], settings: Sequence[Setting]
    ) -> Iterator[tuple[Run, list[int], np.ndarray]]:
        """A run, its setting's members, and some (shots, members) bits: 1 for the eigenvalue -1."""
        supports = {}
        for bases, members in settings:
            support = np.zeros((self.space.n_qubits, len(members)), np.float32)
            for column, place in enumerate(members):
                support[[qubit for qubit, _ in self.space.factors(axes[place])], column] = 1
            supports[bases] = members, support
        runs = (Run(row, bases) for bases, _ in settings for row in range(self.n_rows))
        most_shots = min(JOB_SHOTS, max(1, JOB_BITS // self.space.n_qubits))
        # A circuit whose shots do not fit in one job has them split evenly.
        portion = math.ceil(
            self.shots / math.ceil(self.shots / min(most_shots, self._device.max_shots or math.inf))
        )
        length = min(JOB_CIRCUITS, self._device.max_circuits or JOB_CIRCUITS, most_shots // portion)
        while batch := list(itertools.islice(runs, length)):
            self.details["circuits"] += len(batch)
            for run, bits in self._collect(batch, portion):
                members, support = supports[run.bases]
                step = max(1, JOB_SHOTS // len(members))
                for first in range(0, len(bits), step):
                    ones = (bits[first : first + step] @ support).astype(np.int32)
                    yield run, members, ones & 1

    def _collect(self, runs: list[Run], portion: int) -> Iterator[tuple[Run, np.ndarray]]:
        """Exactly `shots` outcomes of each run, in pieces. Missing shots are asked for again."""
        missing, short_jobs = dict.fromkeys(runs, self.shots), 0
        while missing:
            asked, shots = list(missing), min(portion, max(missing.values()))
            seed = int(self.rng.integers(1, 2**31))
            outcomes = self._dispatcher.run(asked, shots, seed)
            fewest = min(map(len, outcomes))
            short_jobs += fewest < shots
            if short_jobs > MAX_SHORT_JOBS:
                raise self._dispatcher.fault(
                    f"keeps returning too few shots: {fewest} of {shots} "
                    "in its last job. Ask for fewer `shots`, or check its settings."
                )
            for run, bits in zip(asked, outcomes, strict=True):
                kept = bits
                if len(bits) > missing[run]:  # some providers sort them, so not the first ones
                    kept = np.random.default_rng(seed).permutation(bits)[: missing[run]]
                yield run, kept
                missing[run] -= len(bits)
            missing = {run: count for run, count in missing.items() if count > 0}

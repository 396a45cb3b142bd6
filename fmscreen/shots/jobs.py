"""Measures axes on a device: settings into jobs, retries, and bits into counts."""

import itertools
import math
import threading
import time
import weakref
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base import threads
from fmscreen._base.arrays import Floats, Indices, read_only
from fmscreen._base.contracts import returned
from fmscreen._base.errors import InputError, TooLargeError
from fmscreen._base.faults import Named, describe
from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.base import FeatureMap
from fmscreen.shots.device import Device, Experiment, Run
from fmscreen.shots.grouping import group_axes
from fmscreen.shots.measured import MeasuredSource, ShotOptions

JOB_CIRCUITS = 1000  # a failure costs one job, so jobs stay modest where the device sets no limit
JOB_SHOTS = 1 << 21
JOB_BITS = 1 << 26
MAX_AXES = 100_000  # on a device; each may need a circuit for every row
MAX_SHORT_JOBS = 100  # times that one circuit may come back with fewer shots than were asked for

_locks: "weakref.WeakValueDictionary[int, threading.Lock]" = weakref.WeakValueDictionary()
_registry = threading.Lock()


class DeviceShots(MeasuredSource):
    """Axes of one request share settings. `details` counts what has been spent."""

    def __init__(
        self, fmap: FeatureMap, X: Floats, device: Named[Device], options: ShotOptions, owner: int
    ) -> None:
        """`owner` is the id of the user's object, which several calls may each have adapted."""
        with _registry:
            self._lock = _locks.setdefault(owner, threading.Lock())
        with self._lock:
            self._experiment = experiment = device.value.load(fmap, read_only(X))
        if not isinstance(experiment, Experiment):
            raise device.fault(f"must return an Experiment from load(), {returned(experiment)}")
        super().__init__(PauliSpace(experiment.n_qubits), X, options)
        self._device, self._fault = device.value, device.fault
        spent = dict.fromkeys(("circuits", "total_shots", "jobs", "retries"), 0)
        self.details.update(experiment.details, device=device.name, **spent)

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
        settings = group_axes(self.space, axes)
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
                    odd[members, run.row] += (ones & 1).sum(axis=0)
        return odd

    def _collect(self, runs: list[Run], portion: int) -> Iterator[tuple[Run, np.ndarray]]:
        """Exactly `shots` outcomes of each run, in pieces. Missing shots are asked for again."""
        missing, short_jobs = dict.fromkeys(runs, self.shots), 0
        while missing:
            asked, shots = list(missing), min(portion, max(missing.values()))
            outcomes = self._run_job(asked, shots)
            fewest = min(map(len, outcomes))
            short_jobs += fewest < shots
            if short_jobs > MAX_SHORT_JOBS:
                raise self._fault(
                    f"keeps returning too few shots: {fewest} of {shots} "
                    "in its last job. Ask for fewer `shots`, or check its settings."
                )
            for run, bits in zip(asked, outcomes, strict=True):
                yield run, bits[: missing[run]]
                missing[run] -= len(bits)
            missing = {run: count for run, count in missing.items() if count > 0}

    def _run_job(self, runs: list[Run], shots: int) -> list[np.ndarray]:
        seed, waits = int(self.rng.integers(1, 2**31)), iter(self._device.retry_waits)
        while True:
            try:
                with self._lock:
                    threads.checkpoint()
                    given = list(self._experiment.sample(runs, shots, seed))
                break
            except InputError:
                raise
            except Exception as error:
                wait = next(waits, None) if self._device.may_pass(error) else None
                if wait is None:
                    raise self._fault(
                        f"failed, after {self.details['jobs']} finished "
                        f"jobs and {self.details['retries']} retries: "
                        f"{describe(error)}"
                    ) from error
            self.details["retries"] += 1
            time.sleep(wait)
        if len(given) != len(runs):
            raise self._fault(f"returned {len(given)} results for {len(runs)} circuits.")
        outcomes = list(map(self._checked_bits, given))
        self.details["jobs"] += 1
        self.details["total_shots"] += sum(map(len, outcomes))
        return outcomes

    def _checked_bits(self, given: ArrayLike) -> np.ndarray:
        bits = np.asarray(given)
        if bits.shape[1:] != (self.space.n_qubits,) or not ((bits == 0) | (bits == 1)).all():
            raise self._fault(
                f"must return 0 or 1 for each shot and each of "
                f"{self.space.n_qubits} qubits, but returned {bits.dtype} of shape {bits.shape}."
            )
        return bits.astype(np.uint8, copy=False)

"""Runs one map's jobs on a device, so that none is paid for twice and every shot is counted."""

import contextlib
import logging
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base import threads
from fmscreen._base.arrays import Floats, read_only
from fmscreen._base.contracts import returned
from fmscreen._base.errors import FmscreenError, InputError
from fmscreen._base.faults import Named, describe
from fmscreen._base.resume_file import digest
from fmscreen.maps.base import FeatureMap
from fmscreen.shots.book import JobBook, JobRecord
from fmscreen.shots.device import Device, Experiment, JobState, QueuedDevice, Run
from fmscreen.shots.waiting import QueuedJob, UnreachableError, pause

log = logging.getLogger(__name__)

_locks: weakref.WeakValueDictionary[int, threading.Lock] = weakref.WeakValueDictionary()
_registry = threading.Lock()


@dataclass
class _Order:
    """One job's worth of shots, over all its tries."""

    key: str | None
    runs: list[Run]
    shots: int
    seed: int
    job_id: str | None = None
    lost_shots: int = 0

    @property
    def size(self) -> int:
        return len(self.runs) * self.shots


class Dispatcher:
    """`details` counts what has been spent."""

    def __init__(
        self, fmap: FeatureMap, X: Floats, device: Named[Device], owner: int, book: JobBook | None
    ) -> None:
        """`owner` is the id of the user's object, which several calls may each have adapted."""
        self._named, self.device, self._book = device, device.value, book or JobBook(None)
        with _registry:
            self._lock = _locks.setdefault(owner, threading.Lock())
        self.experiment = self._loaded(self.device.load, fmap, read_only(X))
        self._key = _key_of(fmap, X, self.experiment) if book else None
        if saved := self._book.stored(self._key):
            self.experiment = self._loaded(
                self.device.reload, fmap, read_only(X), saved["compiled"]
            )
        self._unsaved = saved is None and self.experiment.compiled is not None
        spent = dict.fromkeys(("circuits", "total_shots", "lost_shots", "jobs", "retries"), 0)
        self.details: dict[str, Any] = {**self.experiment.details, "device": device.name, **spent}

    def run(self, runs: list[Run], shots: int, seed: int) -> list[np.ndarray]:
        """One job's bits: from the book, from the job that it names, or from a new one."""
        key = self._key and digest(self._key, [*map(tuple, runs)], shots, seed)
        order, record = _Order(key, runs, shots, seed), self._book.record(key)
        self._lose(order, record.lost_shots)
        if record.lengths:
            self._book.reused += 1
            self._note(order, record.job_id)
            outcomes = record.outcomes(self.experiment.n_qubits)
        else:
            self._book.unkept += key is None
            with self._lock:
                if isinstance(self.device, QueuedDevice):
                    outcomes = self._from_queue(self.device, order, record.job_id)
                else:
                    outcomes = self._checked(order, self._sample(order))
            if key:
                self._book.add(key, JobRecord.finished(order.job_id, order.lost_shots, outcomes))
        self.details["jobs"] += 1
        self.details["total_shots"] += sum(map(len, outcomes))
        return outcomes

    def fault(self, predicate: str) -> FmscreenError:
        """The device's error, which carries what was spent."""
        error = self._named.fault(predicate)
        error.details, self._book.broke_off = dict(self.details), True
        return error

    def _loaded(self, load: Callable[..., Experiment], *arguments: object) -> Experiment:
        with self._lock:
            experiment = load(*arguments)
        if not isinstance(experiment, Experiment):
            raise self._named.fault(
                f"must return an Experiment from load(), {returned(experiment)}"
            )
        return experiment

    def _from_queue(
        self, device: QueuedDevice, order: _Order, earlier: str | None
    ) -> list[np.ndarray]:
        job = QueuedJob(device, earlier) if earlier else None
        try:
            # An earlier run's job is waited for. Only if it has come to nothing is there another.
            if job and not (job.look() is JobState.DONE or job.ended_badly):
                self._note(order, job.id)
            elif job and (given := job.wait()) is not None:
                self._note(order, job.id)
                return self._checked(order, given)
            else:
                self._lose(order, order.size if job else 0)
                job = None
                with threads.interrupts_held():  # or a job could be queued with its id unknown
                    job = QueuedJob(device, self._submit(order))
                    self._book.add(order.key, JobRecord(job.id, order.lost_shots))
            given = job.wait()
        except UnreachableError as error:
            assert job is not None
            self._book.halted = f"the job {job.id} could not be reached"
            if order.key is None:
                self._abandon(device, job, order)
            raise self.fault(
                f"could not say what became of the job {job.id}, {self._so_far()}: {error}"
            ) from error
        except BaseException:
            if job:
                self._abandon(device, job, order)
            raise
        if given is not None:
            return self._checked(order, given)
        if job.state is JobState.STOPPED:
            self._book.halted = f"the job {job.id} was stopped"
        self._lose(order, order.size)
        if job.ended_badly:
            self._book.add(order.key, JobRecord(None, order.lost_shots))
        raise self.fault(
            f"gave no shots, {self._so_far()}: the job {job.id} {job.ending()}. It was not "
            "submitted again."
        )

    def _abandon(self, device: QueuedDevice, job: QueuedJob, order: _Order) -> None:
        """Cancel a job, unless it is already being paid for and a resumed run will collect it."""
        if job.state not in (JobState.QUEUED, JobState.RUNNING):
            return
        if job.state is JobState.RUNNING and order.key and self._book.is_users:
            log.warning("The job %s was left running. Resume the run to collect it.", job.id)
            return
        try:
            with threads.interrupts_held():
                device.cancel(job.id)
                lost = order.lost_shots + order.size * (job.state is JobState.RUNNING)
                log.warning("The job %s was cancelled.", job.id)
                self._book.add(order.key, JobRecord(None, lost))
        except Exception as error:
            log.warning("The job %s could not be cancelled: %s", job.id, describe(error))

    def _submit(self, order: _Order) -> str:
        job_id = self._sample(order)
        if not isinstance(job_id, str):
            raise self.fault(f"must return a job's id from sample(), {returned(job_id)}")
        self._note(order, job_id)
        return job_id

    def _sample(self, order: _Order) -> Any:
        if self._book.halted:
            raise self.fault(f"was given no more jobs, since {self._book.halted}.")
        if self._unsaved:
            self._book.add(self._key, {"compiled": self.experiment.compiled})
            self._unsaved = False
        waits, queued = iter(self.device.retry_waits), isinstance(self.device, QueuedDevice)
        while True:
            threads.checkpoint()
            try:
                given = self.experiment.sample(order.runs, order.shots, order.seed)
                return list(given) if isinstance(given, Iterator) else given
            except InputError as refusal:
                refusal.details, self._book.broke_off = dict(self.details), True
                raise
            except Exception as error:
                passing = self.device.may_pass(error)
                if self.device.paid and not (queued and passing):
                    self._lose(order, order.size)
                if not passing or (wait := next(waits, None)) is None:
                    doubt = ""
                    if queued and not passing:
                        self._book.halted = "one may have been queued without an id"
                        doubt = ". The job may be queued all the same: see the provider's list."
                    raise self.fault(
                        f"failed, {self._so_far()}: {describe(error)}{doubt}"
                    ) from error
            self.details["retries"] += 1
            pause(wait)

    def _checked(self, order: _Order, given: Sequence[ArrayLike] | None) -> list[np.ndarray]:
        n_qubits = self.experiment.n_qubits
        outcomes = [np.asarray(bits) for bits in (given if isinstance(given, Iterable) else ())]
        bad = [b for b in outcomes if b.shape[1:] != (n_qubits,) or not ((b == 0) | (b == 1)).all()]
        if len(outcomes) == len(order.runs) and not bad:
            return [bits.astype(np.uint8, copy=False) for bits in outcomes]
        self._lose(order, order.size)
        self._book.add(order.key, JobRecord(None, order.lost_shots))
        if len(outcomes) != len(order.runs):
            raise self.fault(f"returned {len(outcomes)} results for {len(order.runs)} circuits.")
        raise self.fault(
            f"must return 0 or 1 for each shot and each of {n_qubits} qubits, but returned "
            f"{bad[0].dtype} of shape {bad[0].shape}."
        )

    def _note(self, order: _Order, job_id: str | None) -> None:
        order.job_id = job_id
        if job_id:
            self.details.setdefault("job_ids", []).append(job_id)

    def _lose(self, order: _Order, shots: int) -> None:
        """Count shots that may have been spent, and that gave nothing."""
        order.lost_shots += shots
        self.details["lost_shots"] += shots
        self.details["total_shots"] += shots

    def _so_far(self) -> str:
        return "after {jobs} finished jobs and {retries} retries".format(**self.details)


def _key_of(fmap: FeatureMap, X: Floats, experiment: Experiment) -> str | None:
    """Unlike a result's key, it outlasts a change to the search or the labels."""
    fingerprint = None
    if experiment.identity is not None:
        with contextlib.suppress(InputError):  # too large to fingerprint
            fingerprint = fmap.fingerprint(X)
    return None if fingerprint is None else digest(experiment.identity, fingerprint, X)

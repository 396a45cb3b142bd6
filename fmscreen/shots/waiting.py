"""Waits for a job in a device's queue, through faults of the connection."""

import time
from collections.abc import Callable, Sequence

from numpy.typing import ArrayLike

from fmscreen._base import threads
from fmscreen._base.faults import describe
from fmscreen.shots.device import JobState, QueuedDevice

FIRST_POLL_SECONDS = 0.02
SLICE_SECONDS = 0.2  # of a pause, between two checkpoints


class UnreachableError(Exception):
    """The job's fate is unknown. It may yet finish."""


class QueuedJob:
    def __init__(self, device: QueuedDevice, job_id: str) -> None:
        self._device, self.id = device, job_id
        self.state = JobState.QUEUED  # when it was last seen

    @property
    def ended_badly(self) -> bool:
        return self.state in (JobState.FAILED, JobState.STOPPED)

    def look(self) -> JobState:
        self.state = self._patiently(self._device.state)
        if not isinstance(self.state, JobState):
            raise UnreachableError(f"its state must be a JobState, not {self.state!r}")
        return self.state

    def wait(self) -> Sequence[ArrayLike] | None:
        """Its outcomes. None if it ended badly, or if its reply stays empty."""
        seconds = FIRST_POLL_SECONDS
        while self.look() in (JobState.QUEUED, JobState.RUNNING):
            pause(seconds := min(1.5 * seconds, self._device.poll_seconds))
        if self.ended_badly:
            return None
        for seconds in (0, *self._device.retry_waits):
            pause(seconds)
            if (outcomes := self._patiently(self._device.outcomes)) is not None:
                return outcomes
        return None

    def ending(self) -> str:
        """What became of a job that gave no outcomes."""
        if not self.ended_badly:
            return "is done, but its reply is empty"
        verb = "was stopped" if self.state is JobState.STOPPED else "failed"
        try:
            reason = self._device.reason(self.id).strip().rstrip(".")
        except Exception:  # the verb is enough
            reason = ""
        return f"{verb} ({reason})" if reason else verb

    def _patiently[T](self, ask: Callable[[str], T]) -> T:
        waits = iter(self._device.poll_waits)
        while True:
            try:
                return ask(self.id)
            except Exception as error:
                if (seconds := next(waits, None)) is None:
                    raise UnreachableError(describe(error)) from error
            pause(seconds)


def pause(seconds: float) -> None:
    while seconds > 0:
        threads.checkpoint()
        time.sleep(min(seconds, SLICE_SECONDS))
        seconds -= SLICE_SECONDS

"""What a device must do. The host groups axes, splits jobs, retries, seeds and counts."""

import enum
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from fmscreen._base.arrays import Floats
from fmscreen._base.contracts import Contract
from fmscreen._base.public import public
from fmscreen.maps.base import FeatureMap
from fmscreen.maps.cost import Cost

DEFAULT_SHOTS = 4096
_LASTING = (ValueError, TypeError, LookupError, AttributeError, NotImplementedError, MemoryError)


@public("fmscreen.shots")
class Run(NamedTuple):
    """One circuit: prepare this row of X, then measure qubit q along bases[q], "X", "Y" or "Z"."""

    row: int
    bases: str


@public("fmscreen.shots")
class Experiment(NamedTuple):
    """A map made ready for a device.

    `sample(runs, shots, seed)` is one job. For each run it returns a (shots, n_qubits) array of
    bits, with 0 for the eigenvalue +1. A simulator draws all of the job's noise from `seed`.
    On a `QueuedDevice` it only submits the job, and returns the job's id.
    """

    n_qubits: int
    sample: Callable[[Sequence[Run], int, int], Sequence[ArrayLike] | str]
    details: Mapping[str, object] = {}  # JSON for the result, such as the layout
    # Text that differs whenever the device, its settings or the map's gates on it do. With None,
    # no job is ever taken from a resume file.
    identity: str | None = None
    compiled: Any = None  # JSON from which `reload` makes the very same circuits
    cost: Cost | None = None  # after routing and in the device's gates, if it has its own


@public()
class Device(Contract):
    """Something that measures circuits shot by shot. Only one thread uses it at a time."""

    name = ""
    default_shots = DEFAULT_SHOTS  # used when `shots` is not given
    max_circuits: int | None = None  # in one job
    max_shots: int | None = None  # for one circuit in one job
    paid = False  # whether shots cost anything
    retry_waits: Sequence[float] = (0.2, 2.0, 8.0)  # seconds before each new try of a job

    @abstractmethod
    def load(self, fmap: FeatureMap, X: Floats) -> Experiment:
        """Compile the map for these rows, or raise `InputError`. This must spend no shots."""

    def reload(self, fmap: FeatureMap, X: Floats, compiled: Any) -> Experiment:
        """`load` for a resumed run, whose remaining jobs must use the circuits of its first."""
        return self.load(fmap, X)

    def may_pass(self, error: Exception) -> bool:
        """Whether `sample` is worth another try. A paid job may have run, whatever was raised."""
        return not (self.paid or isinstance(error, _LASTING))


@public("fmscreen.shots")
class JobState(enum.Enum):
    QUEUED = enum.auto()
    RUNNING = enum.auto()
    DONE = enum.auto()
    FAILED = enum.auto()  # or invalid, or no longer known
    STOPPED = enum.auto()  # cancelled, or at a cost cap: the run then submits no more


@public("fmscreen.shots")
class QueuedDevice(Device):
    """A device whose jobs have ids. These methods may get an id from an earlier process.

    If one of them raises, it is called again. The job is never submitted again.
    """

    paid = True
    poll_seconds = 1.0  # the longest pause between two looks at a job
    poll_waits: Sequence[float] = (0.2, 1, 2, 4, 8, 15, 30, 60)  # after looks that fail in a row

    @abstractmethod
    def state(self, job_id: str) -> JobState:
        """Where the job stands, without waiting for it."""

    @abstractmethod
    def outcomes(self, job_id: str) -> Sequence[ArrayLike] | None:
        """The bits of a job that is done; None if the reply was empty."""

    @abstractmethod
    def cancel(self, job_id: str) -> None:
        """Take the job out of the queue, or stop it."""

    def reason(self, job_id: str) -> str:
        """The provider's words on why a job failed or was stopped."""
        return ""

"""What a device must do. The host groups axes, splits jobs, retries, seeds and counts."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from numpy.typing import ArrayLike

from fmscreen._base.arrays import Floats
from fmscreen._base.contracts import Contract
from fmscreen._base.public import public
from fmscreen.maps.base import FeatureMap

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
    """

    n_qubits: int
    sample: Callable[[Sequence[Run], int, int], Sequence[ArrayLike]]
    details: Mapping[str, object] = {}  # JSON for the result, such as the layout


@public()
class Device(Contract):
    """Something that measures circuits shot by shot. Only one thread uses it at a time."""

    name = ""
    default_shots = DEFAULT_SHOTS  # used when `shots` is not given
    max_circuits: int | None = None  # in one job
    max_shots: int | None = None  # for one circuit in one job
    retry_waits: Sequence[float] = (0.2, 2.0, 8.0)  # seconds before each new try of a job

    @abstractmethod
    def load(self, fmap: FeatureMap, X: Floats) -> Experiment:
        """Compile the map for these rows, or raise `InputError`. This must spend no shots."""

    def may_pass(self, error: Exception) -> bool:
        """Whether a job that raised `error` is worth another try."""
        return not isinstance(error, _LASTING)

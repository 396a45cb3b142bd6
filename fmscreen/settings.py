"""The options that decide one candidate's result, checked once."""

import dataclasses
import numbers
import secrets
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fmscreen.errors import InputError, suggest
from fmscreen.hosting.host import Host, default_host
from fmscreen.maps.states import DEFAULT_MEMORY
from fmscreen.search.sampling import Sampler
from fmscreen.search.scoring import Scorer
from fmscreen.specs import require

if TYPE_CHECKING:
    from fmscreen.shots import Device

MAX_SHOTS = 10**12
MAX_TOP = 4**8


@dataclass
class Settings:
    """The keywords that `min_accuracy` and `screen` share."""

    threshold: float | None = None
    sampler: Any = "auto"  # a spec or a Sampler
    scorer: Any = "accuracy"  # a spec or a Scorer
    random_state: Any = 0
    n_jobs: int | None = None
    sample_weight: Any = None
    positive: Any = None  # a label or several, to set against the rest
    max_weight: int | None = None
    fast: bool = False  # stop each search once it reaches the threshold
    top: int = 1  # how many axes each pair lists in `top_axes`
    memory: int = DEFAULT_MEMORY  # bytes
    shots: int | None = None  # for each circuit; without a device, on the built-in simulator
    device: Any = None  # a Device, or a framework's sampler, backend or device
    delta: float = 0.05  # with shots, the chance that the certificate may fail
    plugins: Any = ()  # modules, objects or .py files to load as well
    host: Any = None
    scheduler: str | None = None  # the address of a Dask scheduler to run on

    @classmethod
    def of(cls, **options: Any) -> "Settings":
        known = [field.name for field in dataclasses.fields(cls)]
        for key in options:
            if key not in known:
                raise TypeError(f"There is no option {key!r}. {suggest(key, known)}")
        return cls(**options)

    def __post_init__(self) -> None:
        threshold, delta = self.threshold, self.delta
        in_range = threshold is None or (
            isinstance(threshold, numbers.Real) and 0 <= threshold <= 1
        )
        require(in_range, "threshold", threshold, "a score from 0 to 1")
        require(
            isinstance(delta, numbers.Real) and 0 < delta < 1, "delta", delta, "between 0 and 1"
        )
        self.threshold = None if threshold is None else float(threshold)
        self.random_state = _as_seed(self.random_state)
        for name, lowest in (("max_weight", 1), ("top", 1), ("memory", 1 << 20), ("shots", 1)):
            if (value := getattr(self, name)) is not None or name in ("top", "memory"):
                whole = isinstance(value, numbers.Integral) and int(value) >= lowest
                require(whole, name, value, f"a whole number, {lowest} or more")
                setattr(self, name, int(value))
        require((self.shots or 1) <= MAX_SHOTS, "shots", self.shots, f"at most {MAX_SHOTS:.0e}")
        require(self.top <= MAX_TOP, "top", self.top, f"at most {MAX_TOP:,}")
        self.delta = float(delta)
        jobs = self.n_jobs
        usable = jobs is None or (isinstance(jobs, numbers.Integral) and jobs != 0)
        require(usable, "n_jobs", jobs, "a number of threads, or -1 or None for every core")
        if self.fast and threshold is None:
            raise InputError("`fast` stops at the threshold, so it needs one.")
        if self.host is not None and self.plugins:
            raise InputError("Give `plugins` to the Host itself, or leave `host` out.")
        if self.host is None:
            self.host = Host(self.plugins) if self.plugins else default_host()
        self.plugins = ()
        if not isinstance(self.made_scorer, Scorer):
            raise TypeError(f"The scorer {self.scorer_name!r} must subclass fmscreen.Scorer.")
        if not hasattr(self.made_sampler, "propose") or isinstance(self.made_sampler, type):
            raise TypeError(
                f"The sampler {self.sampler_name!r} must be a spec, or an object with `propose`."
            )
        self.made_device = None if self.device is None else self._adapt_device()

    @property
    def measured(self) -> bool:
        """Whether values come from shots."""
        return self.shots is not None or self.device is not None

    @property
    def balanced(self) -> bool:
        """Whether classes weigh the same in the score, and so should in an SVM."""
        return type(self.made_scorer).__name__ == "Balanced"

    @cached_property
    def made_sampler(self) -> Sampler:
        return self._make("sampler", self.sampler)

    @cached_property
    def made_scorer(self) -> Scorer:
        return self._make("scorer", self.scorer)

    @property
    def sampler_name(self) -> str:
        return _name_of(self.sampler)

    @property
    def scorer_name(self) -> str:
        return _name_of(self.scorer)

    def _make(self, kind: str, given: Any) -> Any:
        return self.host.create(kind, given) if isinstance(given, str) else given

    def _adapt_device(self) -> "Device":
        from fmscreen.shots import Device

        device = self.device if isinstance(self.device, Device) else self.host.adapt(self.device)
        if not isinstance(device, Device):
            raise TypeError(
                f"A {type(self.device).__name__} is not a device. Pass a Qiskit SamplerV2 or "
                "backend, a PennyLane device, a Cirq sampler or an fmscreen.Device."
            )
        return device


def _name_of(given: Any) -> str:
    return given if isinstance(given, str) else type(given).__name__


def _as_seed(random_state: Any) -> int:
    if random_state is None:
        return secrets.randbits(32)
    if isinstance(random_state, numbers.Integral) and int(random_state) >= 0:
        return int(random_state)
    generator = isinstance(random_state, np.random.Generator | np.random.RandomState)
    require(generator, "random_state", random_state, "a whole number from 0, a generator or None")
    return int.from_bytes(random_state.bytes(4))

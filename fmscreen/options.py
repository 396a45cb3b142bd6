"""Every option of a run, defined once. Calls, estimators and saved results all use these."""

import dataclasses
import numbers
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.errors import InputError, suggest
from fmscreen._base.public import public
from fmscreen._base.specs import bind, require
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.counting import acting_qubits
from fmscreen.data.labels import Label
from fmscreen.data.preprocess import PREPARATIONS
from fmscreen.host.host import Host, Plugins
from fmscreen.maps.similarity import KERNEL_KINDS
from fmscreen.maps.states import DEFAULT_MEMORY
from fmscreen.search.sampling import Sampler
from fmscreen.search.scoring import Scorer

MAX_SHOTS = 10**12
MAX_TOP = 4**8
MAX_TERMS = 256
MAX_DESIGNED = 12  # qubits
FINALISTS = 5  # where a map is recommended by default
HOLDOUT = 0.25  # of the rows, which a design keeps from its search
BUDGET, LEAST_BUDGET = 4000, 100  # of a design, in glances at a circuit
FOLDS, MAX_FOLDS = 5, 20
KERNELS = (*KERNEL_KINDS, "both")


@dataclass(frozen=True, kw_only=True)
class _Options:
    def __post_init__(self) -> None:
        """Each subclass checks its own fields, and gives them Python's plain types."""

    def only[T: _Options](self, kind: type[T]) -> T:
        """The fields of one of its base classes."""
        return kind(**{name: getattr(self, name) for name in kind.__dataclass_fields__})

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _require_whole(self, name: str, lowest: int, optional: bool = True) -> None:
        if (value := getattr(self, name)) is not None or not optional:
            whole = isinstance(value, int | numbers.Integral) and int(value) >= lowest
            require(whole, name, value, f"a whole number, {lowest} or more")
            self._set(name, int(value))


@dataclass(frozen=True, kw_only=True)
class SearchOptions(_Options):
    """The plain values that decide one candidate's result. A resume file's keys hold them all."""

    threshold: float | None = None
    random_state: int = 0  # a generator, or None for a fresh seed, becomes a number
    max_weight: int | None = None
    fast: bool = False  # stop each search once it reaches the threshold
    terms: int = 1  # the most axes in a certificate
    top: int = 1  # how many axes each pair lists in `top_axes`
    memory: int = DEFAULT_MEMORY  # bytes
    shots: int | None = None  # for each circuit; without a device, on the built-in simulator
    delta: float = 0.05  # with shots, the chance that the certificate may fail
    copies: str = "once"  # how a row and its copies count in bounds and splits; or "each"

    def __post_init__(self) -> None:
        super().__post_init__()
        threshold, delta = self.threshold, self.delta
        if threshold is not None:
            in_range = isinstance(threshold, numbers.Real) and 0 <= threshold <= 1
            require(in_range, "threshold", threshold, "a score from 0 to 1")
            self._set("threshold", float(threshold))
        elif self.fast:
            raise InputError("`fast` stops at the threshold, so it needs one.")
        in_range = isinstance(delta, float | numbers.Real) and 0 < delta < 1
        require(in_range, "delta", delta, "between 0 and 1")
        require(self.copies in ("once", "each"), "copies", self.copies, "'once' or 'each'")
        self._require_whole("max_weight", 1)
        self._require_whole("shots", 1)
        self._require_whole("top", 1, optional=False)
        self._require_whole("terms", 1, optional=False)
        require(self.terms <= MAX_TERMS, "terms", self.terms, f"at most {MAX_TERMS}")
        self._require_whole("memory", 1 << 20, optional=False)
        require((self.shots or 1) <= MAX_SHOTS, "shots", self.shots, f"at most {MAX_SHOTS:.0e}")
        require(self.top <= MAX_TOP, "top", self.top, f"at most {MAX_TOP:,}")
        self._set("delta", float(delta))
        self._set("fast", bool(self.fast))
        self._set("random_state", _as_seed(self.random_state))


@dataclass(frozen=True, kw_only=True)
class RankingOptions(_Options):
    """The plain values that say how a ranking's rows are prepared, and how it is tested."""

    preprocess: bool = False  # treat X as a table, and prepare it as the command line does
    qubits: int | None = None
    raw: bool = False
    prepare: str | None = None  # one of PREPARATIONS; naming one turns `preprocess` on
    holdout: float | None = None  # the fraction of rows to keep aside
    confirm: int | None = None  # how many maps get a QSVM
    certify: int | None = None  # screen by simulation, and spend shots on so many maps alone
    kernel: str = "fidelity"  # or "projected", or "both" to let them compete
    C: tuple[float, ...] | None = None  # the values to try for a QSVM; one may stand alone
    cv: int | tuple[int, ...] = FOLDS  # how many folds, or each row's
    measures: tuple[str, ...] | None = None  # specs; None for every one that is registered

    def __post_init__(self) -> None:
        super().__post_init__()
        holdout, confirm = self.holdout, self.confirm
        if holdout is not None:
            fraction = isinstance(holdout, numbers.Real) and 0 <= holdout < 1
            require(fraction, "holdout", holdout, "a fraction of the rows, such as 0.25")
            self._set("holdout", float(holdout) or None)
        if confirm is not None:
            whole = isinstance(confirm, numbers.Integral) and not isinstance(confirm, bool)
            require(whole and confirm >= 0, "confirm", confirm, "a number of maps, such as 10")
            self._set("confirm", int(confirm) or None)
        self._check_training()
        self._require_whole("qubits", 1)
        self._require_whole("certify", 1)
        if self.prepare is not None:
            wanted = f"one of {', '.join(PREPARATIONS)}"
            require(self.prepare in PREPARATIONS, "prepare", self.prepare, wanted)
            require(
                self.prepare == "raw" or not self.raw, "prepare", self.prepare, "'raw' with `raw`"
            )
            self._set("preprocess", True)
        if self.qubits or self.raw:
            require(self.preprocess, "preprocess", False, "on for `qubits` or `raw`")
        self._set("preprocess", bool(self.preprocess))
        self._set("raw", bool(self.raw))

    def _check_training(self) -> None:
        require(self.kernel in KERNELS, "kernel", self.kernel, "'fidelity', 'projected' or 'both'")
        if self.C is not None:
            values = np.array(self.C, object).ravel().tolist()
            usable = all(isinstance(one, numbers.Real) and 0 < float(one) < 1e12 for one in values)
            require(usable and bool(values), "C", self.C, "a number above 0, or a list of them")
            self._set("C", tuple(sorted({*map(float, values)})))
        if self.cv is not FOLDS:
            folds = np.asarray(FOLDS if self.cv is None else self.cv)
            whole = folds.dtype.kind in "iu" and folds.ndim <= 1 and bool((folds >= 0).all())
            count = 0 if not whole else len(np.unique(folds)) if folds.ndim else folds
            wanted = f"2 to {MAX_FOLDS} folds: their number, or each row's from 0"
            shown = f"{count} folds" if folds.ndim and whole else self.cv
            require(bool(2 <= count <= MAX_FOLDS), "cv", shown, wanted)
            self._set("cv", tuple(folds.tolist()) if folds.ndim else int(folds))
        if self.measures is not None:
            specs = np.array(self.measures, object).ravel().tolist()
            named = all(isinstance(spec, str) for spec in specs)
            require(named, "measures", self.measures, "a list of names, such as ['ridge']")
            self._set("measures", tuple(dict.fromkeys(specs)))

    @property
    def preparation(self) -> str | None:
        """`prepare`, or what the other options make it."""
        return self.prepare or ("raw" if self.raw else "auto" if self.preprocess else None)


@dataclass(frozen=True, kw_only=True)
class _RankingKeywords(RankingOptions):
    """The keywords that `min_accuracy` does not take."""

    resume: str | os.PathLike[str] | None = None  # a file that keeps finished results and paid jobs
    progress: Callable[[Any, int, int], object] | None = None  # of a Result, done and total
    confirm_progress: Callable[[int, int], object] | None = None  # of the steps done, and all
    test: tuple[Any, ...] | None = None  # rows to hold out: (X, y), or (X, y, groups)


@public()
@dataclass(frozen=True, kw_only=True)
class Settings(SearchOptions, _RankingKeywords):
    """The keywords of `screen`."""

    sampler: str | Sampler = "auto"
    scorer: str | Scorer = "accuracy"
    sample_weight: ArrayLike | None = None
    groups: ArrayLike | None = None  # equal for rows that belong together
    positive: object = None  # a label or several, to set against the rest
    device: object = None  # a Device, or a framework's sampler, backend or device
    n_jobs: int | None = None
    scheduler: object = None  # a Dask scheduler's address, a Client or a cluster
    plugins: Plugins = ()
    host: Host | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any], ranking: bool = True) -> Self:
        """From a call's keywords. Unless it makes a `ranking`, those for one are refused."""
        for key in options:
            if key not in cls.__dataclass_fields__:
                known = [field.name for field in dataclasses.fields(cls)]
                raise TypeError(f"There is no option {key!r}. {suggest(key, known)}")
            keeps_jobs = key == "resume" and options.get("device") is not None
            if not (ranking or keeps_jobs) and key in _RankingKeywords.__dataclass_fields__:
                raise TypeError(f"There is no option {key!r} here: use `screen` or a `Screener`.")
        return cls(**options)

    def __post_init__(self) -> None:
        super().__post_init__()
        jobs, progress = self.n_jobs, self.progress
        usable = jobs is None or (isinstance(jobs, int | numbers.Integral) and jobs != 0)
        require(usable, "n_jobs", jobs, "a number of threads, or -1 or None for every core")
        wanted = "a function of a result, the number done and the total"
        require(progress is None or callable(progress), "progress", progress, wanted)
        if self.test is not None:
            pair = isinstance(self.test, tuple | list) and len(self.test) in (2, 3)
            require(pair, "test", type(self.test).__name__, "(X, y), or (X, y, groups)")
            require(not self.holdout, "holdout", self.holdout, "left out where `test` is given")
        if self.certify and self.device is None and self.shots is None:
            raise InputError("`certify` measures the best maps, so it needs `shots` or a `device`.")
        if self.device is not None and self.scheduler is not None:
            raise InputError("A device is driven from this machine, so leave `scheduler` out.")


@dataclass(frozen=True, kw_only=True)
class SavedOptions(SearchOptions, RankingOptions):
    """A run's options as its ranking keeps them, with a name in place of each object."""

    maps: dict[str, str | None]  # each candidate's spec by name; None for an object
    sampler: str
    scorer: str
    positive: list[Label] | None
    device: str | None


@public()
@dataclass(frozen=True, kw_only=True)
class Limits(_Options):
    """What a designed map may cost, as `Cost` counts it."""

    qubits: int = 8
    depth: int | None = None
    two_qubit_gates: int | None = None
    coupling: tuple[tuple[int, ...], ...] | None = None  # the pairs that a gate may join

    def __post_init__(self) -> None:
        self._require_whole("qubits", 1, optional=False)
        require(self.qubits <= MAX_DESIGNED, "qubits", self.qubits, f"at most {MAX_DESIGNED}")
        self._require_whole("depth", 1)
        self._require_whole("two_qubit_gates", 0)
        if self.coupling is not None:
            edges = bind(_coupling_option, "design", {"coupling": self.coupling})["coupling"]
            for edge in edges:
                pair = len(edge) == len({*edge}) == 2 and min(edge) >= 0
                require(pair, "Each edge of coupling", edge, "two different qubits, as in 0-1+1-2")
            within = {(min(edge), max(edge)) for edge in edges if max(edge) < self.qubits}
            self._set("coupling", tuple(sorted(within)))

    def allow(self, circuit: Circuit) -> bool:
        cost, gates = circuit.cost, self.two_qubit_gates
        joined = (sorted(qubits) for qubits in map(acting_qubits, circuit.gates) if len(qubits) > 1)
        return (
            1 <= cost.qubits <= self.qubits
            and cost.depth <= (self.depth or cost.depth)
            and (gates is None or cost.two_qubit_gates <= gates)
            and (self.coupling is None or all((*pair,) in self.coupling for pair in joined))
        )


def _coupling_option(coupling: tuple[tuple[int, ...], ...]) -> None:
    """Text such as 0-1+1-2, a list of pairs, a graph or Qiskit's CouplingMap."""


def _as_seed(random_state: object) -> int:
    if isinstance(random_state, int | numbers.Integral) and int(random_state) >= 0:
        return int(random_state)
    if random_state is None:
        return int.from_bytes(os.urandom(4))
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4))
    raise InputError(
        f"random_state must be a whole number from 0, a generator or None, not {random_state!r}."
    )

"""The kernels that compete: a map's fidelity or projected kernel, or a classical one on columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from fmscreen._base.arrays import Flags, Floats, Indices, all_finite
from fmscreen._base.errors import PluginError, TooLargeError
from fmscreen.maps.base import FeatureMap
from fmscreen.maps.similarity import KernelKind, gaussian, in_blocks
from fmscreen.maps.states import DEFAULT_MEMORY
from fmscreen.results.records import Result
from fmscreen.validation.sample import Sample

FEWEST_STATES = 8  # in a block of a kernel
PROJECTED_SHARPNESS = (1 / 16, 1 / 4, 1.0)
NO_COST = (1 << 62, 0, 0)  # sorts a map without a gate list last


@dataclass(frozen=True, eq=False)
class Inputs:
    """The sample's rows and the held-out ones, as a kernel takes them. Each is made when needed."""

    make: Callable[[bool], Floats]  # from whether the held-out rows are meant
    tested: bool  # whether there are any that it can take
    # Where the labels chose the columns: the same, as only some of the sample would choose them.
    chosen_by: Callable[[Flags], Inputs] | None = None

    @classmethod
    def of(cls, result: Result, sample: Sample, training: Flags | None = None) -> Inputs:
        fmap, data = result.feature_map, sample.data
        assert fmap is not None

        def make(held: bool) -> Floats:
            features = data.features
            if held and data.held:
                return features.for_map(fmap, data.held.X, result.prepare)
            if training is None:
                return sample.part_of(features.for_map(fmap, prepare=result.prepare))
            return features.chosen_by(sample.rows[training], fmap, sample.rows)

        chosen = result.prepare == "select" and training is None
        again = (lambda rows: cls.of(result, sample, rows)) if chosen else None
        return cls(make, result.holdout is not None and training is None, again)

    def through(self, step: Callable[[Floats], Floats]) -> Inputs:
        chosen_by = self.chosen_by
        again = chosen_by and (lambda rows: chosen_by(rows).through(step))
        return Inputs(lambda held: step(self.held if held else self.X), self.tested, again)

    @cached_property
    def X(self) -> Floats:
        return self.make(False)

    @cached_property
    def held(self) -> Floats:
        return self.make(True)


@dataclass(frozen=True, eq=False)
class Entrant(ABC):
    name: str  # its map's, or its baseline's
    inputs: Inputs
    cost: tuple[int, int, int]

    kind: ClassVar[KernelKind] = "fidelity"  # as a map's kernel

    @abstractmethod
    def between(self, X: Floats, Y: Floats | None = None) -> Floats: ...

    @abstractmethod
    def fingerprint(self) -> object:
        """Differs whenever the kernel on the same inputs does; None if that is not known."""

    def row_bytes(self) -> int:
        return 0

    def kernel(self, rows: Indices | None = None) -> Floats:
        return self.between(self.inputs.X if rows is None else self.inputs.X[rows])

    @cached_property
    def identity(self) -> tuple[object, ...] | None:
        """All that its kernel on the sample depends on."""
        own = self.fingerprint()
        return (own, self.inputs.X) if own else None

    def chosen_by(self, training: Flags) -> Self:
        again = self.inputs.chosen_by
        return replace(self, inputs=again(training)) if again else self


class LinearEntrant(Entrant):
    def between(self, X: Floats, Y: Floats | None = None) -> Floats:
        return X @ (X if Y is None else Y).T

    def fingerprint(self) -> object:
        return "linear"


@dataclass(frozen=True, eq=False)
class GaussianEntrant(Entrant):
    """An RBF kernel. On a map's Bloch vectors, it is that map's projected kernel."""

    sharpness: float  # its gamma, times the inputs' total variance
    kind = "projected"

    @cached_property
    def gamma(self) -> float:
        return _gamma(self.inputs.X, self.sharpness)

    def between(self, X: Floats, Y: Floats | None = None) -> Floats:
        return gaussian(X, X if Y is None else Y, self.gamma)

    def fingerprint(self) -> object:
        return self.sharpness


@dataclass(frozen=True, eq=False)
class FidelityEntrant(Entrant):
    fmap: FeatureMap
    memory: int

    def row_bytes(self) -> int:
        return self._row_bytes

    @cached_property
    def _row_bytes(self) -> int:
        return self.fmap.kernel_bytes(self.inputs.X)

    def fingerprint(self) -> object:
        return self.fmap.fingerprint(self.inputs.X)

    def between(self, X: Floats, Y: Floats | None = None) -> Floats:
        """In blocks, where the states of all the rows do not fit beside it."""
        fmap, other = self.fmap, X if Y is None else Y
        most = self.memory // 4 // max(1, self._row_bytes)
        if len(X) + (Y is not None) * len(other) <= most:
            kernel = np.asarray(fmap.kernel(X) if Y is None else fmap.kernel(X, Y), float)
        elif (step := most // 2) < FEWEST_STATES:
            raise TooLargeError(
                "Its states do not fit in `memory`. The kernel 'projected' needs only light cones."
            )
        else:
            n_columns = None if Y is None else len(Y)
            kernel = in_blocks(len(X), n_columns, step, lambda a, b: fmap.kernel(X[a], other[b]))
        if kernel.shape != (len(X), len(other)) or not all_finite(kernel):
            raise PluginError(f"The kernel of {self.name!r} must be finite, and rows by rows.")
        return kernel


def _gamma(X: Floats, sharpness: float) -> float:
    variance = float(X.var(axis=0).sum())
    return float(f"{sharpness / variance:.3g}") if variance > 1e-18 else 1.0


def _projected(fmap: FeatureMap, X: Floats, memory: int = DEFAULT_MEMORY) -> Floats:
    """Rows as far apart as the qubits' density matrices."""
    return fmap.bloch_vectors(X, memory) / np.sqrt(2)


def usual_gamma(fmap: FeatureMap, X: Floats) -> float:
    """For a projected kernel that is not tuned."""
    return _gamma(_projected(fmap, X), PROJECTED_SHARPNESS[1])


def kernels_per_map(kernel: str) -> int:
    return (kernel != "projected") + (kernel != "fidelity") * len(PROJECTED_SHARPNESS)


def entrants_of(result: Result, sample: Sample, kernel: str) -> list[Entrant]:
    """For the option `kernel`."""
    fmap, inputs = result.feature_map, Inputs.of(result, sample)
    assert fmap is not None
    cost, found = result.cost.order if result.cost else NO_COST, list[Entrant]()
    if kernel != "projected":
        found.append(FidelityEntrant(result.name, inputs, cost, fmap, sample.memory))
    if kernel == "projected" or (kernel == "both" and result.n_qubits):
        vectors = inputs.through(lambda X: _projected(fmap, X, sample.memory // 2))
        found += (GaussianEntrant(result.name, vectors, cost, one) for one in PROJECTED_SHARPNESS)
    return found

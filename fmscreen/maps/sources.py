"""Sources: one map's values on fixed rows, and how to scan them."""

import bisect
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fmscreen import kernels
from fmscreen._base.arrays import Floats, all_finite
from fmscreen._base.contracts import Contract, returned
from fmscreen._base.errors import PluginError
from fmscreen._base.plain import Json
from fmscreen._base.public import public
from fmscreen.kernels.objective import Objective
from fmscreen.maps.axes import AxisSpace, PauliSpace
from fmscreen.maps.cost import Cost
from fmscreen.maps.resolution import LEAST_EPSILON

BLOCK_VALUES = 1 << 20  # values held at once while axes are listed


@public()
class Found(NamedTuple):
    """An axis with its best cut. The constant axis has weight 0."""

    score: float
    weight: int
    axis: int
    threshold: float
    sign: int

    @property
    def order(self) -> tuple[float, int, int]:
        """Sorts the best first: by score, then the lowest weight, then the lowest index."""
        return -self.score, self.weight, self.axis


@public()
class Part(NamedTuple):
    """A piece of a scan, small enough to finish promptly. Only its source reads `content`."""

    n_axes: int
    content: Any


# Returns the best axes of a part that beat the given bar.
type PartScanner = Callable[[Part, Found], list[Found]]


@public()
class Source(Contract):
    """A map's values on fixed rows. Subclasses give `values`; the rest has working defaults.

    Making one must be cheap: a job that is too large is refused before any value is asked for.
    """

    delta: float | None = None  # if values are measured: the chance that any is off by over epsilon
    default_budget: int | None = None  # the most axes that `auto` may spend, where each one costs
    cheap_weight: int | None = None  # searches keep to this weight, and `list_seconds` assumes it
    routed_cost: Cost | None = None  # of the circuit as a device runs it

    def __init__(self, space: AxisSpace, n_rows: int) -> None:
        self.space = space
        self.n_rows = n_rows
        self.details: Json = {}  # JSON for the result: the route taken, library versions

    @abstractmethod
    def values(self, axes: Sequence[int]) -> Floats:
        """An (axes, rows) array. Asked again, an axis gives the same values."""

    @property
    def epsilon(self) -> float:
        """The most that any value may be off."""
        return LEAST_EPSILON

    def reserve(self, n_axes: int) -> None:
        """Called once, before `epsilon` or `values`, with the most axes that will be asked for."""
        self.reserved = n_axes

    @property
    def resident(self) -> bool:
        """False if each call of `values` starts from scratch, so that few large calls are best."""
        return True

    @property
    def block_length(self) -> int:
        """How many axes to ask for at once."""
        return max(1, BLOCK_VALUES // self.n_rows)

    def list_seconds(self, n_axes: int) -> float:
        """A rough cost of scoring so many listed axes. It depends on sizes alone, not on timing."""
        return min(n_axes, 2**200) * self.n_rows * 1e-8

    def scan_seconds(self, masks: Sequence[int] | None, max_weight: int | None) -> float:
        """The same for a scan of these X-masks (None: everything) up to a weight."""
        if masks is None or not isinstance(self.space, PauliSpace):
            return self.list_seconds(self.space.count(max_weight))
        return self.list_seconds(len(masks) << self.space.n_qubits)

    def held_bytes(self, max_weight: int | None) -> int:
        """About what a search up to this weight keeps in memory, apart from one block of values."""
        return 0

    def most_workers(self) -> int:
        """How many threads may share one scan. More than 1 needs a thread-safe `values`."""
        return 1

    def parts(self, masks: Sequence[int] | None, max_weight: int | None) -> Iterator[Part]:
        """The same scan in pieces, for `scanner`."""
        return (Part(len(axes), axes) for axes in self.blocks(masks, max_weight))

    def blocks(
        self, masks: Sequence[int] | None, max_weight: int | None
    ) -> Iterator[Sequence[int]]:
        """The same scan as lists of axes, each sorted by weight and then by index."""
        space, length = self.space, self.block_length
        if masks is None or not isinstance(space, PauliSpace):
            yield from space.blocks(length, max_weight)
            return
        for x in masks:
            for first in range(0, 1 << space.n_qubits, length):
                z_masks = range(first, min(first + length, 1 << space.n_qubits))
                ranked = sorted(((x | z).bit_count(), space.index(x, z)) for z in z_masks)
                if axes := [
                    a for weight, a in ranked if max_weight is None or weight <= max_weight
                ]:
                    yield axes

    def scanner(self, objective: Objective, top: int) -> PartScanner:
        """One thread's function for scanning parts."""
        kernel = kernels.active().MatrixScanner(objective, top)

        def scan(part: Part, bar: Found) -> list[Found]:
            def best(axes: Sequence[int], values: Floats) -> list[Found]:
                return self.scan_block(kernel, objective, axes, values, bar)

            def rescored(some: list[Found]) -> list[Found]:
                # One by one: round-off may turn on the batch, and that on other threads' finds.
                axes = [one.axis for one in sorted(some, key=lambda one: one.order[1:])]
                values = [self.checked_values([axis]) for axis in axes]
                return best(axes, np.concatenate(values)) if axes else []

            if (stretched := self.stretched_values(part.content)) is None:
                return best(part.content, self.checked_values(part.content))
            found = rescored(hopeful := best(part.content, stretched))
            if [one.order for one in found] == [one.order for one in hopeful]:
                return found
            return rescored(best(part.content, self.checked_values(part.content)))

        return scan

    def stretched_values(self, axes: Sequence[int]) -> Floats | None:
        """Optional, if cheaper than `values`: finite numbers in the same order along each axis,
        and at least as far apart. No axis scores less on them, so they rule axes out."""
        return None

    def weighted_sums(self, weights: Floats) -> np.ndarray | None:
        """Optional, if cheaper than `values`: for every axis in turn, about the sum of its values
        times these weights. It only suggests axes for a sum of several, so it may be rough."""
        return None

    def scan_block(
        self, kernel: Any, objective: Objective, axes: Sequence[int], values: Floats, bar: Found
    ) -> list[Found]:
        """Run the vector scan on one of `blocks`, given its values."""
        weight = self.space.weight
        earlier = bisect.bisect_left(axes, (bar.weight, bar.axis), key=lambda a: (weight(a), a))
        found = kernel.scan(values, round(bar.score * objective.total), earlier)
        return [
            Found(score / objective.total, weight(axes[place]), axes[place], *cut)
            for score, place, *cut in found
        ]

    def checked_values(self, axes: Sequence[int]) -> Floats:
        """`values`, refused unless they have the right shape, and are finite doubles."""
        given, shape = self.values(axes), (len(axes), self.n_rows)
        values = np.asarray(given)
        culprit = f"{type(self).__module__}.{type(self).__qualname__}.values"
        if given is None:
            raise PluginError(f"{culprit} must return an array, {returned(given)}")
        if values.shape != shape or values.dtype != np.float64:
            raise PluginError(
                f"{culprit} must return float64 of shape (axes, rows) = {shape}, not "
                f"{values.dtype} of shape {values.shape}."
            )
        if not all_finite(values):
            raise PluginError(f"{culprit} returned NaN or infinite values.")
        return values


@public()
class MatrixSource(Source):
    """A ready, finite (rows, axes) matrix."""

    def __init__(self, space: AxisSpace, matrix: Floats, epsilon: float = LEAST_EPSILON) -> None:
        super().__init__(space, len(matrix))
        self._matrix = matrix
        self._epsilon = epsilon

    @property
    def epsilon(self) -> float:
        return self._epsilon

    @property
    def block_length(self) -> int:
        return max(64, 8 * super().block_length // 64 * 64)  # a block is a view, and costs nothing

    def values(self, axes: Sequence[int]) -> Floats:
        if isinstance(axes, range) and axes.step > 0:
            return self._matrix.T[axes.start : axes.stop : axes.step]
        return self._matrix.T[list(axes)]

    def checked_values(self, axes: Sequence[int]) -> Floats:
        return self.values(axes)

    def weighted_sums(self, weights: Floats) -> np.ndarray:
        return self.values(range(self.space.size)) @ weights

    def scan_seconds(self, masks: Sequence[int] | None, max_weight: int | None) -> float:
        return super().scan_seconds(masks, max_weight) / 15

    def most_workers(self) -> int:
        return -(-self.space.size // self.block_length)

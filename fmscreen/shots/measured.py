"""Sources whose values are means of shots, and the confidence radius that they declare."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Floats, Indices
from fmscreen._base.errors import InputError, PluginError, TooLargeError
from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.base import FeatureMap, checked_source
from fmscreen.maps.sources import Source
from fmscreen.shots.grouping import Setting

DEFAULT_BUDGET = 300  # axes for `auto`: every one of weight 1 or 2 on 8 qubits, and some more
BYTES_PER_AXIS = 120  # its entry in the index of measured axes
DECIMALS = 12


class ShotOptions(NamedTuple):
    shots: int  # for each circuit
    delta: float  # the chance that any value is off by more than the radius
    seed: int
    memory: int


def confidence_radius(n_values: int, shots: int, delta: float) -> float:
    """With probability 1 - delta, none of so many means of +-1 is off by more (Hoeffding)."""
    return math.sqrt(2 * (math.log(2 * n_values) - math.log(delta)) / shots)


class MeasuredSource(Source):
    """Measures an axis when it is first asked for, with fresh shots, and remembers the outcome.

    However earlier outcomes chose the k-th axis, its own shots are independent of that choice.
    A union bound over the rows and the reserved number of axes therefore covers every value.
    """

    space: PauliSpace
    delta: float
    default_budget = DEFAULT_BUDGET

    def __init__(self, space: PauliSpace, X: Floats, options: ShotOptions) -> None:
        super().__init__(space, len(X))
        self.shots, self.delta, self._memory = options.shots, options.delta, options.memory
        self.rng = np.random.default_rng([options.seed, *X.shape])
        self.details = {"shots": self.shots}
        self._places: dict[int, int] = {}  # of each measured axis in `_odd`

    @abstractmethod
    def measure(self, axes: Sequence[int]) -> Indices:
        """An (axes, rows) array: how many of `shots` fresh shots gave the eigenvalue -1."""

    @abstractmethod
    def moments(
        self, axes: Sequence[int], settings: Sequence[Setting], coefficients: Floats
    ) -> tuple[Floats, Floats]:
        """For each row of (sums, axes) coefficients, the (sums, rows) mean and variance of one
        fresh shot in every setting. A setting adds up the terms of its members."""

    def measure_sums(
        self, axes: Sequence[int], settings: Sequence[Setting], coefficients: Floats
    ) -> tuple[Floats, Floats]:
        """Those means, and their own variances. They are no part of any certificate."""
        means, variances = self.moments(axes, settings, coefficients)
        # As if one more shot had been far off: a few shots that agree must not look certain.
        unseen = sum(np.abs(coefficients[:, one.members]).sum(axis=1) ** 2 for one in settings)
        return means, (variances + np.reshape(unseen, (-1, 1)) / self.shots) / self.shots

    def reserve(self, n_axes: int) -> None:
        kind = np.min_scalar_type(self.shots)
        if n_axes * (self.n_rows * kind.itemsize + BYTES_PER_AXIS) > self._memory:
            raise TooLargeError(
                f"The shots of {min(n_axes, 10**300):.3g} axes on {self.n_rows} rows do not fit "
                f"in {self._memory / 2**30:.3g} GiB. Use the sampler 'auto' or 'guided', a "
                "max_weight such as 2, or a larger `memory`."
            )
        super().reserve(n_axes)
        self.details["axis_budget"] = n_axes
        self._odd = np.empty((n_axes, self.n_rows), kind)

    @property
    def radius(self) -> float:
        return confidence_radius(self.n_rows * max(1, self.reserved), self.shots, self.delta)

    @property
    def epsilon(self) -> float:
        return self.radius

    def values(self, axes: Sequence[int]) -> Floats:
        places = self._places
        if fresh := [axis for axis in dict.fromkeys(axes) if axis not in places]:
            span = range(len(places), len(places) + len(fresh))
            if span.stop > self.reserved:
                raise PluginError(
                    f"The search asked for {span.stop} axes, but epsilon allows for only the "
                    f"{self.reserved} that were reserved before any shot."
                )
            self._odd[span.start : span.stop] = self.measure(fresh)
            places.update(zip(fresh, span, strict=True))
        return 1 - self._odd[[places[axis] for axis in axes]] * 2.0 / self.shots


class SimulatedShots(MeasuredSource):
    """Binomial draws around the map's own expectations.

    Each value has the law that it would have on a faultless device, which is all that the union
    bound needs. Only the correlation between axes that would share a setting is left out.
    """

    def __init__(self, fmap: FeatureMap, X: Floats, options: ShotOptions) -> None:
        self._exact = exact = checked_source(fmap, X, options.memory)
        if not isinstance(exact.space, PauliSpace):
            raise InputError(
                f"The map {fmap.name!r} has no qubits to measure. Leave out `shots`, or this map."
            )
        if exact.delta is not None:
            raise InputError(f"The map {fmap.name!r} takes its own shots. Leave out `shots`.")
        super().__init__(exact.space, X, options)
        self.cheap_weight = exact.cheap_weight  # of a light-cone source

    def reserve(self, n_axes: int) -> None:
        super().reserve(n_axes)
        self._exact.reserve(n_axes)

    @property
    def epsilon(self) -> float:
        return self.radius + self._exact.epsilon + 10.0**-DECIMALS

    @property
    def block_length(self) -> int:
        return self._exact.block_length

    def list_seconds(self, n_axes: int) -> float:
        return self._exact.list_seconds(n_axes) + 10 * super().list_seconds(n_axes)

    def moments(
        self, axes: Sequence[int], settings: Sequence[Setting], coefficients: Floats
    ) -> tuple[Floats, Floats]:
        self._exact.reserve(len(axes))
        places = [place for one in settings for place in one.members]
        values = 1 - self.measure([axes[place] for place in places]) * 2.0 / self.shots
        own = coefficients[:, places]
        return own @ values, own**2 @ (1 - values**2)

    def measure(self, axes: Sequence[int]) -> Indices:
        threads.checkpoint()
        # Rounded, since a draw's path through the random stream turns on which side of 1/2, or of
        # 0, a chance lies: round-off must not decide that.
        chances = np.round((1 - self._exact.checked_values(axes)) / 2, DECIMALS).clip(0, 1)
        self.details = {**self._exact.details, **self.details}
        return self.rng.binomial(self.shots, chances)

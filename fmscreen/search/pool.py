"""The axes from which a sum's next term is picked, with their values on the rows that fit it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen.maps.sources import Source

WHOLE_AXES, WHOLE_VALUES = 1100, 1 << 19  # up to both, the pool holds every axis from the start
SUGGESTIONS, LIGHT_SUGGESTIONS = 40, 8  # in one round
LISTED_SECONDS, LISTED_VALUES = 1.0, 50_000_000  # for a round that has to list its axes
LIGHT_WEIGHT = 2
RUNS = 1024  # of neighbouring axes, each of which gives one suggestion at most

Filter = Callable[[np.ndarray], Flags]  # says which of some axes may still be used


class Pool:
    """`values` has a row for each of `axes`, with its mean taken off and a spread of one."""

    def __init__(
        self,
        source: Source,
        rows: Indices,
        max_weight: int | None = None,
        known: Sequence[int] = (),
    ) -> None:
        """With shots it keeps to the `known` axes. Otherwise it may take any up to the weight."""
        self.source, self.rows, self._max_weight, self._known = source, rows, max_weight, known
        self.axes: list[int] = []
        self.values = np.empty((0, len(rows)))
        self.means = self.spreads = self.weights = np.empty(0)
        self._seen: set[int] = set()
        self._listed_weight = 0 if source.delta is not None else self._affordable_weight()
        listed = source.space.count(self._listed_weight) + len(known)
        everything = source.delta is not None or self._listed_weight is max_weight
        self.complete = everything and listed <= min(WHOLE_AXES, WHOLE_VALUES / len(rows))
        if self.complete:
            self.take([axis for block in self._blocks() for axis in block])

    def take(self, axes: Sequence[int]) -> None:
        """Add those that are new, and that vary by more than they may be off."""
        if not (fresh := [axis for axis in dict.fromkeys(axes) if axis not in self._seen]):
            return
        self._seen.update(fresh)
        values = self.source.checked_values(fresh).take(self.rows, axis=1)
        sizes = np.abs(values).max(axis=1, keepdims=True).clip(1e-300)  # no square may overflow
        values /= sizes
        means = values.mean(axis=1, keepdims=True)
        values -= means
        spreads = np.sqrt(np.square(values).mean(axis=1, keepdims=True))
        noise = self.source.epsilon if self.source.delta is None else 0.0
        useful = np.flatnonzero((spreads * sizes > noise) & (spreads > 1e-12))
        added = [fresh[place] for place in useful.tolist()]
        self.axes += added
        self.values = np.concatenate([self.values, values[useful] / spreads[useful]])
        self.means = np.append(self.means, (means * sizes)[useful])
        self.spreads = np.append(self.spreads, (spreads * sizes)[useful])
        self.weights = np.append(self.weights, [*map(self.source.space.weight, added)])

    def keep(self, places: list[int]) -> None:
        """Only these, in this order. The others may come back."""
        places = list(dict.fromkeys(places))
        self.axes = [self.axes[place] for place in places]
        self._seen = set(self.axes)
        self.values, self.means = self.values[places], self.means[places]
        self.spreads, self.weights = self.spreads[places], self.weights[places]

    def grow(self, residuals: Floats, allowed: Filter | None = None) -> None:
        """Add the axes that follow these residuals best, and the light ones that do."""
        if self.complete or not residuals.any():
            return
        source, weights = self.source, np.zeros(self.source.n_rows)
        weights[self.rows] = residuals - residuals.mean()
        if source.delta is None and (sums := source.weighted_sums(weights)) is not None:
            sizes = np.abs(sums)
            if allowed:
                sizes *= allowed(np.arange(len(sizes)))
            if self._max_weight:
                sizes *= self._axis_weights <= self._max_weight
            light = self._light_axes[_largest(sizes[self._light_axes], LIGHT_SUGGESTIONS)]
            found = [*_largest(sizes, SUGGESTIONS).tolist(), *light.tolist()]
        else:
            best = []
            for block in self._blocks():
                threads.checkpoint()
                sizes = np.abs(source.checked_values(block) @ weights)
                if allowed:
                    sizes *= allowed(np.array(block, object))
                places = _largest(sizes, SUGGESTIONS).tolist()
                best += [(-sizes[place], block[place]) for place in places]
            found = [axis for _, axis in sorted(best)[: SUGGESTIONS + LIGHT_SUGGESTIONS]]
        self.take(found)

    @cached_property
    def _axis_weights(self) -> np.ndarray:
        return self.source.space.weights()

    @cached_property
    def _light_axes(self) -> Indices:
        return np.flatnonzero(self._axis_weights <= LIGHT_WEIGHT)

    def _affordable_weight(self) -> int | None:
        """The heaviest up to which every axis can be listed in each round."""
        source, weight = self.source, 0

        def affordable(weight: int | None) -> bool:
            count = source.space.count(weight)
            if count * source.n_rows > LISTED_VALUES:
                return False
            cones = source.cheap_weight is not None
            seconds = source.scan_seconds(None, weight) if cones else source.list_seconds(count)
            return seconds <= LISTED_SECONDS

        if affordable(self._max_weight):
            return self._max_weight
        while affordable(weight + 1):
            weight += 1
        return weight

    def _blocks(self) -> Iterator[Sequence[int]]:
        source, known = self.source, self._known
        if self._listed_weight != 0:
            yield from source.blocks(None, self._listed_weight)
        for first in range(0, len(known), source.block_length):
            yield known[first : first + source.block_length]


def _largest(sizes: np.ndarray, count: int) -> Indices:
    """The places of the largest few that are not zero. Neighbouring axes differ on few qubits and
    tend to be alike, so a long run of them gives one at most."""
    run = max(1, len(sizes) // RUNS)
    whole = len(sizes) // run * run
    places = np.arange(0, whole, run) + sizes[:whole].reshape(-1, run).argmax(axis=1)
    places = np.append(places, np.arange(whole, len(sizes)))
    places = places[np.argsort(-sizes[places], kind="stable")[:count]]
    return places[sizes[places] > 0]

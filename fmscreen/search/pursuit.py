"""Logistic regressions on a few axes of a pool, which gain and exchange terms one at a time."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fmscreen import kernels
from fmscreen._base import threads
from fmscreen._base.arrays import Floats, Indices
from fmscreen.search.pool import Filter, Pool

LEAST_RIDGE = 1e-5  # on a standardised coefficient; it keeps those of separable rows finite
FREE = 1e-9  # the constant's ridge
TOLERANCE = 0.05  # nats, under which a step is not worth taking
LEAST_GAIN = 0.2  # nats, that an exchange must promise
CARRIED = 48  # axes that stay in a pool when new ones come
EARLY_ROUNDS, ROUND_EVERY = (1, 2, 5), 10  # the terms before which the pool is renewed

# From the fall in the loss that each axis of the pool promises to what that is worth. Column 0 is
# for one more term, and column j for an exchange with term j - 1.
Worth = Callable[[Floats], Floats]


class Target(NamedTuple):
    """What one regression should give on some `rows` of the pool's."""

    chances: Floats
    weights: Floats  # their unit is one row's evidence
    rows: Indices | None = None  # None for all


class Pursuit:
    """A regression for each target, all on the same terms. `places` are those in the pool.

    `noise` is the variance that a measured value will have, which calls for small coefficients.
    """

    def __init__(self, pool: Pool, targets: list[Target], noise: float = 0.0) -> None:
        self.pool, self.targets, self._noise = pool, targets, noise
        self.places: list[int] = []
        self._fits = [
            self._fit(one, np.ones((1, len(one.chances))), [0.0], []) for one in self.targets
        ]
        self._gains: Floats | None = None

    @property
    def axes(self) -> list[int]:
        return [self.pool.axes[place] for place in self.places]

    @property
    def loss(self) -> float:
        return sum(fit.loss for fit, _ in self._fits)

    def advance(self, worth: Worth, allowed: Filter | None = None) -> bool:
        """Take one more term, and then exchange one. False if no axis may be taken."""
        count = len(self.places) + 1
        due = count in EARLY_ROUNDS or count % ROUND_EVERY == 0
        if due or not self._add(worth):
            self._look_further(allowed)
            if not self._add(worth):
                return False
        if count > 1:
            self._exchange(worth)
        return True

    def _look_further(self, allowed: Filter | None) -> None:
        """Renew the pool with the axes that follow what is still unexplained."""
        pool, residuals = self.pool, np.zeros(len(self.pool.rows))
        if pool.complete:
            return
        if len(pool.axes) > CARRIED + len(self.places):
            best = np.argsort(-self.gains().max(axis=1), kind="stable")[:CARRIED]
            pool.keep([*self.places, *best.tolist()])
            self.places = list(range(len(self.places)))
        rng = random.Random(len(self.places))  # other signs each time, so that no target is lost
        for target, (fit, _) in zip(self.targets, self._fits, strict=True):
            rows = slice(None) if target.rows is None else target.rows
            residuals[rows] += fit.derivatives[0] * rng.choice((-1, 1))
        pool.grow(residuals, allowed)
        self._gains = None

    def gains(self) -> Floats:
        """See `Worth`."""
        if self._gains is None:
            threads.checkpoint()
            self._gains = gains = np.zeros((len(self.pool.axes), 1 + len(self.places)))
            for target, (fit, design) in zip(self.targets, self._fits, strict=True):
                values = _own(self.pool.values, target)
                crossed = values @ (design * fit.derivatives[1]).T
                fit.add_gains(values, crossed, self._ridges(target, self.pool.spreads), gains)
            gains[self.places] = -np.inf
        return self._gains

    def _add(self, worth: Worth) -> bool:
        """Take the best axis as one more term. False if none may be taken."""
        values = worth(self.gains())[:, 0]
        if values.max(initial=-np.inf) == -np.inf:
            return False
        self.places, self._fits = self._with(int(values.argmax()))
        self._gains = None
        return True

    def _exchange(self, worth: Worth) -> None:
        """Put the most promising axis in a term's stead, if that proves worth it."""
        gains = self.gains()
        values = worth(gains)[:, 1:]
        place, term = divmod(int(values.argmax()), len(self.places))
        if not values[place, term] > LEAST_GAIN:
            return
        places, fits = self._with(place)
        del places[term]
        at, kept = term + 1, np.arange(len(places) + 2) != term + 1
        for index, (target, (fit, design)) in enumerate(zip(self.targets, fits, strict=True)):
            column, start = fit.inverse[at], fit.coefficients  # the others make up for the term
            start = start - column * (start[at] / column[at])
            fits[index] = self._fit(target, design[kept], start[kept], places)
        price = gains[place, at] - values[place, term]
        if sum(fit.loss for fit, _ in fits) < self.loss - price - TOLERANCE:
            self.places, self._fits, self._gains = places, fits, None

    def coefficients(self) -> tuple[Floats, Floats]:
        """The (targets, terms) coefficients of the axes' own values, and each threshold."""
        fitted = np.array([fit.coefficients for fit, _ in self._fits])
        own = fitted[:, 1:] / self.pool.spreads[self.places]
        return own, own @ self.pool.means[self.places] - fitted[:, 0]

    def separates(self, clearance: float) -> bool:
        """Whether every row of a lone target is on its side by so much, for each unit of the
        coefficients' sizes."""
        (target,), ((fit, design),) = self.targets, self._fits
        size = np.abs(fit.coefficients[1:] / self.pool.spreads[self.places]).sum()
        return bool(
            ((2 * target.chances - 1) * (fit.coefficients @ design)).min() > clearance * size
        )

    def sharpened(self, clearance: float, n_steps: int, growth: float) -> Floats:
        """Tries at coefficients with which that holds for most rows."""
        (target,), ((fit, design),) = self.targets, self._fits
        spreads, start = self.pool.spreads[self.places], fit.coefficients
        shifts = np.concatenate([[0.0], clearance * np.sign(start[1:]) / spreads])
        design = design - shifts[:, None] * (2 * target.chances - 1)
        ridges = np.full(len(start), LEAST_RIDGE)
        shifted = kernels.active().Logistic(design, target.chances, target.weights, ridges, start)
        return shifted.sharpen(n_steps, growth)[:, 1:] / spreads

    def _with(self, place: int) -> tuple[list[int], list[tuple[Any, Floats]]]:
        places, values = [*self.places, place], self.pool.values[place : place + 1]
        return places, [
            self._fit(
                one, np.concatenate([design, _own(values, one)]), [*fit.coefficients, 0], places
            )
            for one, (fit, design) in zip(self.targets, self._fits, strict=True)
        ]

    def _fit(
        self, target: Target, design: Floats, start: object, places: list[int]
    ) -> tuple[Any, Floats]:
        ridges = np.concatenate([[FREE], self._ridges(target, self.pool.spreads[places])])
        fit = kernels.active().Logistic(design, target.chances, target.weights, ridges, start)
        return fit.fit(TOLERANCE), design

    def _ridges(self, target: Target, spreads: Floats) -> Floats:
        return LEAST_RIDGE + np.square(np.sqrt(self._noise * target.weights.sum()) / spreads)


def _own(values: Floats, target: Target) -> Floats:
    return values if target.rows is None else values.take(target.rows, axis=1)

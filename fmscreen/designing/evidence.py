"""How likely a kernel makes the labels, under a Gaussian process on each pair of classes.

The process has the covariance amplitude * (kernel + 1), and a logistic likelihood. The formulas are
those of Laplace's approximation (Rasmussen and Williams, 2006, sections 3.4 and 5.5).
"""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from fmscreen._base.arrays import Floats, Indices
from fmscreen.validation.ridge import inverse_from

GLANCE_RIDGE = 0.2
NEIGHBOURS = 5  # on each side of a class, in a ring, that it is set against
NEWTON_STEPS, HALVINGS, CONVERGED = 20, 8, 1e-4


class Labels:
    """The classes of the rows that a search may see, with weights that average one at most."""

    def __init__(self, codes: Indices, weights: Floats) -> None:
        self.codes, self.weights = np.unique(codes, return_inverse=True)[1], weights
        count = int(self.codes.max()) + 1
        self.pairs = [
            (rows, np.where(self.codes[rows] == second, 1.0, -1.0))
            for first, second in itertools.combinations(range(count), 2)
            if min(second - first, count + first - second) <= NEIGHBOURS
            for rows in [np.flatnonzero((self.codes == first) | (self.codes == second))]
        ]
        self.share = (count - 1) / len(self.pairs)  # a row is in many pairs, and is one draw

    @cached_property
    def guessing(self) -> float:
        """The loss of answering by the classes' shares."""
        totals = (np.bincount(signs > 0, self.weights[rows]) for rows, signs in self.pairs)
        return self.share * sum(float(both @ np.log(both.sum() / both)) for both in totals)

    @cached_property
    def _regression(self) -> tuple[np.ndarray, np.ndarray, float]:
        members = np.eye(self.codes.max() + 1)[self.codes]
        targets = members - np.average(members, 0, self.weights)
        noise = (GLANCE_RIDGE / self.weights).astype(np.float32)
        plain = np.log(noise).sum() + len(noise) * np.log((targets**2 / noise[:, None]).sum())
        return np.asfortranarray(targets, np.float32), noise, float(plain)

    def glance(self, kernel: np.ndarray) -> float:
        """The loss of a regression on the classes, which takes one factorisation.

        It overwrites the kernel, which is in single precision, and reads only its lower half.
        """
        targets, noise, plain = self._regression
        kernel.flat[:: len(kernel) + 1] += noise
        root, failed = lapack.spotrf(kernel, lower=True, clean=False, overwrite_a=True)
        if failed:
            return math.nan
        misfit = np.square(lapack.strtrs(root, targets, lower=True)[0]).sum()
        return float(np.log(root.diagonal()).sum() + (len(noise) * np.log(misfit) - plain) / 2)


class Evidence:
    """The posterior for one kernel after another. Each starts from the mode of the one before."""

    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self._pairs = [_Posterior(signs, labels.weights[rows]) for rows, signs in labels.pairs]
        size = len(labels.codes)
        self._blocks = [
            ... if len(rows) == size else np.ix_(rows, rows) for rows, _ in labels.pairs
        ]

    def fit(self, covariance: Floats) -> float:
        """Minus the logarithm of the marginal likelihood."""
        each = zip(self._pairs, self._blocks, strict=True)
        return self._relative(sum(pair.fit(covariance[block]) for pair, block in each))

    def slopes(self) -> Floats:
        """The derivatives of the last fit's loss by the covariance's entries."""
        return self._gathered((pair.slopes() for pair in self._pairs), self._labels.share)

    def left_out(self) -> float:
        """The last fit's cross-entropy on each row, as the others predict it."""
        return self._relative(sum(pair.left_out() for pair in self._pairs))

    def probe(self, rng: np.random.Generator) -> Floats:
        """Like `slopes`, but random, with the Fisher information as their covariance."""
        share = math.sqrt(self._labels.share / 2)
        return self._gathered((pair.probe(rng) for pair in self._pairs), share)

    def _relative(self, loss: float) -> float:
        return self._labels.share * loss - self._labels.guessing

    def _gathered(self, parts: Iterator[Floats], factor: float) -> Floats:
        whole = np.zeros((len(self._labels.codes),) * 2)
        for block, part in zip(self._blocks, parts, strict=True):
            whole[block] += part
        whole *= factor
        return whole


class _Posterior:
    """Of two classes. At its mode, the decision function is covariance @ duals."""

    def __init__(self, signs: Floats, weights: Floats) -> None:
        self._signs, self._weights, self._duals = signs, weights, np.zeros(len(signs))
        self._inverse: Floats | None = None

    def fit(self, covariance: Floats) -> float:
        self._covariance, self._inverse = covariance, None
        starts = self._duals, np.zeros(len(covariance))
        loss, duals, values = min(map(self._at, starts), key=lambda found: found[0])
        for _ in range(NEWTON_STEPS):
            doubts = expit(-self._signs * values)
            self._noise = 1 / np.maximum(self._weights * doubts * (1 - doubts), 1e-9)
            system = covariance.copy()
            system.flat[:: len(system) + 1] += self._noise
            self._root, failed = lapack.dpotrf(system.T, lower=True, overwrite_a=True)
            if failed:
                return math.nan
            targets = values + self._signs * self._weights * doubts * self._noise
            aim, before = lapack.dpotrs(self._root, targets, lower=True)[0], loss
            for _ in range(HALVINGS):
                if (found := self._at(aim))[0] <= loss:
                    loss, duals, values = found
                    break
                aim = (aim + duals) / 2
            if before - loss < CONVERGED:
                break
        self._duals, self._values = duals, values
        return loss + float(np.log(self._root.diagonal()).sum() - np.log(self._noise).sum() / 2)

    def slopes(self) -> Floats:
        inverse, duals, noise = self._inverted(), self._duals, self._noise
        # A change to the covariance also moves the mode, and with it the noise.
        pull = (0.5 - expit(self._values)) * (1 - inverse.diagonal() * noise)
        moved = pull - inverse @ (self._covariance @ pull) - duals / 2
        return (inverse + np.array([moved, duals]).T @ np.array([duals, moved])) / 2

    def left_out(self) -> float:
        variances = np.maximum(1 / self._inverted().diagonal() - self._noise, 0)
        means = (self._values - variances * self._duals) / np.sqrt(1 + np.pi / 8 * variances)
        return float(self._weights @ np.logaddexp(0, -self._signs * means))

    def probe(self, rng: np.random.Generator) -> Floats:
        draws = rng.standard_normal((len(self._signs), 2))
        both = lapack.dtrtrs(self._root, draws, lower=True, trans=True)[0]
        return both @ (both.T[::-1] / 2)

    def _at(self, duals: Floats) -> tuple[float, Floats, Floats]:
        values = self._covariance @ duals
        loss = duals @ values / 2 + self._weights @ np.logaddexp(0, -self._signs * values)
        return float(loss), duals, values

    def _inverted(self) -> Floats:
        if self._inverse is None:
            self._inverse = inverse_from(self._root)
        return self._inverse

"""How likely a kernel makes the labels, under a Gaussian process on each pair of classes.

The process has the covariance amplitude * (kernel + 1). Each loss is less that of guessing.
"""

import itertools
import math
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from fmscreen import kernels
from fmscreen._base.arrays import Floats, Indices

GLANCE_RIDGE = 0.2
NEIGHBOURS = 5  # on each side of a class, in a ring, that it is set against
CONVERGED = 1e-4  # nats, that a last step of Newton's method gains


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


class Likelihood:
    """The posterior for one kernel after another. Each starts from the mode of the one before."""

    def __init__(self, labels: Labels) -> None:
        self._labels, posterior = labels, kernels.active().Posterior
        self._pairs = [posterior(rows, signs, labels.weights[rows]) for rows, signs in labels.pairs]

    def fit(self, covariance: Floats) -> float:
        """Minus the logarithm of the marginal likelihood."""
        return self._relative(sum(pair.fit(covariance, CONVERGED) for pair in self._pairs))

    def left_out(self) -> float:
        """The last fit's cross-entropy on each row, as the others predict it."""
        return self._relative(sum(pair.left_out() for pair in self._pairs))

    def slopes(self) -> Floats:
        """The derivatives of the last fit's loss by the covariance's entries."""
        whole = np.zeros((len(self._labels.codes),) * 2)
        for pair in self._pairs:
            pair.add_slopes(whole, self._labels.share)
        return whole

    def probe(self, rng: np.random.Generator) -> Floats:
        """Like `slopes`, but random, with the Fisher information as their covariance."""
        whole, factor = np.zeros((len(self._labels.codes),) * 2), math.sqrt(self._labels.share / 2)
        for pair, (rows, _) in zip(self._pairs, self._labels.pairs, strict=True):
            pair.add_probe(whole, factor, rng.standard_normal((2, len(rows))))
        return whole

    def _relative(self, loss: float) -> float:
        return self._labels.share * loss - self._labels.guessing

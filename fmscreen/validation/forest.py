"""A tree ensemble for every fold at once.

Each tree grows on the rows outside two folds. That is its share of the rows, in place of a
bootstrap, and it then serves the forest of either fold, and the tuning inside both.
"""

import itertools
import math

import numpy as np

from fmscreen import kernels
from fmscreen._base import threads
from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen.validation.tuning import Problem

TREES = 120  # of each setting, behind each cross-validated prediction
# The cuts that a node tries, over the root of the number of features, and the rows in a leaf.
SETTINGS = ((1, 1), (4, 1), (2, 5), (12, 3))


class Forest:
    """Of the problem's rows, which come first in X. Any others are held out."""

    def __init__(self, X: Floats, problem: Problem, weights: Floats) -> None:
        folds, self._n_rows = range(problem.n_folds), len(problem.codes)
        left_out = itertools.combinations(folds, min(2, len(folds) - 1))
        self._bags = np.array([~np.isin(problem.folds, some) for some in left_out])
        labelled = np.ascontiguousarray(X.T), problem.codes, np.ascontiguousarray(weights)
        seeds = iter(np.random.PCG64(problem.seed).random_raw(len(self._bags) * len(SETTINGS)))
        count, grow = math.ceil(TREES / (len(folds) - 1)), kernels.active().forest_votes

        def votes(bag: Flags, setting: int) -> Floats:
            threads.checkpoint()
            asked = np.r_[np.flatnonzero(~bag), self._n_rows : len(X)]
            shape = shape_of(setting, X.shape[1])
            return grow(*labelled, np.flatnonzero(bag), asked, count, *shape, next(seeds))

        self._held = np.zeros((len(SETTINGS), len(X) - self._n_rows, problem.codes.max() + 1))
        self._votes = []  # for each bag: (settings, rows, classes)
        for bag in self._bags:
            own = np.array([votes(bag, setting) for setting in range(len(SETTINGS))])
            self._votes.append(own[:, : self._n_rows].copy())
            self._held += own[:, self._n_rows :]

    def left_out(self, trainings: Flags) -> Indices:
        """As a `Predictor`: each training gets the trees that grew within it."""
        within = (np.flatnonzero(~(self._bags & ~own).any(axis=1)) for own in trainings)
        return np.array([np.sum([self._votes[b] for b in bags], 0).argmax(2) for bags in within])

    def held(self, setting: int) -> Indices:
        """The held-out rows' classes, by all the trees."""
        return self._held[setting].argmax(axis=1)


def shape_of(setting: int, n_features: int) -> tuple[int, int]:
    """The cuts that a node tries, and the fewest rows in a leaf."""
    factor, least_rows = SETTINGS[setting]
    return math.ceil(factor * math.sqrt(n_features)), least_rows

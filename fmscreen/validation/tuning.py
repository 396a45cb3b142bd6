"""Cross-validation of any model over C, by the run's own measure, with units kept whole."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen._base.errors import InputError
from fmscreen.data import splitting

C_VALUES = (0.1, 1.0, 10.0, 100.0)
FOLDS = 5

# From training rows, test rows and all the rows' weights to a row of predictions for each C.
Predictor = Callable[[Indices, Indices, Floats], Indices]


@dataclass(frozen=True)
class Problem:
    """Labelled rows of positive weight, and how predictions on them are judged."""

    codes: Indices
    weights: Floats
    units: Indices | None = None
    seed: int = 0
    score: Callable[[Flags], float] | None = None  # of the rows that are right; None for accuracy

    @cached_property
    def folds(self) -> Indices:
        count = len(self.codes) if self.units is None else self.units.max() + 1
        if count < 2:
            raise InputError("The rows are one group, or copies of one row, so there are no folds.")
        return splitting.assign_folds(self.codes, min(FOLDS, count), self.seed, self.units)

    @cached_property
    def balanced(self) -> Floats:
        return balance(self.weights, self.codes)

    def accuracy(self, right: Flags) -> float:
        return round(min(1.0, float(right @ self.weights / self.weights.sum())), 12)

    def objective(self, right: Flags) -> float:
        return round(self.score(right), 12) if self.score else self.accuracy(right)

    @cached_property
    def majority(self) -> int:
        """The class that does best as the answer to every row."""
        return int(max(np.unique(self.codes), key=lambda code: self.objective(self.codes == code)))


@dataclass(frozen=True)
class Tuning:
    """The best C, and its cross-validated figures."""

    C: float
    accuracy: float
    std: float  # between folds
    folds: int
    objective: float
    rebalanced: bool
    evidence: float = 0.0
    association: float = 0.0


def balance(weights: Floats, codes: Indices) -> Floats:
    """`weights`, rescaled so that every class weighs the same."""
    return weights / np.bincount(codes, weights)[codes]


def tune(predict: Predictor, values: Sequence[float], problem: Problem) -> Tuning:
    """The lowest of the `values` of C wins a tie.

    Under a scorer of its own, equal weights for the classes are tried too: on a rare class, every
    C may give the constant answer.
    """
    codes, folds, weights = problem.codes, problem.folds, problem.weights
    tried = []
    for rebalanced in (False, True) if problem.score else (False,):
        guesses = np.empty((len(values), len(codes)), np.intp)
        for fold in range(folds.max() + 1):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            guesses[:, test] = codes[train[0]]
            if np.ptp(codes[train]):
                guesses[:, test] = predict(train, test, problem.balanced if rebalanced else weights)
        for C, guessed in zip(values, guesses, strict=True):
            right = guessed == codes
            by_fold = np.bincount(folds, right * weights) / np.bincount(folds, weights)
            figures = problem.accuracy(right), float(by_fold.std()), len(by_fold)
            tried.append((Tuning(C, *figures, problem.objective(right), rebalanced), guessed))
    best, guessed = max(tried, key=lambda one: one[0].objective)
    evidence, association = (round(z, 6) for z in standard_scores(guessed, problem))
    return replace(best, evidence=evidence, association=association)


def standard_scores(guesses: Indices, problem: Problem) -> tuple[float, float]:
    """By how many standard errors predictions beat the majority class, and themselves shuffled.

    The error is what they would have if they were unrelated to the labels. Under a scorer of its
    own, they must beat the constant answer by that, and the count is of balanced accuracy.
    """
    codes, right = problem.codes, guesses == problem.codes
    if problem.objective(right) <= problem.objective(codes == problem.majority):
        return 0.0, 0.0
    weights = problem.balanced if problem.score else problem.weights
    weights = weights / weights.max()
    by_luck = np.bincount(guesses, weights, codes.max() + 1)[codes] / weights.sum()
    residuals = weights * (right - by_luck)
    by_unit = residuals if problem.units is None else np.bincount(problem.units, residuals)
    error = float(np.linalg.norm(by_unit)) or np.inf
    gain = float(weights @ right - weights @ (codes == problem.majority))
    return max(0.0, gain / error), float(residuals.sum()) / error

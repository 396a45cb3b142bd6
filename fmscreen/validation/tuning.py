"""Cross-validation of any model over C, by the run's own measure, with units kept whole."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen._base.errors import InputError
from fmscreen.data import splitting
from fmscreen.options import FOLDS

C_VALUES = (0.1, 1.0, 10.0, 100.0)
# In cross-validation two rows each help to predict the other, so their luck counts twice. Of that
# second share of the variance, a prediction's sign keeps 2/pi.
FOLDS_SPREAD = math.sqrt(1 + 2 / math.pi)

# From (trainings, rows) flags and the rows' weights to (trainings, settings, rows) predictions.
# Only those for rows outside each training are read.
Predictor = Callable[[Flags, Floats], Indices]


@dataclass(frozen=True)
class Problem:
    """Labelled rows of positive weight, and how predictions on them are judged."""

    codes: Indices
    weights: Floats
    units: Indices | None = None
    seed: int = 0
    score: Callable[[Flags], float] | None = None  # of the rows that are right; None for accuracy
    cv: int | Indices = FOLDS  # how many folds, or each row's

    @cached_property
    def folds(self) -> Indices:
        count = len(self.codes) if self.units is None else int(self.units.max()) + 1
        if count < 2:
            raise InputError("The rows are one group, or copies of one row, so there are no folds.")
        if isinstance(self.cv, int):
            return splitting.assign_folds(self.codes, min(self.cv, count), self.seed, self.units)
        given = self.cv
        if self.units is not None:  # a unit's rows follow its first
            given = given[np.unique(self.units, return_index=True)[1]][self.units]
        if not np.ptp(given):
            raise InputError("`cv` leaves all the rows in one fold.")
        return np.unique(given, return_inverse=True)[1]

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    @cached_property
    def balanced(self) -> Floats:
        return balance(self.weights, self.codes)

    def accuracy(self, right: Flags) -> float:
        return round(min(1.0, float(right @ self.weights / self.weights.sum())), 12)

    def objective(self, right: Flags) -> float:
        return round(self.score(right), 12) if self.score else self.accuracy(right)

    @cached_property
    def stakes(self) -> Floats:
        """How much of the objective rides on each row. Exact where that is a sum over the rows."""
        if self.score is None:
            return self.weights / self.weights.sum()
        whole, stakes = self.objective(self.codes >= 0), self.balanced.copy()
        for code in np.unique(self.codes):
            stakes[self.codes == code] *= max(1e-9, whole - self.objective(self.codes != code))
        return stakes

    def by_unit(self, values: Floats) -> Floats:
        return values if self.units is None else np.bincount(self.units, values).astype(float)

    @cached_property
    def majority(self) -> int:
        """The class that does best as the answer to every row."""
        return int(max(np.unique(self.codes), key=lambda code: self.objective(self.codes == code)))


@dataclass(frozen=True)
class Tuning:
    """The best setting, which for an SVM is its C, and its cross-validated figures."""

    C: float
    accuracy: float
    std: float  # between folds
    folds: int
    objective: float
    rebalanced: bool
    evidence: float = 0.0
    association: float = 0.0


@dataclass(frozen=True)
class Trial:
    """A tuned model, and which rows it gets right, as ones and zeros."""

    tuning: Tuning
    cross_validated: np.ndarray
    nested: np.ndarray  # in each outer fold, with a setting that was tuned on the other folds
    inner: dict[int, float]  # for each outer fold, the objective by which that setting won
    held: np.ndarray | None = None


def balance(weights: Floats, codes: Indices) -> Floats:
    """`weights`, rescaled so that every class weighs the same."""
    return weights / np.bincount(codes, weights)[codes]


def tune(
    predict: Predictor, values: Sequence[float], problem: Problem, outer: Sequence[int] = ()
) -> Trial:
    """The first of the `values` wins a tie. The `outer` folds are also predicted by nesting.

    Under a scorer of its own, equal weights for the classes are tried too: on a rare class, every
    C may give the constant answer.
    """
    codes, folds, every = problem.codes, problem.folds, range(problem.n_folds)
    pairs = {frozenset((a, b)) for a in outer for b in every if a != b and len(every) > 2}
    left_out = [frozenset([fold]) for fold in every] + sorted(pairs, key=sorted)
    trainings = np.array([~np.isin(folds, [*some]) for some in left_out])
    weightings = [problem.weights, problem.balanced][: 2 if problem.score else 1]
    predicted = np.concatenate([predict(trainings, weights) for weights in weightings], axis=1)

    def guesses(*without: int) -> Indices:
        """(settings, rows), each by the model that saw neither its fold nor these."""
        places = np.array([left_out.index(frozenset((fold, *without))) for fold in every])
        return predicted[places[folds], :, np.arange(len(codes))].T

    guessed, nested, inner = guesses(), np.zeros(len(codes)), {}
    for fold in outer:
        choice, inner[fold] = len(values) // 2, 0.0  # two folds leave none to tune on
        if pairs:
            rights = (guesses(fold) == codes) & (folds != fold)
            choice = int(np.argmax(objectives := [*map(problem.objective, rights)]))
            inner[fold] = objectives[choice]
        nested[folds == fold] = (guessed[choice] == codes)[folds == fold]
    best = int(np.argmax([*map(problem.objective, guessed == codes)]))
    right = guessed[best] == codes
    by_fold = np.bincount(folds, right * problem.weights) / np.bincount(folds, problem.weights)
    tuning = Tuning(
        values[best % len(values)],
        problem.accuracy(right),
        float(by_fold.std()),
        len(by_fold),
        problem.objective(right),
        best >= len(values),
        *(round(z, 6) for z in standard_scores(guessed[best], problem)),
    )
    return Trial(tuning, right * 1.0, nested, inner)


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
    error = float(np.linalg.norm(problem.by_unit(residuals))) or np.inf
    gain = float(weights @ right - weights @ (codes == problem.majority))
    return max(0.0, gain / error), float(residuals.sum()) / error

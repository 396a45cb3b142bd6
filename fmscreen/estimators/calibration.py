"""Probabilities from an SVM's decisions, with one slope that is fitted on left-out folds."""

import copy
import itertools
from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.svm import SVC

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen.data.splitting import choose
from fmscreen.validation import qsvm
from fmscreen.validation.machines import Machines
from fmscreen.validation.sample import MAX_ROWS
from fmscreen.validation.tuning import Problem


def fit_slope(kernel: Floats, problem: Problem, C: float) -> float:
    """Platt's scaling without its intercept, which could contradict `predict`."""
    some = np.flatnonzero(choose(problem.codes, min(MAX_ROWS, len(kernel)), problem.seed))
    try:
        folds = np.unique(problem.folds[some], return_inverse=True)[1]
    except InputError:
        return 1.0
    codes, weights, rows = problem.codes[some], problem.weights[some], np.arange(len(some))
    kernel, trainings = kernel[np.ix_(some, some)], folds != np.arange(folds.max() + 1)[:, None]
    decisions = Machines(kernel, codes, trainings * weights, [C]).decisions(kernel)
    n_classes = int(codes.max()) + 1
    margins = _margins(
        ((a, b, own[folds, 0, rows]) for a, b, own in decisions), n_classes, len(rows)
    )
    doubt = 1 / (len(rows) + n_classes)  # so that rows which are all right give no certainty
    targets = doubt + (1 - n_classes * doubt) * np.eye(n_classes)[codes]

    def loss(log_slope: float) -> float:
        return -weights @ (targets * log_softmax(np.exp(log_slope) * margins, axis=1)).sum(axis=1)

    return float(np.exp(minimize_scalar(loss, bounds=(-6, 8), method="bounded").x))


def probabilities(svc: SVC, kernel: Floats, slope: float) -> Floats:
    by_pair, n_classes = copy.copy(svc), len(svc.classes_)
    by_pair.decision_function_shape = "ovo"
    # With more than two classes, scikit-learn's are positive for the first of a pair.
    columns = by_pair.decision_function(kernel).reshape(len(kernel), -1).T
    pairs = zip(itertools.combinations(range(n_classes), 2), columns, strict=True)
    sign = 1 if n_classes == 2 else -1
    margins = _margins(((a, b, sign * own) for (a, b), own in pairs), n_classes, len(kernel))
    # Where no class wins all its pairs, the one that is predicted stays the likeliest.
    rows, predicted = np.arange(len(kernel)), qsvm.predict(svc, kernel)
    behind = margins.argmax(axis=1) != predicted
    margins[rows[behind], predicted[behind]] = margins[behind].max(axis=1) + 1e-9
    return softmax(slope * margins, axis=1)


def _margins(decisions: Iterable[tuple[int, int, Floats]], n_classes: int, n_rows: int) -> Floats:
    """(rows, classes): each class's worst decision against another."""
    margins = np.full((n_classes, n_rows), np.inf)
    for first, second, own in decisions:
        margins[first], margins[second] = np.minimum(margins[[first, second]], [-own, own])
    return margins.T

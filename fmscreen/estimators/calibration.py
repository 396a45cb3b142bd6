"""Probabilities from an SVM's decisions, with one slope that is fitted on left-out folds."""

import copy

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.svm import SVC

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen.data.splitting import choose
from fmscreen.models.margins import class_margins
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
    left_out = np.array([own[folds, 0, rows] for *_, own in decisions])
    margins = class_margins(left_out, n_classes)
    doubt = 1 / (len(rows) + n_classes)  # so that rows which are all right give no certainty
    targets = doubt + (1 - n_classes * doubt) * np.eye(n_classes)[codes]

    def loss(log_slope: float) -> float:
        return -weights @ (targets * log_softmax(np.exp(log_slope) * margins, axis=1)).sum(axis=1)

    return float(np.exp(minimize_scalar(loss, bounds=(-6, 8), method="bounded").x))


def pair_decisions(svc: SVC, kernel: Floats) -> Floats:
    """(pairs, rows), above zero for the later class. With more than two, scikit-learn's are not."""
    by_pair = copy.copy(svc)
    by_pair.decision_function_shape = "ovo"
    decisions = by_pair.decision_function(kernel).reshape(len(kernel), -1).T
    return decisions if len(svc.classes_) == 2 else -decisions


def probabilities(svc: SVC, kernel: Floats, slope: float) -> Floats:
    margins = class_margins(pair_decisions(svc, kernel), len(svc.classes_))
    # Where no class wins all its pairs, the one that is predicted stays the likeliest.
    rows, predicted = np.arange(len(kernel)), qsvm.predict(svc, kernel)
    behind = margins.argmax(axis=1) != predicted
    margins[rows[behind], predicted[behind]] = margins[behind].max(axis=1) + 1e-9
    return softmax(slope * margins, axis=1)

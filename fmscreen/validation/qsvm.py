"""A support vector machine on a precomputed kernel, and closed-form measures of that kernel."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base import threads
from fmscreen._base.arrays import Floats, Indices
from fmscreen._base.errors import InputError
from fmscreen.data import splitting

if TYPE_CHECKING:
    from sklearn.svm import SVC

C_VALUES = (0.1, 1.0, 10.0, 100.0)
FOLDS = 5
RIDGES = (0.01, 1.0)


@dataclass(frozen=True)
class Tuning:
    """The best C, and its cross-validated accuracy."""

    C: float
    accuracy: float
    std: float  # between folds
    folds: int


def balance(weights: Floats, codes: Indices) -> Floats:
    """`weights`, rescaled so that every class weighs the same."""
    return weights / np.bincount(codes, weights)[codes]


def tune(kernel: Floats, y: ArrayLike, weights: Floats | None = None, seed: int = 0) -> Tuning:
    """Cross-validate each of `C_VALUES`; the lowest wins a tie. The seed and y fix the folds."""
    codes = np.unique(y, return_inverse=True)[1]
    weights = np.ones(len(codes)) if weights is None else weights
    weighed = np.flatnonzero(weights)
    n_folds = min(FOLDS, len(weighed))
    folds = splitting.assign_folds(codes[weighed], n_folds, seed)
    # A fidelity kernel has 1 on its diagonal. A larger kernel needs a smaller C to converge.
    values = [C / max(1.0, round(float(kernel.diagonal().mean()), 3)) for C in C_VALUES]
    right, totals = np.zeros((len(C_VALUES), n_folds)), np.bincount(folds, weights[weighed])
    for fold in range(n_folds):
        train, test = weighed[folds != fold], weighed[folds == fold]
        predictions = _predictions(kernel, codes, weights, values, train, test)
        right[:, fold] = (predictions == codes[test]) @ weights[test]
    accuracies = np.minimum(right.sum(axis=1) / totals.sum(), 1.0).round(12)
    best = int(accuracies.argmax())
    std = float(np.std(right[best] / totals))
    return Tuning(values[best], float(accuracies[best]), std, n_folds)


def _predictions(
    kernel: Floats,
    codes: Indices,
    weights: Floats,
    values: list[float],
    train: Indices,
    test: Indices,
) -> Indices:
    """A row of predictions for each C."""
    predictions = np.full((len(values), len(test)), codes[train[0]])
    if not np.ptp(codes[train]):
        return predictions
    columns = kernel.take(train, axis=1)
    inner, outer = columns[train], columns[test]
    lightest = weights[train].min() / weights[train].mean()
    for place, C in enumerate(values):
        threads.checkpoint()
        model = fit(inner, codes[train], C, weights[train])
        predictions[place:] = predict(model, outer)
        if np.abs(model.dual_coef_).max() < 0.999 * C * lightest:
            break  # no multiplier is at its bound, so a larger C gives the same machine
    return predictions


def fit(kernel: Floats, y: ArrayLike, C: float, weights: Floats | None = None) -> "SVC":
    """scikit-learn's SVC. Weights must be positive; only their ratios matter."""
    import sklearn
    from sklearn.svm import SVC

    relative = None if weights is None or not np.ptp(weights) else weights / weights.mean()
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(C=C, kernel="precomputed", random_state=0).fit(kernel, y, relative)


def predict(model: "SVC", kernel: Floats) -> np.ndarray:
    """`model.predict`, which for two classes is one product."""
    if len(model.classes_) > 2:
        return model.predict(kernel)
    decisions = kernel[:, model.support_] @ model.dual_coef_[0] + model.intercept_[0]
    return model.classes_[(decisions >= 0).astype(np.intp)]


def alignment(kernel: Floats, codes: Indices) -> float:
    """The cosine between the centred kernel and the centred kernel of the labels."""
    targets = np.eye(codes.max() + 1)[codes]
    targets -= targets.mean(axis=0)
    means = kernel.mean(axis=0)
    centred = kernel - means - (means - means.mean())[:, None]
    size = np.linalg.norm(centred)
    if size <= 1e-12 * np.linalg.norm(kernel):  # a constant map
        return 0.0
    return float(np.vdot(targets, centred @ targets) / size / np.linalg.norm(targets.T @ targets))


def leave_one_out(kernel: Floats, codes: Indices, weights: Floats) -> tuple[float, float]:
    """The accuracy and the squared hinge loss of kernel ridge, at the ridge with the least loss.

    With G = (K + 1 + ridge / weights)^-1, leaving row i out predicts t_i - (G t)_i / G_ii.
    """
    from scipy.linalg import lapack

    targets, found = 2 * np.eye(codes.max() + 1)[codes] - 1, []
    for ridge in RIDGES:
        system = kernel / (kernel.diagonal().mean() or 1.0) + 1.0
        system.flat[:: len(system) + 1] += ridge * weights.mean() / weights
        factor, failed = lapack.dpotrf(system.T, lower=True, overwrite_a=True)
        if failed:
            continue
        root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        guesses = targets - root.T @ (root @ targets) / np.einsum("ij,ij->j", root, root)[:, None]
        losses = np.square(np.maximum(0, 1 - guesses * targets)).mean(axis=1)
        right = guesses.argmax(axis=1) == codes
        found.append([float(np.average(one, weights=weights)) for one in (losses, right)])
    if not found:
        raise InputError("The map's kernel is not positive semi-definite, so it is no kernel.")
    loss, accuracy = min(found)
    return accuracy, loss

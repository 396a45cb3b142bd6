"""A support vector machine on a precomputed kernel, and closed-form measures of that kernel."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base import threads
from fmscreen._base.arrays import Floats, Indices
from fmscreen._base.errors import InputError
from fmscreen.validation import tuning

if TYPE_CHECKING:
    from sklearn.svm import SVC

RIDGES = (0.01, 1.0)
STEPS_PER_ROW = 200  # of the solver, which usually needs a few, and on some kernels never ends


def tune(kernel: Floats, problem: tuning.Problem, patience: int = STEPS_PER_ROW) -> tuning.Tuning:
    # A fidelity kernel has 1 on its diagonal. A larger kernel needs a smaller C to converge.
    values = [C / max(1.0, round(float(kernel.diagonal().mean()), 3)) for C in tuning.C_VALUES]

    def predictions(train: Indices, test: Indices, weights: Floats) -> Indices:
        inner, outer = (kernel[np.ix_(rows, train)] for rows in (train, test))
        lightest = weights[train].min() / weights[train].mean()
        guesses = np.empty((len(values), len(test)), np.intp)
        for place, C in enumerate(values):
            threads.checkpoint()
            model = fit(inner, problem.codes[train], C, weights[train], patience)
            guesses[place:] = predict(model, outer)
            if np.abs(model.dual_coef_).max() < 0.999 * C * lightest:
                break  # no multiplier is at its bound, so a larger C gives the same machine
        return guesses

    return tuning.tune(predictions, values, problem)


def fit(
    kernel: Floats,
    y: ArrayLike,
    C: float,
    weights: Floats | None = None,
    patience: int = STEPS_PER_ROW,
) -> "SVC":
    """scikit-learn's SVC. Weights must be positive; only their ratios matter."""
    import sklearn
    from sklearn.svm import SVC

    relative = None if weights is None or not np.ptp(weights) else weights / weights.mean()
    model = SVC(
        C=C, kernel="precomputed", random_state=0, max_iter=patience * max(100, len(kernel))
    )
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return model.fit(kernel, y, relative)


@contextlib.contextmanager
def bounded_fits() -> Iterator[None]:
    """A fit that meets its bound is judged as it stands, so that is nothing to warn of."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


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


def leave_one_out(
    kernel: Floats, codes: Indices, weights: Floats, units: Indices | None = None
) -> tuple[float, float]:
    """The accuracy and the squared hinge loss of kernel ridge, at the ridge with the least loss.

    With G = (K + 1 + ridge / weights)^-1, leaving row i out predicts t_i - (G t)_i / G_ii. A unit
    is left out whole, by the same formula on its block of G.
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
        duals = root.T @ (root @ targets)
        guesses = targets - duals / np.einsum("ij,ij->j", root, root)[:, None]
        for unit in () if units is None else np.flatnonzero(np.bincount(units) > 1):
            block = root[:, rows := np.flatnonzero(units == unit)]
            guesses[rows] = targets[rows] - np.linalg.solve(block.T @ block, duals[rows])
        losses = np.square(np.maximum(0, 1 - guesses * targets)).mean(axis=1)
        right = guesses.argmax(axis=1) == codes
        found.append([float(np.average(one, weights=weights)) for one in (losses, right)])
    if not found:
        raise InputError("The map's kernel is not positive semi-definite, so it is no kernel.")
    loss, accuracy = min(found)
    return accuracy, loss

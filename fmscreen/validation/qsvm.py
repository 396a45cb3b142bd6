"""A support vector machine on a precomputed kernel: tuned, and then fitted by scikit-learn."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen.validation import tuning
from fmscreen.validation.machines import STEPS_PER_ROW, Machines

if TYPE_CHECKING:
    from sklearn.svm import SVC


def tune(
    kernel: Floats,
    problem: tuning.Problem,
    values: Sequence[float] | None = None,
    outer: Sequence[int] = (),
) -> tuning.Trial:
    """Over these `values` of C, or the usual ones."""
    values = values or usual_values(kernel)

    def predictions(trainings: Flags, weights: Floats) -> Indices:
        return Machines(kernel, problem.codes, trainings * weights, values).predict(kernel)

    return tuning.tune(predictions, values, problem, outer)


def usual_values(kernel: Floats) -> list[float]:
    """A fidelity kernel has 1 on its diagonal. A larger kernel needs a smaller C to converge."""
    return [C / max(1.0, round(float(kernel.diagonal().mean()), 3)) for C in tuning.C_VALUES]


def fit(
    kernel: Floats,
    y: ArrayLike,
    C: float,
    weights: Floats | None = None,
    patience: int = STEPS_PER_ROW,
) -> SVC:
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


def predict(model: SVC, kernel: Floats) -> np.ndarray:
    """`model.predict`, which for two classes is one product."""
    if len(model.classes_) > 2:
        return model.predict(kernel)
    decisions = kernel[:, model.support_] @ model.dual_coef_[0] + model.intercept_[0]
    return model.classes_[(decisions >= 0).astype(np.intp)]

"""What the classifiers share: weighted rows, and a QSVM on the chosen map."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_class_weight

from fmscreen._base import threads
from fmscreen._base.arrays import Floats, Indices
from fmscreen._base.errors import InputError
from fmscreen.data.convert import TableLike
from fmscreen.data.labels import as_weights
from fmscreen.data.units import units_of
from fmscreen.estimators import calibration
from fmscreen.estimators.base import ScreeningEstimator
from fmscreen.options import FINALISTS
from fmscreen.results.records import Confirmation
from fmscreen.validation import qsvm
from fmscreen.validation.machines import STEPS_PER_ROW, designed_patience
from fmscreen.validation.tuning import Problem, balance

BLOCK_VALUES = 1 << 22  # of a kernel, made at once


class Lesson(NamedTuple):
    """What `fit` was given. All but `X` are for the `used` rows alone."""

    X: TableLike
    used: Indices
    codes: Indices
    weights: Floats
    groups: np.ndarray | None

    def take(self, rows: np.ndarray) -> Lesson:
        groups = None if self.groups is None else self.groups[rows]
        return Lesson(self.X, self.used[rows], self.codes[rows], self.weights[rows], groups)


class Trained(NamedTuple):
    svc: SVC
    rows: Floats  # as the map takes them
    slope: float  # from decisions to probabilities


@dataclass(repr=False, eq=False)
class TrainingEstimator(ClassifierMixin, ScreeningEstimator):
    _: KW_ONLY
    confirm: int | None = FINALISTS
    class_weight: Mapping[Any, float] | str | None = None

    def _screened(
        self,
        X: TableLike,
        y: np.ndarray,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> tuple[Lesson, Floats]:
        """Choose the map, for checked rows. They come back as it takes them."""
        weights = np.ones(len(y)) if sample_weight is None else as_weights(sample_weight, len(y))
        if self.class_weight is not None:
            sample_weight = weights = weights * _class_weights(self.class_weight, y, weights)
        rows, used = self._screen(X, y, sample_weight, groups), np.flatnonzero(weights)
        self.classes_, codes = np.unique(y[used], return_inverse=True)
        own = None if groups is None else np.asarray(groups).ravel()[used]
        return Lesson(X, used, codes, weights[used], own), rows

    def _train(self, lesson: Lesson, rows: Floats) -> Trained:
        """A QSVM on the chosen map."""
        (_, used, codes, weights, groups), options = lesson, self.ranking_.options
        rows, training, confirmed = rows[used], self.ranking_.training, self._confirmation()
        if (training and training.scorer.balanced) or (confirmed and confirmed.rebalanced):
            weights = balance(weights, codes)
        kernel = np.empty((len(rows), len(rows)))
        for span in _spans(len(rows), len(rows)):  # each part below the diagonal, and its mirror
            kernel[span, : span.stop] = made = self._kernel(rows[span], rows[: span.stop])
            kernel[: span.start, span] = made[:, : span.start].T
        units = units_of(rows, codes, groups, self.copies == "once")
        cv = options.cv if isinstance(options.cv, int) else np.array(options.cv)[used]
        problem, trained = Problem(codes, weights, units, options.random_state, cv=cv), []

        def train(_: None) -> None:
            C = (confirmed or qsvm.tune(kernel, problem, options.C).tuning).C
            patience = designed_patience(len(rows)) if self.ranking_.design else STEPS_PER_ROW
            svc = qsvm.fit(kernel, codes, C, weights, patience)
            trained.append(Trained(svc, rows, calibration.fit_slope(kernel, problem, C)))

        with qsvm.bounded_fits():
            threads.for_each(lambda: train, [None], 1, deaf=True)
        return trained[0]

    def _confirmation(self) -> Confirmation | None:
        """It says how to train the chosen map's QSVM."""
        return self.result_.confirmation

    def _on_kernel(
        self, function: Callable[[Floats], np.ndarray], rows: Floats, svc: SVC, known: Floats
    ) -> np.ndarray:
        """`function` of the kernel against the `known` rows. Only the support vectors' columns are
        read, or computed."""
        outputs = []
        for span in _spans(len(rows), len(known)):
            kernel = np.zeros((len(rows[span]), len(known)))
            kernel[:, svc.support_] = self._kernel(rows[span], known[svc.support_])
            outputs.append(function(kernel))
        return np.concatenate(outputs)


def _spans(n_rows: int, n_columns: int) -> list[slice]:
    step = max(256, BLOCK_VALUES // n_columns)
    return [slice(first, first + step) for first in range(0, n_rows, step)]


def _class_weights(
    class_weight: Mapping[Any, float] | str, y: np.ndarray, weights: Floats
) -> Floats:
    """Each row's factor. "balanced" evens out the classes' total weights."""
    classes, codes = np.unique(y, return_inverse=True)
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights)
        return (weights.sum() / len(classes) / np.where(totals > 0, totals, np.inf))[codes]
    try:
        return compute_class_weight(class_weight, classes=classes, y=y)[codes]
    except (TypeError, ValueError) as error:
        raise InputError(f"class_weight must be 'balanced' or a dict by class. {error}") from None

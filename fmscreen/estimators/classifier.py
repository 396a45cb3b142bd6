"""A classifier that screens, trains the best survivors, and predicts with the winner."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from fmscreen._base import threads
from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError, TooLargeError
from fmscreen._base.public import public
from fmscreen.data.convert import TableLike
from fmscreen.data.labels import as_weights
from fmscreen.data.units import units_of
from fmscreen.estimators import calibration
from fmscreen.estimators.base import ScreeningEstimator
from fmscreen.options import FINALISTS
from fmscreen.validation import qsvm
from fmscreen.validation.tuning import Problem, balance

BLOCK_VALUES = 1 << 22  # of a kernel, made at once


@public()
@dataclass(repr=False, eq=False)
class ScreenedSVC(ClassifierMixin, ScreeningEstimator):
    """Screens `maps`, cross-validates a QSVM for `confirm` finalists, and refits the pick.

    `class_weight` is as for SVC, and weighs the screening too. The other parameters are those of
    `fmscreen.screen`, and `cv` may also be a splitter. If no map reaches `threshold`, it warns and
    trains the best, or with `if_none_kept="raise"` raises. Fitting sets `ranking_`, `result_`,
    `feature_map_`, `gamma_`, `svc_` and `classes_`.
    """

    _: KW_ONLY
    confirm: int | None = FINALISTS
    class_weight: Mapping[Any, float] | str | None = None
    _essential = "svc_"

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        X, y = self._checked_pair(X, y, sample_weight)
        if isinstance(self.memory, int) and 8 * len(y) ** 2 > self.memory:
            raise TooLargeError(
                f"The kernel of {len(y):,} rows takes {8 * len(y) ** 2 / 2**30:.3g} GiB, which is "
                "over `memory`. Fit on a sample, or use FeatureMapScreen and a linear classifier."
            )
        weights = np.ones(len(y)) if sample_weight is None else as_weights(sample_weight, len(y))
        if self.class_weight is not None:
            sample_weight = weights = weights * _class_weights(self.class_weight, y, weights)
        rows, used = self._screen(X, y, sample_weight, groups), weights > 0
        self._training_rows, y, weights = rows[used], y[used], weights[used]
        self.classes_, codes = np.unique(y, return_inverse=True)
        training, confirmed = self.ranking_.training, self.result_.confirmation
        if (training and training.scorer.balanced) or (confirmed and confirmed.rebalanced):
            weights = balance(weights, codes)
        kernel = np.empty((len(y), len(y)))
        for span in self._spans(len(y)):
            kernel[span] = self._kernel(self._training_rows[span], self._training_rows)
        own, options = (
            None if groups is None else np.asarray(groups).ravel()[used],
            self.ranking_.options,
        )
        units = units_of(self._training_rows, codes, own, self.copies == "once")
        cv = options.cv if isinstance(options.cv, int) else np.array(options.cv)[used]
        problem = Problem(codes, weights, units, options.random_state, cv=cv)

        def train(_: None) -> None:
            C = (confirmed or qsvm.tune(kernel, problem, options.C).tuning).C
            self.svc_ = qsvm.fit(kernel, codes, C, weights)
            self._slope = calibration.fit_slope(kernel, problem, C)

        with qsvm.bounded_fits():
            threads.for_each(lambda: train, [None], 1, deaf=True)
        return self

    def predict_proba(self, X: TableLike) -> Floats:
        """Calibrated on left-out folds. The likeliest class is the one that `predict` gives."""
        check_is_fitted(self)
        if (slope := self._slope) is None:
            raise InputError("This model was saved without probabilities. Fit it again.")
        return self._apply(lambda kernel: calibration.probabilities(self.svc_, kernel, slope), X)

    def predict(self, X: TableLike) -> np.ndarray:
        codes = self._apply(lambda kernel: qsvm.predict(self.svc_, kernel), X)
        return self.classes_[codes]

    def decision_function(self, X: TableLike) -> Floats:
        return self._apply(lambda kernel: self.svc_.decision_function(kernel), X)

    def _apply(self, function: Callable[[Floats], np.ndarray], X: TableLike) -> np.ndarray:
        """`function` of the kernel. Only the support vectors' columns are read, or computed."""
        rows, outputs = self._rows(X), []
        support = self.svc_.support_
        for span in self._spans(len(rows)):
            kernel = np.zeros((len(rows[span]), len(self._training_rows)))
            kernel[:, support] = self._kernel(rows[span], self._training_rows[support])
            outputs.append(function(kernel))
        return np.concatenate(outputs)

    def _spans(self, n_rows: int) -> list[slice]:
        step = max(256, BLOCK_VALUES // len(self._training_rows))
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

"""A classifier that screens, trains the best survivors, and predicts with the winner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError, TooLargeError
from fmscreen._base.public import public
from fmscreen.data.convert import TableLike
from fmscreen.estimators import calibration
from fmscreen.estimators.training import TrainingEstimator
from fmscreen.validation import qsvm


@public()
@dataclass(repr=False, eq=False)
class ScreenedSVC(TrainingEstimator):
    """Screens `maps`, cross-validates a QSVM for `confirm` finalists, and refits the pick.

    `class_weight` is as for SVC, and weighs the screening too. The other parameters are those of
    `fmscreen.screen`, and `cv` may also be a splitter. If no map reaches `threshold`, it warns and
    trains the best, or with `if_none_kept="raise"` raises. Fitting sets `ranking_`, `result_`,
    `feature_map_`, `gamma_`, `svc_` and `classes_`.
    """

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
        lesson, rows = self._screened(X, y, sample_weight, groups)
        self.svc_, self._training_rows, self._slope = self._train(lesson, rows)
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
        return self._on_kernel(function, self._rows(X), self.svc_, self._training_rows)

"""A classifier that screens, trains the best survivors, and predicts with the winner."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from fmscreen._base import threads
from fmscreen._base.arrays import Floats
from fmscreen._base.errors import TooLargeError
from fmscreen._base.public import public
from fmscreen.data.convert import TableLike
from fmscreen.data.units import units_of
from fmscreen.estimators.base import ScreeningEstimator
from fmscreen.results.records import Confirmation
from fmscreen.validation import qsvm
from fmscreen.validation.tuning import Problem, Tuning, balance

BLOCK_VALUES = 1 << 22  # of a kernel, made at once


@public()
@dataclass(repr=False, eq=False)
class ScreenedSVC(ClassifierMixin, ScreeningEstimator):
    """Screens `maps`, cross-validates a QSVM for `confirm` survivors, and refits the winner.

    The other parameters are those of `fmscreen.screen`. With no `threshold`, survivors are taken by
    rank. If no map reaches it, it warns and trains the best, or with `if_none_kept="raise"` raises.
    Fitting sets `ranking_`, `result_`, `feature_map_`, `svc_` and `classes_`.
    """

    _: KW_ONLY
    confirm: int | None = 5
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
        rows = self._screen(X, y, sample_weight, groups)
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        used = weights > 0
        self._training_rows, y, weights = rows[used], y[used], weights[used]
        self.classes_, codes = np.unique(y, return_inverse=True)
        training, seed = self.ranking_.training, self.ranking_.options.random_state
        confirmed = self.result_.confirmation
        if (training and training.scorer.balanced) or (confirmed and confirmed.rebalanced):
            weights = balance(weights, codes)
        kernel = np.empty((len(y), len(y)))
        for span in self._spans(len(y)):
            kernel[span] = self.feature_map_.kernel(self._training_rows[span], self._training_rows)

        def train(_: None) -> None:
            tuned: Confirmation | Tuning | None = confirmed
            if tuned is None:
                own = None if groups is None else np.asarray(groups).ravel()[used]
                units = units_of(self._training_rows, codes, own, self.copies == "once")
                tuned = qsvm.tune(kernel, Problem(codes, weights, units, seed))
            self.svc_ = qsvm.fit(kernel, codes, tuned.C, weights)

        with qsvm.bounded_fits():
            threads.for_each(lambda: train, [None], 1, deaf=True)
        return self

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
            kernel[:, support] = self.feature_map_.kernel(rows[span], self._training_rows[support])
            outputs.append(function(kernel))
        return np.concatenate(outputs)

    def _spans(self, n_rows: int) -> list[slice]:
        step = max(256, BLOCK_VALUES // len(self._training_rows))
        return [slice(first, first + step) for first in range(0, n_rows, step)]

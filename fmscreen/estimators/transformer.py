"""A transformer that outputs the best map's best axes, or its kernel."""

import itertools
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from fmscreen._base.arrays import Floats
from fmscreen._base.public import public
from fmscreen._base.specs import require
from fmscreen.data.convert import TableLike
from fmscreen.estimators.base import ScreeningEstimator
from fmscreen.maps.axes import CONSTANT


@public()
@dataclass(repr=False, eq=False)
class FeatureMapScreen(TransformerMixin, ScreeningEstimator):
    """Screens `maps` in `fit`, and transforms rows with the best one.

    With `output="axes"`, the columns are its `top` best axes for each pair of classes, named as in
    "X0 Z3". With `output="kernel"`, they are its kernel against each training row, for
    `SVC(kernel="precomputed")`. The other parameters are those of `fmscreen.screen`.

    If no map reaches `threshold`, it warns and uses the best, unless `if_none_kept="raise"`.
    Fitting sets `ranking_`, `result_`, `feature_map_`, `gamma_` and `axes_`.
    """

    _: KW_ONLY
    output: Literal["axes", "kernel"] = "axes"
    top: int = 8
    _essential = "axes_"

    def fit(
        self,
        X: TableLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        require(self.output in ("axes", "kernel"), "output", self.output, "'axes' or 'kernel'")
        rows = self._screen(*self._checked_pair(X, y, sample_weight), sample_weight, groups)
        by_place = itertools.zip_longest(*(pair.top_axes for pair in self.result_.pairs))
        axes = filter(None, itertools.chain.from_iterable(by_place))
        self.axes_ = list(dict.fromkeys(axes)) or [CONSTANT]
        self._training_rows = rows.copy() if self.output == "kernel" else None
        return self

    def transform(self, X: TableLike) -> Floats:
        rows = self._rows(X)
        if self._training_rows is None:
            return self.feature_map_.expectations(rows, self.axes_)
        return self._kernel(rows, self._training_rows)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # checks them, and the fit
        rows = self._training_rows
        names = self.axes_ if rows is None else [f"kernel{row}" for row in range(len(rows))]
        return np.array(names, object)

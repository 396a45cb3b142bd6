"""What the estimators share: the options of `screen`, and choosing a map with them."""

import dataclasses
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fmscreen.arrays import Floats
from fmscreen.errors import InputError
from fmscreen.maps.states import DEFAULT_MEMORY
from fmscreen.results import Result
from fmscreen.screening import screen
from fmscreen.specs import require


@dataclass(repr=False, eq=False)
class Screener(BaseEstimator):
    """The fields are constructor parameters. All but `if_none_kept` are those of `screen`."""

    maps: Any = None
    threshold: float | None = None
    _: KW_ONLY
    if_none_kept: Literal["warn", "raise"] = "warn"
    preprocess: bool | None = None  # None: only for the default catalogue
    qubits: int | None = None
    raw: bool = False
    sampler: Any = "auto"
    scorer: Any = "accuracy"
    positive: Any = None
    max_weight: int | None = None
    fast: bool = False
    top: int = 1
    holdout: float | None = None
    confirm: int | None = None
    shots: int | None = None
    device: Any = None
    delta: float = 0.05
    random_state: Any = 0
    n_jobs: int | None = None
    memory: int = DEFAULT_MEMORY
    scheduler: str | None = None
    resume: Any = None
    plugins: Any = ()
    host: Any = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        inputs = tags.input_tags
        inputs.allow_nan = inputs.string = self._preprocesses
        return tags

    @property
    def _preprocesses(self) -> bool:
        return self.maps is None if self.preprocess is None else bool(self.preprocess)

    def _checked(self, X: Any, reset: bool) -> Any:
        if not self._preprocesses:
            return validate_data(self, X, reset=reset, dtype=np.float64)
        if hasattr(X, "iloc"):  # an array would lose its categories
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)

    def _checked_pair(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, np.ndarray]:
        if y is None:
            name = type(self).__name__
            raise InputError(f"{name} requires y to be passed, but the target y is None.")
        X, y = self._checked(X, reset=True), column_or_1d(y, warn=True)
        check_classification_targets(y)
        weights = np.asarray(sample_weight)
        if len(np.unique(y[weights != 0] if weights.shape == y.shape else y)) < 2:
            raise InputError(
                "y has one class at most with a weight above zero; screening needs two."
            )
        return X, y

    def _screen(self, X: Any, y: np.ndarray, sample_weight: Any) -> Floats:
        """Set `ranking_`, `result_` and `feature_map_`. Returns the rows as that map takes them."""
        options = {field.name: getattr(self, field.name) for field in dataclasses.fields(Screener)}
        policy = options.pop("if_none_kept")
        require(policy in ("warn", "raise"), "if_none_kept", policy, "'warn' or 'raise'")
        options |= {"preprocess": self._preprocesses, "sample_weight": sample_weight}
        ranking = screen(X=X, y=y, **options)
        best = ranking.recommended or ranking[0]
        if best.feature_map is None or best.verdict == "error":
            raise InputError(f"Every map failed. The first, {best.name!r}: {best.error}")
        if self.threshold is not None and not ranking.kept:
            self._none_kept(best)
        if failed := [result for result in ranking if result.verdict == "error"]:
            warnings.warn(
                f"{len(failed)} of {len(ranking)} maps failed; see `ranking_`. The first, "
                f"{failed[0].name!r}: {failed[0].error}",
                stacklevel=3,
            )
        self.ranking_, self.feature_map_ = ranking, best.feature_map
        self.result_ = dataclasses.replace(best, feature_map=None)
        return self._prepared(X)

    def _none_kept(self, best: Result) -> None:
        fact = (
            f"No map reaches the threshold of {self.threshold:g}; the best is {best.name!r}, at "
            f"{best.score:.3f}."
        )
        if self.if_none_kept == "raise":
            raise InputError(f"{fact} Lower the threshold, or screen other maps.")
        warnings.warn(f"{fact} It is used all the same.", stacklevel=4)

    def _prepared(self, X: Any) -> Floats:
        assert self.ranking_.features is not None
        return self.ranking_.features.for_map(self.feature_map_, X)

    def _rows(self, X: Any) -> Floats:
        """New rows, as the chosen map takes them."""
        check_is_fitted(self)
        return self._prepared(self._checked(X, reset=False))

"""What the estimators share: the options of `screen`, and choosing a map with them."""

import dataclasses
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.model_selection import check_cv
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen._base.plain import Json
from fmscreen._base.specs import require
from fmscreen.api.calls import screen
from fmscreen.data.convert import TableLike
from fmscreen.data.table import Table, clean_names, position_names
from fmscreen.estimators.saving import Saveable
from fmscreen.maps.base import FeatureMap
from fmscreen.options import Settings
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Result
from fmscreen.validation.entrants import usual_gamma

_OPTIONS = [
    field
    for field in dataclasses.fields(Settings)
    if field.name not in ("sample_weight", "groups", "test", "progress", "confirm_progress")
]
# scikit-learn wants parameters that can be set, and that are not checked before `fit`.
_SettingsAsParameters: Any = dataclasses.make_dataclass(
    "_SettingsAsParameters",
    [("maps", object, None), *((field.name, field.type, field.default) for field in _OPTIONS)],
    kw_only=True,
    repr=False,
    eq=False,
)


@dataclass(repr=False, eq=False)
class ScreeningEstimator(_SettingsAsParameters, Saveable, BaseEstimator):
    """The fields are constructor parameters. All but `if_none_kept` are those of `screen`."""

    maps: object = None
    threshold: float | None = None
    _: KW_ONLY
    if_none_kept: Literal["warn", "raise"] = "warn"
    preprocess: bool | None = None  # None: only for the default catalogue

    def __sklearn_clone__(self) -> Self:
        """Modules and connections cannot be copied, so they are shared."""
        shared = {name: getattr(self, name) for name in ("plugins", "scheduler", "device")}
        bare = object.__new__(type(self))
        bare.__dict__.update(vars(self) | dict.fromkeys(shared))
        clone = super(ScreeningEstimator, bare).__sklearn_clone__()
        vars(clone).update(shared)
        return clone

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        inputs = tags.input_tags
        inputs.allow_nan = inputs.string = self._preprocesses
        return tags

    @property
    def column_names_(self) -> list[str]:
        """Those of the table that was fitted, or "column 0" and so on if it had none."""
        check_is_fitted(self)
        return clean_names(getattr(self, "feature_names_in_", position_names(self.n_features_in_)))

    @property
    def _preprocesses(self) -> bool:
        if self.prepare is not None:
            return True
        return self.maps is None if self.preprocess is None else bool(self.preprocess)

    def _checked(self, X: TableLike, reset: bool) -> TableLike:
        if not (self._preprocesses if reset else self.ranking_.options.preprocess):
            return validate_data(self, X, reset=reset, dtype=np.float64)
        if hasattr(X, "iloc"):  # an array would lose its categories
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)

    def _checked_pair(
        self, X: TableLike, y: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> tuple[TableLike, np.ndarray]:
        if y is None:
            name = type(self).__name__
            raise InputError(f"{name} requires y to be passed, but the target y is None.")
        X, labels = self._checked(X, reset=True), column_or_1d(y, warn=True)
        check_classification_targets(labels)
        weights = np.asarray(sample_weight)
        if len(np.unique(labels[weights != 0] if weights.shape == labels.shape else labels)) < 2:
            raise InputError(
                "y has one class at most with a weight above zero; screening needs two."
            )
        return X, labels

    def _screen(
        self, X: TableLike, y: np.ndarray, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> Floats:
        """Choose the map and its kernel. Returns the rows as that map takes them."""
        self._require_parameters()
        options, policy = self._screening_options(), self.if_none_kept
        require(policy in ("warn", "raise"), "if_none_kept", policy, "'warn' or 'raise'")
        options |= {
            "preprocess": self._preprocesses,
            "sample_weight": sample_weight,
            "groups": groups,
        }
        ranking = self._rank(X, y, options | {"cv": _folds_of(self.cv, X, y, groups)})
        best = ranking.pick or ranking[0]
        if best.feature_map is None or best.verdict == "error":
            raise InputError(f"Every map failed. The first, {best.name!r}: {best.error}")
        if self.threshold is not None and not ranking.kept:
            self._none_kept(best)
        if ranking.pick and not ranking.learned:
            warnings.warn(
                "Nothing was learned: no QSVM is shown to beat the majority class. The best, "
                f"{best.name!r}, is used all the same; see `ranking_.notes`.",
                stacklevel=3,
            )
        if failed := [result for result in ranking if result.verdict == "error"]:
            warnings.warn(
                f"{len(failed)} of {len(ranking)} maps failed; see `ranking_`. The first, "
                f"{failed[0].name!r}: {failed[0].error}",
                stacklevel=3,
            )
        self.ranking_ = ranking
        return self._adopt(best, X)

    def _rank(self, X: TableLike, y: np.ndarray, options: Json) -> Ranking:
        return screen(self.maps, X, y, **options)

    def _screening_options(self) -> Json:
        return {field.name: getattr(self, field.name) for field in _OPTIONS}

    def _adopt(self, result: Result, X: TableLike) -> Floats:
        """Make this the chosen map. Returns the rows as it takes them."""
        assert result.feature_map is not None
        self._choose(self.ranking_, result, result.feature_map)
        rows = self.ranking_.prepare(result.name, X)
        self.gamma_ = result.confirmation.gamma if result.confirmation else None
        if self.kernel == "projected" and not result.confirmation:
            self.gamma_ = usual_gamma(result.feature_map, rows)
        return rows

    def _kernel(self, X: Floats, Y: Floats) -> Floats:
        if self.gamma_ is None:
            return self.feature_map_.kernel(X, Y)
        # A plugin's own `kernel` may know only the fidelity.
        return FeatureMap.kernel(self.feature_map_, X, Y, "projected", self.gamma_)

    def _none_kept(self, best: Result) -> None:
        luck = " and its chance level" * ((best.score or 0) >= (self.threshold or 0))
        fact = (
            f"No map reaches the threshold of {self.threshold:g}{luck}; the best is "
            f"{best.name!r}, at {best.score:.3f}."
        )
        if self.if_none_kept == "raise":
            raise InputError(f"{fact} Lower the threshold, or screen other maps.")
        warnings.warn(f"{fact} It is used all the same.", stacklevel=4)

    def _rows(self, X: TableLike) -> Floats:
        """New rows, as the chosen map takes them."""
        check_is_fitted(self)
        checked = X if isinstance(X, Table) else self._checked(X, reset=False)
        return self.ranking_.prepare(self.result_.name, checked)


def _folds_of(cv: Any, X: TableLike, y: np.ndarray, groups: ArrayLike | None) -> Any:
    """A splitter, or a list of splits, as each row's fold. Anything else is for `screen`."""
    listed = isinstance(cv, list | tuple) and all(isinstance(one, list | tuple) for one in cv)
    if isinstance(cv, str) or not (listed or hasattr(cv, "split") or hasattr(cv, "__next__")):
        return cv
    folds, tested, whole = np.zeros(len(y), int), np.zeros(len(y), int), True
    for fold, (train, test) in enumerate(check_cv(cv).split(X, y, groups)):
        folds[test] = fold
        tested[test] += 1
        whole &= len(train) + len(test) == len(y)
    if not whole or (tested != 1).any():
        raise InputError(
            "`cv` must test each row once, and train on all the others, as KFold and GroupKFold "
            "do. For rows in order of time, screen with `test` instead."
        )
    return folds

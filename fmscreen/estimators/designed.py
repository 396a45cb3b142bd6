"""A classifier that designs its own map."""

import warnings
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from fmscreen._base.arrays import Floats
from fmscreen._base.plain import Json
from fmscreen._base.public import public
from fmscreen.api.designing import SCREENING_ONLY, Commission, Studio, design
from fmscreen.data.convert import TableLike, as_table
from fmscreen.data.labels import as_weights, encode_labels
from fmscreen.data.units import as_groups, units_of
from fmscreen.designing.contract import Designer
from fmscreen.estimators.classifier import ScreenedSVC
from fmscreen.options import BUDGET, FOLDS, HOLDOUT, Limits, Settings
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Confirmation, Result

REFIT = "refit"  # the name of the map from every row
_DESIGNING = ("maps", "depth", "two_qubit_gates", "coupling", "designer", "budget")


def _fixed(default: object) -> Any:
    """A parameter of `ScreenedSVC` that this class does not take."""
    return field(default=default, init=False)


@public()
@dataclass(repr=False, eq=False)
class DesignedSVC(ScreenedSVC):
    """Designs a map as `fmscreen.design` does, whose parameters it takes, and trains a QSVM on it.

    `ranking_` is that design, judged on its `holdout`. With `refit`, the search then runs again on
    every row, and `result_` and `feature_map_` are its best map. So the figures of `ranking_` are
    of the same procedure on fewer rows.
    """

    qubits: int = Limits.qubits
    _: KW_ONLY
    maps: object = None
    depth: int | None = None
    two_qubit_gates: int | None = None
    coupling: object = None
    designer: str | Designer = "staged"
    budget: int = BUDGET
    holdout: float = HOLDOUT
    refit: bool = True
    preprocess: bool = True

    threshold: float | None = _fixed(None)
    if_none_kept: Any = field(default="warn", init=False)
    fast: bool = _fixed(False)
    shots: int | None = _fixed(None)
    delta: float = _fixed(Settings.delta)
    device: object = _fixed(None)
    certify: int | None = _fixed(None)
    kernel: str = _fixed(Settings.kernel)
    C: object = _fixed(None)
    cv: int = _fixed(FOLDS)

    def _rank(self, X: TableLike, y: np.ndarray, options: Json) -> Ranking:
        options = {key: value for key, value in options.items() if key not in SCREENING_ONLY}
        own = {name: getattr(self, name) for name in _DESIGNING}
        ranking = design(**_testable(X, y, options), **own)
        run = ranking.design
        assert run is not None
        if self.refit and not run.stopped:
            commission = Commission(self.maps, run.limits, self.designer, self.budget)
            options |= {"holdout": None, "random_state": ranking.options.random_state}
            del options["qubits"]
            try:
                result, served = Studio(X, y, commission, options).refit(REFIT)
            except KeyboardInterrupt:
                run = replace(run, stopped=True)
            else:
                preprocessing = ranking.preprocessing + served
                return replace(
                    ranking, design=replace(run, refit=result), preprocessing=preprocessing
                )
        if run.stopped:
            warnings.warn("The search was interrupted. The best map so far is used.", stacklevel=5)
        return replace(ranking, design=run)

    def _adopt(self, result: Result, X: TableLike) -> Floats:
        run = self.ranking_.design
        return super()._adopt(run.refit if run and run.refit else result, X)

    def _confirmation(self) -> Confirmation | None:
        judged = self.ranking_.pick.confirmation if self.ranking_.pick else None
        return judged and replace(judged, C=self.result_.details.get("C", judged.C))


def _testable(X: TableLike, y: np.ndarray, options: Json) -> Json:
    """The arguments of `design`, without the rows that no hold-out could test: those of no weight,
    and a class's only row or group."""
    weights, codes = as_weights(options["sample_weight"], len(y)), encode_labels(y)[1]
    groups = None if options["groups"] is None else as_groups(options["groups"], len(y))
    units = units_of(as_table(X), codes, groups, options["copies"] == "once")
    pairs = np.c_[codes, np.arange(len(y)) if units is None else units][weights > 0]
    counts = np.bincount(np.unique(pairs, axis=0)[:, 0], minlength=codes.max() + 1)
    kept = np.flatnonzero((weights > 0) & (counts[codes] > 1))
    by_row = {"X": X, "y": y, **{name: options[name] for name in ("sample_weight", "groups")}}
    if len(kept) == len(y) or len(np.unique(codes[kept])) < 2:
        return options | by_row
    return options | {k: None if v is None else _safe_indexing(v, kept) for k, v in by_row.items()}

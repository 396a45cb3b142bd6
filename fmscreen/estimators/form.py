"""An estimator as versioned plain data. It names nothing of fmscreen's code that could move."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.svm import SVC

from fmscreen._base.errors import InputError
from fmscreen._base.plain import Json
from fmscreen.circuits.saved import SavedCircuit
from fmscreen.data.labels import Label
from fmscreen.models.observables import PauliModel

FORMAT = 1
_SVC_PARAMETERS = ("C", "kernel", "random_state", "decision_function_shape", "break_ties")


@dataclass(frozen=True)
class SavedLabels:
    dtype: str
    values: list[Label]

    @classmethod
    def of(cls, labels: np.ndarray) -> SavedLabels:
        return cls(labels.dtype.str, labels.tolist())

    def rebuild(self) -> np.ndarray:
        return np.array(self.values, self.dtype)


@dataclass(frozen=True)
class SavedSVC:
    """A fitted SVC by its documented attributes, so that any scikit-learn can take it."""

    parameters: Json
    support: list[int]
    n_support: list[int]
    dual_coef: np.ndarray
    intercept: np.ndarray

    @classmethod
    def of(cls, svc: SVC) -> SavedSVC:
        parameters = {name: getattr(svc, name) for name in _SVC_PARAMETERS}
        counts = svc.support_.tolist(), svc.n_support_.tolist()
        return cls(parameters, *counts, svc.dual_coef_, svc.intercept_)

    def rebuild(self, n_rows: int) -> SVC:
        """A machine fitted on one row of each class has every attribute. These then replace its."""
        k, support = len(self.n_support), np.array(self.support, np.int32)
        shapes = self.dual_coef.shape, self.intercept.shape, sum(self.n_support)
        if shapes != ((k - 1, len(support)), (k * (k - 1) // 2,), len(support)) or not (
            min(self.n_support) >= 0 and support.min() >= 0 and support.max() < n_rows
        ):
            raise ValueError("the parts of its SVC do not fit together")  # libsvm would crash
        svc = SVC(**self.parameters).fit(np.eye(k), np.arange(k))
        sign = -1 if k == 2 else 1  # libsvm's own signs are the other way round for two classes
        fitted: dict[str, Any] = {
            "support_": support,
            "dual_coef_": self.dual_coef,
            "intercept_": self.intercept,
            "shape_fit_": (n_rows, n_rows),
            "n_features_in_": n_rows,
            "_n_support": np.array(self.n_support, np.int32),
            "_dual_coef_": sign * self.dual_coef,
            "_intercept_": sign * self.intercept,
        }
        if renamed := sorted(fitted.keys() - vars(svc).keys()):
            raise InputError(f"This scikit-learn's SVC has no {renamed[0]}. Upgrade fmscreen.")
        vars(svc).update(fitted)
        return svc


@dataclass(frozen=True)
class SavedFit:
    """What `fit` found, apart from the ranking and the map."""

    chosen: str  # the candidate's name
    n_features_in: int
    feature_names_in: list[str] | None = None
    training_rows: np.ndarray | None = None
    axes: list[str] | None = None
    classes: SavedLabels | None = None
    svc: SavedSVC | None = None
    gamma: float | None = None  # of a projected kernel
    slope: float | None = None  # from decisions to probabilities
    model: PauliModel | None = None
    agreement: float | None = None  # of that model with its QSVM


@dataclass(frozen=True)
class SavedMap:
    """A spec or, for a map that came from an object or a file, its gates."""

    spec: str | None = None
    circuit: SavedCircuit | None = None


@dataclass(frozen=True)
class SavedEstimator:
    """The JSON, key by key. A pickle holds the last four as objects instead."""

    format: int
    estimator: str  # the name of its class
    fit: SavedFit | None
    parameters: Json = field(default_factory=dict)
    unsaved: list[str] = field(default_factory=list)  # parameters that were objects
    ranking: Json | None = None
    map: SavedMap | None = None


def damaged(fault: object) -> InputError:
    return InputError(
        f"This is not an intact fmscreen estimator: {fault}. Use a file as `save` wrote it."
    )

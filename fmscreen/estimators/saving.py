"""Takes an estimator to its versioned form and back, for JSON and for pickles alike."""

import json
import os
import pickle
from dataclasses import replace
from typing import Any, ClassVar, Self

import cloudpickle
import numpy as np

from fmscreen._base.errors import FmscreenError, InputError
from fmscreen._base.files import write_whole
from fmscreen._base.plain import Json, from_plain, require_format, to_plain
from fmscreen.circuits.maps import CircuitMap, GateListMap
from fmscreen.circuits.saved import SavedCircuit
from fmscreen.estimators.form import (
    FORMAT,
    SavedEstimator,
    SavedFit,
    SavedLabels,
    SavedMap,
    SavedSVC,
    damaged,
)
from fmscreen.host.host import Host
from fmscreen.maps.base import FeatureMap
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Result
from fmscreen.run.candidates import feature_map, is_file
from fmscreen.run.cluster import address_of

_FITTED = {"result_", "n_features_in_", "feature_names_in_", "_training_rows", "axes_"}
_FITTED |= {"classes_", "svc_", "gamma_", "_slope", "model_", "agreement_"}


class Unsaved:
    """Stands for a parameter that was an object, which JSON cannot hold."""

    def __repr__(self) -> str:
        return "<not saved>"


class Saveable:
    ranking_: Ranking
    result_: Result
    feature_map_: FeatureMap
    gamma_: float | None  # None for the fidelity kernel
    _slope: float | None
    get_params: Any
    _essential: ClassVar[str]  # the fitted attribute that is particular to the class

    def _choose(self, ranking: Ranking, result: Result, fmap: FeatureMap) -> None:
        self.ranking_, self.feature_map_ = ranking, fmap
        self.result_ = replace(result, feature_map=None)

    def to_dict(self) -> Json:
        """Plain data, from which `fmscreen.load` makes the estimator again without running code."""
        parameters = {k: v for k, v in self.get_params(deep=False).items() if _is_plain(v)}
        unsaved = sorted(self.get_params(deep=False).keys() - parameters.keys())
        saved = replace(self._form(), parameters=parameters, unsaved=unsaved)
        if saved.fit:
            saved_map = _saved_map(self.feature_map_, self.result_)
            saved = replace(saved, ranking=self.ranking_.to_dict(), map=saved_map)
        return to_plain(saved)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_dict` as JSON, whole or not at all."""
        write_whole(os.fspath(path), json.dumps(self.to_dict(), allow_nan=False) + "\n")

    @classmethod
    def from_form(cls, saved: SavedEstimator, host: Host) -> Self:
        """The inverse of `to_dict`. A spec that names a file is never opened."""
        parameters = saved.parameters | dict.fromkeys(saved.unsaved, Unsaved())
        self = cls()
        vars(self).update({key: parameters[key] for key in parameters.keys() & vars(self).keys()})
        if saved.fit:
            if saved.ranking is None or saved.map is None:
                raise damaged("it lacks its ranking or its map")
            self.ranking_ = Ranking.from_dict(saved.ranking)
            self.feature_map_ = _rebuilt_map(saved.map, saved.fit.chosen, host)
            self._restore(saved.fit)
            if not hasattr(self, cls._essential):
                raise damaged(f"it lacks what its {cls._essential} is made from")
        return self

    def _require_parameters(self, *names: str) -> None:
        """These, or every one."""
        own = vars(self)
        if unsaved := [key for key in names or own if isinstance(own.get(key), Unsaved)]:
            raise InputError(
                f"The file could not hold {' or '.join(unsaved)}. First call "
                f"set_params({unsaved[0]}=...)."
            )

    def __getstate__(self) -> Json:
        """The form, and what else it holds: parameters, the ranking, the map, a subclass's own."""
        others = {key: value for key, value in vars(self).items() if key not in _FITTED}
        unsaved = [key for key, value in others.items() if isinstance(value, Unsaved)]
        others = {key: value for key, value in others.items() if key not in unsaved}
        if "scheduler" in others:  # a connection cannot be pickled
            others["scheduler"] = address_of(others["scheduler"])
        plugins = cloudpickle.dumps(others.pop("plugins", ()))  # pickle alone refuses a module
        form = to_plain(replace(self._form(), unsaved=unsaved))
        return {"form": form, "plugins": plugins, "attributes": others}

    def __setstate__(self, state: Json) -> None:
        saved = opened_form(state["form"])
        vars(self).update(state["attributes"], plugins=pickle.loads(state["plugins"]))
        vars(self).update(dict.fromkeys(saved.unsaved, Unsaved()))
        if saved.fit:
            self._restore(saved.fit)

    def _form(self) -> SavedEstimator:
        kind = next(one for one in type(self).__mro__ if one.__module__ == "fmscreen").__name__
        if "result_" not in (own := vars(self)):
            return SavedEstimator(FORMAT, kind, None)
        names = own.get("feature_names_in_")
        fit = SavedFit(
            self.result_.name,
            own["n_features_in_"],
            None if names is None else names.tolist(),
            own.get("_training_rows"),
            own.get("axes_"),
            SavedLabels.of(own["classes_"]) if "classes_" in own else None,
            SavedSVC.of(own["svc_"]) if "svc_" in own else None,
            own.get("gamma_"),
            own.get("_slope"),
            own.get("model_"),
            own.get("agreement_"),
        )
        return SavedEstimator(FORMAT, kind, fit)

    def _restore(self, fit: SavedFit) -> None:
        """Set the fitted attributes, once the ranking and the map are in place."""
        refit = self.ranking_.design and self.ranking_.design.refit
        chosen = [one for one in (*self.ranking_, refit) if one and one.name == fit.chosen]
        if not chosen:
            raise damaged(f"its ranking has no {fit.chosen!r}")
        self._choose(self.ranking_, chosen[0], self.feature_map_)
        own, rows = vars(self), fit.training_rows
        own.update(n_features_in_=fit.n_features_in, _training_rows=rows, gamma_=fit.gamma)
        if fit.feature_names_in is not None:
            own["feature_names_in_"] = np.array(fit.feature_names_in, object)
        if fit.axes is not None:
            own["axes_"] = fit.axes
        if fit.model and fit.classes and fit.model.n_classes == len(fit.classes.values):
            own.update(classes_=fit.classes.rebuild(), _slope=fit.slope)
            own.update(model_=fit.model, agreement_=fit.agreement)
        if fit.svc and fit.classes and rows is not None:
            own.update(
                classes_=fit.classes.rebuild(), svc_=fit.svc.rebuild(len(rows)), _slope=fit.slope
            )


def opened_form(plain: Json) -> SavedEstimator:
    require_format(plain, FORMAT, "estimator", damaged)
    try:
        return from_plain(SavedEstimator, plain)
    except ValueError as error:
        raise damaged(error) from None


def _is_plain(value: object) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_plain(one) for key, one in value.items())
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | np.number | np.bool_ | None)


def _saved_map(fmap: FeatureMap, result: Result) -> SavedMap:
    if fmap.spec and not is_file(fmap.spec):
        return SavedMap(spec=fmap.spec)
    width = result.n_features or 0
    circuit = fmap.circuit(width) if isinstance(fmap, CircuitMap) else None
    if circuit is None or circuit.n_qubits != result.n_qubits:
        raise InputError(
            f"The map {result.name!r} has no spec, and is not one list of gates for every row, so "
            "JSON cannot hold it. Pickle the estimator instead: `fmscreen.load` opens that too."
        )
    return SavedMap(circuit=SavedCircuit.of(circuit, width))


def _rebuilt_map(saved: SavedMap, name: str, host: Host) -> FeatureMap:
    if saved.circuit:
        fmap = GateListMap(saved.circuit.rebuild(), saved.circuit.n_features)
        fmap.name = name
        return fmap
    if not saved.spec or is_file(saved.spec):
        raise damaged("its map is neither gates nor a registered name")
    try:
        return feature_map(saved.spec, host)
    except FmscreenError as error:
        raise InputError(
            f"{error} If it is a plugin's, pass that to `load` as `plugins`."
        ) from None

"""Migrates the pickles of 0.1.0, which named private classes and held their insides.

This is the only place that knows those names. Later pickles hold public names and versioned forms.
"""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from fmscreen._base.plain import Json, to_plain
from fmscreen.circuits import Circuit
from fmscreen.data import Preprocessor
from fmscreen.maps.base import FeatureMap
from fmscreen.results.ranking import Ranking
from fmscreen.run.candidates import feature_map

# Modules whose classes kept their state, by the public module that has them now.
_MOVED = {
    "fmscreen": (
        *("fmscreen.results", "fmscreen.errors", "fmscreen.objective", "fmscreen.exporting"),
        *("fmscreen.hosting.host", "fmscreen.hosting.candidates", "fmscreen.screening"),
        *("fmscreen.search.scoring", "fmscreen.search.sampling", "fmscreen.specs"),
        *("fmscreen.parallel", "fmscreen.shots.estimates"),
    ),
    "fmscreen.circuits": ("fmscreen.circuits.circuit", "fmscreen.circuits.maps"),
}


class _State:
    """Holds the attributes of an object that is not made again."""


def replacement(module: str, name: str, loads: Callable[[bytes], Any]) -> object:
    """What stands for a name in such a pickle; None if the name still holds."""
    if (module, name) == ("fmscreen_plugins.frameworks.maps", "_unpickled"):
        return lambda recipe, state: _framework_map(recipe, loads(state))
    if module in ("fmscreen.estimators.classifier", "fmscreen.estimators.transformer"):
        return _becoming(getattr(importlib.import_module("fmscreen"), name), _estimator)
    if (module, name) in _REPLACED:
        return _REPLACED[module, name]
    home = next((public for public, modules in _MOVED.items() if module in modules), None)
    return home and getattr(importlib.import_module(home), name, None)


def _becoming(kind: type, migrate: Callable[[Json], Json]) -> type:
    """A class whose objects turn into a `kind`, wherever they are, with migrated attributes."""

    def take_state(self: object, state: Json) -> None:
        vars(self).update(migrate(state))
        object.__setattr__(self, "__class__", kind)

    return type(kind.__name__, (kind,), {"__setstate__": take_state})


def _circuit(state: Json) -> Json:
    circuit = Circuit(state["n_qubits"])
    circuit.gates = state["gates"]
    return vars(circuit)


def _ranking(state: Json) -> Json:
    keys = ("data", "options", "split", "preprocessing", "baselines", "notes")
    result = {key: to_plain(state[key]) for key in keys} | {"format": 1, "recommended": None}
    result["candidates"] = [one.to_dict() for one in state["results"]]
    current = {"result": result, "maps": [one.feature_map for one in state["results"]]}
    if state["features"]:
        current |= {"X": state["features"].data, "tasks": state["tasks"]}
        if settings := state["settings"]:
            scorer = settings.scorer
            by_name = isinstance(scorer, str) and settings.host.built_in("scorer", scorer)
            current["scorer"] = scorer if by_name else settings.made_scorer
    ranking = object.__new__(Ranking)
    ranking.__setstate__(current)
    return vars(ranking)


def _estimator(state: Json) -> Json:
    later = dict.fromkeys(("gamma_", "_slope")) if "result_" in state else {}
    return later | {key: value for key, value in state.items() if key != "_sklearn_version"}


def _framework_map(recipe: Callable[[Json], tuple[object, Json]], state: Json) -> FeatureMap:
    given, options = recipe(state)
    fmap = feature_map(given, noise_model=state["noise"], **options)
    vars(fmap).update({key: state[key] for key in ("name", "spec", "native") if key in state})
    return fmap


def _circuit_recipe(state: Json) -> tuple[object, Json]:
    columns, weights, n_features = state["_binding"]
    names = {column: name for name, column in columns.items()}
    inputs = [names.get(column, "_") for column in range(n_features)]
    # `_circuit` is safe from the user's later changes, but under Aer's noise it is translated.
    circuit = state["native"] if state.get("_aer") else state["_circuit"]
    return circuit, {"inputs": inputs, "weights": weights or None}


def _function_recipe(state: Json) -> tuple[object, Json]:
    seen = [*state["_seen_labels"].values()]
    return functools.partial(state["_function"], *state["_leading"], **state["_keywords"]), {
        "inputs": state["_inputs"],
        "wires": state["_given_labels"] or (seen[0] if len(seen) == 1 else None),
        "n_features": state.get("n_features"),
    }


class _Fields(tuple[object, ...]):
    """Holds the fields of a named tuple."""

    def __new__(cls, *fields: object) -> _Fields:
        return super().__new__(cls, fields)


_REPLACED: dict[tuple[str, str], object] = {
    ("fmscreen.ranking", "Ranking"): _becoming(Ranking, _ranking),
    ("fmscreen.settings", "Settings"): _State,
    ("fmscreen.rows.features", "Features"): _State,
    ("fmscreen.circuits.circuit", "Circuit"): _becoming(Circuit, _circuit),
    ("fmscreen.circuits.program", "Program"): _State,
    ("fmscreen.circuits.angles", "AngleTable"): _State,
    ("fmscreen.data.preprocess", "Preprocessor"): _becoming(Preprocessor, dict),
    ("fmscreen_plugins.frameworks.binding", "Binding"): _Fields,
    ("fmscreen_plugins.frameworks.functions", "FunctionMap"): _function_recipe,
    ("fmscreen_plugins.qiskit.maps", "QiskitMap"): _circuit_recipe,
    ("fmscreen_plugins.qiskit.noise", "Aer"): _State,
    ("fmscreen_plugins.cirq.maps", "CirqMap"): _circuit_recipe,
}

"""A framework's circuit as a feature map: its states, values and details, on any route."""

import contextlib
import functools
import importlib.metadata
import pickle
from abc import abstractmethod
from typing import Any

import cloudpickle
import numpy as np

from fmscreen import (
    Batch,
    Circuit,
    CircuitMap,
    Complexes,
    Cost,
    Floats,
    InputError,
    Source,
    StateMap,
)
from fmscreen_plugins.frameworks.densities import DensityMap
from fmscreen_plugins.frameworks.routes import (
    MIXED,
    SIMULATED,
    Route,
)
from fmscreen_plugins.frameworks.routing import RoutedMap
from fmscreen_plugins.pickling import MapCall

MAX_DROPPING_QUBITS = 13  # a wider circuit keeps the ancillas of its routing, as its last qubits

_version = functools.cache(importlib.metadata.version)


class FrameworkMap(RoutedMap):
    """Subclasses give `recipe`, besides what a `RoutedMap` needs."""

    def __reduce__(self) -> tuple[Any, ...]:
        """As the call that makes it. cloudpickle takes the functions that pickle refuses."""
        given, options = self.recipe()
        kept = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        call = MapCall(given, options | {"noise_model": self.noise}, kept)
        return pickle.loads, (cloudpickle.dumps(call),)

    @abstractmethod
    def recipe(self) -> tuple[object, dict[str, Any]]:
        """An object and options, but for `noise_model`, from which `feature_map` makes it again."""

    def circuit(self, n_features: int) -> Circuit | None:
        with self.guarded():
            if n_features not in self._traces:
                # These rows may be outside the map's domain. The user's are checked in any case.
                with contextlib.suppress(InputError), np.errstate(all="ignore"):
                    self._traced_route(np.random.default_rng(0).uniform(0.1, 0.9, (3, n_features)))
            route = self._traces[n_features]
            if route is None:
                return None
            usable = route.batches and not route.prepared
            return route.batches[0].circuit.copy() if usable else None

    def lower(self, X: Floats) -> list[Batch]:
        route = self._pure_route(X)
        if route.kind == SIMULATED:
            return [Batch(Circuit(len(route.labels)), X, initial=self._simulated(X, route)[0])]
        return route.batches

    def n_qubits(self, X: Floats) -> int:
        route = self.route(X)
        dropping = len(route.labels) <= MAX_DROPPING_QUBITS
        return len(route.labels) - route.example.ancillas * dropping

    def simulate(self, X: Floats) -> tuple[Complexes, float]:
        route = self._pure_route(X)
        states, epsilon = self._simulated(X, route) if not route.batches else super().simulate(X)
        size = 1 << self.n_qubits(X)
        if size < states.shape[1] and np.linalg.norm(states[:, size:], axis=1).max() > epsilon:
            raise InputError(
                f"The map {self.name!r} leaves qubits outside its layout excited. Pass the "
                "circuit as it was before transpiling."
            )
        return np.ascontiguousarray(states[:, :size]), max(epsilon, route.single_epsilon())

    def source(self, X: Floats, *memory: Any, **options: Any) -> Source:
        kind = self.route(X).kind
        if kind == MIXED:
            return DensityMap(self, X).source(X, *memory, **options)
        if kind == SIMULATED:
            return StateMap.source(self, X, *memory, **options)
        return super().source(X, *memory, **options)

    def fidelity_kernel(self, X: Floats, Y: Floats | None) -> Floats:
        route = self.route(rows := _together(X, Y))
        if route.kind == MIXED:
            return DensityMap(self, rows).fidelity_kernel(X, Y)
        return (CircuitMap if route.batches else StateMap).fidelity_kernel(self, X, Y)

    def paired_states(self, X: Floats, Y: Floats | None) -> tuple[Complexes, Complexes]:
        states = self.states(_together(X, Y))
        return (states, states) if Y is None else (states[: len(X)], states[len(X) :])

    def kernel_bytes(self, X: Floats) -> int:
        return (CircuitMap if self.route(X).batches else StateMap).kernel_bytes(self, X)

    def circuit_cost(self, X: Floats) -> Cost | None:
        return super().circuit_cost(X) if self.route(X).batches else None

    def fingerprint(self, X: Floats) -> bytes:
        if self.route(X).kind == MIXED:
            return DensityMap(self, X).fingerprint(X) or b""
        return (super().fingerprint(X) or b"") + bytes([self.route(X).example.ancillas])

    def details(self, X: Floats) -> dict[str, Any]:
        route = self.route(X)
        versions = {name: _version(name) for name in route.example.libraries}
        details = {"framework": route.example.framework, "versions": versions}
        if route.kind == SIMULATED:
            return details | {"route": SIMULATED.value, "reason": route.reason}
        return details | ({"lowering": route.kind.value} if route.batches else {})

    def _pure_route(self, X: Floats) -> Route:
        route = self.route(X)
        if route.kind == MIXED:
            raise InputError(
                f"The map {self.name!r} has noise, a reset or a mid-circuit measurement, so it "
                "has no state vectors or gate list. Use `expectations` or `kernel`."
            )
        return route


def _together(X: Floats, Y: Floats | None) -> Floats:
    """Either side alone may leave some qubits unused."""
    return X if Y is None else np.concatenate([X, Y])

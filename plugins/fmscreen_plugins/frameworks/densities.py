"""A framework map's density matrices: traced if that is the same map, or else row by row."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

import fmscreen
from fmscreen import Complexes, Floats, InputError
from fmscreen_plugins.frameworks.lowering import telling_rows
from fmscreen_plugins.frameworks.native import Native
from fmscreen_plugins.frameworks.routes import BY_ROW, TRACED, UNSTEADY, Route


class Routed(Protocol):
    """What is needed here of a `FrameworkMap`, which itself makes a `DensityMap`."""

    name: str
    checked_rows: int

    def route(self, X: Floats) -> Route: ...
    def details(self, X: Floats) -> dict[str, Any]: ...
    def guarded(self) -> AbstractContextManager[None]: ...
    def bind(self, row: Floats) -> Native: ...
    def bind_each(self, X: Floats) -> Iterator[Native]: ...


class DensityMap(fmscreen.MixedMap):
    """Made for one call, on the rows given here."""

    def __init__(self, fmap: Routed, *sides: Floats) -> None:
        self.name, self._fmap, self._epsilon = fmap.name, fmap, 0.0
        self._routes = {X.shape[1]: fmap.route(X) for X in sides}
        self._telling = [X[telling_rows(X, fmap.checked_rows)] for X in sides]
        self._reasons: dict[int, str] = {}

    def n_qubits(self, X: Floats) -> int:
        return len(self._routes[X.shape[1]].labels)

    def details(self, X: Floats) -> dict[str, Any]:
        reason = self._reason(X.shape[1])
        lowering = (
            {"lowering": BY_ROW.value, "reason": reason} if reason else {"lowering": TRACED.value}
        )
        return self._fmap.details(X) | lowering

    def epsilon(self, X: Floats) -> float:
        return self._epsilon

    def prepare(self, X: Floats) -> Complexes:
        route = self._routes[X.shape[1]]
        if route.noisy and not self._reason(X.shape[1]):
            densities, epsilon = route.noisy.program.run(X)
            self._epsilon = max(self._epsilon, epsilon)
            return densities
        with self._fmap.guarded():
            natives = list(self._fmap.bind_each(X))
            sizes = [native.epsilon() for native in natives]
            self._epsilon = max(self._epsilon, route.single_epsilon(), *sizes)
            if natives[0].size() != self._fmap.bind(X[0].copy()).size():
                raise InputError(UNSTEADY.format(self.name))
            return route.example.densities(natives, route.labels)

    def _reason(self, width: int) -> str:
        """Why rows of this width go to the framework's simulator, if they do."""
        noisy = self._routes[width].noisy
        if noisy is None:
            return "no one circuit stands for every row"
        if width not in self._reasons:
            rows = np.concatenate([rows for rows in self._telling if rows.shape[1] == width])
            with self._fmap.guarded():
                self._reasons[width] = noisy.fault(rows, self._fmap.bind)
        return self._reasons[width]

"""A framework map's density matrices: traced if that is the same map, or else row by row."""

from typing import TYPE_CHECKING, Any

import numpy as np

import fmscreen
from fmscreen import Complexes, Floats, InputError
from fmscreen_plugins.frameworks.lowering import telling_rows
from fmscreen_plugins.frameworks.plans import BY_ROW, TRACED, UNSTEADY

if TYPE_CHECKING:
    from fmscreen_plugins.frameworks.maps import FrameworkMap


class DensityMap(fmscreen.MixedMap):
    """Made for one call, on the rows given here."""

    def __init__(self, fmap: "FrameworkMap", *sides: Floats) -> None:
        self.name, self._fmap, self._epsilon = fmap.name, fmap, 0.0
        self._plans = {X.shape[1]: fmap.plan(X) for X in sides}
        self._telling = [X[telling_rows(X, fmap.checked_rows)] for X in sides]
        self._reasons: dict[int, str] = {}

    def n_qubits(self, X: Floats) -> int:
        return len(self._plans[X.shape[1]].labels)

    def details(self, X: Floats) -> dict[str, Any]:
        reason = self._reason(X.shape[1])
        lowering = {"lowering": BY_ROW, "reason": reason} if reason else {"lowering": TRACED}
        return self._fmap.details(X) | lowering

    def epsilon(self, X: Floats) -> float:
        return self._epsilon

    def prepare(self, X: Floats) -> Complexes:
        plan = self._plans[X.shape[1]]
        if plan.noisy and not self._reason(X.shape[1]):
            densities, epsilon = plan.noisy.program.run(X)
            self._epsilon = max(self._epsilon, epsilon)
            return densities
        with self._fmap.guarded():
            natives = list(self._fmap.bind_each(X))
            sizes = [fmscreen.simulation_epsilon(*native.size()) for native in natives]
            self._epsilon = max(self._epsilon, *sizes)
            if natives[0].size() != self._fmap.bind(X[0].copy()).size():
                raise InputError(UNSTEADY.format(self.name))
            return plan.example.densities(natives, plan.labels)

    def _reason(self, width: int) -> str:
        """Why rows of this width go to the framework's simulator, if they do."""
        noisy = self._plans[width].noisy
        if noisy is None:
            return "no one circuit stands for every row"
        if width not in self._reasons:
            rows = np.concatenate([rows for rows in self._telling if rows.shape[1] == width])
            with self._fmap.guarded():
                self._reasons[width] = noisy.fault(rows, self._fmap.bind)
        return self._reasons[width]

"""A framework's circuit whose named parameters are each a column or a weight."""

from abc import abstractmethod

import numpy as np

import fmscreen
from fmscreen import Floats
from fmscreen.circuits import Trainable
from fmscreen_plugins.frameworks.binding import Binding
from fmscreen_plugins.frameworks.maps import FrameworkMap


class ParametricMap(FrameworkMap):
    _binding: Binding

    @abstractmethod
    def with_weights(self, weights: dict[str, float]) -> object:
        """The framework's circuit, in which only the data's parameters are still free."""

    def trainable(self, n_features: int) -> Trainable | None:
        """The weights are read as further columns."""
        (circuit, options), names = self.recipe(), self._binding.free
        if self.noise is not None or not names:
            return super().trainable(n_features)
        wider = fmscreen.feature_map(circuit, inputs=[*options["inputs"], *names])
        assert isinstance(wider, fmscreen.CircuitMap)
        if (gates := wider.circuit(n_features + len(names))) is None:
            return None

        def bind(weights: Floats) -> object:
            return self.with_weights(dict(zip(names, weights.tolist(), strict=True)))

        return Trainable(gates, np.array([self._binding.weights[name] for name in names]), bind)

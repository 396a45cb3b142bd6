"""Any map with its features multiplied by a number, which sets its kernel's bandwidth."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Complexes, Floats, read_only
from fmscreen._base.public import public
from fmscreen.circuits.angles import Angle, with_inputs
from fmscreen.circuits.batch import Batch
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.gates import Unitary, angles_of
from fmscreen.circuits.maps import CircuitMap
from fmscreen.maps.base import FeatureMap, checked_source
from fmscreen.maps.cost import Cost
from fmscreen.maps.sources import Source
from fmscreen.maps.states import DEFAULT_MEMORY


@public("fmscreen.circuits")
class ScaledMap(FeatureMap):
    def __init__(self, unscaled: FeatureMap, scale: float) -> None:
        self.unscaled, self.scale, self.n_features = unscaled, scale, unscaled.n_features

    def rows(self, X: Floats) -> Floats:
        """Checked rows, as the unscaled map takes them."""
        return read_only(X * self.scale)

    def features_for(self, qubits: int) -> int | None:
        return self.unscaled.features_for(qubits)

    def check_width(self, rows: Floats) -> Floats:
        return self.unscaled.check_width(rows)

    def source(self, X: Floats, memory: int = DEFAULT_MEMORY) -> Source:
        return checked_source(self.unscaled, self.rows(X), memory)

    def states(self, X: ArrayLike, *memory: Any, **options: Any) -> Complexes:
        return self.unscaled.states(self.rows(self.check(X)), *memory, **options)

    def fidelity_kernel(self, X: Floats, Y: Floats | None) -> Floats:
        if Y is None:
            return self.unscaled.kernel(self.rows(X))
        return self.unscaled.kernel(self.rows(X), self.rows(Y))

    def kernel_bytes(self, X: Floats) -> int:
        return self.unscaled.kernel_bytes(self.rows(X))

    def circuit_cost(self, X: Floats) -> Cost | None:
        return self.unscaled.circuit_cost(self.rows(X))

    def fingerprint(self, X: Floats) -> bytes | None:
        own = self.unscaled.fingerprint(self.rows(X))
        return own and own + np.float64(self.scale).tobytes()


@public("fmscreen.circuits")
class ScaledCircuitMap(ScaledMap, CircuitMap):
    """Its gates hold the scale, so that it is exported and saved with them."""

    unscaled: CircuitMap

    def circuit(self, n_features: int) -> Circuit | None:
        if (circuit := self.unscaled.circuit(n_features)) is None:
            return None
        inputs = [x * self.scale for x in Angle.inputs(n_features)]
        angles, scaled = iter(with_inputs(angles_of(circuit.gates), inputs)), circuit.copy()
        scaled.gates = [
            gate if isinstance(gate, Unitary) else gate._replace(angle=next(angles))
            for gate in circuit.gates
        ]
        return scaled

    def lower(self, X: Floats) -> list[Batch]:
        return self.unscaled.lower(self.rows(X))

    def n_qubits(self, X: Floats) -> int:
        return self.unscaled.n_qubits(self.rows(X))

    def simulate(self, X: Floats) -> tuple[Complexes, float]:
        return self.unscaled.simulate(self.rows(X))


def scaled(fmap: FeatureMap, scale: float) -> ScaledMap:
    return (ScaledCircuitMap if isinstance(fmap, CircuitMap) else ScaledMap)(fmap, scale)

"""What the circuit families share: qubits, features, layouts and limits."""

import functools
import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fmscreen import Angle, Circuit, CircuitMap, Floats, InputError, TooLargeError, require
from fmscreen_plugins.catalogue.layouts import Edges, Entanglement, distinct

MAX_QUBITS = 150
MAX_REPS = 100
MAX_GATES = 200_000


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class Family(CircuitMap):
    """One qubit for each feature, unless `qubits` says otherwise.

    On more qubits the features repeat. On fewer, each repetition takes them in several layers.
    """

    reps: int = 1
    scale: float = 1.0
    qubits: int | None = None
    features: int | None = None  # the most that a table is reduced to, if not one for each qubit
    order: tuple[int, ...] | None = None  # the features, as the qubits take them

    def __post_init__(self) -> None:
        require(1 <= self.reps <= MAX_REPS, "reps", self.reps, f"from 1 to {MAX_REPS}")
        for name, count in (("qubits", self.qubits), ("features", self.features)):
            require(count is None or count >= 1, name, count, "1 or more")
        if (order := self.order) is not None:
            whole = sorted(order) == [*range(len(order))] != []
            require(whole, "order", order, "each feature's number from 0 once, as in 2+0+1")
            self.n_features = len(order)

    @abstractmethod
    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        """Add one layer, where x[q] is qubit q's scaled feature."""

    def width(self, n_features: int) -> int:
        return self.qubits or n_features

    def fitted(self, n_qubits: int, part: int) -> Self:
        """The map that adds the layer for this part of the features."""
        return self

    def repetition(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        n_qubits, n_parts = circuit.n_qubits, math.ceil(len(x) / circuit.n_qubits)
        for part in range(n_parts):
            own = [x[(part * n_qubits + qubit) % len(x)] for qubit in range(n_qubits)]
            self.fitted(n_qubits, part).layer(circuit, own, rep * n_parts + part)
            require_few(len(circuit.gates))

    def features_for(self, qubits: int) -> int:
        return self.n_features or self.features or self.qubits or qubits

    def circuit(self, n_features: int) -> Circuit:
        return _build(self, n_features).copy()  # an edit must not reach the other maps of its spec

    def n_qubits(self, X: Floats) -> int:
        return _build(self, X.shape[1]).n_qubits


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class Entangling(Family):
    """`entanglement` is a layout's name or a list of edges. `coupling` is a device's edges, of
    which those between the circuit's own qubits take its place."""

    entanglement: Entanglement = "full"
    coupling: Edges | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.entanglement, str):
            self.entanglement = distinct(self.entanglement, "entanglement")
        if self.coupling is not None:
            self.coupling = distinct(self.coupling, "coupling")

    def fitted(self, n_qubits: int, part: int) -> Self:
        if self.coupling is not None:
            edges = tuple(edge for edge in self.coupling if max(edge) < n_qubits)
            if n_qubits > 1 and not edges:
                raise InputError(f"No edge of `coupling` joins two of the first {n_qubits} qubits.")
            return replace(self, entanglement=edges)
        for edge in () if isinstance(self.entanglement, str) else self.entanglement:
            if max(edge) >= n_qubits:
                raise InputError(
                    f"The edge {edge} is outside the circuit's {n_qubits} qubits. For a device's "
                    "whole coupling map, use the option `coupling`."
                )
        return self


@functools.lru_cache(maxsize=512)
def _build(fmap: Family, n_features: int) -> Circuit:
    if (n_qubits := fmap.width(n_features)) > MAX_QUBITS:
        raise TooLargeError(
            f"One qubit a feature makes {n_qubits} qubits, and the limit is {MAX_QUBITS}. Reduce "
            "the features first, with PCA for example."
        )
    fmap.check_width(np.empty((0, n_features)))
    inputs = [x if fmap.scale == 1 else x * fmap.scale for x in Angle.inputs(n_features)]
    features = [inputs[place] for place in fmap.order or range(n_features)]
    circuit = Circuit(n_qubits)
    for rep in range(fmap.reps):
        fmap.repetition(circuit, features, rep)
    return circuit


def require_few(n_gates: int) -> None:
    if n_gates > MAX_GATES:
        raise TooLargeError(
            f"The circuit has over {MAX_GATES:,} gates. Use fewer qubits or reps, or "
            "entanglement=linear."
        )

"""Feature maps that run on the built-in simulator."""

import hashlib
import pickle
from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from fmscreen.arrays import Complexes, Floats, Indices
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.routes import STATES, wide_source
from fmscreen.errors import InputError
from fmscreen.maps.base import StateMap
from fmscreen.maps.sources import Source
from fmscreen.maps.states import DEFAULT_MEMORY, StateSource

WIDE_QUBITS = 14  # narrower circuits always run on state vectors


class Batch(NamedTuple):
    """Rows that share one circuit."""

    circuit: Circuit
    inputs: Floats  # what `Angle.inputs` read, a row each: X itself, or any table made from it
    rows: Indices | None = None  # which rows of X these are; None for all
    initial: Complexes | None = None  # normalised starting states, in place of |0...0>


class CircuitMap(StateMap):
    """A map given as gates. Subclasses give `circuit`, or `lower` if gates vary with the row."""

    @abstractmethod
    def circuit(self, n_features: int) -> Circuit | None:
        """The gates for any row, on `Angle.inputs(n_features)`; None if no one list serves.

        Return the same object each time, and it is compiled only once.
        """

    def lower(self, X: Floats) -> list[Batch]:
        """Circuits of one width that between them cover every row."""
        return [Batch(self.fixed_circuit(X.shape[1]), X)]

    def fixed_circuit(self, n_features: int) -> Circuit:
        circuit = self.circuit(n_features)
        if circuit is None:
            raise InputError(f"The map {self.name!r} is not one list of gates for every row.")
        return circuit

    def n_qubits(self, X: Floats) -> int:
        return (self.circuit(X.shape[1]) or self.lower(X[:1])[0].circuit).n_qubits

    def source(self, X: Floats, memory: int = DEFAULT_MEMORY) -> Source:
        n_qubits = self.n_qubits(X)
        batches = self.lower(X) if n_qubits >= WIDE_QUBITS else []

        def states() -> StateSource:
            return StateSource(self.simulate, X, n_qubits, memory)

        # Cones start from |0...0>, and know nothing of ancillas that `simulate` may drop.
        plain = batches and all(
            batch.initial is None and batch.circuit.n_qubits == n_qubits for batch in batches
        )
        source = wide_source(batches, len(X), memory, states) if plain else states()
        source.details = {"route": STATES, **self.details(X), **source.details}
        return source

    def prepare(self, X: Floats) -> Complexes:
        return self.simulate(X)[0]

    def simulate(self, X: Floats) -> tuple[Complexes, float]:
        batches = self.lower(X)
        runs = (batch.circuit.program.run(batch.inputs, batch.initial) for batch in batches)
        if batches[0].rows is None:
            return next(runs)
        states, epsilon = np.empty((len(X), 1 << batches[0].circuit.n_qubits), complex), 0.0
        for batch, (some, resolution) in zip(batches, runs, strict=True):
            states[batch.rows] = some
            epsilon = max(epsilon, resolution)
        return states, epsilon

    def fingerprint(self, X: Floats) -> bytes:
        lowered = [(b.circuit.n_qubits, b.circuit.gates, *b[1:]) for b in self.lower(X)]
        return hashlib.sha256(pickle.dumps(lowered)).digest()

    def export(self, framework: str, n_features: int | None = None) -> Any:
        from fmscreen.hosting.host import default_host

        width = n_features or self.n_features
        if not width or width < 1:
            raise InputError("Say how wide the rows are: export(framework, n_features=...).")
        self.check_width(np.empty((1, width)))
        return default_host().create("exporter", framework).export(self, width)

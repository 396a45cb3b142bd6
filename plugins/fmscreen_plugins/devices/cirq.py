"""Any Cirq sampler."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import cirq
import numpy as np

import fmscreen
from fmscreen import FeatureMap, Floats
from fmscreen.shots import Experiment, Run
from fmscreen_plugins.cirq.exporter import CirqExporter
from fmscreen_plugins.devices.common import batches_of, rows_of, seeded

_TURNS = {"X": cirq.Y**-0.5, "Y": cirq.X**0.5}  # from a Pauli's axis to Z
_KEY = "bits"


class CirqDevice(fmscreen.Device):
    def __init__(self, target: Any) -> None:
        self.target, self.name = target, type(target).__name__

    def load(self, fmap: FeatureMap, X: Floats) -> Experiment:
        qubits, circuit = _preparations(fmap, X)
        prepared = functools.cache(circuit)

        @functools.lru_cache(256)
        def ending(bases: str) -> cirq.Circuit:
            turns = (_TURNS[b](qubit) for b, qubit in zip(bases, qubits, strict=True) if b != "Z")
            return cirq.Circuit.from_moments(turns, cirq.measure(*qubits, key=_KEY))

        def sample(runs: Sequence[Run], shots: int, seed: int) -> list[np.ndarray]:
            circuits = [prepared(row) + ending(bases) for row, bases in runs]
            with seeded(self.target, "_prng", np.random.RandomState(seed)):
                results = self.target.run_batch(circuits, repetitions=shots)
            return [result.measurements[_KEY] for (result,) in results]

        return Experiment(len(qubits), sample)


def _preparations(fmap: FeatureMap, X: Floats) -> tuple[list[Any], Callable[[int], cirq.Circuit]]:
    """The map's qubits, and a function from a row's number to its circuit."""
    rows, exporter = rows_of(batches_of(fmap, X, "Cirq")), CirqExporter()
    return cirq.LineQubit.range(rows[0][0].n_qubits), lambda row: exporter.bound(*rows[row])

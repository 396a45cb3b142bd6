"""Any Cirq sampler."""

import functools
from collections.abc import Callable, Sequence

import cirq
import numpy as np

import fmscreen
from fmscreen import FeatureMap, Floats
from fmscreen.shots import Experiment, Run
from fmscreen_plugins.cirq.exporter import CirqExporter
from fmscreen_plugins.cirq.internals import seeded
from fmscreen_plugins.devices.common import batches_of, natives_of, own_route, rows_of

_TURNS = {"X": cirq.Y**-0.5, "Y": cirq.X**0.5}  # from a Pauli's axis to Z


class CirqDevice(fmscreen.Device):
    def __init__(self, target: cirq.Sampler) -> None:
        self.target, self.name = target, type(target).__name__

    def load(self, fmap: FeatureMap, X: Floats) -> Experiment:
        qubits, circuit = _preparations(fmap, X)
        prepared = functools.cache(circuit)
        # A key each: after a joint measurement, Cirq's simulators would add the next noise too.
        keys = [f"fmscreen_bit{place}" for place in range(len(qubits))]
        read = [cirq.measure(qubit, key=key) for qubit, key in zip(qubits, keys, strict=True)]

        @functools.lru_cache(256)
        def ending(bases: str) -> cirq.Circuit:
            turns = [_TURNS[b](qubit) for b, qubit in zip(bases, qubits, strict=True) if b != "Z"]
            return cirq.Circuit(
                cirq.Moment(operations) for operations in (turns, read) if operations
            )

        def sample(runs: Sequence[Run], shots: int, seed: int) -> list[np.ndarray]:
            circuits = [prepared(row) + ending(bases) for row, bases in runs]
            with seeded(self.target, seed):
                results = self.target.run_batch(circuits, repetitions=shots)
            return [np.hstack([result.records[key][:, 0] for key in keys]) for (result,) in results]

        return Experiment(len(qubits), sample)


def _preparations(
    fmap: FeatureMap, X: Floats
) -> tuple[list[cirq.Qid], Callable[[int], cirq.Circuit]]:
    """The qubits to read, and a function from a row's number to its circuit."""
    if route := own_route(fmap, X, "cirq"):
        natives = natives_of(fmap, X)
        qubits = [cirq.LineQubit(q) if isinstance(q, int) else q for q in route.labels]
        return qubits, lambda row: natives[row].circuit
    n_qubits, batches = batches_of(fmap, X)
    rows, exporter = rows_of(batches), CirqExporter()
    return cirq.LineQubit.range(n_qubits), lambda row: exporter.bound(*rows[row])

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
from fmscreen_plugins.cirq.internals import SIMULATORS, seeded
from fmscreen_plugins.devices.cirq_compiling import Hardware, Placed, hardware_of
from fmscreen_plugins.devices.common import (
    batches_of,
    natives_of,
    own_route,
    require_width,
    rows_of,
)

_TURNS = {"X": cirq.Y**-0.5, "Y": cirq.X**0.5}  # from a Pauli's axis to Z


class CirqDevice(fmscreen.Device):
    """Subclasses for a provider give `hardware`, and may change how a circuit ends and runs."""

    def __init__(self, target: Any) -> None:
        self.target, self.name = target, type(target).__name__
        self.paid = not isinstance(target, SIMULATORS)

    def hardware(self) -> Hardware:
        return hardware_of(self.target)

    def settings(self) -> object:
        """All that decides its outcomes but the circuits. None where that is not known."""
        return None

    def load(self, fmap: FeatureMap, X: Floats) -> Experiment:
        (qubits, circuit), hardware = _preparations(fmap, X), self.hardware()
        require_width(fmap, len(qubits), self.name, hardware.grid and len(hardware.grid))
        (first,) = hardware.placed([circuit(0)], qubits)

        @functools.cache
        def every_row() -> tuple[list[Placed], str]:
            """With a key that no circuit has. It is short, since IonQ has little room for keys."""
            placed = hardware.placed([*map(circuit, range(len(X)))], qubits)
            taken = {key for one in placed for key in cirq.measurement_key_names(one.circuit)}
            return placed, "m" * (1 + max(map(len, taken), default=0))

        @functools.lru_cache(256)
        def ending(read: tuple[cirq.Qid, ...], bases: str, key: str) -> cirq.Circuit:
            turns = [_TURNS[b](qubit) for b, qubit in zip(bases, read, strict=True) if b != "Z"]
            return hardware.translated(cirq.Circuit(turns)) + self._measurement(read, key)

        def sample(runs: Sequence[Run], shots: int, seed: int) -> list[np.ndarray] | str:
            placed, key = every_row()
            circuits = [placed[row].circuit + ending(placed[row].read, b, key) for row, b in runs]
            return self._run(circuits, key, len(qubits), shots, seed)

        gates = [(type(op.gate).__name__, op.qubits) for op in first.circuit.all_operations()]
        identity = None if (settings := self.settings()) is None else repr((settings, gates))
        cost = None
        if hardware.gateset is not None or hardware.grid is not None:
            width, joined = len({*first.circuit.all_qubits(), *first.read}), (on for _, on in gates)
            depth = len(cirq.Circuit(first.circuit.all_operations()))
            cost = fmscreen.Cost(width, depth, sum(len(on) > 1 for on in joined))
        return Experiment(len(qubits), sample, identity=identity, cost=cost)

    def _measurement(self, read: Sequence[cirq.Qid], key: str) -> cirq.Circuit:
        if self.paid:
            return cirq.Circuit(cirq.measure(*read, key=key))
        # A key each: after a joint measurement, Cirq's simulators would add the next noise too.
        return cirq.Circuit(cirq.measure(q, key=f"{key}{place}") for place, q in enumerate(read))

    def _run(
        self, circuits: list[cirq.Circuit], key: str, n_qubits: int, shots: int, seed: int
    ) -> list[np.ndarray] | str:
        with seeded(self.target, seed):
            results = self.target.run_batch(circuits, repetitions=shots)
        keys = [key] if self.paid else [f"{key}{place}" for place in range(n_qubits)]
        return [np.hstack([result.records[one][:, 0] for one in keys]) for (result,) in results]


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

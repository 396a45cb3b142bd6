"""Any PennyLane device."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pennylane as qml

import fmscreen
from fmscreen import FeatureMap, Floats
from fmscreen.shots import Experiment, Run
from fmscreen_plugins.devices.common import (
    batches_of,
    natives_of,
    own_route,
    require_width,
    rows_of,
)
from fmscreen_plugins.frameworks.native import LOCK
from fmscreen_plugins.pennylane.exporter import PennyLaneExporter
from fmscreen_plugins.pennylane.internals import is_simulator, seeded

# From a Pauli's axis to Z.
_TURNS = {"X": functools.partial(qml.RY, -math.pi / 2), "Y": functools.partial(qml.RX, math.pi / 2)}


class PennyLaneDevice(fmscreen.Device):
    def __init__(self, target: qml.devices.Device) -> None:
        self.target, self.name = target, target.name
        self.paid = not is_simulator(target)
        self.default_shots = target.shots.total_shots or self.default_shots

    def may_pass(self, error: Exception) -> bool:
        lasting = qml.exceptions.DeviceError, qml.exceptions.WireError
        return super().may_pass(error) and not isinstance(error, lasting)

    def load(self, fmap: FeatureMap, X: Floats) -> Experiment:
        n_qubits, wires, operations = _preparations(fmap, X)
        own = self.target.wires
        require_width(fmap, len(wires), self.name, None if own is None else len(own))
        # A map whose labels the device lacks takes its first wires.
        placed = wires if own is None or set(wires) <= set(own) else list(own)[: len(wires)]
        moves, read = dict(zip(wires, placed, strict=True)), placed[:n_qubits]

        @functools.cache
        def prepared(row: int) -> list[qml.operation.Operator]:
            return [op if placed is wires else op.map_wires(moves) for op in operations(row)]

        def tape(row: int, bases: str, shots: int) -> qml.tape.QuantumScript:
            turns = [_TURNS[b](wire) for b, wire in zip(bases, read, strict=True) if b != "Z"]
            return qml.tape.QuantumScript(prepared(row) + turns, [qml.sample(wires=read)], shots)

        def sample(runs: Sequence[Run], shots: int, seed: int) -> list[np.ndarray]:
            with LOCK, seeded(self.target, seed):
                tapes = [tape(row, bases, shots) for row, bases in runs]
                results = qml.execute(tapes, self.target, diff_method=None, cache=False)
            return [np.reshape(bits, (-1, n_qubits)) for bits in results]

        return Experiment(n_qubits, sample)


def _preparations(fmap: FeatureMap, X: Floats) -> tuple[int, list[Any], Callable[[int], Any]]:
    """How many wires to read, all the wires, and a function from a row's number to its gates."""
    if route := own_route(fmap, X, "pennylane"):
        natives = natives_of(fmap, X)
        return len(route.labels), list(route.labels), lambda row: natives[row].operations
    n_qubits, batches = batches_of(fmap, X)
    rows, exporter = rows_of(batches), PennyLaneExporter()
    return n_qubits, list(range(batches[0].circuit.n_qubits)), lambda r: exporter.bound(*rows[r])

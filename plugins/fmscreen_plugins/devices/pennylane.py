"""Any PennyLane device."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pennylane as qml

import fmscreen
from fmscreen import FeatureMap, Floats
from fmscreen.shots import Experiment, Run
from fmscreen_plugins.devices.common import batches_of, require_width, rows_of, seeded
from fmscreen_plugins.pennylane.exporter import PennyLaneExporter

_TURNS = {"X": (qml.RY, -math.pi / 2), "Y": (qml.RX, math.pi / 2)}  # from a Pauli's axis to Z


class PennyLaneDevice(fmscreen.Device):
    def __init__(self, target: Any) -> None:
        self.target, self.name = target, target.name
        self.default_shots = target.shots.total_shots or self.default_shots

    def may_pass(self, error: Exception) -> bool:
        lasting = qml.exceptions.DeviceError, qml.exceptions.WireError
        return super().may_pass(error) and not isinstance(error, lasting)

    def load(self, fmap: FeatureMap, X: Floats) -> Experiment:
        wires, operations = _preparations(fmap, X)
        own = self.target.wires
        require_width(fmap, len(wires), self.name, None if own is None else len(own))
        # A map whose labels the device lacks takes its first wires.
        placed = wires if own is None or set(wires) <= set(own) else list(own)[: len(wires)]
        prepared: dict[int, list[Any]] = {}

        def tape(row: int, bases: str, shots: int) -> Any:
            if row not in prepared:
                moves = dict(zip(wires, placed, strict=True))
                prepared[row] = [
                    o if placed is wires else o.map_wires(moves) for o in operations(row)
                ]
            turns = [
                _TURNS[basis][0](_TURNS[basis][1], wire)
                for basis, wire in zip(bases, placed, strict=True)
                if basis != "Z"
            ]
            return qml.tape.QuantumScript(prepared[row] + turns, [qml.sample(wires=placed)], shots)

        def sample(runs: Sequence[Run], shots: int, seed: int) -> list[np.ndarray]:
            tapes = [tape(row, bases, shots) for row, bases in runs]
            with _seeded(self.target, seed):
                results = qml.execute(tapes, self.target, diff_method=None, cache=False)
            return [np.reshape(bits, (-1, len(wires))) for bits in results]

        return Experiment(len(wires), sample)


@contextlib.contextmanager
def _seeded(device: Any, seed: int) -> Iterator[None]:
    while hasattr(device, "original_device"):  # under a transform, such as added noise
        device = device.original_device
    # Lightning shares its generator with its state vector, so the generator itself must stay.
    stream = getattr(getattr(device, "_rng", None), "bit_generator", None)
    with (
        seeded(stream, "state", stream and type(stream)(seed).state),
        seeded(device, "_prng_seed", None),  # a JAX key would take precedence
        seeded(device, "_prng_key", None),
    ):
        yield


def _preparations(fmap: FeatureMap, X: Floats) -> tuple[list[Any], Callable[[int], list[Any]]]:
    """The map's wires, and a function from a row's number to its operations."""
    rows, exporter = rows_of(batches_of(fmap, X, "PennyLane")), PennyLaneExporter()
    return list(range(rows[0][0].n_qubits)), lambda row: exporter.bound(*rows[row])

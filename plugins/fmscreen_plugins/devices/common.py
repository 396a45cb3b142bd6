"""What the three adapters share. It imports no framework."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import fmscreen
from fmscreen import Batch, FeatureMap, Floats, InputError
from fmscreen.circuits import AngleLike, Unitary
from fmscreen_plugins.frameworks.maps import FrameworkMap
from fmscreen_plugins.frameworks.native import LOCK
from fmscreen_plugins.frameworks.routes import Route

_MIXED = "it has noise, a reset or a mid-circuit measurement"


def own_route(fmap: FeatureMap, X: Floats, framework: str) -> Route | None:
    """The map's route, if it was written in the device's framework and so can run as it is."""
    if not isinstance(fmap, FrameworkMap):
        return None
    if fmap.noise is not None:
        raise InputError(
            f"The map {fmap.name!r} has a noise model of its own, which the device would ignore. "
            "Give the model to the device, or use `shots` without a device."
        )
    route = fmap.route(X)
    if route.example.framework == framework:
        return route
    if not route.batches:
        raise InputError(
            f"The map {fmap.name!r} has no gate list ({route.reason or _MIXED}), so it runs only "
            f"on a {route.example.framework} device, or with `shots` alone."
        )
    return None


def natives_of(fmap: Any, X: Floats) -> list[Any]:
    """A framework map's own circuit for each row, checked before any shot is spent."""
    with LOCK:
        natives = list(fmap.bind_each(X))
    for native in natives:
        native.epsilon()
    return natives


def batches_of(fmap: FeatureMap, X: Floats) -> tuple[int, list[Batch]]:
    """How many qubits to read, and the gate lists, whose further qubits are only ancillas."""
    if not isinstance(fmap, fmscreen.CircuitMap):
        raise InputError(
            f"The map {fmap.name!r} is not a list of gates, so no device can run it. Any map with "
            "qubits takes `shots` without a device."
        )
    every = np.arange(len(X))
    return fmap.n_qubits(X), [
        b._replace(rows=every) if b.rows is None else b for b in fmap.lower(X)
    ]


def rows_of(batches: list[Batch]) -> dict[int, tuple[fmscreen.Circuit, Any, Any]]:
    """For each row, what `Exporter.bound` takes."""
    for batch in batches:
        angles_of(batch)  # to refuse a NaN before any shot is spent
    return {
        int(row): (b.circuit, b.inputs[place], None if b.initial is None else b.initial[place])
        for b in batches
        for place, row in enumerate(np.asarray(b.rows))
    }


def angles_of(batch: Batch) -> tuple[fmscreen.Circuit, Floats]:
    """The same circuit with one input for each angle, and those inputs for each row.

    No framework then needs to know the map's formulas.
    """
    plain, angles = fmscreen.Circuit(batch.circuit.n_qubits), []
    for gate in batch.circuit.gates:
        if not isinstance(gate, Unitary) and isinstance(gate.angle, fmscreen.Angle):
            if not gate.qubits:  # a global phase cannot be measured
                continue
            angles.append(gate.angle)
            gate = gate._replace(angle=fmscreen.Angle("input", (len(angles) - 1,)))
        plain.gates.append(gate)
    return plain, table_of(angles, batch.inputs)


def table_of(angles: Sequence[AngleLike], inputs: Floats) -> Floats:
    """A (rows, angles) array, refused if any is NaN or too large to resolve."""
    table, columns = np.empty((len(inputs), len(angles))), list(inputs.T)
    with np.errstate(all="ignore"):
        for place, a in enumerate(angles):
            table[:, place] = a.substitute(columns, {}) if isinstance(a, fmscreen.Angle) else a
    fmscreen.simulation_epsilon(float(np.abs(table).sum(axis=1).max()))
    return table


def require_width(fmap: FeatureMap, n_qubits: int, device: str, available: int | None) -> None:
    if available is not None and n_qubits > available:
        raise InputError(
            f"The map {fmap.name!r} needs {n_qubits} qubits, but {device} has {available}. Use "
            "fewer features, or a larger device."
        )

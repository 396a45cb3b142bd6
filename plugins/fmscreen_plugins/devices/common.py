"""What the three adapters share. It imports no framework."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

import fmscreen
from fmscreen import Batch, FeatureMap, Floats, InputError


def batches_of(fmap: FeatureMap, X: Floats, framework: str) -> list[Batch]:
    """The map's gate lists, each with its rows named."""
    if not isinstance(fmap, fmscreen.CircuitMap):
        raise InputError(
            f"The map {fmap.name!r} is not a list of gates, so it cannot run on a {framework} "
            "device. A circuit with noise or resets runs on a device of its own framework, and "
            "any map with qubits takes `shots` without a device."
        )
    every = np.arange(len(X))
    return [b._replace(rows=every) if b.rows is None else b for b in fmap.lower(X)]


def rows_of(batches: list[Batch]) -> dict[int, tuple[fmscreen.Circuit, Floats, Any]]:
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
    plain, columns = fmscreen.Circuit(batch.circuit.n_qubits), [np.empty((len(batch.inputs), 0))]
    for gate in batch.circuit.gates:
        if isinstance(angle := getattr(gate, "angle", None), fmscreen.Angle):
            if not gate.qubits:  # a global phase cannot be measured
                continue
            gate = gate._replace(angle=fmscreen.Angle("input", (len(columns) - 1,)))
            with np.errstate(all="ignore"):
                columns.append(angle.substitute(batch.inputs.T, {}))
        plain.gates.append(gate)
    table = np.column_stack(columns)
    fmscreen.simulation_epsilon(float(np.abs(table).sum(axis=1).max()))  # raises if not usable
    return plain, table


def require_width(fmap: FeatureMap, n_qubits: int, device: str, available: int | None) -> None:
    if available is not None and n_qubits > available:
        raise InputError(
            f"The map {fmap.name!r} needs {n_qubits} qubits, but {device} has {available}. Use "
            "fewer features, or a larger device."
        )


@contextlib.contextmanager
def seeded(simulator: Any, attribute: str, seed: Any) -> Iterator[None]:
    """Lend `seed` to a simulator for one job. Hardware has no such attribute, and is left alone.

    The frameworks take a seed only when a simulator is made, and some then repeat the same noise
    in every job or every circuit. The bound needs fresh shots.
    """
    if not hasattr(simulator, attribute):
        yield
        return
    own = getattr(simulator, attribute)
    setattr(simulator, attribute, seed)
    try:
        yield
    finally:
        setattr(simulator, attribute, own)

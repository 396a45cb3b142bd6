"""From a framework's circuits to batches of gate lists, and the check that they are the same."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import fmscreen
from fmscreen import Angle, Batch, Circuit, Floats
from fmscreen.circuits import Gate, Unitary
from fmscreen_plugins.frameworks.amplitudes import normalised
from fmscreen_plugins.frameworks.native import Labels, Native
from fmscreen_plugins.frameworks.writer import UnlowerableError, Writer, same_states

MAX_CHECKED_QUBITS = 12  # past this, circuits are checked gate by gate, with no state vector


@contextlib.contextmanager
def unlowerable_on_error() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the framework's simulator is next, and reports any real fault
        raise UnlowerableError(f"{type(error).__name__}: {error}") from error


def written(native: Native, labels: Labels, audited: Counter[str] | None = None) -> Writer:
    writer = Writer(len(labels), audited)
    with unlowerable_on_error():
        native.write(writer, labels)
    return writer


def batches_of(natives: Sequence[Native], labels: Labels) -> list[Batch]:
    """One batch for each structure. Its inputs are a table of the angles that vary."""
    groups: dict[Any, list[Any]] = {}
    audited: Counter[str] | None = Counter() if len(labels) > MAX_CHECKED_QUBITS else None
    for row, native in enumerate(natives):
        fmscreen.checkpoint()
        writer = written(native, labels, audited)
        gates, initial = writer.circuit.gates, writer.initial
        members = groups.setdefault((initial is None, *map(_structure, gates)), [gates])
        members.append((row, _angles(gates), initial))
    batches = []
    for (from_zero, *_), (gates, *members) in groups.items():
        rows, angles, initials = zip(*members, strict=True)
        table = np.array(angles, float).reshape(len(rows), -1)
        varies = (table != table[0]).any(axis=0)
        inputs, flags = iter(Angle.inputs(int(varies.sum()))), iter(varies)
        circuit = Circuit(len(labels))
        circuit.gates = [
            g if isinstance(g, Unitary) or not next(flags) else g._replace(angle=next(inputs))
            for g in gates
        ]
        chosen = None if len(groups) == 1 else np.array(rows)
        starts = None if from_zero else np.array(initials)
        batches.append(Batch(circuit, np.ascontiguousarray(table[:, varies]), chosen, starts))
    return batches


def agrees(batch: Batch, place: int, native: Native, labels: Labels, slack: float = 0.0) -> bool:
    """Whether a row of a batch is the map that the framework makes of it, to epsilon or `slack`."""
    inputs = batch.inputs[place : place + 1]
    initial = None if batch.initial is None else batch.initial[place : place + 1]
    if len(labels) > MAX_CHECKED_QUBITS:
        writer = written(native, labels, Counter())
        theirs, epsilon = writer.initial, fmscreen.simulation_epsilon(0) + slack
        if initial is None or theirs is None:
            same_start = initial is theirs
        else:
            same_start = same_states(initial, theirs[None], epsilon)
        return same_start and same_gates(batch.circuit.gates, list(inputs[0]), writer, slack)
    ours, epsilon = batch.circuit.run(inputs, initial)
    return same_states(ours, normalised(native.state(labels))[None], epsilon + slack)


def telling_rows(X: Floats, count: int) -> list[int]:
    """Rows on which a fault would show: the most varied, and those with the extreme values."""
    variety = np.count_nonzero(np.diff(np.sort(np.abs(X), axis=1), axis=1, prepend=0), axis=1)
    rows = [variety.argmax(), X.max(axis=1).argmax(), X.min(axis=1).argmin()]
    return list(dict.fromkeys(map(int, rows)))[:count]


def _structure(gate: Gate) -> Any:
    if isinstance(gate, Unitary):
        return gate.name or gate.matrix.tobytes(), gate.qubits, gate.controls
    return gate._replace(angle=0.0)


def _angles(gates: list[Gate]) -> list[Any]:
    return [gate.angle for gate in gates if not isinstance(gate, Unitary)]


def same_gates(gates: list[Gate], row: list[Any], writer: Writer, slack: float = 0.0) -> bool:
    """Whether two lists match gate for gate, up to whole turns and a global phase."""
    ours, theirs = ([g for g in each if g.qubits] for each in (gates, writer.circuit.gates))
    if list(map(_structure, ours)) != list(map(_structure, theirs)):
        return False
    with np.errstate(all="ignore"):
        angles = [a.substitute(row, {}) if isinstance(a, Angle) else a for a in _angles(ours)]
    epsilon = fmscreen.simulation_epsilon(float(np.abs(angles).sum()))
    turns = [1 + bool(getattr(g, "controls", ())) for g in ours if not isinstance(g, Unitary)]
    gaps = np.angle(np.exp(1j * np.subtract(angles, _angles(theirs)) / turns)) * turns
    return bool(np.abs(gaps).sum() <= (epsilon + slack) / 2)

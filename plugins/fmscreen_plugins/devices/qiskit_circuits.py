"""Any map as Qiskit circuits that are still to be measured and transpiled."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit
from qiskit.circuit import CircuitInstruction

from fmscreen import Floats
from fmscreen_plugins.devices.common import (
    angles_of,
    batches_of,
    natives_of,
    own_route,
    rows_of,
    table_of,
)
from fmscreen_plugins.qiskit.exporter import QiskitExporter

_NO_ANGLES = np.empty((1, 0))


class Preparation(NamedTuple):
    """One circuit for some rows."""

    circuit: QuantumCircuit
    qubits: list[int]  # the ones to read
    rows: Iterable[int]
    table: Floats  # each row's values for `circuit.parameters`
    routed: bool = False  # whether its qubits are already the device's own

    def outline(self) -> tuple[object, ...]:
        """Which gates stand on which qubits. Two forms of one map differ in that."""
        index = {qubit: place for place, qubit in enumerate(self.circuit.qubits)}
        gates = [(each.name, *map(index.get, each.qubits)) for each in self.circuit.data]
        return gates, self.qubits, self.routed


def preparations(fmap: Any, X: Floats, compact: bool) -> Iterator[Preparation]:
    """A Qiskit map keeps its own gates and layout. With `compact`, a layout is given up."""
    if route := own_route(fmap, X, "qiskit"):
        example: Any = route.example
        routed = _is_routed(fmap, example)
        # The transpiler would Trotterise an evolution that the gate list has exactly.
        plain = all(instruction.is_standard_gate() for instruction, _ in example.steps)
        if not route.batches or (not compact if routed else plain):
            yield from _as_written(fmap, X)
            return
    n_qubits, batches = batches_of(fmap, X)
    exporter, qubits = QiskitExporter(), list(range(n_qubits))
    for batch in batches:
        if batch.initial is None:
            circuit, table = angles_of(batch)
            rows = np.asarray(batch.rows)
            yield Preparation(exporter.convert(circuit, table.shape[1]), qubits, rows, table)
        else:
            for row, arguments in rows_of([batch]).items():
                yield Preparation(exporter.bound(*arguments), qubits, [row], _NO_ANGLES)


def _as_written(fmap: Any, X: Floats) -> Iterator[Preparation]:
    n_qubits = fmap.n_qubits(X)
    if isinstance(fmap.native, QuantumCircuit) and not any(map(_needs_numbers, fmap.native.data)):
        parts = [(fmap.trace(X.shape[1]), np.arange(len(X)))]
    else:
        parts = [(native, np.array([row])) for row, native in enumerate(natives_of(fmap, X))]
    for native, rows in parts:
        circuit, early = QuantumCircuit(native.width), ClassicalRegister(1, "early")
        for instruction, qubits in native.steps:
            if instruction.clbits and not circuit.cregs:  # for a mid-circuit measurement
                circuit.add_register(early)
            circuit.append(instruction.operation, qubits, [early[0]] * len(instruction.clbits))
        table = table_of([native.angle(parameter) for parameter in circuit.parameters], X[rows])
        yield Preparation(circuit, native.order[:n_qubits], rows, table, _is_routed(fmap, native))


def _needs_numbers(instruction: CircuitInstruction) -> bool:
    """Whether it may have no definition until it is bound, as with `raw_feature_vector`."""
    return instruction.is_parameterized() and not instruction.is_standard_gate()


def _is_routed(fmap: Any, native: Any) -> bool:
    return bool(getattr(fmap.native, "layout", None)) or native.order != list(range(native.width))

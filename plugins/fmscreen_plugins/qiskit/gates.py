"""Qiskit's gates as a gate list. A gate is known by what it is, never by its name alone."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from qiskit import circuit as qc
from qiskit.circuit import library
from qiskit.quantum_info import Operator, SparsePauliOp

from fmscreen.circuits import AngleLike
from fmscreen_plugins.frameworks.writer import (
    MAX_MATRIX_QUBITS,
    Terms,
    UnlowerableError,
    Writer,
    constant_gate,
)

STANDARD = library.get_standard_gate_name_mapping()
_ROTATIONS = {f"r{word}": word.upper() for word in ("x", "y", "z", "xx", "yy", "zz", "zx")}
_CONSTANTS = {  # each with its number of controls
    name: (constant_gate(getattr(gate, "base_gate", gate).to_matrix()), controls)
    for name, gate in STANDARD.items()
    if isinstance(gate, qc.Gate) and not gate.params
    for controls in [getattr(gate, "num_ctrl_qubits", 0)]
}

Step = tuple[qc.CircuitInstruction, list[int]]  # with the qubits that it acts on
Reading = Callable[[Any], AngleLike]


class RowPreparation(qc.Gate):
    """Stands for an unbound `raw_feature_vector`, on qubits that are still |0>."""


def steps_of(circuit: qc.QuantumCircuit, qubits: Sequence[int]) -> Iterator[Step]:
    index = dict(zip(circuit.qubits, qubits, strict=True))
    return ((each, [index[qubit] for qubit in each.qubits]) for each in circuit.data)


def is_vector_preparation(op: qc.Operation) -> bool:
    if not isinstance(op, library.StatePreparation) or op.name != "state_preparation":
        return False
    return len(op.params) == 2**op.num_qubits and not isinstance(op.params[0], str)


def terms_of(evolution: library.PauliEvolutionGate, qubits: Sequence[int]) -> Terms:
    parts = evolution.operator if isinstance(evolution.operator, list) else [evolution.operator]
    sums = [
        part if isinstance(part, SparsePauliOp) else SparsePauliOp.from_sparse_observable(part)
        for part in parts
    ]
    return [
        (word, [qubits[place] for place in places], complex(coefficient).real)
        for part in sums
        for word, places, coefficient in part.to_sparse_list()
    ]


def write(
    writer: Writer, instruction: qc.CircuitInstruction, qubits: list[int], angle: Reading
) -> None:
    start, name = len(writer.circuit.gates), instruction.name
    if not instruction.is_standard_gate():
        _write_composite(writer, instruction.operation, qubits, angle)
    elif name in _CONSTANTS:
        writer.constant(_CONSTANTS[name][0], qubits, _CONSTANTS[name][1])
    elif name in _ROTATIONS:
        writer.rotate(_ROTATIONS[name], qubits, angle(instruction.params[0]))
    elif name in ("p", "u1", "cp", "cu1", "global_phase"):
        writer.phase(qubits, angle(instruction.params[0]))
    elif name in ("u", "u3"):
        writer.euler(qubits, *map(angle, instruction.params))
    elif name == "u2":
        writer.euler(qubits, math.pi / 2, *map(angle, instruction.params))
    else:
        _write_composite(writer, instruction.operation, qubits, angle)
    if writer.audited is not None:
        writer.audit(start, name, qubits, lambda: Operator(instruction.operation).data)


def _write_composite(writer: Writer, op: qc.Operation, qubits: list[int], angle: Reading) -> None:
    if isinstance(op, library.PauliEvolutionGate):  # exact, as in Statevector
        writer.evolve(terms_of(op, qubits), angle(op.time))
    elif isinstance(op, qc.AnnotatedOperation):
        _write_modified(writer, op.base_op, op.modifiers, qubits, angle)
    elif _plainly_controlled(op):
        modifier = qc.ControlModifier(op.num_ctrl_qubits, op.ctrl_state)
        _write_modified(writer, op.base_gate, [modifier], qubits, angle)
    elif is_vector_preparation(op) and writer.can_prepare(qubits):
        writer.prepare(op.params, qubits)
    elif isinstance(op, RowPreparation) and writer.can_prepare(qubits):
        writer.prepare(list(map(angle, op.params)), qubits, rescaled=True)
    elif isinstance(op, qc.Barrier | qc.Delay):
        return
    elif _has_matrix(op) and not qc.CircuitInstruction(op).is_standard_gate():
        writer.unitary(Operator(op).data, qubits)
    elif getattr(op, "definition", None) is not None:
        definition = op.definition
        if definition.global_phase != 0:
            writer.phase((), angle(definition.global_phase))
        for instruction, inner in steps_of(definition, qubits):
            write(writer, instruction, inner, angle)
    else:
        raise UnlowerableError(f"the instruction {op.name} has no definition")


def _plainly_controlled(op: qc.Operation) -> bool:
    """Whether it is its standard base gate under controls, with no ancilla or added phase."""
    return (
        isinstance(op, qc.ControlledGate)
        and type(op).__module__.startswith("qiskit.")
        and qc.CircuitInstruction(op.base_gate).is_standard_gate()
        and op.num_qubits == op.num_ctrl_qubits + op.base_gate.num_qubits
        and not isinstance(op, library.CUGate)
    )


def _has_matrix(op: qc.Operation) -> bool:
    given = hasattr(op, "__array__") or not isinstance(op, qc.Instruction)  # the latter: a Clifford
    return given and op.num_qubits <= MAX_MATRIX_QUBITS and not _is_symbolic(op)


def _is_symbolic(op: qc.Operation) -> bool:
    return isinstance(op, qc.Instruction) and op.is_parameterized()


def _write_modified(
    writer: Writer,
    base: qc.Operation,
    modifiers: list[qc.annotated_operation.Modifier],
    qubits: list[int],
    angle: Reading,
) -> None:
    if not modifiers:
        write(writer, qc.CircuitInstruction(base), qubits, angle)
        return
    *inner, last = modifiers
    if isinstance(last, qc.ControlModifier):
        count = last.num_ctrl_qubits
        with writer.controlled(qubits[:count], [last.ctrl_state >> b & 1 for b in range(count)]):
            _write_modified(writer, base, inner, qubits[count:], angle)
    elif isinstance(last, qc.InverseModifier):
        with writer.inverted():
            _write_modified(writer, base, inner, qubits, angle)
    elif last.power >= 0 and last.power == int(last.power):
        for _ in range(int(last.power)):
            _write_modified(writer, base, inner, qubits, angle)
    else:
        writer.unitary(Operator(qc.AnnotatedOperation(base, modifiers)).data, qubits)

"""Cirq's operations as a gate list, and sympy's expressions as angles."""

import cmath
import functools
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import cirq
import sympy

from fmscreen import Angle
from fmscreen.circuits import AngleLike
from fmscreen_plugins.cirq.exporter import FUNCTIONS
from fmscreen_plugins.cirq.internals import eigen_components
from fmscreen_plugins.frameworks.writer import (
    MAX_MATRIX_QUBITS,
    UnlowerableError,
    Writer,
    constant_gate,
    real,
)

_NAMES = {function: name for name, function in FUNCTIONS.items()}
_FOLDS = {sympy.Add: operator.add, sympy.Mul: operator.mul, sympy.Pow: operator.pow}
_POWERS = {  # a power of this Pauli word, under so many controls
    **dict.fromkeys((cirq.XPowGate, cirq.Rx, type(cirq.X)), ("X", 0)),
    **dict.fromkeys((cirq.YPowGate, cirq.Ry, type(cirq.Y)), ("Y", 0)),
    **dict.fromkeys((cirq.ZPowGate, cirq.Rz, type(cirq.Z)), ("Z", 0)),
    **dict.fromkeys((cirq.XXPowGate, cirq.MSGate), ("XX", 0)),
    cirq.YYPowGate: ("YY", 0),
    cirq.ZZPowGate: ("ZZ", 0),
    cirq.CXPowGate: ("X", 1),
    cirq.CZPowGate: ("Z", 1),
    cirq.CCXPowGate: ("X", 2),
    cirq.CCZPowGate: ("Z", 2),
}
_CONSTANTS = {"X": constant_gate(cirq.unitary(cirq.X)), "Z": constant_gate(cirq.unitary(cirq.Z))}
_HADAMARD, _SWAP = constant_gate(cirq.unitary(cirq.H)), constant_gate(cirq.unitary(cirq.SWAP))
# With numbers as with symbols, so that all rows share one structure.
_DECOMPOSED = (
    *(cirq.FSimGate, cirq.PhasedFSimGate, cirq.PhasedISwapPowGate),
    *(cirq.PhasedXPowGate, cirq.PhasedXZGate),
)


class Gates:
    def __init__(
        self, writer: Writer, qubits: Sequence[cirq.Qid], angles: Mapping[str, AngleLike]
    ) -> None:
        self._writer, self._angles = writer, angles
        self._index = {qubit: index for index, qubit in enumerate(qubits)}

    def angle(self, value: object) -> AngleLike:
        if not isinstance(value, sympy.Basic) or not value.free_symbols:
            return real(value)
        if value.is_Symbol:
            return self._angles[value.name]
        operands = list(map(self.angle, value.args))
        if value.func in _FOLDS:
            return real(functools.reduce(_FOLDS[value.func], operands))
        if value.func not in _NAMES:
            raise UnlowerableError(f"the function {value.func} is not a formula of the gate list")
        apply = functools.partial(Angle.apply, _NAMES[value.func])
        return functools.reduce(apply, operands) if len(operands) > 1 else apply(*operands)

    def write(self, op: cirq.Operation) -> None:
        writer, op = self._writer, op.untagged
        gate, qubits = op.gate, [self._index[qubit] for qubit in op.qubits]
        start = len(writer.circuit.gates)
        if isinstance(op, cirq.ControlledOperation):
            self._write_controlled(op.control_values, op.controls, op.sub_operation)
        elif isinstance(gate, cirq.ControlledGate):
            count = gate.num_controls()
            inner = gate.sub_gate.on(*op.qubits[count:])
            self._write_controlled(gate.control_values, op.qubits[:count], inner)
        elif type(gate) in _POWERS:
            self._write_power(gate, qubits, *_POWERS[type(gate)])
        elif gate is cirq.H:
            writer.constant(_HADAMARD, qubits)
        elif isinstance(gate, cirq.GlobalPhaseGate):
            writer.phase((), self._argument(gate.coefficient))
        elif isinstance(gate, cirq.IdentityGate | cirq.WaitGate):
            return
        elif gate is cirq.SWAP:
            writer.constant(_SWAP, qubits)
        elif isinstance(gate, cirq.EigenGate) and not isinstance(gate, _DECOMPOSED):
            parts = eigen_components(gate)
            generator = sum((turns + gate.global_shift) * part for turns, part in parts)
            writer.evolve_matrix(generator, qubits[::-1], self.angle(gate.exponent) * -math.pi)
        elif (
            len(qubits) <= MAX_MATRIX_QUBITS
            and not isinstance(gate, _DECOMPOSED)
            and not cirq.is_parameterized(op)
        ):
            writer.unitary(cirq.unitary(op), qubits[::-1])
        else:
            for part in cirq.decompose_once(op):
                self.write(part)
        if writer.audited is not None:
            writer.audit(start, type(gate).__name__, qubits[::-1], lambda: cirq.unitary(op))

    def _write_controlled(
        self,
        values: cirq.ops.AbstractControlValues,
        controls: Sequence[cirq.Qid],
        op: cirq.Operation,
    ) -> None:
        for pattern in values.expand():
            with self._writer.controlled([self._index[qubit] for qubit in controls], pattern):
                self.write(op)

    def _write_power(
        self, gate: cirq.EigenGate, qubits: list[int], word: str, n_controls: int
    ) -> None:
        """P**t is a rotation by pi t, times exp(i pi t (1/2 + shift))."""
        writer, exponent, shift = self._writer, self.angle(gate.exponent), gate.global_shift
        if isinstance(exponent, float) and (exponent, shift) == (1, 0) and word in _CONSTANTS:
            writer.constant(_CONSTANTS[word], qubits, n_controls)
            return
        angle = exponent * math.pi
        if shift == -0.5 and not n_controls:
            writer.rotate(word, qubits, angle)
            return
        if word == "Z":
            writer.phase(qubits, angle)
        else:
            with writer.controlled(qubits[:n_controls], [1] * n_controls):
                writer.rotate(word, qubits[n_controls:], angle)
                writer.phase((), angle * 0.5)
        if shift:
            writer.phase((), angle * shift)

    def _argument(self, unit: Any) -> AngleLike:
        """The angle of a complex number of modulus 1."""
        if not isinstance(unit, sympy.Basic) or not unit.free_symbols:
            return cmath.phase(complex(unit))
        if unit.func is sympy.Mul:
            return functools.reduce(operator.add, map(self._argument, unit.args))
        if unit.func is sympy.exp:
            return self.angle(sympy.expand(unit.exp / sympy.I))
        if unit.func is sympy.Pow and not unit.base.free_symbols:
            return self.angle(unit.exp) * self._argument(unit.base)
        raise UnlowerableError(f"the phase {unit} is not an exponential")

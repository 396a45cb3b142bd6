"""A circuit as plain data, from which it is rebuilt without running any code."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fmscreen.circuits.angles import Angle, AngleLike, formulas_in, n_operands
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.gates import Gate, Rotation, Unitary, angles_of


@dataclass(frozen=True)
class SavedFormula:
    """NumPy's function of earlier formulas, by their places. The inputs come first."""

    operation: str  # or "constant"
    operands: list[int] = field(default_factory=list)
    value: float = 0.0


@dataclass(frozen=True)
class SavedGate:
    kind: Literal["rotation", "phase", "unitary"]
    qubits: tuple[int, ...]
    controls: tuple[int, ...] = ()
    paulis: str = ""
    angle: int = 0  # the place of its formula
    matrix: list[list[float]] = field(default_factory=list)  # real and imaginary parts in turn


@dataclass(frozen=True)
class SavedCircuit:
    n_qubits: int
    n_features: int
    formulas: list[SavedFormula]
    gates: list[SavedGate]

    @classmethod
    def of(cls, circuit: Circuit, n_features: int) -> SavedCircuit:
        formulas: list[SavedFormula] = []
        places: dict[int, int] = {}

        def add(formula: SavedFormula) -> int:
            formulas.append(formula)
            return n_features + len(formulas) - 1

        def place(angle: AngleLike) -> int:
            if isinstance(angle, Angle):
                return places[id(angle)]
            return add(SavedFormula("constant", value=float(angle)))

        def saved(gate: Gate) -> SavedGate:
            if isinstance(gate, Unitary):
                parts = np.ascontiguousarray(gate.matrix, complex).view(float).tolist()
                return SavedGate("unitary", gate.qubits, gate.controls, matrix=parts)
            if isinstance(gate, Rotation):
                return SavedGate(
                    "rotation", gate.qubits, gate.controls, gate.paulis, place(gate.angle)
                )
            return SavedGate("phase", gate.qubits, angle=place(gate.angle))

        gates = circuit.checked_gates()
        for part in formulas_in(angles_of(gates)):
            if part.operation == "input":
                places[id(part)] = part.operands[0]
            else:
                places[id(part)] = add(SavedFormula(part.operation, [*map(place, part.operands)]))
        return cls(circuit.n_qubits, n_features, formulas, [*map(saved, gates)])

    def rebuild(self) -> Circuit:
        angles: list[AngleLike] = [*Angle.inputs(self.n_features)]
        for one in self.formulas:
            operands = [angles[place] for place in one.operands]
            if len(operands) != (one.operation != "constant" and n_operands(one.operation)):
                raise ValueError(f"{one.operation!r:.20} has the wrong number of operands")
            angles.append(Angle.apply(one.operation, *operands) if operands else one.value)
        circuit = Circuit(self.n_qubits)
        for gate in self.gates:
            if gate.kind == "unitary":
                circuit.unitary(np.array(gate.matrix).view(complex), gate.qubits, gate.controls)
            elif gate.kind == "rotation":
                circuit.rotate(gate.paulis, gate.qubits, angles[gate.angle], gate.controls)
            else:
                circuit.phase(gate.qubits, angles[gate.angle])
        return circuit

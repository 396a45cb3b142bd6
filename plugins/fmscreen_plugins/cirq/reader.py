"""Cirq circuits: which operations count, and Cirq's own states for them."""

import copy
import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import cirq
import numpy as np
import sympy

from fmscreen import Complexes, InputError
from fmscreen.circuits import AngleLike
from fmscreen_plugins.cirq.gates import Gates
from fmscreen_plugins.frameworks.native import Labels, Native, first_half
from fmscreen_plugins.frameworks.writer import UnlowerableError, Writer

MAX_DEFERRED_QUBITS = 12
# These never look at a gate's angle. Any other model might, and a symbol would mislead it silently.
_BLIND_MODELS = (
    *(type(None), type(cirq.NO_NOISE), cirq.ConstantQubitNoiseModel),
    *(cirq.devices.InsertionNoiseModel, cirq.devices.ThermalNoiseModel),
)


class _ByName(cirq.ParamResolver):
    """Cirq's own resolver misses a symbol with assumptions inside a function."""

    def value_of(self, value: Any, recursive: bool = True) -> Any:
        if not isinstance(value, sympy.Basic):
            return super().value_of(value, recursive)
        numbers = {s: sympy.Float(self.param_dict[s.name]) for s in value.free_symbols}
        number = complex(value.xreplace(numbers))
        if not math.isfinite(abs(number)):
            raise InputError(f"The angle {value} is NaN or infinite on some row. Rescale X.")
        return number if number.imag else number.real


def resolved(circuit: cirq.AbstractCircuit, values: Mapping[str, float]) -> cirq.Circuit:
    return cirq.resolve_parameters(circuit, _ByName({"": 0.0, **values}), recursive=False)


def unrolled(circuit: cirq.AbstractCircuit) -> cirq.Circuit:
    if any(isinstance(op.untagged, cirq.CircuitOperation) for op in circuit.all_operations()):
        return cirq.unroll_circuit_op(circuit, deep=True, tags_to_check=None)
    return circuit.unfreeze(copy=True)


def from_bound(circuit: cirq.AbstractCircuit, noise: cirq.NOISE_MODEL_LIKE) -> CirqCircuit:
    if names := cirq.parameter_names(circuit):
        raise InputError(
            f"The function's circuit has symbols ({', '.join(sorted(names))}); resolve them."
        )
    return CirqCircuit(resolved(unrolled(circuit), {}), noise)


class CirqCircuit(Native):
    framework, libraries = "cirq", ("cirq-core", "sympy")

    def __init__(
        self,
        circuit: cirq.Circuit,
        noise: cirq.NOISE_MODEL_LIKE,
        angles: Mapping[str, AngleLike] | None = None,
    ) -> None:
        qubits = sorted(circuit.all_qubits())
        if any(qubit.dimension != 2 for qubit in qubits):
            raise InputError("The circuit has qudits, and axes are defined for qubits only.")
        self.labels = _labels(qubits)
        self.circuit, self._angles = _without_final_measurements(circuit), angles or {}
        try:
            self._noise = None if noise is None else cirq.NoiseModel.from_noise_model_like(noise)
        except TypeError, ValueError:
            raise InputError("noise_model must be a cirq.NoiseModel or a channel.") from None
        self.mixed = noise is not None or not all(
            cirq.has_unitary(op) or cirq.is_parameterized(op)
            for op in self.circuit.all_operations()
        )

    def parameters(self) -> list[Any]:
        gates = [getattr(op.gate, "sub_gate", op.gate) for op in self.circuit.all_operations()]
        fields = [getattr(gate, "__dict__", {}).values() for gate in gates]
        return [math.pi * sum(abs(v) for v in each if isinstance(v, float)) for each in fields]

    def first_half(self) -> Self:
        half, operations = copy.copy(self), self.circuit.all_operations()
        gates = [op for op in operations if not isinstance(op.gate, cirq.IdentityGate)]
        half.circuit = cirq.Circuit(first_half(gates, lambda op: op.qubits))
        return half

    @staticmethod
    def ordered(labels: set[Hashable]) -> Labels:
        return _labels(sorted(_qubits(tuple(labels))))

    def write(self, writer: Writer, labels: Labels) -> None:
        gates = Gates(writer, _qubits(labels), self._angles)
        for op in self.circuit.all_operations():
            gates.write(op)

    def noisy_steps(self, labels: Labels) -> Writer:
        if type(self._noise) not in _BLIND_MODELS:
            raise UnlowerableError(f"{type(self._noise).__name__} may depend on the angles")
        circuit, extra = self._deterministic(_qubits(labels))
        qubits = _qubits(labels) + extra
        writer = Writer(len(qubits))
        gates = Gates(writer, qubits, self._angles)
        for op in circuit.all_operations():
            if cirq.is_parameterized(op) or cirq.has_unitary(op):
                gates.write(op)
            else:
                writer.kraus(cirq.kraus(op), [qubits.index(q) for q in reversed(op.qubits)])
        return writer

    def state(self, labels: Labels) -> Complexes:
        order = _qubits(labels)[::-1]
        return self.circuit.final_state_vector(qubit_order=order, dtype=np.complex128)

    @staticmethod
    def densities(circuits: Sequence[CirqCircuit], labels: Labels) -> Complexes:
        return np.array([circuit._density(_qubits(labels)) for circuit in circuits])

    def _deterministic(self, qubits: list[cirq.Qid]) -> tuple[cirq.Circuit, list[cirq.Qid]]:
        """The circuit with its noise and no measurement, and the ancillas that this takes."""
        circuit = self.circuit
        if self._noise is not None:
            circuit = cirq.Circuit(self._noise.noisy_moments(circuit, sorted(qubits)))
        if any(cirq.control_keys(op) for op in circuit.all_operations()):
            circuit = _without_final_measurements(cirq.defer_measurements(circuit))
        elif circuit.has_measurements():
            circuit = cirq.dephase_measurements(circuit)
        extra = sorted(circuit.all_qubits() - {*qubits})
        left = any(_collapses(op) for op in circuit.all_operations())
        if left or (extra and len(extra + qubits) > MAX_DEFERRED_QUBITS):
            raise InputError("The mid-circuit measurements cannot be deferred; measure less often.")
        return circuit, extra

    def _density(self, qubits: list[cirq.Qid]) -> Complexes:
        circuit, extra = self._deterministic(qubits)
        simulator = cirq.DensityMatrixSimulator(dtype=np.complex128)
        whole = simulator.simulate(circuit, qubit_order=extra + qubits[::-1]).final_density_matrix
        shape = (2 ** len(extra), 2 ** len(qubits))
        return np.einsum("aiaj->ij", whole.reshape(*shape, *shape))


def _collapses(op: cirq.Operation) -> bool:
    """Whether the simulator would pick one outcome. A channel may have a key too, but is exact."""
    return cirq.is_measurement(op) and not isinstance(
        op.gate, cirq.KrausChannel | cirq.MixedUnitaryChannel
    )


def _labels(qubits: list[cirq.Qid]) -> Labels:
    return tuple(qubit.x if isinstance(qubit, cirq.LineQubit) else qubit for qubit in qubits)


def _qubits(labels: Labels) -> list[cirq.Qid]:
    return [cirq.LineQubit(label) if isinstance(label, int) else label for label in labels]


def _without_final_measurements(circuit: cirq.Circuit) -> cirq.Circuit:
    """Cirq's own transformer would leave an X for each bit of an invert mask."""
    if not circuit.has_measurements():
        return circuit
    busy: set[cirq.Qid] = set()
    read: set[cirq.MeasurementKey] = set()
    moments = []
    for moment in reversed(circuit.moments):
        kept = []
        for op in moment:
            measures = isinstance(op.gate, cirq.MeasurementGate | cirq.PauliMeasurementGate)
            if not measures or read & cirq.measurement_key_objs(op):
                kept.append(op)
            elif busy & {*op.qubits}:  # final on some of its qubits, perhaps
                plain = isinstance(op.gate, cirq.MeasurementGate)
                early = [qubit for qubit in op.qubits if qubit in busy]
                kept.append(cirq.measure(*early, key=op.gate.key) if plain else op)
        busy.update(*(op.qubits for op in kept))
        read.update(*map(cirq.control_keys, kept))
        if kept or not moment:
            moments.append(cirq.Moment(kept))
    return cirq.Circuit(reversed(moments))

"""Noisy circuits on the built-in simulator, against each framework's own density matrices."""

import pickle

import cirq
import numpy as np
import pennylane as qml
import pytest
import sympy
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import ParameterVector, library
from qiskit.quantum_info import DensityMatrix, random_quantum_channel, random_unitary
from qiskit.transpiler import CouplingMap
from qiskit_aer import AerSimulator, noise
from qiskit_ibm_runtime.fake_provider import FakeManilaV2

import fmscreen
from fmscreen import InputError, feature_map
from fmscreen_plugins.cirq.reader import CirqCircuit
from fmscreen_plugins.pennylane.reader import Tape
from fmscreen_plugins.qiskit.reader import QiskitCircuit

from tests.support.reference import all_paulis

X = np.random.default_rng(0).uniform(-3, 3, (7, 3))
x, s, q = ParameterVector("x", 3), sympy.symbols("x0:3"), cirq.LineQubit.range(3)
SEEDS = range(6)


@pytest.fixture(autouse=True)
def simulated(monkeypatch):
    """Each circuit that fmscreen hands to a framework's density-matrix simulator."""
    seen = []
    for kind in QiskitCircuit, Tape, CirqCircuit:

        def densities(circuits, labels, own=kind.densities):
            seen.extend(circuits)
            return own(circuits, labels)

        monkeypatch.setattr(kind, "densities", staticmethod(densities))
    return seen


@pytest.fixture
def check(simulated):
    def check(fmap, densities, lowering="traced", rows=X):
        densities = np.array([np.asarray(density) for density in densities])
        n = densities.shape[1].bit_length() - 1
        expected = np.einsum("pij,nji->np", all_paulis(n), densities).real
        simulated.clear()
        np.testing.assert_allclose(fmap.expectations(rows, range(4**n)), expected, atol=1e-11)
        assert (len(simulated) <= 3) == (lowering == "traced")
        details = fmap.source(fmap.check(rows)).details
        assert (details["route"], details["lowering"]) == ("density matrices", lowering)
        return details

    return check


def kraus(rng, n):
    """A channel with no symmetry, so that a transposed or reordered copy would show."""
    tall = rng.normal(size=(3 * 2**n, 2 ** (n + 1))).view(complex)
    return list(np.linalg.qr(tall)[0].reshape(3, 2**n, 2**n))


def on_aer(circuit, model, qubits=None):
    saving = circuit.copy()
    saving.save_density_matrix(qubits)
    bound = [saving.assign_parameters(dict(zip(x, row, strict=True)), strict=False) for row in X]
    result = AerSimulator(method="density_matrix", noise_model=model).run(bound, shots=1).result()
    return [result.data(row)["density_matrix"] for row in range(len(X))]


def on_default_mixed(function, model=None, rows=X):
    @qml.qnode(qml.device("default.mixed", wires=5))
    def density(row):
        function(row)
        return qml.density_matrix([2, 1, 0])

    return map(density if model is None else qml.add_noise(density, model), rows)


def on_cirq(circuit, model=None, rows=X):
    simulator = cirq.DensityMatrixSimulator(dtype=np.complex128)
    for row in rows:
        bound = cirq.resolve_parameters(circuit, dict(zip(s, row, strict=True)))
        noisy = bound.with_noise(model) if model else bound
        yield simulator.simulate(noisy, qubit_order=q[::-1]).final_density_matrix


def encoded():
    circuit = QuantumCircuit(3)
    for qubit in range(3):
        circuit.ry(x[qubit], qubit)
    return circuit


@pytest.mark.parametrize("seed", SEEDS)
def test_random_circuits_under_an_aer_model(seed, check):
    rng, circuit = np.random.default_rng(seed), encoded()
    names = ["h", "sx", "t", "y", "cx", "cy", "cz", "swap", "ecr", "ccx", "reset"]
    names += ["rx", "rz", "p", "u", "r", "rzz", "rzx", "ryy", "cp"]
    for name in rng.choice(names, 25):
        gate = library.get_standard_gate_name_mapping()[name]
        angles = [x[int(rng.integers(3))] * x[0] + rng.normal() for _ in gate.params]
        getattr(circuit, name)(*angles, *rng.permutation(3)[: gate.num_qubits].tolist())
    circuit.unitary(random_unitary(4, seed), [2, 0], label="marked")
    circuit.append(library.SXGate(label="unmarked"), [1])
    model = noise.NoiseModel([*names, "ry"])
    relaxing = noise.thermal_relaxation_error(50, 30, 4, 0.2)
    model.add_all_qubit_quantum_error(relaxing, ["h", "rx", "reset"])
    model.add_all_qubit_quantum_error(noise.phase_damping_error(0.2), ["sx", "p", "y"])
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.1, 2), ["cx", "rzz", "swap"])
    model.add_all_qubit_quantum_error(noise.pauli_error([("XIY", 0.1), ("III", 0.9)]), "ccx")
    lopsided = noise.kraus_error(kraus(rng, 1)).tensor(relaxing)
    model.add_all_qubit_quantum_error(lopsided, ["cz", "ecr", "marked"])
    model.add_all_qubit_quantum_error(noise.amplitude_damping_error(0.1), "ry")
    model.add_quantum_error(
        noise.coherent_unitary_error(random_unitary(2, seed)), "ry", [1], warnings=False
    )
    check(feature_map(circuit, noise_model=model), on_aer(circuit, model))


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_channels_in_a_qiskit_circuit(seed, check):
    circuit = encoded()
    circuit.append(random_quantum_channel(4, seed=seed).to_instruction(), [2, 0])
    circuit.cry(x[0] - x[1], 1, 2)
    circuit.append(noise.pauli_error([("XZ", 0.3), ("II", 0.7)]), [1, 0])
    circuit.crx(x[2], 2, 0)
    check(feature_map(circuit), [DensityMatrix(circuit.assign_parameters(row)) for row in X])


def test_a_backends_noise_with_a_layout_and_ancillas(check):
    backend, circuit = FakeManilaV2(), encoded()
    circuit.cx(0, 1)
    circuit.cx(2, 0)
    model = noise.NoiseModel.from_backend(backend, readout_error=False)
    routed = transpile(circuit, backend, initial_layout=[4, 2, 0], seed_transpiler=0)
    assert len({qubit for step in routed.data for qubit in step.qubits}) > 3
    expected = on_aer(routed, model, routed.layout.final_index_layout())
    fmap = feature_map(routed, noise_model=model)
    check(fmap, expected)
    assert fmap.source(X).epsilon >= 1 - expected[0].trace().real > 1e-9


def test_readout_error_is_traced():
    model = noise.NoiseModel()
    model.add_readout_error(noise.ReadoutError([[0.9, 0.1], [0.25, 0.75]]), [7])
    placed = transpile(encoded(), coupling_map=CouplingMap.from_line(30), initial_layout=[9, 7, 8])
    fmap = feature_map(placed, noise_model=model)
    expected = [np.cos(X[:, 0]), 0.65 * np.cos(X[:, 1]) + 0.15, np.full(len(X), 0.15)]
    np.testing.assert_allclose(fmap.expectations(X, ["Z0", "Z1", "Y1"]).T, expected, atol=1e-12)
    assert fmap.source(X).details["lowering"] == "traced"


@pytest.mark.parametrize("seed", SEEDS)
def test_random_pennylane_functions(seed, check):
    def function(row):
        rng = np.random.default_rng(seed)
        if seed % 2:
            qml.StatePrep(np.array([0.5, 0.5j, -0.1, 0.7]), [2, 0])
        qml.AngleEmbedding(row, range(3), "Y")
        for choice in rng.permutation(20):
            a, b, c = rng.permutation(3).tolist()
            angle = row[a] * row[b] + 0.3
            kind, *arguments = [
                *[(qml.H, a), (qml.S, a), (qml.CNOT, [a, b]), (qml.Toffoli, [a, b, c])],
                *[(qml.CRY, angle, [a, b]), (qml.Rot, angle, 1.0, row[c], a), (qml.SWAP, [a, b])],
                *[(qml.IsingXY, angle, [a, b]), (qml.PauliRot, angle, "YXY", [a, b, c])],
                *[(qml.CPhase, angle, [a, b]), (qml.CY, [a, b]), (qml.GlobalPhase, angle)],
                *[(qml.PhaseDamping, 0.3, a), (qml.PhaseFlip, 0.1, a), (qml.BitFlip, 0.1, a)],
                *[(qml.DepolarizingChannel, 0.1, a), (qml.AmplitudeDamping, 0.2, a)],
                *[(qml.QubitChannel, kraus(rng, 2), [a, b]), (qml.PauliError, "XY", 0.2, [a, b])],
                (qml.ThermalRelaxationError, 0.1, 1.2, 1.3, 0.1, a),
            ][choice]
            kind(*arguments)

    check(feature_map(function), on_default_mixed(function))


def embedding(row):
    qml.IQPEmbedding(row, range(3))
    qml.RX(row[0], 1)
    qml.CNOT([1, 2])


def test_a_pennylane_noise_model(check):
    def before(op, **_):
        qml.BitFlip(0.1, op.wires[0])
        qml.apply(op)
        qml.RY(0.2, op.wires[1])

    damping = qml.noise.partial_wires(qml.AmplitudeDamping, 0.1)
    model = qml.NoiseModel(
        {
            qml.noise.op_in([qml.RZ, qml.RX]) & qml.noise.wires_in([0, 1]): damping,
            qml.noise.op_eq(qml.CNOT): before,
            qml.noise.op_eq(qml.RX): lambda op, **_: qml.RY(op.data[0] * 0.05, op.wires),
        }
    )
    check(feature_map(embedding, noise_model=model), on_default_mixed(embedding, model))


def test_a_qnode_with_inserted_noise(check):
    @qml.qnode(qml.device("default.mixed", wires=3))
    def density(row):
        embedding(row)
        return qml.density_matrix([2, 1, 0])

    noisy = qml.noise.insert(density, qml.DepolarizingChannel, 0.05)
    check(feature_map(noisy), map(noisy, X))


@pytest.mark.parametrize("reset", [False, True])
def test_a_pennylane_measurement(reset, check):
    def function(row):
        embedding(row)
        qml.measure(1, reset=reset)
        qml.CRY(row[2], [0, 1])

    check(feature_map(function), on_default_mixed(function))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_cirq_circuits(seed, check):
    rng = np.random.default_rng(seed)
    gates = [cirq.H, cirq.T, cirq.CX, cirq.CCX, cirq.ISWAP, cirq.YY ** s[0], cirq.CZ ** s[1]]
    gates += [cirq.X ** (s[0] * s[2]), cirq.ry(s[1]).controlled(), cirq.FSimGate(s[2], 0.4)]
    gates += [cirq.phase_damp(0.3), cirq.depolarize(0.1, 2), cirq.ResetChannel()]
    gates += [cirq.KrausChannel(kraus(rng, 2)), cirq.Y.with_probability(0.2)]
    circuit = cirq.Circuit(cirq.ry(symbol)(qubit) for symbol, qubit in zip(s, q, strict=True))
    for gate in rng.permutation(np.array(gates, object)):
        circuit.append(gate(*rng.permutation(q)[: cirq.num_qubits(gate)]))
    model = cirq.generalized_amplitude_damp(0.3, 0.05) if seed % 2 else None
    check(feature_map(circuit, noise_model=model), on_cirq(circuit, model))


@pytest.mark.parametrize("thermal", [False, True])
def test_cirqs_own_noise_models(thermal, check):
    circuit = cirq.Circuit((cirq.X**symbol)(qubit) for symbol, qubit in zip(s, q, strict=True))
    circuit.append([cirq.CZ(*q[:2]), cirq.X(q[0]) ** s[1]])
    added = {cirq.devices.OpIdentifier(cirq.XPowGate, q[0]): cirq.amplitude_damp(0.2)(q[1])}
    model = cirq.devices.InsertionNoiseModel(added, require_physical_tag=False)
    if thermal:
        times = {cirq.XPowGate: 25, cirq.CZPowGate: 40}
        model = cirq.devices.ThermalNoiseModel({*q}, times, 0, 0.004, 0.002, False)
    check(feature_map(circuit, noise_model=model), on_cirq(circuit, model))


def test_a_noise_model_changed_after_use_is_not_stale(check):
    circuit, model = encoded(), noise.NoiseModel(["ry"])
    fmap = feature_map(circuit, noise_model=model)
    check(fmap, on_aer(circuit, model))
    model.add_all_qubit_quantum_error(noise.amplitude_damping_error(0.1), "ry")
    check(fmap, on_aer(circuit, model), "row by row")


def test_cirq_feed_forward_runs_on_ancillas(check):
    start = [cirq.ry(symbol)(qubit) for symbol, qubit in zip(s, q, strict=True)]
    flip = cirq.X(q[1]).with_classical_controls("m")
    circuit = cirq.Circuit(start, cirq.measure(q[0], key="m"), flip, cirq.H(q[0]))
    same = cirq.Circuit(start, cirq.phase_damp(1)(q[0]), cirq.CX(*q[:2]), cirq.H(q[0]))
    check(feature_map(circuit), on_cirq(same))


def test_noise_that_depends_on_the_row_is_not_traced(check):
    def strength(row):
        embedding(row)
        qml.AmplitudeDamping(np.sin(row[0]) ** 2, 1)

    check(feature_map(strength), on_default_mixed(strength), "row by row")
    large = qml.BooleanFn(lambda op: op.name == "RX" and op.data[0] > 0.5)
    model = qml.NoiseModel({large: qml.noise.partial_wires(qml.BitFlip, 0.2)})
    expected = on_default_mixed(embedding, model)
    check(feature_map(embedding, noise_model=model), expected, "row by row")
    circuit = cirq.Circuit(cirq.ry(symbol)(qubit) for symbol, qubit in zip(s, q, strict=True))
    circuit.append([cirq.X.with_probability(s[0] ** 2 / 9)(q[1]), cirq.bit_flip(0.1)(q[0])])
    check(feature_map(circuit), on_cirq(circuit), "row by row")


def test_a_cirq_model_that_singles_out_one_angle_is_not_traced(check):
    class OnFlips(cirq.NoiseModel):
        def noisy_operation(self, op):
            return [op, cirq.bit_flip(0.2)(*op.qubits)] if op.gate == cirq.X else op

    rows = np.r_[X, [[1.0, 0, 0]]]  # the last is none of the rows that are checked
    circuit = cirq.Circuit((cirq.X**symbol)(qubit) for symbol, qubit in zip(s, q, strict=True))
    fmap, expected = feature_map(circuit, noise_model=OnFlips()), on_cirq(circuit, OnFlips(), rows)
    assert "OnFlips" in check(fmap, expected, "row by row", rows)["reason"]


def test_a_wrong_lowering_is_caught(check, monkeypatch):
    monkeypatch.setattr("fmscreen_plugins.qiskit.channels.RESET", [np.eye(2)])
    circuit = encoded()
    circuit.reset(1)
    details = check(feature_map(circuit), on_aer(circuit, None), "row by row")
    assert "another density matrix" in details["reason"]


def test_a_trace_that_holds_on_only_the_first_row_checked_is_caught(check):
    def function(row):
        embedding(row)
        qml.BitFlip(0.3 if isinstance(row[0], float) and X.max() in row else 0.1, 0)

    assert X.max() not in X[0]
    check(feature_map(function), on_default_mixed(function), "row by row")


def test_an_interrupted_check_is_no_failed_one(check, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    circuit = encoded()
    circuit.reset(1)
    fmap = feature_map(circuit)
    with monkeypatch.context() as patch:
        patch.setattr(QiskitCircuit, "densities", interrupt)
        with pytest.raises(KeyboardInterrupt):
            fmap.expectations(X, "Z0")
    check(fmap, on_aer(circuit, None))


def test_kernel_resolution_bad_rows_and_copies():
    circuit = encoded()
    circuit.rx(x[0].log(), 0)
    circuit.cx(0, 1)
    circuit.reset(1)
    fmap, rows = feature_map(circuit), np.abs(X)
    densities = np.array([DensityMatrix(circuit.assign_parameters(row)).data for row in rows])
    overlaps = np.einsum("aij,bji->ab", densities, densities[:2]).real
    for each in fmap, pickle.loads(pickle.dumps(fmap)):
        np.testing.assert_allclose(each.kernel(rows, rows[:2]), overlaps, atol=1e-12)
    assert fmap.source(rows * 1e8).epsilon >= fmscreen.simulation_epsilon(rows.sum(1).max() * 1e8)
    with pytest.raises(InputError):
        fmap.expectations(X, "Z0")


def test_a_map_too_wide_for_memory_is_never_simulated(simulated):
    fmap = feature_map(library.z_feature_map(3), noise_model=noise.NoiseModel())
    with pytest.raises(fmscreen.TooLargeError):
        fmap.source(X, 1000)
    assert not simulated

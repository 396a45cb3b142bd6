"""Mixed states: exact values from density matrices, never one sampled run."""

import cirq
import numpy as np
import pennylane as qml
import pytest
import sympy
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Gate, ParameterVector, library
from qiskit.quantum_info import DensityMatrix, SparsePauliOp
from qiskit.transpiler import CouplingMap
from qiskit_aer import AerSimulator, noise
from qiskit_ibm_runtime.fake_provider import FakeManilaV2

import fmscreen
from fmscreen import InputError, feature_map

from tests.support.reference import all_paulis, axis_scores

X = np.random.default_rng(0).uniform(0.1, 3, (12, 2))
x, s, q = ParameterVector("x", 2), sympy.symbols("x0:2"), cirq.LineQubit.range(2)
COS = np.cos(X[:, 0])


class Given(fmscreen.MixedMap):
    def __init__(self, densities):
        self.densities = densities

    def n_qubits(self, X):
        return self.densities.shape[1].bit_length() - 1

    def prepare(self, X):
        return self.densities[X[:, 0].astype(int)]


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_values_kernel_and_r_min_against_dense_matrices(n):
    roots = np.random.default_rng(n).normal(size=(20, 2**n, 2 ** (n + 1))).view(complex)
    densities = roots @ roots.conj().transpose(0, 2, 1)
    densities /= np.einsum("nii->n", densities)[:, None, None]
    fmap, rows, y = Given(densities), np.arange(20.0)[:, None], np.arange(20) % 2
    expected = np.einsum("pij,nji->np", all_paulis(n), densities).real
    np.testing.assert_allclose(fmap.expectations(rows, range(4**n)), expected, atol=1e-13)
    overlaps = np.einsum("aij,bji->ab", densities, densities[:3]).real
    np.testing.assert_allclose(fmap.kernel(rows, rows[:3]), overlaps, atol=1e-13)
    result = fmscreen.min_accuracy(fmap, rows, y)
    assert result.exact and result.r_min == axis_scores(expected.T, y == 1).max()
    with pytest.raises(fmscreen.PluginError, match="trace 1"):
        Given(2 * densities).expectations(rows, "Z0")


def bell(n_qubits=2):
    circuit = QuantumCircuit(n_qubits, 1)
    circuit.ry(x[0], 0)
    circuit.cx(0, 1)
    circuit.rx(x[1], 1)
    return circuit


def model(error, names, qubits=None):
    made = noise.NoiseModel()
    for place in qubits or ():
        made.add_quantum_error(error, names, place)
    if not qubits:
        made.add_all_qubit_quantum_error(error, names)
    return made


def test_one_noisy_circuit_written_three_ways():
    damping = noise.amplitude_damping_error(0.3)

    def function(row):
        qml.RY(row[0], 0)
        qml.AmplitudeDamping(0.3, 0)
        qml.CNOT([0, 1])
        qml.RX(row[1], 1)

    gates = [cirq.ry(s[0])(q[0]), cirq.amplitude_damp(0.3)(q[0]), cirq.CX(*q), cirq.rx(s[1])(q[1])]
    maps = [feature_map(bell(), noise_model=model(damping, "ry")), function, cirq.Circuit(gates)]
    first, *others = (feature_map(fmap).expectations(X, range(16)) for fmap in maps)
    np.testing.assert_allclose(first[:, 3], 0.3 + 0.7 * COS, atol=1e-12)
    np.testing.assert_allclose(others, [first] * 2, atol=1e-12)
    ranking = fmscreen.screen(maps, X, X[:, 0] > X[:, 1])
    assert len({(r.r_min, r.certificate.axis, r.exact, r.details["route"]) for r in ranking}) == 1
    with pytest.raises(InputError, match="no state vectors"):
        maps[0].states(X)


@pytest.mark.parametrize("reset", [False, True])
def test_mid_circuit_measurements_and_resets(reset):
    circuit = QuantumCircuit(2, 1)
    circuit.ry(x[0], 0)
    circuit.cx(0, 1)
    circuit.cx(0, 1)
    circuit.reset(0) if reset else circuit.measure(0, 0)
    circuit.ry(x[1], 0)

    def function(row):
        qml.RY(row[0], 0)
        qml.measure(0, reset=reset)
        qml.RY(row[1], 0)

    middle = cirq.reset(q[0]) if reset else cirq.measure(q[0])
    for fmap in circuit, function, cirq.Circuit(cirq.ry(s[0])(q[0]), middle, cirq.ry(s[1])(q[0])):
        values = feature_map(fmap).expectations(X, "Z0")[:, 0]
        np.testing.assert_allclose(values, np.cos(X[:, 1]) * (1 if reset else COS), atol=1e-12)


def test_feed_forward_is_exact_or_refused():
    def function(row):
        qml.RY(row[0], 0)
        qml.cond(qml.measure(0), qml.X)(1)

    flip = cirq.X(q[1]).with_classical_controls("m")
    for fmap in function, cirq.Circuit(cirq.ry(s[0])(q[0]), cirq.measure(q[0], key="m"), flip):
        values = feature_map(fmap).expectations(X[:, :1], ["Z1", "X0 X1"])
        np.testing.assert_allclose(values, np.c_[COS, 0 * COS], atol=1e-12)
    circuit = bell()
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)):
        circuit.x(1)
    with pytest.raises(InputError, match="control flow"):
        feature_map(circuit).expectations(X, "Z0")


def test_noise_on_basis_gates_reaches_an_untranspiled_circuit():
    noisy = model(noise.depolarizing_error(0.1, 1), "sx")
    for fmap in bell(), bell().assign_parameters:
        values = feature_map(fmap, noise_model=noisy).expectations(X, "Z0")[:, 0]
        np.testing.assert_allclose(values, 0.9**2 * COS, atol=1e-12)  # RY takes two SX


def test_readout_error_follows_the_layout():
    noisy = noise.NoiseModel()
    noisy.add_readout_error(noise.ReadoutError([[0.9, 0.1], [0.25, 0.75]]), [21])
    placed = transpile(bell(), coupling_map=CouplingMap.from_line(40), initial_layout=[21, 20])
    axes = ["Z0", "Y0", "Z1", "Z0 Z1", "X0 X1", "X1"]
    z0, y0, z1, zz, xx, x1 = feature_map(bell()).expectations(X, axes).T
    expected = [
        0.65 * z0 + 0.15,
        0.65 * y0 + 0.15,
        z1,
        0.65 * zz + 0.15 * z1,
        0.65 * xx + 0.15 * x1,
    ]
    values = feature_map(placed, noise_model=noisy).expectations(X, axes[:5])
    np.testing.assert_allclose(values.T, expected, atol=1e-12)


def test_a_gate_that_the_noise_would_miss_is_refused():
    noisy = model(noise.depolarizing_error(0.1, 2), "cx", [[1, 2], [2, 1]])
    with pytest.raises(InputError, match="run ideally"):
        feature_map(bell(), noise_model=noisy).expectations(X, "Z0")


def test_cirq_noise_hits_idle_qubits_in_every_moment():
    circuit = cirq.Circuit(cirq.ry(s[0])(q[0]), cirq.CZ(*q), cirq.measure(*q))
    values = feature_map(circuit, noise_model=cirq.bit_flip(0.1)).expectations(
        X[:, :1], ["Z0", "Z1"]
    )
    np.testing.assert_allclose(values, 0.8**2 * np.c_[COS, COS**0], atol=1e-12)


def test_too_many_qubits_are_refused_at_once():
    with pytest.raises(fmscreen.TooLargeError, match="mixed states of 30 qubits"):
        feature_map(bell(30), noise_model=noise.NoiseModel()).source(X)


def pauli_values(circuits):
    densities = np.array([np.asarray(density) for density in circuits])
    return np.einsum("pij,nji->np", all_paulis(2), densities).real


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("channel", [False, True])
def test_awkward_instructions_against_qiskits_density_matrix(channel):
    hidden = Gate("rx", 1, [])
    hidden.definition = QuantumCircuit(1)
    hidden.definition.reset(0)
    circuit = QuantumCircuit(2)
    circuit.initialize([0.6, 0, 0, 0.8j])
    circuit.append(library.PauliEvolutionGate(SparsePauliOp(["XY", "IZ"]), x[0]), [1, 0])
    circuit.append(noise.depolarizing_error(0.2, 1).to_instruction() if channel else hidden, [1])
    circuit.cry(x[1], 0, 1)
    expected = pauli_values(DensityMatrix(circuit.assign_parameters(row)) for row in X[:3])
    values = feature_map(circuit).expectations(X[:3], range(16))
    np.testing.assert_allclose(values, expected, atol=1e-10)


def test_a_backends_noise_on_a_routed_circuit():
    backend = FakeManilaV2()
    noisy = noise.NoiseModel.from_backend(backend, readout_error=False)
    routed = transpile(bell(), backend, initial_layout=[4, 2], seed_transpiler=0)
    saving = routed.copy()
    saving.save_density_matrix(routed.layout.final_index_layout())
    simulator = AerSimulator(method="density_matrix", noise_model=noisy)
    runs = (simulator.run(saving.assign_parameters(row)).result() for row in X[:2])
    expected = pauli_values(run.data()["density_matrix"] for run in runs)
    values = feature_map(routed, noise_model=noisy).expectations(X[:2], range(16))
    np.testing.assert_allclose(values, expected, atol=1e-10)
    assert np.abs(values - feature_map(routed).expectations(X[:2], range(16))).max() > 1e-3

"""The adapters, on the frameworks' own simulators and IBM's fake backends."""

import pickle
import subprocess
import sys

import cirq
import numpy as np
import pennylane as qml
import pytest
import sympy
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import PauliEvolutionGate, zz_feature_map
from qiskit.primitives import BackendSamplerV2, StatevectorEstimator, StatevectorSampler
from qiskit.providers import JobError
from qiskit.providers.basic_provider import BasicSimulator
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import SparsePauliOp
from qiskit_aer import AerSimulator, noise, primitives
from qiskit_ibm_runtime import SamplerV2
from qiskit_ibm_runtime.fake_provider import FakeManilaV2
from qiskit_machine_learning.primitives import QMLEstimator, QMLSampler

import fmscreen
from fmscreen import InputError
from fmscreen.shots import Run

from tests.support.devices import AXES, Tangled, X, assert_measures, lightning, measure
from tests.support.reference import run_circuit
from tests.support.searches import setup_of

# Seeded, as users make them: with its own seed, each of several would repeat its noise.
FAULTLESS = {
    "aer sampler": lambda: primitives.SamplerV2(seed=1),
    "aer backend": lambda: AerSimulator(seed_simulator=1),
    "statevector sampler": lambda: StatevectorSampler(seed=1),
    "backend sampler": lambda: BackendSamplerV2(
        backend=BasicSimulator(), options={"seed_simulator": 1}
    ),
    "runtime sampler": lambda: SamplerV2(AerSimulator(), {"simulator": {"seed_simulator": 1}}),
    "line": lambda: GenericBackendV2(
        4, coupling_map=[[0, 1], [1, 2], [2, 3]], noise_info=False, seed=1
    ),
    "default.qubit": lambda: qml.device("default.qubit", seed=1),
    "default.mixed": lambda: qml.device("default.mixed", wires=["c", "a", "b"], seed=1),
    "lightning": lambda: lightning(4),
    "cirq": lambda: cirq.Simulator(seed=1),
    "cirq density": lambda: cirq.DensityMatrixSimulator(seed=1),
}
ONE_EACH = ["aer sampler", "line", "default.qubit", "cirq"]


@pytest.mark.parametrize("device", FAULTLESS)
def test_a_gate_list_runs_on_every_device(device):
    fmap = Tangled()
    np.testing.assert_allclose(fmap.states(X), [run_circuit(fmap.circuit(3), x) for x in X])
    assert_measures(fmap, FAULTLESS[device](), fmap.expectations(X, AXES))


@pytest.mark.parametrize("device", ONE_EACH)
def test_gates_that_vary_with_the_row(device):
    rows = np.random.default_rng(2).normal(size=(2, 7))
    expected = fmscreen.feature_map("amplitude").expectations(rows, AXES)
    assert_measures("amplitude", FAULTLESS[device](), expected, rows)


def qiskit_map(noisy=False):
    x, circuit = ParameterVector("x", 3), QuantumCircuit(3)
    for qubit in range(3):
        circuit.ry(x[qubit], qubit)
    circuit.cp(x[0] * x[1], 0, 1)
    circuit.cx(1, 2)
    circuit.crx(x[2], 2, 0)
    if noisy:
        circuit.reset(1)
    circuit.measure_all()
    return circuit


def pennylane_map(noisy=False):
    def circuit(x):
        qml.AngleEmbedding(x, wires=["u", "w", "v"], rotation="Y")
        qml.CRX(x[0], ["v", "u"])
        if noisy:
            qml.AmplitudeDamping(0.7, "w")

    return circuit


def cirq_map(noisy=False):
    qubits, x = cirq.GridQubit.rect(1, 3, top=4), sympy.symbols("x:3")
    circuit = cirq.Circuit(
        map(lambda a, q: cirq.ry(a)(q), x, qubits, strict=True), cirq.CZ(*qubits[1:]) ** x[0]
    )
    return circuit + cirq.amplitude_damp(0.7)(qubits[1]) if noisy else circuit


@pytest.mark.parametrize("device", ONE_EACH)
@pytest.mark.parametrize("make", [qiskit_map, pennylane_map, cirq_map])
def test_each_frameworks_map_runs_on_each_frameworks_device(make, device):
    fmap = fmscreen.feature_map(make())
    assert_measures(fmap, FAULTLESS[device](), fmap.expectations(X, AXES))


@pytest.mark.parametrize(
    ("make", "own", "other"),
    [
        (qiskit_map, "aer sampler", "cirq"),
        (pennylane_map, "default.mixed", "aer sampler"),
        (cirq_map, "cirq density", "default.mixed"),
    ],
)
def test_a_mixed_map_runs_on_its_own_framework_or_with_shots_alone(make, own, other):
    fmap = fmscreen.feature_map(make(noisy=True))
    expected = fmap.expectations(X, AXES)
    assert np.abs(expected - fmscreen.feature_map(make()).expectations(X, AXES)).max() > 0.4
    assert_measures(fmap, FAULTLESS[own](), expected)
    assert_measures(fmap, None, expected)
    with pytest.raises(InputError, match="runs only on a"):
        measure(fmap, FAULTLESS[other]())


def test_a_maps_own_noise_model_is_not_dropped():
    with pytest.raises(InputError, match="noise model of its own"):
        measure(
            fmscreen.feature_map(cirq_map(), noise_model=cirq.depolarize(0.1)), cirq.Simulator()
        )


@pytest.mark.parametrize(
    "device", ["line", "aer sampler", "statevector sampler", "lightning", "cirq"]
)
def test_a_routed_circuit_keeps_its_layout(device):
    routed = transpile(
        zz_feature_map(3, reps=1), FAULTLESS["line"](), initial_layout=[3, 0, 1], seed_transpiler=1
    )
    expected = fmscreen.feature_map("zz:reps=1").expectations(X, AXES)
    source = assert_measures(routed, FAULTLESS[device](), expected)
    if device == "line":
        assert source.details["layout"] == routed.layout.final_index_layout() != [0, 1, 2]


def test_an_evolution_is_not_trotterised_and_a_function_runs_row_by_row():
    x, circuit = ParameterVector("x", 3), QuantumCircuit(3)
    for qubit in range(3):
        circuit.append(PauliEvolutionGate(SparsePauliOp(["X", "Z"]), x[qubit]), [qubit])

    def function(row):
        made = QuantumCircuit(3)
        made.ry(row[0], int(row[1] > 1.5))
        return made

    for fmap in map(fmscreen.feature_map, (circuit, function)):
        assert_measures(fmap, FAULTLESS["aer sampler"](), fmap.expectations(X, AXES))


def noisy_aer():
    model = noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.2, 2), "cx")
    return AerSimulator(noise_model=model, method="statevector")


@pytest.mark.parametrize("device", [*FAULTLESS, "noisy"])
def test_noise_follows_the_seed_and_is_never_repeated(device):
    target = FAULTLESS.get(device, noisy_aer)()
    experiment = setup_of(device=target).device.value.load(
        fmscreen.feature_map("zz"), X[[0, 0], :2]
    )
    runs = [Run(0, "ZZ"), Run(1, "ZZ"), Run(0, "ZZ")]
    first, other, again = (np.array(experiment.sample(runs, 64, seed)) for seed in (5, 6, 5))
    np.testing.assert_array_equal(first, again)
    assert len({bits.tobytes() for bits in (*first, *other)}) == 6
    assert not (first[0, 1:] == other[0, :-1]).all()  # Aer adds the shot's number to the seed


def test_noisy_aer_jobs_are_too_short_for_rows_to_share_shots():
    assert setup_of(device=noisy_aer()).device.value.max_shots < 2113
    assert setup_of(device=AerSimulator()).device.value.max_shots > 2113


def test_the_users_own_seed_is_put_back():
    sampler = StatevectorSampler(seed=7)
    measure("z", sampler, axes=["X0"], shots=5)
    assert sampler.seed == 7


@pytest.mark.parametrize("make", [FakeManilaV2, lambda: SamplerV2(FakeManilaV2())])
def test_a_fake_backend_gives_its_own_noisy_expectations(make, monkeypatch):
    from fmscreen_plugins.devices import qiskit as adapter

    calls = []
    monkeypatch.setattr(adapter, "transpile", lambda *a, **k: calls.append(a) or transpile(*a, **k))
    values, source = measure(Tangled(), make(), shots=1000)
    exact = Tangled().expectations(X, AXES)
    assert len(calls) == 1 and len(set(source.details["layout"])) == 3
    assert np.corrcoef(values.ravel(), exact.ravel())[0, 1] > 0.95
    assert 0.6 < np.polyfit(exact.ravel(), values.ravel(), 1)[0] < 0.97


def test_readout_error_is_part_of_the_measured_value():
    model = noise.NoiseModel()
    model.add_all_qubit_readout_error([[0.75, 0.25], [0.25, 0.75]])
    sampler = primitives.SamplerV2(options={"backend_options": {"noise_model": model}})
    shrink = [0.5 ** len(axis.split()) for axis in AXES]
    assert_measures(Tangled(), sampler, Tangled().expectations(X, AXES) * shrink)


@pytest.mark.parametrize("where", ["backend_options", "run_options"])
def test_gates_are_translated_to_those_that_the_noise_model_names(where):
    model = noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.3, 1), "sx")
    sampler = primitives.SamplerV2(options={where: {"noise_model": model}})
    values, _ = measure("angle", sampler, np.zeros((1, 1)), ["Z0"])
    assert 0.1 < values[0, 0] < 0.6


def test_noise_on_pennylane_and_cirq_devices():
    exact = fmscreen.feature_map("angle").expectations(X, AXES)
    shrunk = exact * [0.5 ** len(axis.split()) for axis in AXES]
    device = qml.noise.insert(qml.device("default.mixed"), qml.DepolarizingChannel, 0.375, "end")
    assert_measures("angle", device, shrunk)
    np.testing.assert_array_equal(*(measure("angle", device, shots=9)[0] for _ in range(2)))
    # Two moments, the map's and the basis change's, come before the measurement.
    simulator = cirq.DensityMatrixSimulator(noise=cirq.depolarize(0.75 * (1 - 0.5**0.5)))
    assert_measures("angle", simulator, shrunk)


def test_a_wide_map_runs_on_matrix_product_states():
    rows, axes = np.random.default_rng(3).uniform(0, 3, (2, 70)), ["Z0", "Z69", "Z8 Z64"]
    expected = np.cos(rows[:, [0, 69, 8]])
    expected[:, 2] *= np.cos(rows[:, 64])
    device = AerSimulator(method="matrix_product_state")
    assert_measures("angle", device, expected, rows, axes=axes, shots=300)


class Narrow(AerSimulator):
    """Takes four circuits a job, and loses its second job."""

    max_circuits = 4

    def __init__(self):
        super().__init__()
        self.sizes = []

    def run(self, circuits, **options):
        self.sizes.append(len(circuits))
        if len(self.sizes) == 2:
            raise JobError("The queue is closed.")
        return super().run(circuits, **options)


def test_a_backends_limit_and_a_lost_job():
    backend = Narrow()
    source = assert_measures(Tangled(), backend, Tangled().expectations(X, AXES))
    assert backend.sizes == [4, 4, 4, 1]
    assert (source.details["circuits"], source.details["retries"]) == (9, 1)


@pytest.mark.parametrize("device", ONE_EACH)
def test_screening_is_the_same_on_any_number_of_threads(device):
    rows = np.linspace(0, 3, 12).reshape(6, 2)
    options = {"device": FAULTLESS[device](), "shots": 300, "max_weight": 1}
    one, two = (
        fmscreen.screen(["z", "angle"], rows, rows[:, 0] > 1.4, n_jobs=jobs, **options)
        for jobs in (1, 2)
    )
    assert [r.certificate for r in one] == [r.certificate for r in two]
    assert one[0].r_min > 0.8 and not one[0].exact


def test_a_device_without_shots_uses_its_own_or_the_default():
    devices = [StatevectorSampler(default_shots=77), AerSimulator(), cirq.Simulator()]
    shots = [fmscreen.dry_run("z", X, [0, 1, 0], device=device)[0].shots for device in devices]
    assert shots == [77, 4096, 4096]


@pytest.mark.parametrize(
    "make", [StatevectorEstimator, primitives.EstimatorV2, QMLEstimator, QMLSampler]
)
def test_what_only_pretends_to_sample_is_refused(make):
    with pytest.raises(InputError, match="no shots"):
        fmscreen.min_accuracy("z", X, [0, 1, 0], device=make())


@pytest.mark.parametrize("device", ["line", "lightning"])
def test_a_map_too_wide_for_the_device_is_refused(device):
    with pytest.raises(InputError, match=r"needs 6 qubits, but .* has 4"):
        measure("z", FAULTLESS[device](), np.ones((2, 6)))


@pytest.mark.parametrize("device", ONE_EACH)
def test_what_cannot_run_is_refused_when_it_is_loaded(device):
    target = FAULTLESS[device]()
    with pytest.raises(InputError, match="not a list of gates"):
        measure("columns", target, axes=[])
    with pytest.raises(InputError, match="Rescale X"):
        measure("zz", target, X * 1e200, axes=[])
    with pytest.raises(TypeError, match="not a feature map"):
        fmscreen.feature_map(target)


@pytest.mark.parametrize("device", ["statevector sampler", "default.qubit", "cirq"])
def test_settings_with_a_frameworks_device_pickle(device):
    copy = pickle.loads(pickle.dumps(setup_of(device=FAULTLESS[device]())))
    assert copy.device.value.target is copy.options.device


def test_shots_alone_import_no_framework(tmp_path):
    code = """
import sys, fmscreen
fmscreen.min_accuracy("z", [[0.0], [1.0]], [0, 1], shots=10)
assert fmscreen.Host().adapt(object()) is None
print({"qiskit", "pennylane", "cirq"} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "set()\n", done.stderr

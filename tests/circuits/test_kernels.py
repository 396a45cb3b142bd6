"""Kernels and costs of circuits, against dense states and against Qiskit."""

import pickle

import numpy as np
import pytest
from qiskit import transpile
from qiskit.circuit import Parameter, QuantumCircuit
from qiskit.circuit.library import zz_feature_map
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Statevector, partial_trace
from qiskit.transpiler import CouplingMap
from scipy.stats import unitary_group

import fmscreen
from fmscreen import Cost, InputError, feature_map, min_accuracy, screen
from fmscreen.circuits.chains import Chain
from fmscreen.exporting import export_file

from tests.support.commands import ranked, write_csv

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 3, (12, 4))
Y = np.arange(12) % 2


def overlaps(left, right):
    return np.abs(left.conj() @ right.T) ** 2


@pytest.mark.parametrize("spec", ["zz", "reupload", "amplitude"])
def test_the_projected_kernel_by_partial_traces(spec):
    fmap = feature_map(spec)
    states = [Statevector(state) for state in fmap.states(X)]
    qubits = range(states[0].num_qubits)
    reduced = np.array(
        [[partial_trace(s, [q for q in qubits if q != k]).data for k in qubits] for s in states]
    )
    distances = (np.abs(reduced[:, None] - reduced) ** 2).sum(axis=(2, 3, 4))
    assert fmap.kernel(X, kind="projected", gamma=0.7) == pytest.approx(np.exp(-0.7 * distances))
    assert fmap.kernel(X[:3], X[5:], "projected") == pytest.approx(np.exp(-distances[:3, 5:]))


@pytest.mark.parametrize("options", [{"kind": "rbf"}, {"gamma": 0}, {"gamma": "1"}])
def test_a_bad_kernel_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        feature_map("zz").kernel(X, **options)


def test_a_chain_contracts_every_kind_of_gate_exactly():
    x, circuit = fmscreen.Angle.inputs(4), fmscreen.Circuit(6)
    for qubit in range(6):
        circuit.rotate("XY"[qubit % 2], [qubit], x[qubit % 4] + qubit)
    circuit.unitary(unitary_group.rvs(4, random_state=0), [1, 0])
    circuit.unitary(unitary_group.rvs(2, random_state=1), [2], [4, 1])
    circuit.rotate("YZX", [5, 2, 3], x[0] * x[1])
    circuit.phase([0, 1], x[2])
    circuit.swap(4, 5)
    circuit.unitary(unitary_group.rvs(4, random_state=2), [2, 3], [1])
    circuit.phase([], x[3])
    for qubit in range(6):
        circuit.rotate("X", [qubit], x[qubit % 4])
    chain, states = Chain(circuit), circuit.run(X)[0]
    left, right = chain.sites(X), chain.sites(X[:5])
    assert chain.fidelities(left, left) == pytest.approx(overlaps(states, states))
    assert chain.fidelities(left, right) == pytest.approx(overlaps(states, states[:5]))


@pytest.mark.parametrize("native", [False, True])
def test_a_wide_line_has_the_kernel_of_its_states(native, monkeypatch):
    rows, fmap = RNG.uniform(0, 0.4, (70, 14)), feature_map("zz:reps=1,entanglement=linear")
    states = fmap.states(rows)
    fmap = feature_map(zz_feature_map(14, 1, "linear")) if native else fmap
    monkeypatch.delattr(fmscreen.StateMap, "states")
    monkeypatch.setattr("fmscreen.circuits.chains.BLOCK_VALUES", 1024)
    assert fmap.kernel(rows) == pytest.approx(overlaps(states, states))
    assert fmap.kernel(rows[:4], rows[9:]) == pytest.approx(overlaps(states[:4], states[9:]))


def test_kernels_past_state_vectors():
    rows = RNG.uniform(0, 1, (60, 40))
    gaps = rows[:, None] - rows
    assert feature_map("angle").kernel(rows) == pytest.approx(np.prod(np.cos(gaps / 2) ** 2, 2))
    projected = feature_map("angle").kernel(rows, kind="projected", gamma=0.1)
    assert projected == pytest.approx(np.exp(-0.1 * (1 - np.cos(gaps)).sum(axis=2)))
    labels = rows[:, :3].sum(axis=1) > 1.5
    model = fmscreen.ScreenedSVC(["angle"], max_weight=1).fit(rows, labels)
    assert model.result_.n_qubits == 40 and model.score(rows, labels) > 0.85
    deep = feature_map("zz:reps=3,entanglement=circular,scale=0.1")
    with pytest.raises(fmscreen.TooLargeError):
        deep.kernel(rows)
    assert screen(deep, rows, labels, max_weight=1, confirm=1, kernel="projected").pick


@pytest.mark.parametrize(
    "spec", ["zz", "z", "iqp", "angle", "efficient:gate=cx", "reupload", "parity:qubits=3"]
)
def test_cost_against_qiskits_decomposition(spec):
    fmap = feature_map(spec)
    gates = ["cx", "cz", "h", "p", "rx", "ry", "rz"]
    plain = transpile(fmap.export("qiskit", 4), basis_gates=gates, optimization_level=0)
    expected = Cost(plain.num_qubits, plain.depth(), plain.num_nonlocal_gates())
    assert min_accuracy(fmap, X, Y).cost == expected


def test_cost_of_a_users_gates_and_of_maps_without_any():
    circuit, x = QuantumCircuit(3), Parameter("x")
    circuit.cry(x, 0, 1), circuit.ccx(0, 1, 2), circuit.swap(0, 2), circuit.cp(x, 1, 2)
    circuit.rxx(x, 0, 1), circuit.cy(2, 0)
    plain = transpile(circuit, basis_gates=["cx", "u"], optimization_level=0)
    assert min_accuracy(circuit, X[:, :1], Y).cost.two_qubit_gates == plain.count_ops()["cx"]
    assert [result.cost for result in screen(["amplitude", "columns"], X, Y)] == [None, None]


def test_cost_on_a_device_is_after_routing():
    line = GenericBackendV2(4, coupling_map=CouplingMap.from_line(4), noise_info=False, seed=0)
    maps = ["iqp:entanglement=full", "iqp:entanglement=linear"]
    ranking = screen(maps, X[:4], Y[:4], device=line, shots=8, max_weight=1)
    costs = {result.name: result.cost for result in ranking}
    assert costs[maps[0]].two_qubit_gates > 12 and costs[maps[1]].two_qubit_gates == 6
    assert all(result.cost.depth == result.details["depth"] for result in ranking)


def state_of(row):
    return np.array([np.cos(row[0] + row[1]), 1j * np.sin(row[0] + row[1])])


@pytest.mark.parametrize(
    "given",
    [
        zz_feature_map(4),
        state_of,
        "proxy:qubits=2",
        feature_map("iqp"),
        feature_map("zz").circuit(4),
    ],
    ids=["qiskit", "function", "plugin", "made", "circuit"],
)
def test_any_map_takes_a_scale(given):
    plain, scaled = feature_map(given), pickle.loads(pickle.dumps(feature_map(given, scale=0.3)))
    assert scaled.kernel(X, X[:5]) == pytest.approx(plain.kernel(0.3 * X, 0.3 * X[:5]))
    ours, theirs = min_accuracy(scaled, X, Y), min_accuracy(plain, 0.3 * X, Y)
    assert (ours.certificate, ours.cost) == (theirs.certificate, theirs.cost)
    assert ours.name.endswith("scale=0.3")
    if ours.cost:
        exported = feature_map(scaled.export("qiskit", 4))
        assert exported.kernel(X) == pytest.approx(scaled.kernel(X))


def test_a_scaled_circuit_runs_on_a_device_and_is_saved(tmp_path):
    scaled, device = (
        feature_map(zz_feature_map(4), scale=0.3),
        GenericBackendV2(4, noise_info=False),
    )
    options = {"device": device, "shots": 16, "max_weight": 1}
    ours = min_accuracy(scaled, X[:4], Y[:4], **options)
    assert ours.pairs == min_accuracy(zz_feature_map(4), 0.3 * X[:4], Y[:4], **options).pairs
    model = fmscreen.ScreenedSVC([scaled]).fit(X, Y)
    model.save(tmp_path / "model.json")
    loaded = fmscreen.load(tmp_path / "model.json")
    assert loaded.decision_function(X) == pytest.approx(model.decision_function(X))
    with pytest.raises(InputError, match="scale"):
        feature_map(zz_feature_map(4), scale="wide")


def test_a_grid_of_scales_on_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv()
    export_file("zz", "qiskit", 3, path="mine.qpy")
    (tmp_path / "maps.py").write_text("M = {'own': 'iqp'}")
    grids = "-m 'mine.qpy:scale=0.1|0.5' -m 'maps.py:M:scale=0.1|0.5' -m 'zz:scale=0.1|0.5'"
    scores = {one["name"]: one["score"] for one in ranked(f"data.csv {grids}")["candidates"]}
    assert {"own:scale=0.1", "own:scale=0.5"} < scores.keys()
    assert [scores[f"mine.qpy:scale={s}"] - scores[f"zz:scale={s}"] for s in (0.1, 0.5)] == [0, 0]

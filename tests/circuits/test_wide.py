import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import unitary_group

import fmscreen
from fmscreen import Angle, Batch, Circuit, TooLargeError
from fmscreen.circuits.cones import Cones
from fmscreen.circuits.overlaps import Overlaps
from fmscreen.circuits.wide import ConeSource
from fmscreen.maps.states import StateSource, pauli_values

from tests.support import ROOT, reference

LINEAR = "zz:reps=2,entanglement=linear"


class Gates(fmscreen.CircuitMap):
    """Row i runs circuit i modulo their number."""

    name = "gates"

    def __init__(self, *circuits):
        self.circuits = circuits

    def circuit(self, n_features):
        return None

    def lower(self, X):
        groups = [
            np.arange(first, len(X), len(self.circuits)) for first in range(len(self.circuits))
        ]
        return [Batch(c, X[rows], rows) for c, rows in zip(self.circuits, groups, strict=True)]


class OnStates(fmscreen.StateMap):
    """The same map, never on light cones."""

    def __init__(self, spec):
        self.inner = fmscreen.feature_map(spec)

    def n_qubits(self, X):
        return self.inner.n_qubits(X)

    def prepare(self, X):
        return self.inner.prepare(X)


def data(n_rows, n_features, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(0, np.pi, (n_rows, n_features)), rng.permutation(n_rows) % 2


def shallow_circuit(rng, n_qubits, n_gates):
    """Gates of every kind, each on neighbours around a ring."""
    circuit, x = Circuit(n_qubits), Angle.inputs(3)
    angles = [x[0], x[1] * 2 - 1, np.sin(x[2]) * x[0], 0.7, -0.7, -x[2] / 3]
    for qubit in range(n_qubits):
        circuit.rotate("Y", (qubit,), x[qubit % 3] + qubit)
    for _ in range(n_gates):
        a, b, c = ((rng.integers(n_qubits) + rng.permutation(3)) % n_qubits).tolist()
        angle, controls = angles[rng.integers(len(angles))], [c] if rng.random() < 0.25 else []
        match rng.integers(10):
            case 0 | 1:
                circuit.rotate("".join(rng.choice([*"IXYZZ"], 2)), (a, b), angle, controls)
            case 2:
                circuit.rotate(rng.choice([*"XYZ"]), (a,), angle)
            case 3:
                circuit.phase((a, b, *controls), angle)
            case 4:
                size = rng.integers(1, 3)
                circuit.unitary(
                    unitary_group.rvs(2**size, random_state=rng), (a, b)[:size], controls
                )
            case 5:
                circuit.h(a)
            case 6:
                circuit.x(a, (b, *controls))
            case 7:
                circuit.swap(a, b)
            case 8:
                circuit.cz(a, b)
            case 9:
                circuit.cx(a, b)
                circuit.rotate("Z", (b,), angle)
                circuit.cx(a, b)
    return circuit


def cone_source(fmap, X, memory=1 << 30):
    return ConeSource(Overlaps(fmap.lower(X), len(X), memory), memory)


@given(st.integers(0, 10**6), st.integers(3, 11), st.integers(0, 24), st.integers(1, 3))
def test_random_shallow_circuits_match_state_vectors(seed, n_qubits, n_gates, n_batches):
    rng = np.random.default_rng(seed)
    fmap = Gates(*(shallow_circuit(rng, n_qubits, n_gates // n_batches) for _ in range(n_batches)))
    X = rng.normal(size=(5, 3))
    source, states = cone_source(fmap, X), fmap.simulate(X)[0]
    for axes in (rng.integers(4**n_qubits, size=20).tolist(), *source.blocks(None, 2)):
        assert np.abs(source.values(axes) - pauli_values(states, axes)).max() < 1e-12


def test_cones_match_dense_matrices():
    rng = np.random.default_rng(1)
    circuit, X = shallow_circuit(rng, 5, 9), rng.normal(size=(3, 3))
    states = np.array([reference.run_circuit(circuit, row) for row in X])
    values = cone_source(Gates(circuit), X).values(range(4**5))
    assert np.abs(values - reference.all_expectations(states)).max() < 1e-12


@pytest.mark.parametrize("weight", [1, 2, 3])
def test_a_sweep_lists_each_axis_once_in_order_with_its_own_values(weight):
    X, fmap = data(4, 9)[0], fmscreen.feature_map("reupload:entanglement=circular")
    source = cone_source(fmap, X)
    blocks = list(source.blocks(None, weight))
    axes = [axis for block in blocks for axis in block]
    ranked = sorted((reference.weight_of(a, 9), a) for a in set(axes))
    assert [a for _, a in ranked] == axes and ranked[-1][0] == weight
    assert len(axes) == sum(math.comb(9, w) * 3**w for w in range(weight + 1))
    values = np.vstack([source.values(block) for block in blocks])
    assert np.abs(values - pauli_values(fmap.states(X), axes)).max() < 1e-12
    assert np.array_equal(values, cone_source(fmap, X).values(axes))  # as the recount asks


@pytest.mark.parametrize(
    ("spec", "widest"),
    [
        ("z:reps=3", 1),
        ("zz:reps=1,entanglement=linear", 3),
        (LINEAR, 5),
        ("zz:reps=3,entanglement=circular", 7),
        ("zz:reps=2,entanglement=heavy_hex", 7),
        ("pauli:paulis=Y+YY,reps=2,entanglement=linear", 5),
        ("pauli:paulis=Z+XX,reps=2,entanglement=circular", 5),
        ("efficient:reps=2", 5),
        ("efficient:reps=1,gate=cx", 150),
    ],
)
def test_commuting_gates_do_not_widen_a_cone(spec, widest):
    cones = Cones(fmscreen.feature_map(spec).circuit(150))
    assert max(cone.bit_count() for cone in cones.reach) == widest


def test_a_hundred_qubits_match_matrix_product_states(monkeypatch):
    pytest.importorskip("qiskit_aer")
    pytest.importorskip("pennylane_lightning.lightning_qubit_ops")
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import wide

    X, y = data(14, 100)
    expected = np.vstack(list(wide.aer_values(X, correlated=100)))  # every pair is contracted
    axes = [axis for site in range(100) for axis in wide.axes_of(site)]
    assert np.abs(fmscreen.feature_map(LINEAR).expectations(X, axes).T - expected).max() < 1e-6
    result = fmscreen.min_accuracy(LINEAR, X, y, "exhaustive:max_weight=2")
    assert result.r_min == reference.axis_scores(expected, y == 1).max()
    assert result.axes_evaluated == len(axes) + 1 and result.details["route"] == "light cones"
    assert result.exact_within_weight and not result.exact


def test_heavy_hex_matches_state_vectors_around_a_junction():
    X, fmap = data(2, 21)[0], fmscreen.feature_map("zz:reps=2,entanglement=heavy_hex")
    axes = ["X4 Y16", "Y3 X5", "Z0 X19", "X15 Y20", "Y4", "X2 Y4 Z16", "X1 Y12"]
    expected = OnStates(fmap).expectations(X, axes)
    assert np.abs(expected).max() > 0.1
    indices = [fmscreen.PauliSpace(21).parse(axis) for axis in axes]
    assert np.abs(cone_source(fmap, X).values(indices).T - expected).max() < 1e-12


def test_a_planted_far_pair_is_found_on_150_qubits():
    X, fmap = data(120, 150)[0], fmscreen.feature_map("zz:entanglement=heavy_hex,scale=0.5")
    values = fmap.expectations(X, "Y3 X140")[:, 0]
    result = fmscreen.min_accuracy(fmap, X, values > np.median(values), "exhaustive:max_weight=2")
    assert (result.r_min, result.certificate.axis) == (1, "Y3 X140")


def qiskit_map(n):
    library = pytest.importorskip("qiskit.circuit.library")
    return library.zz_feature_map(n, reps=2, entanglement="linear")


def pennylane_map(n):
    qml = pytest.importorskip("pennylane")

    def circuit(x):
        for _ in range(2):
            for q in range(n):
                qml.Hadamard(q)
                qml.RZ(2 * x[q], q)
            for q in range(n - 1):
                qml.IsingZZ(2 * (np.pi - x[q]) * (np.pi - x[q + 1]), (q, q + 1))

    return circuit


def cirq_map(n):
    cirq, sympy = pytest.importorskip("cirq"), pytest.importorskip("sympy")
    qubits, x = cirq.LineQubit.range(n), sympy.symbols([f"x{q:02}" for q in range(n)])
    layer = [(cirq.H(qubit), cirq.rz(2 * x[q])(qubit)) for q, qubit in enumerate(qubits)]
    for q in range(n - 1):
        turns = 2 * (np.pi - x[q]) * (np.pi - x[q + 1]) / np.pi
        layer.append(cirq.ZZ(qubits[q], qubits[q + 1]) ** turns)
    return cirq.Circuit(layer, layer)


@pytest.mark.parametrize("make", [qiskit_map, pennylane_map, cirq_map])
def test_each_framework_reaches_the_cones(make):
    X, axes = data(3, 40)[0], ["X0", "Y20 Z21", "X5 X9", "Z3 Y30 X39"]
    values = fmscreen.feature_map(make(40)).expectations(X, axes)
    assert np.abs(values - fmscreen.feature_map(LINEAR).expectations(X, axes)).max() < 1e-10


def test_epsilon_covers_a_product_of_150_cones_with_large_angles():
    X = 2 * np.pi * np.random.default_rng(0).integers(10**7, 10**8, (6, 150)) + 0.05
    source = fmscreen.feature_map("angle:rotation=Y,scale=3").source(X)
    truth = np.cos(3 * X.astype(np.longdouble)).prod(axis=1)
    error = np.abs(source.values([4**150 - 1])[0] - truth).max()
    assert 1e-9 < error < source.epsilon


def test_angles_that_cannot_be_resolved_are_refused():
    with pytest.raises(fmscreen.InputError, match="Rescale X"):
        fmscreen.min_accuracy(LINEAR, data(6, 40)[0] * 1e7, [0, 1] * 3)


def test_little_memory_gives_the_same_values():
    X, fmap = data(700, 30)[0], fmscreen.feature_map(LINEAR)
    axes = [a for a in range(1, 4**5, 7) if reference.weight_of(a, 5) <= 3]
    expected = fmap.source(X).values(axes)
    assert np.abs(fmap.source(X, 1 << 20).values(axes) - expected).max() < 1e-14


def test_narrow_and_deep_circuits_stay_on_state_vectors():
    for spec, n_qubits in ((LINEAR, 13), ("zz:entanglement=full", 16)):
        source = fmscreen.feature_map(spec).source(data(50, n_qubits)[0])
        assert isinstance(source, StateSource) and source.details["route"] == "state vectors"


def test_a_map_that_drops_an_ancilla_keeps_its_own_width():
    class Dropping(Gates):
        def n_qubits(self, X):
            return 19

    X = data(200, 19)[0]
    wider = Circuit(20)
    wider.gates = fmscreen.feature_map(LINEAR).circuit(19).gates
    assert Dropping(wider).source(X).space.n_qubits == 19


def test_between_the_routes_each_axis_takes_the_cheaper():
    X, y = data(40, 16)
    light = fmscreen.min_accuracy(LINEAR, X, y, "exhaustive:max_weight=2", top=4)
    expected = fmscreen.min_accuracy(OnStates(LINEAR), X, y, "exhaustive:max_weight=2", top=4)
    assert light.details["route"] == "light cones"
    assert (light.r_min, light.pairs[0].top_axes) == (expected.r_min, expected.pairs[0].top_axes)

    source, axes = fmscreen.feature_map(LINEAR).source(X), [4**16 - 5, 6, 4**15 + 1, 4**16 // 3]
    assert np.abs(source.values(axes) - OnStates(LINEAR).source(X).values(axes)).max() < 1e-12
    assert source.details["route"] == "light cones and state vectors"


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_full_scan_still_works_where_cones_are_offered(monkeypatch, n_jobs):
    monkeypatch.setattr("fmscreen.circuits.maps.WIDE_QUBITS", 8)
    monkeypatch.setattr(ConeSource, "cone_seconds", lambda *_: 0)
    (X, y), spec = data(60, 9), "zz:reps=1,entanglement=linear"
    assert not isinstance(fmscreen.feature_map(spec).source(X), StateSource)
    ours, expected = (
        fmscreen.min_accuracy(fmap, X, y, "exhaustive", n_jobs=n_jobs, top=5)
        for fmap in (spec, OnStates(spec))
    )
    assert ours.exact and "state vectors" in ours.details["route"]
    assert (ours.r_min, ours.pairs[0].top_axes) == (expected.r_min, expected.pairs[0].top_axes)


def test_state_vectors_keep_within_the_memory_cap():
    (X, y), spec, cap = data(12, 19), "zz:reps=1,entanglement=full,scale=0.9", 32 << 20
    assert 16 * len(X) << 19 == 3 * cap
    expected = fmscreen.min_accuracy(spec, X, y, "exhaustive:max_weight=1")
    tracemalloc.start()
    result = fmscreen.min_accuracy(spec, X, y, "exhaustive:max_weight=1", memory=cap)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.certificate == expected.certificate and result.details["route"] == "state vectors"
    assert peak < cap * 1.1


@pytest.mark.parametrize(
    ("spec", "sampler", "message"),
    [
        ("zz:entanglement=full", "auto", "too deep.*spans 60 qubits.*fewer reps"),
        ("zz:reps=20,entanglement=linear", "auto", "too deep.*spans 41 qubits"),
        ("efficient:gate=cx", "auto", "too deep.*chain of CX"),
        (LINEAR, "exhaustive", "cannot finish.*max_weight"),
        ("z", "exhaustive", "cannot finish.*max_weight"),
        (LINEAR, "conservative", "light cone of .* qubits.*max_weight"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_remedy(spec, sampler, message):
    with pytest.raises(TooLargeError, match=message):
        fmscreen.min_accuracy(spec, *data(10, 60), sampler)

"""PennyLane functions and QNodes as maps, against default.qubit."""

import functools

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from scipy.stats import unitary_group

from fmscreen import InputError, feature_map

X = np.random.default_rng(0).uniform(0.1, 3, (4, 4))  # square, so a batch's shape would not tell
WEIGHTS = np.random.default_rng(1).normal(size=(2, 4, 3))


def own_states(function, wires, rows=X):
    @qml.qnode(qml.device("default.qubit", wires=list(wires)[::-1]))
    def state(row):
        function(row)
        return qml.state()

    return np.array([state(row.copy()) for row in rows])


def assert_lowered(function, how, wires=range(4), rows=X):
    fmap = feature_map(function)
    expected = own_states(function, wires, rows)
    np.testing.assert_allclose(fmap.states(rows), expected, atol=1e-10, rtol=0)
    assert fmap.details(rows).get("lowering") == how, fmap.details(rows)


def standard_gates():
    kinds = [getattr(qml, name) for name in sorted(qml.ops.qubit.__ops__ | {"CRot", "CPhase"})]
    kinds += [qml.CNOT, qml.CZ, qml.CY, qml.CH, qml.CSWAP, qml.CCZ, qml.Toffoli]
    kinds += [qml.CRX, qml.CRY, qml.CRZ]
    return [
        kind
        for kind in kinds
        if isinstance(getattr(kind, "num_wires", None), int)
        and isinstance(kind.num_params, int)
        and issubclass(kind, qml.operation.Operation)
    ]


def random_function(seed, n_wires):
    def function(x):
        rng, kinds = np.random.default_rng(seed), standard_gates()
        for wire in range(n_wires):
            qml.U3(x[wire % 4], 0.3 + wire, x[(wire + 1) % 4], wire)
        for kind in (kinds[i] for i in rng.permutation(len(kinds))):
            angles = [x[rng.integers(4)] * rng.normal() for _ in range(kind.num_params)]
            kind(*angles, wires=rng.permutation(n_wires)[: kind.num_wires].tolist())
        qml.PauliRot(x[0], "XIY", [2, 0, 1])
        qml.MultiRZ(x[1], [3, 0, 1])
        qml.GlobalPhase(x[2])

    return function


@pytest.mark.parametrize("seed", range(3))
def test_every_standard_gate(seed):
    assert len(standard_gates()) > 45
    assert_lowered(random_function(seed, 5), "traced", range(5))


def test_every_standard_gate_on_150_qubits():
    assert feature_map(random_function(0, 150)).details(X)["lowering"] == "traced"


def test_templates_and_modifiers():
    def function(x):
        qml.AngleEmbedding(x[:3], range(4))
        qml.IQPEmbedding(x, range(4), n_repeats=2)
        qml.Barrier(range(4))
        qml.QAOAEmbedding(x, np.ones((1, 8)), range(4))
        qml.StronglyEntanglingLayers(WEIGHTS, range(4))
        qml.adjoint(qml.IQPEmbedding)(x[:2], [3, 1])
        qml.ctrl(qml.U3(*x[:3], wires=0), [2, 1], control_values=[0, 1])
        qml.pow(qml.CRX(x[0], [1, 0]), 2)
        qml.pow(qml.RX(5.0, 2), 0.5)
        qml.QubitUnitary(unitary_group.rvs(4, random_state=0), [3, 0])
        qml.QFT([2, 0, 1])

    assert_lowered(function, "traced")
    hamiltonian = qml.X(0) + 0.5 * qml.Z(0) @ qml.Y(1)
    assert_lowered(lambda x: qml.evolve(hamiltonian, x[1]), "row by row", [0, 1])


@pytest.mark.parametrize(
    ("prepare", "how"),
    [
        (lambda x: [x[..., i] for i in range(4)], "traced"),
        (lambda x: x / len(x), "traced"),
        (lambda x: x / np.linalg.norm(x), "traced"),
        (lambda x: np.prod(x) * np.sin(x) + np.arccos(x / 4), "traced"),
        (lambda x: WEIGHTS[0] @ np.tanh(x[:3]), "traced"),
        (lambda x: np.multiply(x, 2, out=x), "traced"),
        (lambda x: x if np.any(x > 2.7) else -x, "row by row"),
        (lambda x: x if x[0] > 2 else x[:2], "row by row"),
        (lambda x: x * (x[0] == X[1, 0]), "row by row"),
        (lambda x: x * (2 if isinstance(x[0], float) else 1), "row by row"),
    ],
)
def test_code_that_batching_gets_wrong(prepare, how):
    assert_lowered(lambda x: qml.AngleEmbedding(prepare(x), range(4), "Y"), how)


def test_a_branch_hidden_by_a_caught_error_is_not_traced():
    def function(x):
        try:
            special = x[0] == rows[17, 0]
        except TypeError:
            special = False
        qml.RY(x[1] + special, 0)

    rows = np.random.default_rng(5).uniform(1, 2, (40, 4))
    assert_lowered(function, "row by row", [0], rows)


def test_wire_order():
    def on(wires):
        return lambda x: [qml.RY(x[place], wire) for place, wire in enumerate(wires)]

    assert_lowered(on([2, 0, 1]), "traced", [0, 1, 2])
    assert_lowered(on(["b", 7, "a"]), "traced", ["b", 7, "a"])
    device = qml.device("default.qubit", wires=["a", "idle", "b"])
    qnode = qml.QNode(lambda x: on("ba")(x) and qml.expval(qml.X("a")), device)
    np.testing.assert_allclose(feature_map(qnode).states(X), own_states(on("ba"), device.wires))

    def varying(x):
        return on("ab" if x[0] > 2 else "ba")(x)

    with pytest.raises(InputError, match="wires="):
        feature_map(varying).states(X)
    states = feature_map(varying, wires="b+a").states(X)
    np.testing.assert_allclose(states, own_states(varying, "ba"))


def test_a_wire_that_few_rows_use_keeps_its_place():
    def function(x):
        qml.RY(x[0], 0)
        if x[0] > 2.5:
            qml.X(1)

    fmap = feature_map(function)
    np.testing.assert_allclose(fmap.states(X), own_states(function, [0, 1]))
    assert fmap.states(X[:1]).shape == (1, 4)


def test_transforms_are_kept():
    @qml.qnode(qml.device("default.qubit"))
    def qnode(x):
        qml.RY(x[0], 0)
        return qml.expval(qml.Z(0))

    turned = qml.noise.insert(qnode, qml.RY, 0.5)
    np.testing.assert_allclose(
        feature_map(turned).expectations(X, "Z0")[:, 0], np.cos(X[:, 0] + 0.5)
    )


def test_amplitudes():
    def embedded(x):
        qml.AmplitudeEmbedding(x, [2, 0, 3], pad_with=0.5)
        qml.CRY(x[0], [0, 1])

    def midway(x):
        qml.RY(x[0], 0)
        qml.StatePrep(x / np.linalg.norm(x), [1, 0])

    assert_lowered(embedded, "traced")
    assert_lowered(midway, "row by row", [0, 1])
    assert_lowered(lambda x: qml.BasisEmbedding((x > 1.5).astype(int), range(4)), "row by row")
    slack = feature_map(lambda x: qml.AmplitudeEmbedding(x, 0)).states([[0, 1.000004]])
    np.testing.assert_allclose(slack, [[0, 1]], atol=1e-15)
    with pytest.raises(InputError, match="norm"):
        feature_map(lambda x: qml.StatePrep(x, [0, 1])).states(X)
    with np.errstate(all="ignore"), pytest.raises(InputError, match="zeros"):
        feature_map(lambda x: qml.AmplitudeEmbedding(x, [0, 1], normalize=True)).states(X * 0)


def test_what_has_no_gate_list_runs_on_the_framework_with_a_growing_epsilon():
    matrix = unitary_group.rvs(128, random_state=0)

    def function(x, precision=np.float32):
        qml.RY(x[0], 0)
        qml.RX(precision(0.25), 1)
        qml.QubitUnitary(matrix, range(7))

    fmap = feature_map(function)
    exact = own_states(lambda x: function(x, float), range(7))
    np.testing.assert_allclose(fmap.states(X), exact, atol=1e-12)
    assert fmap.source(X).details["route"] == "framework simulator"
    assert fmap.source(X).epsilon == 1e-9 < 1e-7 < fmap.source(X * 1e9).epsilon


def test_weights():
    def model(weights, x, turn=0.0):
        qml.AngleEmbedding(x + turn, range(4))
        qml.StronglyEntanglingLayers(weights, range(4))
        return qml.state()

    qnode = qml.QNode(model, qml.device("default.qubit"))
    expected = [qml.QNode(model, qml.device("default.qubit", [3, 2, 1, 0]))(WEIGHTS, x) for x in X]
    for fmap in (
        feature_map(qnode, inputs="x", weights=WEIGHTS),
        feature_map(model, weights={"weights": qml.numpy.array(WEIGHTS)}),
        feature_map(functools.partial(qnode, WEIGHTS)),
        feature_map(lambda x: qnode(WEIGHTS, x)),
    ):
        np.testing.assert_allclose(
            fmap.states(pd.DataFrame(X, columns=[*"abcd"])), expected, atol=1e-12
        )
        assert fmap.details(X)["lowering"] == "traced"
    with pytest.raises(InputError, match="inputs='x'"):
        feature_map(qnode)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: qml.RY(x[0] + np.random.default_rng().normal(), 0), "different states"),
        (lambda x: qml.AngleEmbedding(x, range(2)), "Features must be"),
        (lambda x: qml.RY(x, 0), "batch"),
        (lambda x: None, "no gates"),
        (lambda x: 2 * x, "returns a ndarray"),
    ],
)
def test_bad_functions(function, message):
    with pytest.raises(InputError, match=message):
        feature_map(function).states(X)


def test_weights_that_change_between_calls_are_read_again():
    weight = [1.0]
    fmap = feature_map(lambda x: qml.RY(weight[0] * x[0], 0))
    for value in 1.0, 2.0:
        weight[0] = value
        np.testing.assert_allclose(fmap.expectations(X, "Z0")[:, 0], np.cos(value * X[:, 0]))

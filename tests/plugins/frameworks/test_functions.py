"""Functions as people write them, against formulas and the frameworks' own results."""

import functools
import math
import pickle

import cirq
import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit.library import unitary_overlap, zz_feature_map

import fmscreen
from fmscreen import Circuit, InputError, feature_map

X = np.random.default_rng(0).uniform(0.1, 3, (12, 2))
W = np.array([0.4, 1.1])


def qnode(wires=2):
    return qml.qnode(qml.device("default.qubit", wires=wires))


def z_values(fmap, rows=X):
    return fmap.expectations(rows, [f"Z{qubit}" for qubit in range(2)])


def turn(row, weights):
    """<Z> is cos(row + 2 * weights), which tells the two apart."""
    return [qml.RY(row[i] + 2 * weights[i], i) for i in range(2)]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, weights: turn(x, weights),
        lambda weights, x: turn(x, weights),
        lambda weights, x=None: turn(x, weights),
        lambda weights=None, v=None: turn(v, weights),
        lambda params, angles: turn(angles, params),
        lambda theta, features=None: turn(features, theta),
        lambda inputs, phi, reps=2: turn(inputs, phi),
        lambda v, shift=0.0: turn(v, shift),
        lambda *, data, w: turn(data, w),
        lambda x, params, wires: turn(x, params),
    ],
)
def test_a_list_of_weights_goes_to_the_one_argument_that_can_be_meant(function):
    fmap = feature_map(function, weights=list(W))
    for each in fmap, pickle.loads(pickle.dumps(fmap)):
        np.testing.assert_allclose(z_values(each), np.cos(X + 2 * W), atol=1e-12)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (lambda a, b: None, {"weights": W}),
        (lambda a, b=None: None, {"weights": W}),
        (lambda phi, theta: None, {"weights": W}),
        (lambda x, data: None, {"weights": W}),
        (lambda x, w, params: None, {"weights": W}),
        (lambda weights, scale=1.0: None, {"weights": W}),
        (lambda *args: None, {"weights": W}),
        (lambda weights, v=None: None, {}),
        (lambda v, x=None: None, {}),
        (lambda x, theta: None, {}),
        (lambda a, b, c: None, {}),
    ],
)
def test_two_readings_are_refused(function, options):
    with pytest.raises(InputError, match="inputs='x'"):
        feature_map(function, **options)


def test_missing_weights_are_asked_for():
    with pytest.raises(InputError, match=r"weights=\{'weights': \.\.\.\}"):
        feature_map(lambda weights, x=None: None)
    with pytest.raises(InputError, match=r"weights=\{'params': \.\.\.\}"):
        feature_map(lambda a, b, params: None)


def test_a_template_is_a_function():
    np.testing.assert_allclose(z_values(feature_map(qml.AngleEmbedding)), np.cos(X), atol=1e-12)


def test_an_argument_for_wires():
    def embed(x, wires):
        qml.AngleEmbedding(x, wires, "Y")
        return qml.state()

    def counted(x, n_qubits):
        return [qml.RY(x[i], i) for i in range(n_qubits)]

    for fmap in map(feature_map, (embed, counted, qnode(["b", "a"])(embed))):
        np.testing.assert_allclose(z_values(fmap), np.cos(X), atol=1e-12)
    assert feature_map(qnode(3)(embed)).states(X).shape == (12, 8)
    assert feature_map(embed, wires=4).states(X).shape[1] == 16
    own_default = feature_map(lambda x, wires=(1, 0): embed(x, wires))
    np.testing.assert_allclose(z_values(own_default), np.cos(X[:, ::-1]), atol=1e-12)


@pytest.mark.parametrize(
    "embed",
    [
        lambda x: [qml.RY(x[:, i], i) for i in range(2)],
        lambda x: [qml.RY(x[:, i], i) for i in range(x.shape[1])],
        lambda x: qml.IQPEmbedding(x[:, ::-1], [0, 1]),
        lambda x: qml.AmplitudeEmbedding(x[:, :], [0, 1], pad_with=0.5),
        lambda x: qml.ctrl(qml.adjoint(qml.RX(x[:, 0] * x[:, 1], 1)), 0, [0]),
        lambda x: qml.AngleEmbedding(x / x.sum(axis=1)[:, None], [0, 1]),
    ],
)
def test_a_function_written_for_batches(embed):
    whole = qnode([1, 0])(lambda x: [embed(x), qml.state()][1])
    fmap = feature_map(embed, wires=2)
    np.testing.assert_allclose(fmap.states(X), whole(X), atol=1e-12)
    assert fmap.details(X)["lowering"] == "traced"


def in_qiskit(x):
    circuit = QuantumCircuit(1)
    circuit.ry(x, 0)
    return circuit


@pytest.mark.parametrize(
    "function",
    [
        lambda x: qml.RY(x, 0),
        lambda x: [qml.RY(x / 2, 0), qml.adjoint(qml.RY(-x / 2, 0))],
        lambda x: qml.RY(math.fabs(x), 0),
        lambda x: cirq.Circuit(cirq.ry(x)(cirq.q(0))),
        in_qiskit,
    ],
)
def test_one_column_as_an_angle(function):
    values = feature_map(function).expectations(X[:, :1], "Z0")
    np.testing.assert_allclose(values, np.cos(X[:, :1]), atol=1e-12)


def test_whole_numbers_as_integers():
    def embed(x):
        qml.BasisEmbedding(x[0], [0, 1])
        qml.RY([0.0, 1.0, 2.0, 3.0][x[0]] * x[1], 1)

    rows = np.c_[np.arange(12) % 4, X[:, 0]]
    high, low = np.divmod(rows[:, 0], 2)
    expected = np.c_[1 - 2 * high, (1 - 2 * low) * np.cos(rows.prod(axis=1))]
    np.testing.assert_allclose(z_values(feature_map(embed), rows), expected, atol=1e-12)
    with pytest.raises(InputError, match="could not be run"):  # nothing is rounded
        feature_map(embed).states(rows + 0.5)


def test_cirq_qubits_that_vary_with_the_row_are_sorted():
    qubits = [cirq.GridQubit(0, 3), cirq.GridQubit(1, 0), cirq.GridQubit(1, 1)]
    bits = np.array([[0, 0, 1], [0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 0], [0, 1, 0]])

    def flips(row):
        return cirq.Circuit(cirq.X(qubit) for qubit, bit in zip(qubits, row, strict=True) if bit)

    values = feature_map(flips).expectations(bits, ["Z0", "Z1", "Z2"])
    np.testing.assert_allclose(values, 1 - 2 * bits, atol=1e-12)
    np.testing.assert_allclose(feature_map(flips).kernel(bits[:2], bits), np.eye(2, 6), atol=1e-12)
    ranking = fmscreen.screen([flips], bits, bits[:, 0], preprocess=True)
    assert ranking[0].certificate.axis == "Z0"
    fmap = feature_map(flips)
    fmap.states(bits[:3])
    with pytest.raises(InputError, match="wires="):  # Z0 would come to mean another qubit
        fmap.states(bits)


def entangled(x, w=W):
    qml.AngleEmbedding(x, [0, 1], "Y")
    qml.CRZ(w[0], [0, 1])
    qml.RX(x[0] * x[1], 1)
    qml.RY(w[1], 0)


def amplitudes(x):
    qml.AmplitudeEmbedding(x, [0, 1], pad_with=0.3)


def overlap_of(embed):
    @qnode()
    def kernel(x1, x2):
        embed(x1)
        qml.Barrier([0, 1])
        qml.adjoint(embed)(x2)
        return qml.probs()

    return kernel


@qnode()
def trained_overlap(a, b, params):
    entangled(b, params)
    qml.adjoint(entangled, lazy=False)(a, params)
    return qml.probs()


def by_hand(x, y):
    for i in range(2):
        qml.RY(x[i], i)
        qml.RY(-y[i], i)


def in_cirq(x):
    a, b = cirq.LineQubit.range(2)
    return cirq.Circuit(cirq.ry(x[0])(a), cirq.CZ(a, b), cirq.rx(x[1])(b), cirq.H(b), cirq.T(b))


def own_gates(x, *inverse):
    circuit = Circuit(1)
    for angle in (x[0], *(-y[0] for y in inverse)):
        circuit.rotate("Y", [0], angle)
    return circuit


zz = zz_feature_map(2).assign_parameters


@pytest.mark.parametrize(
    ("kernel", "embed", "options"),
    [
        (overlap_of(entangled), entangled, {}),
        (overlap_of(amplitudes), amplitudes, {}),
        (trained_overlap, entangled, {"weights": W}),
        (lambda a, b: trained_overlap(a, b, W)[0], entangled, {}),
        (by_hand, lambda x: qml.AngleEmbedding(x, [0, 1], "Y"), {}),
        (lambda a, b: zz(a).compose(zz(b).inverse()), zz_feature_map(2), {}),
        (lambda a, b: cirq.Circuit(*(in_cirq(a) + in_cirq(b) ** -1).all_operations()), in_cirq, {}),
        (lambda a, b: own_gates(a, b), own_gates, {}),
    ],
)
def test_a_kernels_embedding_is_recovered(kernel, embed, options):
    fmap = feature_map(kernel, **options)
    for each in fmap, pickle.loads(pickle.dumps(fmap)):
        overlaps = np.einsum("ij,ij->i", each.states(X).conj(), feature_map(embed).states(X))
        np.testing.assert_allclose(np.abs(overlaps), 1, atol=1e-12)


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: [entangled(a), entangled(b)],
        lambda a, b: [entangled(a), qml.adjoint(entangled)(b, W + 0.01)],
        lambda a, b: [qml.RY(a[0], 0), qml.RY(-2 * b[0] + a[0], 0)],
        lambda a, b: [qml.RY(a[0], 1), qml.RY(b[0], 2), qml.H(0), qml.CSWAP([0, 1, 2]), qml.H(0)],
        lambda a, b: qml.RY(a[0] - b[0], 0),
        lambda a, b: [qml.RY(a, 0), qml.RY(b, 1)],
        lambda a, b: [qml.RY(a[0], 0), qml.BitFlip(0.1, 0), qml.RY(-b[0], 0)],
        lambda a, b: np.array([np.cos(a[0] - b[0]), np.sin(a[0] - b[0])]),
    ],
)
def test_any_other_function_of_two_rows_is_refused(function):
    with pytest.raises(InputError, match="pass its embedding alone"):
        feature_map(function).states(X)


def test_a_kernels_circuit_is_not_advised_to_fix_its_second_row():
    with pytest.raises(InputError, match="pass U alone"):
        feature_map(unitary_overlap(zz_feature_map(2), zz_feature_map(2)))


class Paid(qml.devices.DefaultQubit):
    def execute(self, *arguments, **options):
        raise AssertionError("The user's device was run.")


@qml.qnode(Paid(wires=2))
def model(weights, x):
    turn(x, weights)
    return qml.state()


@functools.wraps(model)
def misleading(x):
    return model(W, x)


class Classifier:
    def __call__(self, row):
        return np.abs(model(W, row))[0] ** 2 - 0.5


@pytest.mark.parametrize(
    "wrapper",
    [
        lambda x: model(W, x),
        lambda x: model(x=x[None][0], weights=W).ravel(),
        lambda x: model(W, x[None].T)[0],
        lambda *args, **kwargs: model(W, *args, **kwargs),
        misleading,
        Classifier(),
    ],
)
def test_a_wrapped_qnode_is_traced_and_its_device_never_run(wrapper):
    own_call, fmap = qml.QNode.__call__, feature_map(wrapper)
    np.testing.assert_allclose(z_values(fmap), np.cos(X + 2 * W), atol=1e-12)
    assert fmap.details(X)["lowering"] == "traced" and qml.QNode.__call__ is own_call


def test_a_qnode_may_compute_angles_for_the_functions_own_gates():
    helper = qnode()(lambda x: [qml.RX(x[0], 1), qml.expval(qml.Z(1))][1])
    values = feature_map(lambda x: qml.RY(helper(x), 0)).expectations(X, "Z0")
    np.testing.assert_allclose(values[:, 0], np.cos(np.cos(X[:, 0])), atol=1e-12)


@pytest.mark.parametrize(
    ("wrapper", "words"),
    [
        (lambda x: model(W, x) + model(W, -x), "calls 2 QNodes"),
        (lambda x: model(W, x)[::-1], "another state"),
        (lambda x: model(W, x).conj(), "another state"),
    ],
)
def test_a_wrapper_that_is_not_its_qnodes_map_is_refused(wrapper, words):
    with pytest.raises(InputError, match=words):
        feature_map(wrapper).states(X)


def measured(embed, wires):
    return qnode(wires)(lambda x: [embed(x), qml.state()][1])


FOUR = measured(lambda x: qml.AngleEmbedding(x, range(4)), 4)


@pytest.mark.parametrize(
    ("function", "width"),
    [
        (FOUR, 4),
        (lambda x: FOUR(2 * x), 4),
        (measured(lambda x: [qml.RY(x[i], i) for i in range(3)], 3), 3),
        (measured(lambda x: qml.AngleEmbedding(x, range(10)), 10), 10),
        (measured(lambda x: qml.AngleEmbedding(x, range(2)), 3), 2),
        (measured(lambda x: qml.Rot(*x, 0), 1), 3),
        (measured(lambda x: qml.AmplitudeEmbedding(x, range(4), pad_with=0), 4), 16),
        (measured(lambda x: qml.AmplitudeEmbedding(x, range(2), normalize=True), 2), 4),
        (overlap_of(entangled), 2),
        (lambda x: qml.AngleEmbedding(x, range(5)), 5),
        (lambda x: qml.RY(x[17], 0), 18),
        (lambda x: qml.AngleEmbedding(x, range(len(x))), 8),
    ],
)
def test_preprocessing_gives_a_function_the_width_that_it_takes(function, width):
    table = np.random.default_rng(1).normal(size=(24, 20))
    (result,) = fmscreen.screen([function], table, table[:, 0] > 0, preprocess=True, max_weight=1)
    assert (result.error, result.n_features) == (None, width)


def test_a_result_verifies_at_the_width_that_it_was_screened_at():
    table = np.random.default_rng(1).normal(size=(24, 12))
    function, labels = measured(lambda x: qml.RY(sum(x), 0), 1), table[:, 0] > 0
    wide = {"map": feature_map(function, n_features=8)}
    ranking = fmscreen.screen(wide, table, labels, preprocess=True)
    assert fmscreen.verify(ranking, table, labels, maps={"map": function}).ok


def test_a_function_that_fails_on_made_up_rows_has_no_one_circuit():
    assert feature_map(lambda x: qml.BasisEmbedding(x[0], [0, 1])).circuit(1) is None

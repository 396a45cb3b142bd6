"""Functions written in Torch and in JAX, against their own states."""

import pickle

import numpy as np
import pennylane as qml
import pytest
from qiskit.circuit.library import real_amplitudes, z_feature_map

import fmscreen
from fmscreen import InputError, feature_map

torch = pytest.importorskip("torch")
jax = pytest.importorskip("jax")
jnp = jax.numpy

X = np.random.default_rng(0).uniform(0.1, 3, (12, 2))


def qnode(function):
    """With qubit 0 as the highest bit of its state."""
    return qml.QNode(function, qml.device("default.qubit", wires=2))


def gates(inputs, weights):
    qml.AngleEmbedding(inputs, [0, 1])
    qml.StronglyEntanglingLayers(weights, [0, 1])
    qml.RY(inputs[..., 0], 1)


def layered(inputs, weights):
    gates(inputs, weights)
    return qml.state()


def assert_states(fmap, theirs, lowering, tolerance=1e-12):
    """On many rows and, one by one, on few."""
    theirs = np.array([np.ravel(state.tolist()) for state in theirs])[:, [0, 2, 1, 3]]
    for count in len(X), 2:
        np.testing.assert_allclose(fmap.states(X[:count]), theirs[:count], atol=tolerance, rtol=0)
    assert fmap.details(X)["lowering"] == lowering


GAIN = torch.nn.Parameter(torch.tensor([0.5, 1.5], dtype=torch.float64))
LAYERS = torch.nn.Parameter(torch.linspace(0, 2, 6, dtype=torch.float64).reshape(1, 2, 3))


@pytest.mark.parametrize(
    ("prepare", "lowering"),
    [
        (lambda x: x, "traced"),
        (torch.tanh, "vectorised"),
        (lambda x: GAIN * x, "vectorised"),
        (lambda x: x * GAIN, "vectorised"),
        (lambda x: x.sigmoid().flip(0) / x.norm(), "vectorised"),
        (lambda x: torch.stack([x[:, 1], x[:, 0] ** 2], dim=1), "vectorised"),
        (lambda x: torch.sin(x) if x[0] > 1.5 else x, "row by row"),
    ],
)
def test_torch_functions_of_the_row(prepare, lowering):
    function = qnode(lambda x: layered(prepare(x), LAYERS))
    try:
        theirs = [function(row) for row in torch.tensor(X)]
    except IndexError:
        theirs = function(torch.tensor(X))
    assert_states(feature_map(function), theirs, lowering)
    assert feature_map(function).source(X).epsilon == 1e-9


@pytest.mark.parametrize(
    "weights", [LAYERS, LAYERS * 1.0, {"weights": LAYERS * 1.0}, LAYERS.tolist(), [*LAYERS]]
)
@pytest.mark.parametrize("prepare", [lambda w: w, torch.sin])
def test_tensors_as_weights(weights, prepare):
    function = qnode(lambda x, weights: layered(x, prepare(weights)))
    theirs = [function(row, LAYERS) for row in torch.tensor(X)]
    fmap = pickle.loads(pickle.dumps(feature_map(function, weights=weights)))
    assert_states(fmap, theirs, "vectorised" if prepare is torch.sin else "traced")


def test_tensors_as_a_qiskit_circuits_weights():
    circuit = z_feature_map(2).compose(real_amplitudes(2, reps=2))
    one, other = (feature_map(circuit, inputs="x", weights=w) for w in (LAYERS, LAYERS.tolist()))
    np.testing.assert_array_equal(one.states(X), other.states(X))


def expectation_layer():
    def circuit(inputs, weights):
        gates(inputs, weights)
        return [qml.expval(qml.Z(wire)) for wire in range(2)]

    torch.manual_seed(0)
    return qml.qnn.TorchLayer(qnode(circuit), {"weights": (1, 2, 3)})


def test_a_torch_layer_keeps_the_weights_that_it_had():
    layer = expectation_layer()
    theirs = [qnode(layered)(row, layer.weights.double()) for row in torch.tensor(X)]
    fmap = feature_map(layer)
    with torch.no_grad():
        layer.weights += 1
    for each in fmap, pickle.loads(pickle.dumps(fmap)):
        assert_states(each, theirs, "traced")


def test_a_hybrid_network_is_the_map_up_to_its_layer():
    layer, nn = expectation_layer(), torch.nn
    front = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Dropout(0.5), nn.Tanh())
    network = nn.Sequential(front, layer, nn.Linear(2, 3))
    fmap = feature_map(network)
    fmap.states(X)
    assert network.training and front[2].training and not front[1].num_batches_tracked
    angles = front.eval()(torch.tensor(X).float()).double()
    assert_states(fmap, qnode(layered)(angles, layer.weights.double()), "vectorised", 1e-6)
    assert 1e-5 <= fmap.source(X).epsilon < 1e-4


def test_both_faults_are_named_where_the_row_may_be_meant_as_a_tensor():
    with pytest.raises(InputError, match=r"must be Tensor.*On a torch tensor: IndexError"):
        feature_map(lambda x: qml.RY(torch.tanh(x)[5], 0)).states(X)


WEIGHTS = jnp.linspace(0, 2, 6).reshape(1, 2, 3)


@pytest.mark.parametrize(
    ("prepare", "lowering"),
    [
        (lambda x: x, "traced"),
        (jnp.tanh, "vectorised"),
        (lambda x: x.at[0].set(x[0] * x[1]), "vectorised"),
        (jax.jit(lambda x: jnp.array([[1.0, 2], [0, 1]]) @ x), "vectorised"),
    ],
)
def test_jax_functions_of_the_row(prepare, lowering):
    function = qnode(lambda x, params: layered(prepare(x), params))
    theirs = [function(row, WEIGHTS) for row in jnp.asarray(X)]
    assert_states(feature_map(function, weights=WEIGHTS), theirs, lowering, 2e-6)


@pytest.mark.parametrize(
    "wrap",
    [
        jax.jit,
        lambda f: jax.jit(jax.vmap(f, in_axes=(0, None))),
        lambda f: jax.jit(lambda x, w: f(x, w)),
        lambda f: lambda x, w: jax.jit(f)(x, w),
    ],
)
def test_a_jitted_qnode(wrap):
    function = qnode(layered)
    theirs = [function(row, np.asarray(WEIGHTS, float)) for row in X]
    assert_states(feature_map(wrap(function), weights=WEIGHTS), theirs, "traced")


@pytest.mark.parametrize("count", [7, 100])
@pytest.mark.parametrize(
    "single", [jnp.asarray, lambda x: torch.as_tensor(x).float(), lambda x: x.astype("float32")]
)
def test_rounding_in_single_precision_is_no_signal(single, count):
    def constant(x):
        qml.H(0)
        qml.RY(single(x)[0], 0)
        qml.RY(-single(x)[0] / 3 * 3 - single(x)[1] + single(x * 7)[1] / 7, 0)

    rows = np.random.default_rng(1).uniform(1, 3, (count, 2))
    noise = feature_map(constant).expectations(rows, "Z0")[:, 0]
    labels = noise > np.median(noise) - 1e-12
    assert np.ptp(noise) > 1e-8
    assert fmscreen.min_accuracy(constant, rows, labels).r_min == max(
        labels.mean(), 1 - labels.mean()
    )


def test_an_index_past_the_row_is_not_clamped_by_jax():
    with pytest.raises(InputError, match="IndexError"):
        feature_map(lambda x: qml.RY(x[2], 0)).states(X)

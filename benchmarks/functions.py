"""From functions as people write them to states, against PennyLane on all rows at once."""

import importlib.util

import numpy as np
import pennylane as qml
from timing import best_seconds, make_data, report

import fmscreen


def run(quick: bool) -> None:
    cases = {"wrapped QNode": _wrapped, "kernel k(a, b)": _kernel}
    if importlib.util.find_spec("torch"):
        cases |= {"torch.tanh of the row": _torch, "Linear, then TorchLayer": _network}
    if importlib.util.find_spec("jax"):
        cases["jitted, jnp.tanh of the row"] = _jax
    for n, n_rows in [(3, 20)] if quick else [(4, 200), (8, 1000)]:
        X, _ = make_data(n_rows, n)
        for name, build in cases.items():
            function, states = build(n, X)

            def ours(function=function, X=X):
                return fmscreen.feature_map(function).states(X)

            theirs = np.asarray(states()).reshape(-1, *[2] * n).T.reshape(-1, n_rows).T
            np.testing.assert_allclose(ours(), theirs, atol=1e-5)
            seconds = best_seconds(ours, states, budget=0.01 if quick else 1)
            report(f"{name}, n={n}, N={n_rows}", *seconds)


def _gates(x, weights):
    wires = range(weights.shape[1])
    qml.AngleEmbedding(x, wires)
    qml.StronglyEntanglingLayers(weights, wires)
    qml.AngleEmbedding(x, wires, "Y")


def _state(n):
    @qml.qnode(qml.device("default.qubit", wires=n))
    def state(inputs, weights):
        _gates(inputs, weights)
        return qml.state()

    return state, np.random.default_rng(0).normal(size=(2, n, 3))


def _wrapped(n, X):
    state, weights = _state(n)
    return lambda x: state(x, weights), lambda: state(X, weights)


def _kernel(n, X):
    state, weights = _state(n)

    @qml.qnode(qml.device("default.qubit", wires=n))
    def kernel(a, b):
        _gates(a, weights)
        qml.adjoint(_gates)(b, weights)
        return qml.probs()

    return kernel, lambda: state(X, weights)


def _torch(n, X):
    import torch

    state, weights = _state(n)

    def function(x):
        return state(torch.tanh(x), torch.tensor(weights))

    return function, lambda: function(torch.tensor(X))


def _network(n, X):
    import torch

    @qml.qnode(qml.device("default.qubit", wires=n))
    def circuit(inputs, weights):
        _gates(inputs, weights)
        return [qml.expval(qml.Z(wire)) for wire in range(n)]

    torch.manual_seed(0)
    front, layer = torch.nn.Linear(n, n), qml.qnn.TorchLayer(circuit, {"weights": (2, n, 3)})
    state, rows = _state(n)[0], torch.tensor(X).float()
    return torch.nn.Sequential(front, layer), torch.no_grad()(
        lambda: state(front(rows), layer.weights)
    )


def _jax(n, X):
    """The peer is timed once it has been compiled."""
    import jax

    state, weights = _state(n)
    function = jax.jit(lambda x: state(jax.numpy.tanh(x), weights))
    return function, lambda: np.asarray(function(X))

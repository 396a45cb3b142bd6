"""Functions of a row that return a state vector, or fmscreen's own circuit."""

import functools

import numpy as np
import pytest

import fmscreen
from fmscreen import InputError, feature_map, testing

X = np.random.default_rng(0).uniform(0, np.pi, (30, 3))
Y = np.cos(X[:, 0]) * np.cos(X[:, 2]) > 0


def vector(x):
    return functools.reduce(np.kron, [[np.cos(a / 2), np.sin(a / 2)] for a in x[::-1]])


def gates(x):
    circuit = fmscreen.Circuit(len(x))
    for qubit, angle in enumerate(x):
        circuit.rotate("Y", [qubit], angle)
    return circuit


def branching(x):
    return gates(x if x[0] > 1 else x + 0.0)


@pytest.mark.parametrize("function", [vector, lambda x: list(vector(x)), gates, branching])
def test_it_is_a_map(function):
    expected = feature_map("angle:rotation=Y").states(X)
    np.testing.assert_allclose(feature_map(function).states(X), expected, atol=1e-12)
    ranking = fmscreen.screen({"mine": function}, X, Y, holdout=0.3, confirm=1)
    assert (ranking[0].r_min, ranking[0].certificate.axis, ranking[0].exact) == (1, "Z0 Z2", True)
    assert fmscreen.verify(ranking, X, Y, {"mine": function})
    assert testing.check_feature_map(function) == []


def test_a_function_of_gates_is_traced():
    assert fmscreen.min_accuracy(gates, X, Y).details["lowering"] == "traced"
    assert fmscreen.min_accuracy(branching, X, Y).details["lowering"] == "row by row"


def test_single_precision_widens_epsilon():
    result = fmscreen.min_accuracy(lambda x: vector(x).astype(np.float32), X, Y)
    assert result.certificate.epsilon >= 1e-5


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: 2 * vector(x), "of norm 2"),
        (lambda x: vector(x) * np.nan, "of norm nan"),
        (lambda x: x / np.linalg.norm(x), r"2\*\*n entries"),
        (lambda x: np.outer(vector(x), vector(x)), r"shape \(8, 8\)"),
        (lambda x: vector(x[: 2 + (x[0] > 1)]), "same number of qubits"),
        (lambda x: vector(x + np.random.random()), "different states for the same row"),
        (lambda x: "text", "returns a str"),
    ],
)
def test_what_is_no_state_is_named(function, words):
    with pytest.raises(InputError, match=words):
        fmscreen.min_accuracy(function, X, Y)

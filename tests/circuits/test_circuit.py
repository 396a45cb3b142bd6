"""A circuit as a map, under edits, and as text."""

import copy
import json
import pickle

import numpy as np
import pytest

import fmscreen
from fmscreen import Angle, Circuit, InputError, feature_map
from fmscreen._base.plain import from_plain, to_plain
from fmscreen.circuits import Rotation, Unitary
from fmscreen.circuits.saved import SavedCircuit

from tests.support import reference

X = np.random.default_rng(0).uniform(0, np.pi, (20, 3))


def turns(n_qubits=2):
    circuit = Circuit(n_qubits)
    for qubit, x in enumerate(Angle.inputs(3)[:2]):
        circuit.rotate("Y", [qubit], x)
    return circuit


def varied():
    circuit, x = Circuit(3), Angle.inputs(3)
    circuit.h(0)
    circuit.rotate("Y", [1], 0.5 * np.sin(x[0]))
    circuit.cx(0, 2)
    circuit.rotate("ZX", [0, 1], (np.pi - x[1]) * x[2], controls=[2])
    circuit.phase([1, 2], x[0])
    circuit.phase([], 1.0)
    circuit.unitary(np.diag([1, 1j]), [0])
    return circuit


class Holding(fmscreen.CircuitMap):
    def __init__(self, circuit):
        self.held = circuit

    def circuit(self, n_features):
        return self.held


EDITS = {
    "item": lambda c, gate: c.gates.__setitem__(0, gate),
    "slice": lambda c, gate: c.gates.__setitem__(slice(1), [gate]),
    "pop and append": lambda c, gate: (c.gates.pop(0), c.gates.append(gate)),
    "new list": lambda c, gate: setattr(c, "gates", [gate, c.gates[1]]),
}


@pytest.mark.parametrize("n_qubits", [2, 30])
@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edited_circuit_is_the_one_that_runs(edit, n_qubits):
    fmap = Holding(turns(n_qubits))
    np.testing.assert_allclose(fmap.expectations(X, "Z0")[:, 0], np.cos(X[:, 0]), atol=1e-12)
    edit(fmap.held, Rotation("Y", (0,), Angle.inputs(3)[2]))
    np.testing.assert_allclose(fmap.expectations(X, "Z0")[:, 0], np.cos(X[:, 2]), atol=1e-12)


def test_an_edit_reaches_no_other_circuit():
    before = feature_map("angle").states(X)
    feature_map("angle").circuit(3).gates.clear()
    assert np.array_equal(feature_map("angle").states(X), before)
    original = turns()
    fmap, other = feature_map(original), copy.copy(original)
    original.x(0)
    assert len(other.gates) == len(fmap.circuit(3).gates) == 2


def test_a_matrix_cannot_change_under_a_compiled_circuit():
    circuit, matrix = turns(), np.eye(2, dtype=complex)
    circuit.gates.append(Unitary(matrix, (0,)))
    before = circuit.run(X)[0]
    matrix[:] = matrix[::-1]
    assert np.array_equal(circuit.gates[-1].matrix, np.eye(2))
    assert np.array_equal(circuit.run(X)[0], before)
    with pytest.raises(ValueError, match="read-only"):
        circuit.gates[-1].matrix[0, 0] = 0


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        (Rotation("Y", (2,), 1.0), "qubits below 2"),
        (Rotation("Y", (0,), 1.0, (0,)), "distinct"),
        (Rotation("Q", (0,), 1.0), "I, X, Y, Z"),
        (Rotation("Y", 0, 1.0), "tuples"),
        (Unitary(2 * np.eye(2), (0,)), "unitary"),
        (Unitary(np.eye(2), (0,), name="x"), "not that of 'x'"),
        ("h", "must be a Rotation"),
    ],
)
def test_a_gate_put_in_by_hand_is_checked(gate, words):
    circuit = turns()
    circuit.gates[0] = gate
    with pytest.raises(InputError, match=words):
        circuit.run(X)


def test_a_bare_circuit_is_a_map_as_wide_as_its_inputs():
    fmap = feature_map(turns())
    assert fmap.n_features == 3 and feature_map(turns(), n_features=2).n_features == 2
    assert fmscreen.min_accuracy(turns(), X, X[:, 1] > 1).r_min == 1
    assert [r.name for r in fmscreen.screen([turns(), turns()], X, X[:, 1] > 1)] == [
        "circuit",
        "circuit #2",
    ]
    np.testing.assert_allclose(feature_map(varied()).states(X), dense(varied()), atol=1e-12)
    with pytest.raises(InputError, match="does not depend on the data"):
        feature_map(Circuit(1))


def dense(circuit):
    return np.array([reference.run_circuit(circuit, row) for row in X])


def test_a_circuit_survives_json_and_pickle():
    text = json.dumps(to_plain(SavedCircuit.of(varied(), 3)))
    rebuilt = from_plain(SavedCircuit, json.loads(text)).rebuild()
    for other in (rebuilt, pickle.loads(pickle.dumps(varied()))):
        assert np.array_equal(other.run(X)[0], varied().run(X)[0])
        assert feature_map(other).n_features == 3


def test_a_circuit_prints():
    assert str(varied()).splitlines() == [
        "<Circuit of 7 gates on 3 qubits>",
        "H on 0",
        "RY(0.5 * np.sin(x[0])) on 1",
        "X on 2 if 0",
        "RZX((3.142 - x[1]) * x[2]) on 0, 1 if 2",
        "P(x[0]) on 1, 2",
        "P(1) as a global phase",
        "U on 0",
    ]


def test_a_circuit_draws_and_folds():
    circuit = turns(3)
    circuit.cx(0, 2)
    assert circuit.draw().splitlines() == [
        "0: ─RY(x[0])──●─",
        "              │",
        "1: ─RY(x[1])──┼─",
        "              │",
        "2: ───────────X─",
    ]
    folds = feature_map("zz").circuit(3).draw(60).split("\n\n")
    assert len(folds) > 1 and max(len(line) for fold in folds for line in fold.split("\n")) <= 60
    assert sum(fold.count("H") for fold in folds) == 6

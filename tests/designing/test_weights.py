"""Users' own circuits with free weights: drawn, trained, and given back in their framework."""

import cirq
import numpy as np
import pennylane as qml
import pytest
import sympy
from qiskit import QuantumCircuit, qpy
from qiskit.circuit import ParameterVector
from qiskit.quantum_info import Statevector
from qiskit_machine_learning.kernels import TrainableFidelityQuantumKernel
from sklearn.svm import SVC

import fmscreen

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (160, 2))
Y = np.sin(5 * X[:, 0]) > 0  # which needs a large weight on the first feature
START = [1.0, 1.0, 0.3]


def in_qiskit():
    x, w, circuit = ParameterVector("x", 2), ParameterVector("w", 3), QuantumCircuit(2)
    circuit.ry(w[0] * x[0], 0)
    circuit.ry(w[1] * x[1], 1)
    circuit.crx(w[2], 0, 1)
    circuit.ry(w[0] * x[0], 0)
    return circuit


def in_cirq():
    (a, b), x, w = cirq.LineQubit.range(2), sympy.symbols("x:2"), sympy.symbols("w:3")
    first = cirq.ry(w[0] * x[0])(a)
    return cirq.Circuit(first, cirq.ry(w[1] * x[1])(b), cirq.rx(w[2])(b).controlled_by(a), first)


@qml.qnode(qml.device("default.qubit", wires=2))
def in_pennylane(x, w):
    qml.RY(w[0] * x[0], 0)
    qml.RY(w[1] * x[1], 1)
    qml.CRX(w[2], [0, 1])
    qml.RY(w[0] * x[0], 0)
    return qml.state()


STATE_OF = {
    "qiskit": lambda circuit, row: Statevector(circuit.assign_parameters(row)).data,
    "cirq": lambda circuit, row: cirq.final_state_vector(
        circuit, param_resolver={"x0": row[0], "x1": row[1]}, dtype=complex
    ),
    "pennylane": lambda function, row: function(row),
}
CIRCUITS = {"qiskit": in_qiskit(), "cirq": in_cirq(), "pennylane": in_pennylane}


def accuracy(fmap, C):
    svc = SVC(kernel="precomputed", C=C).fit(fmap.kernel(X[:80]), Y[:80])
    return svc.score(fmap.kernel(X[80:], X[:80]), Y[80:])


@pytest.mark.parametrize("framework", CIRCUITS)
def test_a_trained_circuit_comes_back_in_its_own_framework_and_predicts_new_rows(framework):
    given = {"inputs": "x", "weights": [0.5, 1.0, 0.3]}
    trained = fmscreen.train(CIRCUITS[framework], X[:80], Y[:80], **given)
    assert trained.loss < trained.untrained_loss - 10
    assert accuracy(trained.feature_map, trained.C) > 0.9
    assert accuracy(fmscreen.feature_map(CIRCUITS[framework], **given), 10) < 0.8
    states = np.array([STATE_OF[framework](trained.circuit, row) for row in X[:4]])
    expected = np.abs(states @ states.conj().T) ** 2
    np.testing.assert_allclose(trained.feature_map.kernel(X[:4]), expected, atol=1e-9)
    again = fmscreen.feature_map(CIRCUITS[framework], inputs="x", weights=trained.weights)
    np.testing.assert_allclose(again.kernel(X[:4]), expected, atol=1e-9)


def test_a_draw_follows_its_seed_alike_in_every_framework(tmp_path):
    def kernel(circuit, **options):
        return fmscreen.feature_map(circuit, inputs="x", weights="random", **options).kernel(X[:5])

    first = kernel(in_qiskit(), seed=4)
    np.testing.assert_allclose(kernel(in_cirq(), seed=4), first, atol=1e-12)
    for shapes in 3, {"w": (3,)}:
        drawn = kernel(in_pennylane, seed=4, weight_shapes=shapes)
        np.testing.assert_allclose(drawn, first, atol=1e-12)
    assert not np.allclose(kernel(in_qiskit(), seed=5), first)
    with open(path := tmp_path / "c.qpy", "wb") as file:
        qpy.dump(in_qiskit(), file)
    from_file = fmscreen.feature_map(f"{path}:inputs=x,weights=random,seed=4")
    np.testing.assert_allclose(from_file.kernel(X[:5]), first, atol=1e-12)
    circuit = in_qiskit()
    trainable = TrainableFidelityQuantumKernel(
        feature_map=circuit, training_parameters=circuit.parameters[:3]
    )
    drawn = fmscreen.feature_map(trainable, weights="random", seed=4)
    np.testing.assert_allclose(drawn.kernel(X[:5]), first, atol=1e-12)


def test_the_weights_of_templates_are_trained_in_their_shapes():
    def layers(x, weights):
        for layer in weights:
            qml.AngleEmbedding(3 * x, range(2), "Y")
            qml.StronglyEntanglingLayers(layer, range(2))

    options = {"weights": "random", "weight_shapes": (2, 1, 2, 3), "steps": 15, "draws": 0}
    trained = fmscreen.train(layers, X[:80], Y[:80], **options)
    assert trained.circuit.keywords["weights"].shape == (2, 1, 2, 3)
    assert trained.loss < trained.untrained_loss
    own = fmscreen.feature_map(trained.circuit).kernel(X[:4])
    np.testing.assert_allclose(trained.feature_map.kernel(X[:4]), own, atol=1e-9)


def test_a_design_starts_from_a_users_circuit_and_trains_it():
    class Idle(fmscreen.Designer):
        def propose(self, brief):
            yield []

    mine = {"mine": fmscreen.feature_map(in_qiskit(), inputs="x", weights=START)}
    ranking = fmscreen.design(X, Y, 2, mine, designer=Idle(), prepare="raw")
    assert ranking.recommended.name == "mine, trained" and ranking.accuracy.estimate > 0.85
    assert fmscreen.verify(ranking.to_json(), X, Y)  # without the circuit


def branching(x, w):
    (qml.RX if w[0] > 0 else qml.RY)(x[0] * w[0], 0)


@pytest.mark.parametrize(
    ("fmap", "options", "cause"),
    [
        ("zz", {}, "no weights to train"),
        (in_qiskit(), {"inputs": "x"}, "or weights='random'"),
        (in_qiskit(), {"inputs": "x", "weights": START, "seed": 1}, "seed must be left out"),
        (in_pennylane, {"weights": "random"}, "give their shape too"),
        (branching, {"weights": [1.0]}, "not one list of gates"),
        (in_pennylane, {"weights": START, "steps": 0}, "steps must be"),
    ],
)
def test_what_cannot_be_trained_is_refused_with_the_cause(fmap, options, cause):
    with pytest.raises(fmscreen.InputError, match=cause):
        fmscreen.train(fmap, X, Y, **options)

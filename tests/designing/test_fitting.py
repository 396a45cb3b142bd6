"""A sketch's loss and its gradient, against scikit-learn and finite differences."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

from fmscreen import Angle, Circuit, Freedom, Limits, Scored, Sketch
from fmscreen.designing.evidence import Labels, Likelihood
from fmscreen.designing.fitting import Trainer, fit
from fmscreen.designing.search import front_of
from fmscreen.maps.cost import Cost
from fmscreen_plugins.designers import shapes

RNG = np.random.default_rng(0)
X = RNG.normal(size=(45, 4))


def sketch_of(**fields):
    a, b, c, w, v = Angle.inputs(5)
    circuit = Circuit(3)
    for qubit, angle in enumerate([a, b * v, np.sin(c) + w]):
        circuit.rotate("Y", [qubit], angle)
    circuit.cx(0, 1)
    circuit.rotate("ZX", [1, 2], a * c + w)
    mix = np.random.default_rng(1).normal(size=(4, 3)) * [[1], [1], [0], [1]]
    given = {"mix": mix, "centre": X.mean(axis=0), "weights": [0.4, 0.8]}
    return Sketch("test", circuit, None, **given | fields)


def test_the_evidence_is_that_of_a_gaussian_process_classifier(level):
    y, kernel = X[:, 0] + RNG.normal(size=45) > 0.3, ConstantKernel(7) * RBF(1.5)
    expected = GaussianProcessClassifier(kernel, optimizer=None).fit(X, y)
    labels = Labels(y * 1, np.ones(45))
    found = Likelihood(labels).fit(kernel(X)) + labels.guessing
    assert found == pytest.approx(-expected.log_marginal_likelihood_value_, abs=0.01)


def test_leave_one_out_is_near_that_of_fitting_without_each_row():
    y, kernel = X[:, 0] + RNG.normal(size=45) > 0.3, ConstantKernel(4) * RBF(2)
    evidence = Likelihood(labels := Labels(y * 1, np.ones(45)))
    evidence.fit(kernel(X))
    model, expected = GaussianProcessClassifier(kernel, optimizer=None), 0
    for others in ~np.eye(45, dtype=bool):
        chances = model.fit(X[others], y[others]).predict_proba(X[~others])[0]
        expected -= np.log(chances[int(y[~others][0])])
    assert evidence.left_out() + labels.guessing == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_gradient_of_every_free_number_matches_finite_differences(
    level, n_classes, monkeypatch
):
    monkeypatch.setattr("fmscreen.designing.evidence.CONVERGED", 1e-14)
    monkeypatch.setattr("fmscreen.designing.fitting.SINGLE_AMPLITUDE", 0)
    labels = Labels(np.arange(45) % n_classes, RNG.uniform(0.5, 1.5, 45))
    training = Trainer(sketch_of(freedom=Freedom(1.2, 0.6, 0.7, 0.9)), X, labels)
    point = RNG.normal(0, 0.3, training.size)
    shifts = np.eye(training.size) * 1e-4
    expected = [(training.loss(point + h) - training.loss(point - h)) / 2e-4 for h in shifts]
    training.loss(point)
    assert training.size == 1 + 3 + 9 + 2 + 1
    np.testing.assert_allclose(training.slopes(), expected, atol=2e-3)


def test_a_finished_map_has_the_states_of_its_sketch():
    sketch = sketch_of()
    inputs = np.c_[(X - sketch.centre) @ sketch.mix, np.tile(sketch.weights, (45, 1))]
    found = sketch.as_map("test", 4).states(X)
    np.testing.assert_allclose(found, sketch.circuit.run(inputs)[0], atol=1e-4)


def test_training_on_noise_is_charged_for_what_it_gains():
    free, losses = Freedom(1.2, 0.6, 1.6, 1.5), []
    for seed in range(8):
        labels = Labels(np.random.default_rng(seed).permutation(45) % 2, np.ones(45))
        losses.append(fit(sketch_of(freedom=free, steps=25), X, labels).loss)
    assert np.mean(losses) > 0


def test_an_angle_without_a_value_fails_the_sketch_alone():
    circuit = Circuit(1)
    circuit.rotate("Y", [0], np.arccos(Angle.inputs(4)[0]))
    for steps in 0, 5:
        found = fit(
            Sketch("", circuit, None, steps=steps), X, Labels(np.arange(45) % 2, np.ones(45))
        )
        assert found.loss is None


@pytest.mark.parametrize("coupling", [None, "0-1+1-2+1-3"])
def test_strings_make_a_gaussian_kernel_of_more_channels_than_qubits(coupling):
    limits = Limits(qubits=4, coupling=coupling)
    circuit, rows = shapes.strings(9, limits), RNG.normal(0, 0.05, (20, 9))
    assert limits.allow(circuit) and circuit.cost.two_qubit_gates == 5
    states, squares = circuit.run(rows)[0], np.square(rows[:, None] - rows).sum(axis=2)
    np.testing.assert_allclose(
        np.abs(states @ states.conj().T) ** 2, np.exp(-squares / 4), atol=3e-4
    )


def test_the_front_holds_only_maps_that_no_cheaper_one_matches():
    points = [(0, -5), (0, -2), (2, -5.1), (3, -20), (4, -21), (6, -30), (9, -29)]
    scored = [Scored(sketch_of(), loss, Cost(3, 1, gates)) for gates, loss in points]
    assert [one.loss for one in front_of(scored, 5)] == [-30, -21, -20, -5]
    assert [one.loss for one in front_of(scored, 3)] == [-30, -20, -5]

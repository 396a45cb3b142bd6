"""`PauliClassifier`, against its QSVM, dense matrices and real samplers."""

import pickle
import runpy

import numpy as np
import pandas as pd
import pytest
from qiskit.primitives import StatevectorSampler
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.utils import estimator_checks

import fmscreen
from fmscreen import InputError, PauliClassifier, ScreenedSVC

from tests.support import reference
from tests.support.devices import Dense

RNG = np.random.default_rng(0)
X, NEW = RNG.uniform(0, np.pi, (2, 200, 3))
MAPS = ["angle:rotation=Y", "zz:reps=1,scale=0.25"]


def labels_of(rows):
    return np.where(np.square(rows - 1.4).sum(axis=1) < 2.4, "in", "out")


Y = labels_of(X)


@pytest.fixture(scope="module")
def fitted():
    return PauliClassifier(MAPS, terms=12).fit(X, Y)


@pytest.mark.filterwarnings("ignore")
@estimator_checks.parametrize_with_checks(
    [PauliClassifier("angle:rotation=Y,scale=0.25", preprocess=True, qubits=2, terms=4, confirm=1)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "as for SVC"
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_is_as_good_as_the_qsvm_with_a_tenth_of_the_circuits(fitted):
    qsvm = ScreenedSVC(MAPS).fit(X, Y)
    assert fitted.score(NEW, labels_of(NEW)) >= qsvm.score(NEW, labels_of(NEW)) - 0.02 > 0.9
    assert len(fitted.settings_) <= max(2, len(qsvm.svc_.support_) / 10)
    assert len(fitted.model_.axes) <= 12 and fitted.agreement_ > 0.95


def test_its_decisions_are_its_observable_and_its_settings_measure_that(fitted):
    model, circuit = fitted.model_, fitted.feature_map_.circuit(3)
    states = np.array([reference.run_circuit(circuit, row) for row in NEW[:9]])
    values = {reference.label_of(i, 3): v for i, v in enumerate(reference.all_expectations(states))}
    sums = model.coefficients[0] @ [values[axis] for axis in model.axes] - model.thresholds[0]
    np.testing.assert_allclose(fitted.decision_function(NEW[:9]), sums, atol=1e-9)
    for axis in model.axes:
        assert any(all(one[int(f[1:])] == f[0] for f in axis.split()) for one in fitted.settings_)
    exact = fitted.predict_with_uncertainty(NEW[:9])
    assert not (exact.shots or exact.errors.any() or exact.doubts.any())


@pytest.mark.parametrize("device", [None, StatevectorSampler(seed=np.random.default_rng(0))])
def test_errors_are_those_of_the_shots(fitted, device):
    rows, exact = NEW[:80], fitted.decision_function(NEW[:80])
    model = pickle.loads(pickle.dumps(fitted)).set_params(shots=300, device=device)
    found = model.predict_with_uncertainty(rows)
    misses = (np.where(found.labels == "out", found.margins, -found.margins) - exact) / found.errors
    assert 0.7 < misses.std() < 1.25 and 0.9 * 300 * 80 < found.shots <= 300 * 80
    flipped = found.labels != fitted.predict(rows)
    assert abs(flipped.sum() - found.doubts.sum()) < 6 and not flipped[found.doubts < 1e-4].any()


def test_a_budget_shapes_the_fit_which_spends_nothing(fitted):
    device = Dense()
    planned = PauliClassifier(MAPS, terms=12, shots=64, device=device).fit(X, Y)
    assert not device.jobs
    errors = [
        np.mean(model.predict_with_uncertainty(NEW).doubts)
        for model in (
            planned.set_params(device=None),
            pickle.loads(pickle.dumps(fitted)).set_params(shots=64),
        )
    ]
    assert errors[0] < errors[1]
    assert len(PauliClassifier(MAPS, shots=1).fit(X, Y).settings_) == 1


def test_one_setting_and_light_terms():
    model = PauliClassifier(MAPS, max_settings=1, max_weight=1).fit(X, Y)
    assert len(model.settings_) == 1 and all(" " not in axis for axis in model.model_.axes)


def test_several_classes_and_a_raw_table_are_saved_and_exported(tmp_path):
    frame, y = load_iris(return_X_y=True, as_frame=True)
    frame["kind"] = pd.Series(["long", None, "short"] * 50)
    model = PauliClassifier(MAPS, preprocess=True, qubits=3).fit(frame, y)
    labels = model.predict(frame)
    assert np.mean(labels == y) > 0.9
    assert (model.classes_[model.predict_proba(frame).argmax(axis=1)] == labels).all()
    model.save(tmp_path / "model.json")
    for again in fmscreen.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert (again.predict_proba(frame) == model.predict_proba(frame)).all()
    model.export("qiskit", tmp_path / "model.py")
    assert (runpy.run_path(tmp_path / "model.py")["predict"](frame.iloc[:, ::-1]) == labels).all()


def test_a_wide_circuit():
    rows = RNG.uniform(0, np.pi, (120, 30))
    rows[:, :8] = rows[:, :1] + RNG.normal(0, 0.1, (120, 8))
    model = PauliClassifier("angle:rotation=Y,scale=0.25", max_weight=1, terms=8)
    assert model.fit(rows[:80], rows[:80, 0] > 1.5).score(rows[80:], rows[80:, 0] > 1.5) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_settings": 0}, "max_settings"),
        ({"terms": 0}, "terms"),
        ({"certify": 1}, "certify"),
        ({"maps": "columns"}, "no exact Pauli values"),
    ],
)
def test_bad_options_are_named(fitted, options, message):
    with pytest.raises(InputError, match=message):
        clone(fitted).set_params(**options).fit(X, Y)


def test_a_budget_must_cover_the_settings(fitted):
    with pytest.raises(InputError, match="measurement settings"):
        pickle.loads(pickle.dumps(fitted)).set_params(shots=1).predict(NEW)

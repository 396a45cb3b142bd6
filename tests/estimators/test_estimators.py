import dataclasses
import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

import fmscreen
from fmscreen import FeatureMapScreen, ScreenedSVC

from tests.support import reference

RNG = np.random.default_rng(0)
X = RNG.uniform(0, np.pi, (90, 3))
Y = np.where(np.cos(X[:, 0]) * np.cos(X[:, 1]) > 0, "even", "odd")
MAPS = ["angle:rotation=Y", "zz:reps=1", "z:scale=0.25"]
SMALL = ["angle:rotation=Y,scale=0.25", "z:reps=1,scale=0.25"]
# scikit-learn declares the same of its own SVC: a weight is not the same as repeating a row.
AS_FOR_SVC = {"check_sample_weight_equivalence_on_dense_data": "as for SVC"}


@pytest.mark.filterwarnings("ignore")
@estimator_checks.parametrize_with_checks(
    [
        ScreenedSVC(SMALL, max_weight=1, confirm=1, n_jobs=1),
        ScreenedSVC(SMALL, preprocess=True, qubits=2, confirm=1, n_jobs=1),
        FeatureMapScreen(SMALL, max_weight=1, n_jobs=1),
        FeatureMapScreen(SMALL, preprocess=True, qubits=2, output="kernel", n_jobs=1),
    ],
    expected_failed_checks=lambda _: AS_FOR_SVC,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
    ],
)
@pytest.mark.parametrize("options", [{}, {"preprocess": True, "output": "kernel"}])
def test_scikit_learn_checks_of_names(check, options):
    getattr(estimator_checks, check)("FeatureMapScreen", FeatureMapScreen(SMALL, **options))


@pytest.mark.parametrize("kind", [FeatureMapScreen, ScreenedSVC])
def test_every_option_of_screen_is_a_parameter(kind):
    options = {field.name for field in dataclasses.fields(fmscreen.Settings)}
    options |= set(inspect.signature(fmscreen.screen).parameters)
    assert options - set(kind().get_params()) == {
        "X",
        "y",
        "sample_weight",
        "groups",
        "test",
        "progress",
        "confirm_progress",
        "options",
    }


def test_the_columns_are_the_best_axes_by_a_dense_reference():
    model = FeatureMapScreen(MAPS, top=3).set_output(transform="pandas").fit(X, Y)
    assert model.ranking_[0].name == model.result_.name == "angle:rotation=Y"
    states = model.feature_map_.states(X)
    values = reference.all_expectations(states)
    scores = reference.axis_scores(values, Y == "odd")
    best = sorted(range(64), key=lambda a: (-scores[a], reference.weight_of(a, 3), a))[:3]
    frame = model.transform(X)
    assert list(frame.columns) == [reference.label_of(axis, 3) for axis in best]
    assert frame.columns[0] == "Z0 Z1"
    np.testing.assert_allclose(frame["Z0 Z1"], np.cos(X[:, 0]) * np.cos(X[:, 1]), atol=1e-12)


def test_the_classifier_is_an_svc_on_the_winners_kernel():
    model = ScreenedSVC(MAPS, confirm=2).fit(X[:60], Y[:60])
    confirmed = [result for result in model.ranking_ if result.confirmation]
    assert len(confirmed) == 2
    assert model.result_.confirmation.accuracy == max(r.confirmation.accuracy for r in confirmed)
    svc = SVC(kernel="precomputed", C=model.result_.confirmation.C)
    plain = make_pipeline(FeatureMapScreen(model.result_.name, output="kernel"), svc)
    plain.fit(X[:60], Y[:60])
    np.testing.assert_allclose(model.decision_function(X), plain.decision_function(X), atol=1e-6)
    assert model.predict(X).tolist() == plain.predict(X).tolist()
    assert model.score(X[60:], Y[60:]) > 0.8


def test_multiclass_takes_axes_from_every_pair():
    rows, labels = load_iris(return_X_y=True)
    model = FeatureMapScreen(SMALL, top=2).fit(rows, labels)
    assert set(model.axes_) == {axis for pair in model.result_.pairs for axis in pair.top_axes}
    assert ScreenedSVC(SMALL).fit(rows[::2], labels[::2]).score(rows[1::2], labels[1::2]) > 0.9


@pytest.mark.parametrize("kind", [FeatureMapScreen, ScreenedSVC])
def test_when_nothing_survives(kind):
    noise = np.arange(len(X)) % 2
    with pytest.warns(UserWarning, match="No map reaches the threshold of 0.99"):
        model = kind(MAPS, 0.99).fit(X, noise)
    assert not model.ranking_.kept
    assert model.result_.name == model.ranking_[0].name
    assert len(model.predict(X) if kind is ScreenedSVC else model.transform(X)) == len(X)
    with pytest.raises(fmscreen.InputError, match="Lower the threshold"):
        kind(MAPS, 0.99, if_none_kept="raise").fit(X, noise)
    with pytest.raises(fmscreen.InputError, match=r"Every map failed.*takes 2 features"):
        kind(["zz:order=1+0"]).fit(X, Y)
    with pytest.warns(UserWarning, match="1 of 2 maps failed"):
        kind(["zz:order=1+0", "z"]).fit(X, Y)


def test_a_constant_map_gives_the_constant_axis():
    model = FeatureMapScreen("angle:rotation=Z").fit(X, Y)
    assert model.get_feature_names_out().tolist() == ["I"]
    np.testing.assert_allclose(model.transform(X), 1)


def test_a_kernel_too_large_is_refused_before_screening():
    with pytest.raises(fmscreen.TooLargeError, match="Fit on a sample"):
        ScreenedSVC().fit(np.zeros((100_000, 1)), np.arange(100_000) % 2)


@pytest.mark.filterwarnings("error")
def test_defaults_take_a_table_as_it_comes(capfd):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "id": np.arange(120),
            "income": rng.normal(5e4, 1e4, 120),
            "colour": pd.Categorical(rng.choice(["red", "blue"], 120)),
            "town": rng.choice(["a", "b", None], 120),
        }
    )
    y = (table.income > 5e4) & (table.colour == "red")
    table.loc[::17, "income"] = np.nan
    new = table[90:].assign(town="never seen")
    model = ScreenedSVC(confirm=2).fit(table[:90], y[:90])
    assert model.ranking_.data.features == ["income", "colour", "town"]
    assert model.score(new, y[90:]) > 0.85
    assert pickle.loads(pickle.dumps(model)).predict(new).tolist() == model.predict(new).tolist()
    frame = FeatureMapScreen().set_output(transform="pandas").fit(table[:90], y[:90]).transform(new)
    assert frame.shape == (30, 8)
    assert frame.index.equals(new.index)
    assert capfd.readouterr() == ("", "")


def pennylane_map(x):
    import pennylane as qml

    qml.AngleEmbedding(x, wires=range(3), rotation="Y")


def framework_maps():
    import cirq
    import sympy
    from qiskit.circuit.library import zz_feature_map

    qubits, x = cirq.LineQubit.range(3), sympy.symbols("x0:3")
    circuit = cirq.Circuit(cirq.rx(a).on(q) for a, q in zip(x, qubits, strict=True))
    return {"qiskit": zz_feature_map(3, reps=1), "pennylane": pennylane_map, "cirq": circuit}


@pytest.mark.parametrize(
    ("framework", "spec"),
    [("qiskit", "zz:reps=1"), ("pennylane", "angle:rotation=Y"), ("cirq", "angle")],
)
def test_framework_maps_clone_and_pickle(framework, spec):
    fmap = framework_maps()[framework]
    for kind, method in [(ScreenedSVC, "decision_function"), (FeatureMapScreen, "transform")]:
        restored = pickle.loads(pickle.dumps(clone(kind([fmap])).fit(X, Y)))
        expected = getattr(kind([spec]).fit(X, Y), method)(X)
        np.testing.assert_allclose(getattr(restored, method)(X), expected, atol=1e-2)


def test_searches_and_cross_validation_in_two_processes():
    frame, maps = pd.DataFrame(X, columns=list("abc")), framework_maps()
    model = ScreenedSVC(maps, confirm=2)
    scores = cross_val_score(model, frame, Y, cv=2, n_jobs=2, error_score="raise")
    assert scores.tolist() == cross_val_score(model, frame, Y, cv=2).tolist()
    steps = MinMaxScaler((0, np.pi)), FeatureMapScreen(top=2), LogisticRegression()
    grid = {"featuremapscreen__maps": [{name: fmap} for name, fmap in maps.items()]}
    search = GridSearchCV(make_pipeline(*steps), grid, cv=2, n_jobs=2, error_score="raise")
    search.fit(frame, Y)
    assert search.best_index_ in (1, 2)  # the two product maps hold cos(a) * cos(b) as an axis
    assert search.best_score_ > 0.85

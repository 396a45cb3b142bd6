"""The classifier's own parameters, and its probabilities."""

import pickle

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_score
from sklearn.svm import SVC

import fmscreen
from fmscreen import InputError, ScreenedSVC

RNG = np.random.default_rng(0)
ROWS = RNG.uniform(0, 3, (2200, 2))
TRUE = 1 / (1 + np.exp(-2.5 * (ROWS[:, 0] - ROWS[:, 1])))
LABELS = (RNG.random(2200) < TRUE) * 1
X, Y = ROWS[:200], LABELS[:200]
MAPS = ["angle:scale=0.5", "iqp:scale=0.5"]


@pytest.mark.parametrize("cv", [KFold(4), list(KFold(4).split(X)), GroupKFold(4)])
def test_c_and_a_splitter_mean_what_they_do_in_scikit_learn(cv):
    groups = np.arange(200) // 10 if isinstance(cv, GroupKFold) else None
    model = ScreenedSVC(MAPS, C=3, cv=cv).fit(X, Y, groups=groups)
    svc, kernel = SVC(kernel="precomputed", C=3), model.feature_map_.kernel(X)
    expected = cross_val_score(svc, kernel, Y, cv=cv, groups=groups).mean()
    assert model.svc_.C == 3 and model.result_.confirmation.accuracy == pytest.approx(expected)
    assert fmscreen.verify(model.ranking_.to_json(), X, Y, groups=groups).ok


def test_splits_that_are_no_folds_are_refused():
    with pytest.raises(InputError, match="test each row once"):
        ScreenedSVC(MAPS, cv=TimeSeriesSplit()).fit(X, Y)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 0.5, 1: 3.0}])
def test_class_weight_is_that_of_svc(class_weight):
    labels = (np.arange(200) % 3 == 0) * Y
    model = ScreenedSVC(MAPS, C=1, class_weight=class_weight).fit(X, labels)
    mean = 1 if class_weight == "balanced" else np.mean([class_weight[one] for one in labels])
    kernel = model.feature_map_.kernel(X)
    svc = SVC(kernel="precomputed", C=1 / mean, class_weight=class_weight).fit(kernel, labels)
    assert model.decision_function(X) == pytest.approx(svc.decision_function(kernel), abs=0.01)
    with pytest.raises(InputError, match="class_weight"):
        ScreenedSVC(MAPS, class_weight="even").fit(X, labels)


def test_probabilities_are_as_good_as_platts():
    model = ScreenedSVC(MAPS).fit(X, Y)
    found, kernel = model.predict_proba(ROWS[200:]), model.feature_map_.kernel(ROWS, X)
    platt = CalibratedClassifierCV(SVC(kernel="precomputed", C=model.svc_.C), ensemble=False)
    theirs = platt.fit(kernel[:200], Y).predict_proba(kernel[200:])
    assert np.abs(found - theirs).max() < 0.1
    assert log_loss(LABELS[200:], found) < log_loss(LABELS[200:], theirs) + 0.01


@pytest.mark.filterwarnings("ignore:Nothing was learned")
def test_on_noise_probabilities_are_flat_and_follow_predict():
    model = ScreenedSVC(["zz"]).fit(X, np.arange(200) % 4)
    found = model.predict_proba(ROWS)
    assert (found.argmax(axis=1) == model.predict(ROWS)).all()
    assert found.sum(axis=1) == pytest.approx(1) and found.max(axis=1).mean() < 0.35


@pytest.mark.parametrize("confirm", [2, None])
def test_a_projected_model_predicts_by_that_kernel_and_is_saved(confirm, tmp_path):
    model = ScreenedSVC(MAPS, kernel="projected", confirm=confirm).fit(X, Y)
    kernel = model.feature_map_.kernel(ROWS[:300], X, "projected", model.gamma_)
    svc = SVC(kernel="precomputed", C=model.svc_.C).fit(kernel[:200], Y)
    assert model.decision_function(ROWS[:300]) == pytest.approx(
        svc.decision_function(kernel), abs=0.01
    )
    model.save(tmp_path / "model.json")
    for copy in fmscreen.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert copy.predict_proba(X) == pytest.approx(model.predict_proba(X))
    screen = fmscreen.FeatureMapScreen(MAPS, output="kernel", kernel="projected").fit(X, Y)
    expected = screen.feature_map_.kernel(X, kind="projected", gamma=screen.gamma_)
    assert screen.transform(X) == pytest.approx(expected)

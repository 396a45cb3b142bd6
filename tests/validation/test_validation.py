import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.preprocessing import KernelCenterer, StandardScaler
from sklearn.svm import SVC

import fmscreen
from fmscreen import InputError, Ranking, screen
from fmscreen.data import splitting
from fmscreen.validation import holdout, measures, ridge, sample
from fmscreen.validation.tuning import C_VALUES
from fmscreen_plugins.catalogue.defaults import DEFAULTS

MAPS = ["zz:reps=1,scale=0.1", "angle", "iqp:scale=0.5", "z", "amplitude"]


def noisy(n_rows=120, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0.1, 3, (n_rows, 3))
    signal = X[:, 0] + X[:, 1] + rng.normal(0, 0.4, n_rows)
    return X, np.digitize(signal, np.quantile(signal, np.arange(1, n_classes) / n_classes))


def parts(ranking):
    held = np.array(ranking.split.held_out)
    return np.setdiff1d(np.arange(ranking.data.rows), held), held


def says(ranking, words):
    return any(words in note for note in ranking.notes)


def test_json_is_the_same_at_any_worker_count_and_opens_whole():
    X, y = load_wine(return_X_y=True, as_frame=True)
    options = {"preprocess": True, "qubits": 4, "holdout": 0.25, "confirm": 2}
    one, three = (screen(MAPS, X, y, n_jobs=jobs, **options) for jobs in (1, 3))
    assert one.to_json() == three.to_json()
    saved = json.loads(one.to_json())
    assert saved["format"] == 1
    assert [saved["data"][key] for key in ("rows", "features", "classes")] == [
        178,
        list(X.columns),
        [0, 1, 2],
    ]
    opened = Ranking.from_json(one.to_json())
    assert opened == one and opened.to_json() == one.to_json()
    assert opened.recommended.name == saved["recommended"]
    assert np.array_equal(opened.preprocessor("z").transform(X), one.prepare("z", X))
    rerun = {key: value for key, value in saved["options"].items() if key != "maps"}
    assert screen(saved["options"]["maps"], X, y, **rerun).to_json() == one.to_json()


def test_a_later_format_is_refused():
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        Ranking.from_dict({"format": 2})


def test_a_ranking_pickles_whatever_its_maps():
    local = fmscreen.feature_map("z")
    local.hook = lambda: None
    ranking = screen({"local": local, "plain": "angle"}, *noisy(), preprocess=True)
    copy = pickle.loads(pickle.dumps(ranking))
    assert copy == ranking
    assert {r.name for r in copy if r.feature_map} == {"plain"}


def test_a_plain_run_imports_nothing_heavy(tmp_path):
    code = (
        "import sys, fmscreen; fmscreen.screen('z', [[0.], [1.], [2.]], [0, 1, 1]).to_json();"
        "print([m for m in ('sklearn', 'pandas', 'scipy', 'duckdb') if m in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"[]", done.stderr


def test_useless_columns_go_unless_a_table_is_given():
    X, y = noisy()
    frame = pd.DataFrame({"id": range(120), "a": X[:, 0], "flat": 1.0, "b": X[:, 1]})
    ranking = screen("z", frame, y, preprocess=True)
    assert ranking.data.features == ["a", "b"] and says(ranking, "'id'")
    table = fmscreen.data.as_table(frame)
    assert screen("z", table, y, preprocess=True).data.features == list(frame)


def test_amplitude_takes_the_row_that_scaling_makes_zero():
    X, y = noisy()
    X[::10] = 0
    ranking = screen("amplitude", X, y, preprocess=True, holdout=0.3, confirm=1)
    assert ranking[0].holdout and ranking[0].confirmation
    assert ranking.prepare("amplitude", X[:1]).all()
    assert not screen("z", X, y, preprocess=True, holdout=0.3).prepare("z", X[:1]).any()
    assert "all zeros" in screen("amplitude", X, y, preprocess=True, raw=True)[0].error


def test_a_map_gets_the_number_of_features_that_it_fixes():
    X, y = noisy()
    fmap = fmscreen.feature_map("z")
    fmap.n_features = 4
    dependent = np.column_stack([X, X + 1])  # of rank 3
    assert screen(fmap, dependent, y, preprocess=True, qubits=2)[0].n_features == 4
    assert "takes 4 features" in screen(fmap, X, y, preprocess=True)[0].error


@pytest.mark.parametrize("n_classes", [2, 3])
def test_holdout_against_a_direct_count(n_classes):
    X, y = noisy(150, n_classes)
    weights = np.random.default_rng(1).uniform(0.5, 2, 150)
    ranking = screen(MAPS, X, y, holdout=0.3, sample_weight=weights)
    train, held = parts(ranking)
    assert len(held) == 45 and np.ptp(np.bincount(y[held])) <= 1
    alone = screen(MAPS, X[train], y[train], sample_weight=weights[train])
    for result, other in zip(ranking, alone, strict=True):
        assert result.certificate == other.certificate
        assert result.score == pytest.approx(other.score)
        for pair in result.pairs:
            rows, claim = held[np.isin(y[held], pair.classes)], pair.certificate
            values = result.feature_map.expectations(X[rows], [claim.axis])[:, 0]
            sides = np.where(y[rows] == pair.classes[1], 1, -1)
            right = sides * claim.sign * (values - claim.threshold) > claim.epsilon
            level = 0.05 / len(MAPS) / len(result.pairs)
            test = stats.binomtest(int(right.sum()), len(rows), alternative="greater")
            assert pair.holdout.accuracy == right.mean()
            assert pair.holdout.lower_bound == pytest.approx(test.proportion_ci(1 - level).low)
            if n_classes == 2:
                assert pair.holdout.score == pytest.approx(np.average(right, 0, weights[rows]))


def test_held_out_rows_decide_nothing():
    X, y = load_breast_cancer(return_X_y=True)
    options = {"preprocess": True, "qubits": 3, "holdout": 0.6, "confirm": 2}
    before = screen(MAPS, X, y, **options)
    X[parts(before)[1]] *= np.linspace(0.5, 2, 30)
    after = screen(MAPS, X, y, **options)
    assert before.preprocessing == after.preprocessing
    assert [r.certificate for r in before] == [r.certificate for r in after]
    assert before.recommended.name == after.recommended.name
    assert [b.score for b in before.baselines] == [b.score for b in after.baselines]
    assert before[0].holdout != after[0].holdout


def test_the_bounds_hold_together_on_noise():
    failures = 0
    for seed in range(100):
        X = np.random.default_rng(seed).uniform(0, 3, (80, 3))
        ranking = screen(MAPS, X, np.arange(80) % 2, holdout=0.5, random_state=seed, n_jobs=1)
        failures += any(result.holdout.lower_bound > 0.5 for result in ranking)
    assert failures <= 5
    assert holdout.lower_bound(0, 10, 0.05) == 0
    assert holdout.lower_bound(10, 10, 0.05) == pytest.approx(0.05**0.1)


@pytest.mark.parametrize(
    "options",
    [{"holdout": 1}, {"holdout": 25}, {"holdout": "a"}, {"confirm": -1}, {"confirm": 1.5}],
)
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        screen("z", *noisy(), **options)


def test_rare_classes():
    X, y = noisy(40)
    y[0] = 2
    with pytest.raises(InputError, match="Class 2 has one row"):
        screen("z", X, y, holdout=0.2)
    assert screen("z", X, y, holdout=0.2, positive=[1, 2], confirm=1).best_confirmed.holdout
    y[1] = 2
    assert screen("z", X, y, holdout=0.2, confirm=1).best_confirmed.confirmation.holdout_accuracy
    assert screen("z", X[:2], [0, 1], confirm=1).best_confirmed


@pytest.mark.parametrize("n_classes", [2, 3])
def test_confirmation_against_scikit_learn(n_classes):
    X, y = noisy(150, n_classes)
    ranking = screen(MAPS, X, y, holdout=0.2, confirm=5)
    train, held = parts(ranking)
    folds = PredefinedSplit(splitting.assign_folds(y[train], 5, 0))
    for result in ranking:
        kernel, found = result.feature_map.kernel(X, X[train]), result.confirmation
        search = GridSearchCV(SVC(kernel="precomputed"), {"C": C_VALUES}, cv=folds)
        means = search.fit(kernel[train], y[train]).cv_results_["mean_test_score"].round(9)
        assert found.accuracy == pytest.approx(means.max())
        assert C_VALUES[means.argmax()] == found.C
        model = SVC(kernel="precomputed", C=found.C).fit(kernel[train], y[train])
        assert found.holdout_accuracy == pytest.approx(model.score(kernel[held], y[held]))
    assert ranking.best_confirmed.confirmation.accuracy == max(
        result.confirmation.accuracy for result in ranking
    )
    assert ranking.best_confirmed in ranking.tied
    scaled = StandardScaler().fit_transform(X[train])
    linear, rbf, own, _ = ranking.baselines[-4:]
    for baseline, rows in (linear, scaled), (rbf, scaled), (own, X[train]):
        kind, grid = SVC(kernel="linear"), {"C": np.divide(C_VALUES, 3)}
        if baseline is not linear:
            kind, grid = SVC(gamma=float(baseline.detail.partition("gamma=")[2])), {"C": C_VALUES}
        search = GridSearchCV(kind, grid, cv=folds).fit(rows, y[train])
        assert baseline.score == pytest.approx(search.best_score_)
    grid = {"C": C_VALUES, "gamma": [1 / 12, 1 / 3, 4 / 3]}
    assert rbf.score >= GridSearchCV(SVC(), grid, cv=folds).fit(scaled, y[train]).best_score_ - 0.01


@pytest.mark.parametrize("n_classes", [2, 3])
def test_closed_forms_against_their_definitions(n_classes):
    X, y = noisy(30, n_classes)
    kernel, weights = fmscreen.feature_map("iqp").kernel(X), np.linspace(0.5, 1.5, 30)
    left, right = (KernelCenterer().fit_transform(k) for k in (kernel, (y[:, None] == y) * 1.0))
    cosine = np.sum(left * right) / np.linalg.norm(left) / np.linalg.norm(right)
    assert measures.alignment(kernel, y) == pytest.approx(cosine)
    assert measures.alignment(np.ones((30, 30)), y) == 0
    targets, outcomes = 2 * np.eye(n_classes)[y] - 1, []
    for size in ridge.RIDGES:
        guesses = np.empty_like(targets)
        for row, rest in enumerate(~np.eye(30, dtype=bool)):
            system = kernel[rest][:, rest] + 1 + np.diag(size / weights[rest])
            guesses[row] = (kernel[row, rest] + 1) @ np.linalg.solve(system, targets[rest])
        losses = (np.maximum(0, 1 - guesses * targets) ** 2).mean(axis=1)
        outcomes.append([np.average(v, 0, weights) for v in (losses, guesses.argmax(axis=1) == y)])
    assert ridge.leave_one_out(kernel, y, weights) == pytest.approx(min(outcomes)[::-1])


def test_the_shortlist_goes_by_verdict_only_under_a_threshold():
    X, y = noisy(10)
    ranking = screen(MAPS, X, y, confirm=3)
    assert not ranking.kept and sum(bool(r.confirmation) for r in ranking) == 3
    X, y = noisy()
    best = screen(MAPS, X, y)[0].score
    ranking = screen(MAPS, X, y, threshold=best, confirm=3)
    assert [r for r in ranking if r.confirmation] == ranking.kept
    ranking = screen(MAPS, X, y, threshold=1.0, confirm=3)
    assert ranking.recommended is None and says(ranking, "no map reached the threshold")


def test_a_map_without_a_kernel_is_passed_over():
    wide = "zz:reps=3,entanglement=circular,qubits=40"
    ranking = screen([wide, "z"], *noisy(), max_weight=1, confirm=2)
    assert ranking.best_confirmed.name == "z"
    assert any("No QSVM" in note for result in ranking for note in result.notes)


def test_many_rows_are_sampled(monkeypatch):
    monkeypatch.setattr(sample, "MAX_ROWS", 50)
    ranking = screen("z", *noisy(), confirm=1)
    assert ranking[0].confirmation.rows == 50 and says(ranking, "sample of 50 rows")


def test_a_balanced_run_confirms_with_balanced_accuracy():
    X, _ = noisy()
    ranking = screen("angle:rotation=Z", X, np.arange(120) < 20, scorer="balanced", confirm=1)
    assert ranking[0].confirmation.accuracy == pytest.approx(0.5)


def test_baselines_against_brute_force():
    X, y = noisy(61)
    X = X.round(1) * 1e-12
    cuts = (X[:, None, :] > X[None, :, :]) == y[:, None, None]
    best = max(cuts.mean(axis=0).max(), 1 - cuts.mean(axis=0).min())
    ranking = screen("angle", X, y, preprocess=True)
    assert [b.score for b in ranking.baselines] == pytest.approx([31 / 61, best])
    assert says(screen("angle:rotation=Z", X, y), "No map beats the baselines")


def test_the_winner_of_many_needs_more_than_its_own_chance_level():
    X, y = np.linspace(0.1, 3, 100)[:, None], np.arange(100) >= 50
    for flips in range(25):
        labels = y ^ np.isin(np.arange(100), np.r_[0 : 2 * flips : 2, 99 : 99 - 2 * flips : -2])
        if not screen("angle", X, labels).kept:
            break
        last = labels
    assert says(screen("angle", X, last), "is better than chance")
    many = screen(["angle"] * 100, X, last)
    assert many.kept and says(many, "cannot be told from chance as the best of 100 maps")


def test_the_default_maps_are_distinct():
    X = np.random.default_rng(0).uniform(0, 3, (6, 4))
    # The same values up to the order and signs of the axes would give the same R_min.
    spectra = set()
    for fmap in map(fmscreen.feature_map, DEFAULTS):
        sizes = np.abs(fmap.expectations(X, range(4 ** fmap.n_qubits(X)))).sum(axis=0)
        spectra.add(tuple(np.sort(sizes).round(8)))
    assert len(spectra) == len(DEFAULTS)


def test_svms_are_balanced_by_what_the_scorer_does_and_not_by_its_name():
    X, y = noisy()
    y = y & (np.arange(len(y)) % 2 == 0)
    evening = {"weights": lambda self, task: task.balanced_weights()}
    scorers = [
        type(name, (fmscreen.Scorer,), m)() for name, m in [("Balanced", {}), ("Even", evening)]
    ]
    plain, named, even, balanced = (
        screen("z", X, y, confirm=1, scorer=one) for one in ("accuracy", *scorers, "balanced")
    )
    assert [one.balanced_svms for one in (plain, named, even, balanced)] == [
        False,
        False,
        True,
        True,
    ]
    figures = [one[0].confirmation for one in (plain, named, even, balanced)]
    assert figures[0] == figures[1] != figures[2] == figures[3]
    assert fmscreen.verify(even.to_dict() | {"notes": []}, X, y, scorer=scorers[1])

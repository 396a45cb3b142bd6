"""The solver, the ridge and the forest, against scikit-learn and against brute force."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.svm import SVC

from fmscreen import kernels
from fmscreen.kernels.cpu import supported_levels
from fmscreen.validation import qsvm, ridge, tuning
from fmscreen.validation.forest import SETTINGS, Forest
from fmscreen.validation.machines import Machines


def clusters(n_rows, n_classes=2, seed=0):
    X, y = make_classification(
        n_rows, 6, n_informative=4, n_classes=n_classes, flip_y=0.15, random_state=seed
    )
    return X, y.astype(np.intp)


@pytest.mark.parametrize(("n_rows", "n_classes"), [(9, 2), (70, 4), (403, 2)])
def test_machines_decide_as_libsvm_does_and_alike_at_every_level(n_rows, n_classes, monkeypatch):
    (X, y), values = clusters(n_rows, n_classes), [0.1, 3.0, 100.0]
    kernel, weights = rbf_kernel(X, gamma=0.05), np.random.default_rng(0).uniform(0.2, 2, n_rows)
    trainings, found = np.arange(n_rows) % 4 != np.arange(2)[:, None], []
    for level in supported_levels():
        monkeypatch.setenv(kernels.LEVEL_VARIABLE, level)
        machines = Machines(kernel, y, trainings * weights, values)
        found.append(np.stack([own for *_, own in machines.decisions(kernel)], axis=3))
        assert np.array_equal(found[0], found[-1])
    for rows, decisions, guesses in zip(trainings, found[0], machines.predict(kernel), strict=True):
        for C, own, guessed in zip(values, decisions, guesses, strict=True):
            svc = SVC(kernel="precomputed", C=C, tol=1e-6, decision_function_shape="ovo")
            svc.fit(kernel[rows][:, rows], y[rows], weights[rows] / weights[rows].mean())
            expected = svc.decision_function(kernel[:, rows]).reshape(n_rows, -1)
            assert own == pytest.approx(expected if n_classes == 2 else -expected, abs=0.02)
            assert np.mean(guessed == svc.predict(kernel[:, rows])) > 0.98


def test_a_class_that_a_training_lacks_is_never_predicted():
    X, y = clusters(60, 3)
    weights = np.array([y != 1, y == 2, y == 0]) * 1.0
    guesses = Machines(rbf_kernel(X), y, weights, [1.0]).predict(rbf_kernel(X))
    assert [set(own.ravel()) for own in guesses] == [{0, 2}, {2}, {0}]


def first_best(results):
    return int(results["mean_test_score"].round(9).argmax())


def test_nesting_against_a_grid_search_inside_each_fold():
    X, y = clusters(100)
    kernel, problem = rbf_kernel(X, gamma=0.03), tuning.Problem(y, np.ones(100))
    trial = qsvm.tune(kernel, problem, outer=range(5))
    for fold in range(5):
        rest = problem.folds != fold
        inner = PredefinedSplit(problem.folds[rest])
        search = GridSearchCV(
            SVC(kernel="precomputed"), {"C": tuning.C_VALUES}, cv=inner, refit=first_best
        )
        search.fit(kernel[rest][:, rest], y[rest])
        assert (trial.nested[~rest] == (search.predict(kernel[~rest][:, rest]) == y[~rest])).all()


@pytest.mark.parametrize("units", [None, np.arange(36) // 2 % 11])
def test_ridge_without_a_fold_against_refitting(units):
    X, y = clusters(36, 3)
    kernel, weights = rbf_kernel(X, gamma=0.1), np.linspace(0.5, 1.5, 36)
    own = np.arange(36) if units is None else units
    folds, targets = [own % 3 == 0, own % 3 == 2], 2 * np.eye(3)[y] - 1
    found = ridge.left_out_guesses(kernel, y, weights, units, 0.1, folds)
    for guesses, fold in zip(found, [own < 0, *folds], strict=True):
        for row in np.flatnonzero(~fold):
            rest = ~fold & (own != own[row])
            system = kernel[rest][:, rest] + 1 + np.diag(0.1 / weights[rest])
            expected = (kernel[row, rest] + 1) @ np.linalg.solve(system, targets[rest])
            assert guesses[row] == pytest.approx(expected)
        assert (guesses[fold] == targets[fold]).all()


def test_many_classes_are_raced_pair_by_pair():
    """Classes on a line: one against the rest, a linear kernel would miss the middle ones."""
    y = np.arange(100) % 5
    X = (y + np.random.default_rng(0).normal(0, 0.05, 100))[:, None]
    kernel, weights = X @ X.T, np.ones(100)
    assert ridge.leave_one_out(kernel, y, weights)[0] < 0.6
    assert ridge.pairwise_losses(kernel, y, weights, None, 0.001).mean() < 0.05


def forest_trial(X, y, cv=5):
    problem = tuning.Problem(y, np.ones(len(y)), cv=cv)
    forest, settings = Forest(X, problem, problem.weights), range(len(SETTINGS))
    outer = range(problem.n_folds)
    return problem, tuning.tune(lambda rows, _: forest.left_out(rows), settings, problem, outer)


def test_the_forest_is_as_strong_as_scikit_learns():
    gaps = []
    for seed, n_classes in enumerate([2, 3, 4]):
        X, y = clusters(300, n_classes, seed)
        problem, trial = forest_trial(X, y)
        theirs = RandomForestClassifier(60, random_state=0)
        scores = cross_val_score(theirs, X, y, cv=PredefinedSplit(problem.folds))
        gaps.append(trial.nested.mean() - scores.mean())
    assert np.mean(gaps) > -0.01


@pytest.mark.parametrize("n_folds", [2, 5])
def test_the_forest_never_sees_the_labels_that_it_predicts(n_folds):
    X, y = clusters(120)
    folds = np.arange(120) % n_folds
    before = forest_trial(X, y, folds)[1].nested
    after = forest_trial(X, np.where(folds == 1, 1 - y, y), folds)[1].nested
    assert (after[folds == 1] == 1 - before[folds == 1]).all()

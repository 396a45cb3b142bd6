"""Tiny calls against one SVC fit, and Optuna's time to an accuracy with and without pruning."""

import math
import time

import numpy as np
import optuna
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from timing import best_seconds, geometric_mean, make_data, report

import fmscreen
from fmscreen.data import Preprocessor
from fmscreen.optuna import prune_by_ridge, suggest_map

QUBITS = 6
SLACK = 0.005  # the target is this far below the best accuracy that the unpruned study finds


def run(quick: bool) -> None:
    _tiny_calls()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    digits, labels = load_digits(return_X_y=True)
    tables = {
        "breast cancer": load_breast_cancer(return_X_y=True),
        "digits, odd or even": (digits, labels % 2),
    }
    for name, (table, y) in tables.items():
        rows = slice(60 if quick else None)
        X = Preprocessor.fit(table[rows], QUBITS).transform(table[rows])
        _time_to_accuracy(name, X, y[rows], 6 if quick else 30, 1 if quick else 10)


def _tiny_calls() -> None:
    X, y = make_data(100, 4)
    fmap = fmscreen.feature_map("zz")
    kernel = fmap.kernel(X)
    made, spec, svc = best_seconds(
        lambda: fmscreen.min_accuracy(fmap, X, y),
        lambda: fmscreen.min_accuracy("zz", X, y),
        lambda: SVC(kernel="precomputed").fit(kernel, y),
    )
    report("min_accuracy, n=4, N=100, vs SVC.fit on a ready kernel", made, svc)
    report("the same, from a spec", spec, svc)


def _time_to_accuracy(name: str, X: np.ndarray, y: np.ndarray, n_trials: int, seeds: int) -> None:
    """A pruned study that misses the target in four times the trials counts its whole time."""
    pruned, plain, missed = [], [], 0
    for seed in range(seeds):
        history = _study(X, y, seed, n_trials, prune=False)
        target = max(accuracy for _, accuracy in history) - SLACK
        plain.append(next(seconds for seconds, accuracy in history if accuracy >= target))
        seconds, accuracy = _study(X, y, seed, 4 * n_trials, prune=True, target=target)[-1]
        pruned.append(seconds)
        missed += accuracy < target
    note = f"geometric mean of {seeds} seeds; {missed} missed the target"
    job = f"Optuna to the same accuracy, {name}: pruned vs not"
    report(job, geometric_mean(pruned), geometric_mean(plain), note)


def _study(
    X: np.ndarray, y: np.ndarray, seed: int, n_trials: int, prune: bool, target: float = math.inf
) -> list[tuple[float, float]]:
    """The seconds so far and the accuracy, after each trial. Both arms use fmscreen's kernel."""
    history, start = [], time.perf_counter()

    def objective(trial: optuna.Trial) -> float:
        fmap = fmscreen.feature_map(suggest_map(trial))
        svc = SVC(kernel="precomputed", C=trial.suggest_float("C", 0.1, 100, log=True))
        if prune:
            prune_by_ridge(trial, fmap, X, y)
        return cross_val_score(svc, fmap.kernel(X), y).mean()

    def record(study: optuna.Study, trial: optuna.trial.FrozenTrial) -> None:
        history.append((time.perf_counter() - start, trial.value or 0.0))
        if history[-1][1] >= target:
            study.stop()

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials, callbacks=[record])
    return history

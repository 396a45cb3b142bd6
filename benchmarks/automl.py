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
from fmscreen.optuna import cross_validated, prune_by_ridge, suggest_map

QUBITS = 6
SLACK = 0.005  # the target is this far below the best accuracy that the unpruned study finds
ARMS = {"pruned": (True, False), "own solver": (False, True), "both": (True, True)}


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
        _time_to_accuracy(name, X, y[rows], 6 if quick else 30, 1 if quick else 16)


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
    """A study that misses the target in four times the trials counts its whole time."""
    plain, targets = [], []
    for seed in range(seeds):
        history = _study(X, y, seed, n_trials=n_trials)
        targets.append(max(accuracy for _, accuracy in history) - SLACK)
        plain.append(next(seconds for seconds, accuracy in history if accuracy >= targets[-1]))
    for arm, (prune, own) in ARMS.items():
        ends = [_study(X, y, *one, 4 * n_trials, prune, own)[-1] for one in enumerate(targets)]
        missed = sum(end[1] < target for end, target in zip(ends, targets, strict=True))
        note = f"geometric mean of {seeds} seeds; {missed} missed the target"
        seconds = geometric_mean(seconds for seconds, _ in ends)
        report(f"Optuna, {name}: {arm}", seconds, geometric_mean(plain), note)


def _study(
    X: np.ndarray,
    y: np.ndarray,
    seed: int,
    target: float = math.inf,
    n_trials: int = 30,
    prune: bool = False,
    own_solver: bool = False,
) -> list[tuple[float, float]]:
    """The seconds so far and the accuracy, after each trial. Every arm uses fmscreen's kernel."""
    history, start = [], time.perf_counter()

    def objective(trial: optuna.Trial) -> float:
        fmap = fmscreen.feature_map(suggest_map(trial))
        C = trial.suggest_float("C", 0.1, 100, log=True)
        if prune:
            prune_by_ridge(trial, fmap, X, y)
        if own_solver:
            return cross_validated(fmap, X, y, C)
        return cross_val_score(SVC(kernel="precomputed", C=C), fmap.kernel(X), y).mean()

    def record(study: optuna.Study, trial: optuna.trial.FrozenTrial) -> None:
        history.append((time.perf_counter() - start, trial.value or 0.0))
        if history[-1][1] >= target:
            study.stop()

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials, callbacks=[record])
    return history

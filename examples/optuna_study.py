"""An Optuna study over feature maps that trains an SVM only for the most promising kernels."""

import optuna
from sklearn.datasets import load_breast_cancer

import fmscreen
from fmscreen.data import Preprocessor
from fmscreen.optuna import cross_validated, prune_by_ridge, suggest_map

table, y = load_breast_cancer(return_X_y=True)
X = Preprocessor.fit(table, width=4).transform(table)


def objective(trial: optuna.Trial) -> float:
    fmap = fmscreen.feature_map(suggest_map(trial))
    C = trial.suggest_float("C", 0.1, 100, log=True)
    prune_by_ridge(trial, fmap, X, y)
    return cross_validated(fmap, X, y, C)


study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
study.optimize(objective, n_trials=20)
print(study.best_trial.user_attrs["map"], round(study.best_value, 3))

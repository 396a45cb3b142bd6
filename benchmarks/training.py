"""Screening one map exactly (n = 8, N = 200), against judging it by training a QSVM."""

from functools import partial

import numpy as np
import peers
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from timing import best_seconds, geometric_mean, make_data, report

import fmscreen

SPECS = (
    "zz:reps=2,entanglement=full",
    "zz:reps=1,entanglement=linear,scale=0.25",
    "iqp:reps=2,entanglement=linear,scale=0.5",
    "efficient:reps=2,entanglement=circular",
)


def lightning_kernel(spec: str, X: np.ndarray) -> np.ndarray:
    states = peers.lightning_states(spec, X)
    return np.abs(states.conj() @ states.T) ** 2


def train_with_lightning(spec: str, X: np.ndarray, y: np.ndarray) -> float:
    return cross_val_score(SVC(kernel="precomputed"), lightning_kernel(spec, X), y, cv=5).mean()


def train_with_qiskit(circuit: object, X: np.ndarray, y: np.ndarray) -> float:
    kernel = FidelityStatevectorKernel(feature_map=circuit).evaluate(X)
    return cross_val_score(SVC(kernel="precomputed"), kernel, y, cv=5).mean()


def run(quick: bool) -> None:
    X, y = make_data(40, 4) if quick else make_data(200, 8, seed=3)
    ratios = []
    for spec in SPECS:
        own, qiskit, lightning = best_seconds(
            partial(fmscreen.min_accuracy, spec, X, y, n_jobs=1),
            partial(
                train_with_qiskit, fmscreen.feature_map(spec).export("qiskit", X.shape[1]), X, y
            ),
            partial(train_with_lightning, spec, X, y),
            budget=0.3,
        )
        ratios.append(
            (report(f"{spec} / Qiskit", own, qiskit), report(f"{spec} / Lightning", own, lightning))
        )
    qiskit, lightning = map(geometric_mean, zip(*ratios, strict=True))
    print(f"Geometric means: {qiskit:.0f}x Qiskit, {lightning:.1f}x Lightning")

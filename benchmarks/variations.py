"""Scorers, weights, classes, samplers and vector levels, each against the plain peer."""

import itertools
import os
from functools import partial
from unittest import mock

import numpy as np
import peers
from scipy.linalg import hadamard
from timing import best_seconds, make_data, report

import fmscreen
from fmscreen import kernels

SPEC = "zz:reps=2,entanglement=full,scale=0.5"


def peer_exact(X: np.ndarray, y: np.ndarray) -> None:
    states = peers.lightning_states(SPEC, X)
    for low, high in itertools.combinations(np.unique(y), 2):
        rows = (y == low) | (y == high)
        peers.StateScan(states[rows]).best((y[rows] == high).astype(np.int64))


def peer_sampled(X: np.ndarray, y: np.ndarray, signs: np.ndarray, n_axes: int) -> None:
    states = np.ascontiguousarray(peers.lightning_states(SPEC, X).T)
    conjugate, index = states.conj(), np.arange(len(states))
    values = np.empty((n_axes, len(y)))
    for place, (x, z) in enumerate(np.random.default_rng(0).integers(0, len(states), (n_axes, 2))):
        total = (signs[z] @ (conjugate[index ^ x] * states).view(float)).view(complex)
        values[place] = total.real + total.imag
    peers.best_of_block(values, y)


def run(quick: bool) -> None:
    X, y = make_data(60, 5) if quick else make_data(600, 8, seed=5)
    rng, ours = np.random.default_rng(0), partial(fmscreen.min_accuracy, SPEC, X, n_jobs=1)
    (peer,) = best_seconds(partial(peer_exact, X, y))
    for job, options in {
        "accuracy": {},
        "balanced": {"scorer": "balanced"},
        "margin:gap=0.02": {"scorer": "margin:gap=0.02"},
        "sample weights": {"sample_weight": rng.exponential(size=len(y))},
        "the best 16 axes": {"top": 16},
    }.items():
        report(job, *best_seconds(partial(ours, y, **options)), peer)
    for level in kernels.supported_levels():
        with mock.patch.dict(os.environ, {kernels.LEVEL_VARIABLE: level}):
            report(f"accuracy at {level}", *best_seconds(partial(ours, y)), peer)
    classes = 2 * y + (X[:, 0] > np.median(X[:, 0]))
    report("four classes", *best_seconds(partial(ours, classes), partial(peer_exact, X, classes)))
    signs = hadamard(2 ** X.shape[1], float)
    for sampler in ("conservative", "pilot", "adaptive", "guided:budget=655"):
        n_axes = ours(y, sampler).axes_evaluated
        jobs = partial(ours, y, sampler), partial(peer_sampled, X, y, signs, n_axes)
        report(f"{sampler}, {n_axes} axes", *best_seconds(*jobs))

"""Sixteen terms: against the exact scan, and against NumPy with orthogonal matching pursuit."""

import functools

import numpy as np
from peers import lightning_states, matching_pursuit
from timing import best_seconds, make_data, report

import fmscreen

TERMS = 16
ZZ = "zz:reps=2,entanglement=linear,scale=0.25"
EFFICIENT = "efficient:reps=2,entanglement=circular,scale=0.5"
IQP = "iqp:reps=1,entanglement=full,scale=0.5"
CASES = [
    *((ZZ, 8, 200), (EFFICIENT, 8, 200), (IQP, 8, 600), (ZZ, 8, 2000)),
    *((EFFICIENT, 9, 200), (ZZ, 9, 600), (IQP, 10, 200), (EFFICIENT, 10, 400)),
]


def pursued(spec: str, X: np.ndarray, y: np.ndarray) -> float:
    return matching_pursuit(lightning_states(spec, X), y, TERMS)


def run(quick: bool) -> None:
    for seed, (spec, n_qubits, n_rows) in enumerate([(ZZ, 4, 200)] if quick else CASES):
        X, y = make_data(n_rows, n_qubits, seed=seed + 100)
        scan = functools.partial(fmscreen.min_accuracy, spec, X, y, "exhaustive", n_jobs=1)
        summed, peer = functools.partial(scan, terms=TERMS), functools.partial(pursued, spec, X, y)
        ours, alone, theirs = best_seconds(summed, scan, peer)
        found, noise = summed(), pursued(spec, X, np.random.default_rng(0).permutation(y))
        note = (
            f"{ours / alone:.1f} scans; R_min {found.r_min:.3f}, certified {found.score:.3f} "
            f"({found.claim.title}), pursuit {peer():.3f}, and {noise:.3f} on shuffled labels"
        )
        report(f"{spec.partition(':')[0]}, n={n_qubits}, N={n_rows}", ours, theirs, note)

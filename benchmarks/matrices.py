"""The best axis of a ready matrix, against the best NumPy scan."""

from functools import partial

import numpy as np
import peers
from timing import best_seconds, make_data, report

import fmscreen

SHAPES = ((100, 65_536), (1000, 8192), (10_000, 700), (100_000, 64))


def peer_proxy(X: np.ndarray, y: np.ndarray, n_axes: int) -> float:
    rng, step = np.random.default_rng(0), max(peers.BLOCK_VALUES // len(X), 1)
    weights = rng.standard_normal((n_axes, X.shape[1])) / np.sqrt(X.shape[1])
    blocks = (np.tanh(weights[first : first + step] @ X.T) for first in range(0, n_axes, step))
    return max(peers.best_of_block(block, y) for block in blocks) / len(y)


def run(quick: bool) -> None:
    rng, scan = np.random.default_rng(0), partial(fmscreen.min_accuracy, n_jobs=1)
    for n_rows, n_axes in ((100, 1000),) if quick else SHAPES:
        for labels in ("real", "random"):
            X, y = make_data(n_rows, 8, labels)
            X -= X.mean(axis=0)
            matrix = np.tanh(X @ rng.standard_normal((8, n_axes)))
            assert scan("columns", matrix, y).r_min == peers.best_of_matrix(matrix, y)
            jobs = partial(scan, "columns", matrix, y), partial(peers.best_of_matrix, matrix, y)
            report(
                f"columns {n_rows} x {n_axes}, {labels} labels", *best_seconds(*jobs, budget=0.3)
            )
    for n_rows, qubits in ((100, 4),) if quick else ((100, 8), (2000, 6), (100_000, 3)):
        X, y = make_data(n_rows, 4)
        X -= X.mean(axis=0)
        jobs = partial(scan, f"proxy:qubits={qubits}", X, y), partial(peer_proxy, X, y, 4**qubits)
        report(f"proxy {n_rows} x {4**qubits}, drawing included", *best_seconds(*jobs, budget=0.3))

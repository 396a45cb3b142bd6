"""The exact scan's distance from this machine's measured arithmetic and memory rates.

The limits are for the worst case, random labels, where every row is transformed and sorted.
"""

import math
from functools import partial

import numpy as np
from timing import best_seconds, make_data, report

import fmscreen


def run(quick: bool) -> None:
    matrix, block = (
        np.ones((256 if quick else 1536,) * 2, np.float32),
        np.ones(1 << 25 >> 8 * quick),
    )
    product, copy = best_seconds(
        partial(np.matmul, matrix, matrix), partial(np.copyto, np.empty_like(block), block)
    )
    lane_steps, bandwidth = len(matrix) ** 3 / product, 2 * block.nbytes / copy
    print(f"{lane_steps / 1e9:.0f} G float32 multiply-adds a second; {bandwidth / 1e9:.0f} GB/s")
    for n_qubits, n_rows in ((6, 50),) if quick else ((8, 128), (8, 1000), (10, 250), (12, 1000)):
        X, y = make_data(n_rows, n_qubits, "random")
        (seconds,) = best_seconds(
            partial(fmscreen.min_accuracy, "zz", X, y, "exhaustive", n_jobs=1)
        )
        values, depth = n_rows * 4**n_qubits, math.ceil(math.log2(n_rows / 2))
        # Two products and n - 1 additions, then a sorting network on keys of half the width.
        steps = n_qubits + 1 + depth * (depth + 1) / 4
        arithmetic = values * steps / lane_steps
        memory = values * 5 / bandwidth  # a key written and read, and an eighth of an amplitude
        note = f"{seconds / arithmetic:.1f}x the arithmetic, {seconds / memory:.1f}x main memory"
        report(f"n={n_qubits} N={n_rows}", seconds, note=note)

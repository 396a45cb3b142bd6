"""The exact scan in two builds: `python benchmarks/compilers.py GCC_CHECKOUT CLANG_CHECKOUT`.

Each checkout must be installed in its own .venv. It exits 1 if the second is over 15% slower at
any level.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from timing import best_seconds, geometric_mean, make_data

ALLOWED = 1.15
ROUNDS = 2, 6  # the fewest, and the most while a noisy machine may be to blame
CASES = [(6, 1000, "iqp"), (7, 3000, "efficient"), (8, 400, "zz"), (10, 100, "zz")]


def time_this_build() -> dict[str, list[float]]:
    import fmscreen
    from fmscreen import kernels

    seconds = {}
    for level in kernels.supported_levels():
        os.environ[kernels.LEVEL_VARIABLE] = level
        calls = [(spec, *make_data(n_rows, n_qubits)) for n_qubits, n_rows, spec in CASES]
        jobs = (lambda call=call: fmscreen.min_accuracy(*call, n_jobs=1) for call in calls)
        seconds[level] = best_seconds(*jobs, budget=0.2)
    return seconds


def time_build(checkout: str) -> dict[str, list[float]]:
    folder = Path(checkout).resolve()
    return json.loads(subprocess.check_output([folder / ".venv/bin/python", __file__]))


def compare(first: str, second: str) -> bool:
    rounds = []
    while len(rounds) < ROUNDS[1]:
        rounds.append([time_build(first), time_build(second)])
        least = {
            level: np.min([[build[level] for build in both] for both in rounds], axis=0)
            for level in rounds[0][0]
        }
        ratios = {level: geometric_mean(times[1] / times[0]) for level, times in least.items()}
        if len(rounds) >= ROUNDS[0] and max(ratios.values()) <= ALLOWED:
            break
    for level, ratio in ratios.items():
        print(f"{level}: the second build takes {ratio:.2f} times as long as the first")
    return max(ratios.values()) <= ALLOWED


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(json.dumps(time_this_build()))
    else:
        sys.exit(not compare(*sys.argv[1:]))

"""Is the answer honest? Its accuracy, interval and verdict, against the truth on fresh rows.

python benchmarks/answers.py [--runs N]
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import Parallel, delayed

import fmscreen

ROWS, FRESH = 150, 3000

Draw = Callable[[np.random.Generator, int], tuple[np.ndarray, np.ndarray]]


def noise(width: int) -> Draw:
    return lambda rng, n: (rng.normal(size=(n, width)), rng.permutation(n) % 2)


def coin(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """One class is the larger by luck, so answering it looks better than half."""
    return rng.normal(size=(n, 4)), rng.integers(2, size=n)


def linear(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    X = rng.normal(size=(n, 4))
    return X, (X @ [1, -0.7, 0.5, 0] + rng.logistic(size=n) * 0.7 > 0) * 1


def shells(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    y = rng.integers(2, size=n)
    return rng.normal(size=(n, 3)) * (1 + y[:, None]), y


def three_classes(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    y = rng.integers(3, size=n)
    return rng.normal(size=(n, 3)) + 1.5 * np.eye(3)[y], y


def subjects(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = noise(4)(rng, n // 3)
    return X.repeat(3, axis=0) + rng.normal(0, 0.05, (n, 4)), y.repeat(3)


def ad_hoc(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """As Havlicek and others make it: the sign of an observable on ZZ states, with a gap."""
    X = rng.uniform(0, 2 * np.pi, (8 * n, 3))
    parts = np.random.default_rng(0).normal(size=(2, 8, 8))
    turned = fmscreen.feature_map("zz").states(X) @ np.linalg.qr(parts[0] + 1j * parts[1])[0]
    values = np.abs(turned) ** 2 @ [1, -1, -1, 1, -1, 1, 1, -1]
    rows = np.flatnonzero(np.abs(values) > 0.3)[:n]
    return X[rows], (values[rows] > 0) * 1


CASES: dict[str, tuple[Draw, dict[str, Any]]] = {
    "Noise": (noise(4), {}),
    "Noise, classes by a coin": (coin, {}),
    "Noise, with a threshold that luck reaches": (noise(4), {"threshold": 0.67}),
    "Noise, 30 columns chosen by the labels": (noise(30), {"prepare": "select", "qubits": 3}),
    "Noise, 50 subjects as groups": (subjects, {"groups": np.arange(ROWS) // 3}),
    "Linear": (linear, {}),
    "Linear, a third held out": (linear, {"holdout": 1 / 3}),
    "Linear, both kernels": (linear, {"kernel": "both"}),
    "Gaussian shells": (shells, {}),
    "Three Gaussian classes": (three_classes, {}),
    "Ad hoc: a true advantage": (ad_hoc, {}),
}


def one_run(draw: Draw, options: dict[str, Any], seed: int) -> list[float] | None:
    rng = np.random.default_rng(seed)
    (X, y), (fresh, truth) = draw(rng, ROWS), draw(rng, FRESH)
    ranking = fmscreen.screen(
        None, X, y, preprocess=True, confirm=5, measures=(), n_jobs=1, **options
    )
    if (pick := ranking.pick) is None:
        return None
    from sklearn.svm import SVC

    rows = np.delete(np.arange(ROWS), ranking.split.held_out if ranking.split else [])
    train, found, said = ranking.prepare(pick.name, X[rows]), pick.confirmation, ranking.accuracy
    kind = {"kind": found.kernel, "gamma": found.gamma or 1.0}
    with warnings.catch_warnings(action="ignore"):
        svc = SVC(kernel="precomputed", C=found.C, max_iter=10**6)
        svc.fit(pick.feature_map.kernel(train, **kind), y[rows])
    true = svc.score(
        pick.feature_map.kernel(ranking.prepare(pick.name, fresh), train, **kind), truth
    )
    best, verdict = ranking.best_confirmed.confirmation.accuracy, ranking.advantage.verdict
    misses = said.low > true, said.high < true
    return [
        said.estimate - true,
        best - true,
        *misses,
        verdict == "quantum",
        verdict == "classical",
    ]


def measure(n_runs: int) -> None:
    print('| Data | Bias | Unnested | Too high | Too low | "quantum" | "classical" |')
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, (draw, options) in CASES.items():
        runs = Parallel(-1)(delayed(one_run)(draw, options, seed) for seed in range(n_runs))
        means = np.mean([run for run in runs if run], axis=0)
        cells = [*(f"{one:+.3f}" for one in means[:2]), *(f"{one:.3f}" for one in means[2:])]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    measure(parser.parse_args().runs)

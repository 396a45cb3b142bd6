"""What `terms=16` keeps of the maps that a threshold wrongly discards, and what it keeps on noise.

python benchmarks/keeping.py [--rows N] [--splits N] [FILE[::TARGET] ...]

For each file, it instead counts the shots of screening on a device, with and without `certify`.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from joblib import Parallel, delayed
from quality import file_sets
from sklearn import datasets

import fmscreen
from fmscreen.validation import qsvm
from fmscreen.validation.tuning import Problem

TERMS, TEST_ROWS, THRESHOLDS = 16, 500, (0.8, 0.9)
SHOTS = 4096


def made_sets(size: int, seed: int) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (size, 6))
    yield "moons", *datasets.make_moons(size, noise=0.1, random_state=seed)
    yield "circles", *datasets.make_circles(size, noise=0.1, factor=0.5, random_state=seed)
    yield (
        "a wave in 3 features",
        X[:, :3],
        np.sin(2.5 * X[:, 0]) * 0.6 + X[:, 1] ** 2 > X[:, 2] + 0.3,
    )
    for width in 4, 6:
        radii = np.square(X[:, :width]).sum(axis=1)
        yield f"a ball in {width}", X[:, :width], radii > np.median(radii)
    yield "a saddle in 4", X[:, :4], X[:, 0] * X[:, 1] > X[:, 2] * X[:, 3]
    for order, width in (2, 2), (2, 4), (3, 3), (3, 4):
        yield f"parity of {order} in {width}", X[:, :width], X[:, :order].prod(axis=1) > 0


def wrongly_discarded(X: np.ndarray, y: np.ndarray, n_rows: int) -> list[tuple[int, int]]:
    """For each threshold: how many maps with a QSVM above it are kept by sums, and of how many."""
    rows, labels, common = X[:n_rows], y[:n_rows].astype(int), {"preprocess": True, "n_jobs": 1}
    single = fmscreen.screen(None, rows, labels, **common)
    summed = {
        one.name: one.score for one in fmscreen.screen(None, rows, labels, terms=TERMS, **common)
    }
    found = []
    for result in single:
        if result.exact and result.score < max(THRESHOLDS):
            known, new = (single.prepare(result.name, part) for part in (rows, X[n_rows:]))
            kernel = result.feature_map.kernel(known)
            C = qsvm.tune(kernel, Problem(labels, np.ones(n_rows))).tuning.C
            answers = qsvm.predict(
                qsvm.fit(kernel, labels, C), result.feature_map.kernel(new, known)
            )
            found.append((result.score, np.mean(answers == y[n_rows:]), summed[result.name]))
    lost = [
        [score >= t for alone, tested, score in found if alone < t < tested] for t in THRESHOLDS
    ]
    return [(sum(kept), len(kept)) for kept in lost]


def kept_shares(n_rows: int, n_splits: int) -> None:
    draws = [[*made_sets(n_rows + TEST_ROWS, 100 + seed)] for seed in range(n_splits)]
    print(f"| Data | {' | '.join(f'Kept at {t}' for t in THRESHOLDS)} |\n|---|--:|--:|")
    total = np.zeros((len(THRESHOLDS), 2), int)
    for sets in zip(*draws, strict=True):
        jobs = (delayed(wrongly_discarded)(X, y, n_rows) for _, X, y in sets)
        total += (counts := np.sum(Parallel(-1)(jobs), axis=0))
        print(f"| {sets[0][0]} | {' | '.join(f'{a} of {b}' for a, b in counts)} |", flush=True)
    print(f"| All | {' | '.join(f'{a / b:.0%} of {b}' for a, b in total)} |")


def ad_hoc(n_rows: int, n_splits: int) -> None:
    from qiskit_machine_learning.datasets import ad_hoc_data
    from qiskit_machine_learning.utils import algorithm_globals

    for width in 2, 3:
        scores = []
        for seed in range(n_splits):
            algorithm_globals.random_seed = seed
            X, y, *_ = ad_hoc_data(n_rows // 2, 0, width, 0.3, one_hot=False)
            result = fmscreen.min_accuracy("zz", X, y, terms=TERMS)
            scores.append(f"{result.r_min:.3f} to {result.score:.3f}")
        print(f"Ad hoc data on {width} qubits: {', '.join(scores)}")


def shuffled(n_rows: int, n_splits: int) -> None:
    def verdicts(X: np.ndarray, y: np.ndarray, seed: int) -> list[tuple[bool, bool]]:
        labels = np.random.default_rng(seed).permutation(y[:n_rows])
        ranking = fmscreen.screen(None, X[:n_rows], labels, terms=TERMS, preprocess=True, n_jobs=1)
        return [(one.verdict == "keep", len(one.claim.terms) > 1) for one in ranking]

    jobs = (
        delayed(verdicts)(X, y, seed)
        for seed in range(n_splits)
        for _, X, y in made_sets(n_rows, seed)
    )
    found = np.concatenate(Parallel(-1)(jobs))
    print(f"Shuffled labels: of {len(found)} maps, (kept, with a sum) = {found.sum(axis=0)}")


def shots_spent(names: list[str]) -> None:
    for name, X, y in file_sets(names):
        common = {"preprocess": True, "shots": SHOTS}
        every = fmscreen.dry_run(None, X, y, **common)
        print(f"{name}: every map, {sum(one.total_shots for one in every):,} shots,", end=" ")
        print(f"best {max(one.predicted_score or 0 for one in every):.3f}")
        for count, terms in (3, 1), (3, 4), (1, TERMS):
            short = fmscreen.dry_run(None, X, y, certify=count, terms=terms, **common)
            spent = sum(one.total_shots for one in short)
            best = max(one.predicted_score or 0 for one in short)
            print(f"  certify={count}, terms={terms}: {spent:,} shots, best {best:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="FILE[::TARGET]")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--rows", type=int, default=200, help="training rows")
    given = parser.parse_args()
    if given.files:
        shots_spent(given.files)
    else:
        for part in kept_shares, ad_hoc, shuffled:
            part(given.rows, given.splits)

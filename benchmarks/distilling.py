"""PauliClassifier() against ScreenedSVC(): accuracy on unseen rows, and circuits a prediction.

python benchmarks/distilling.py [--splits N] [--rows N] [--noisy] [FILE[::TARGET] ...]

With --noisy, both predict on a fake IBM backend, with the same shots for each row.
"""

import argparse
import time
import warnings
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from quality import bundled_sets, file_sets
from sklearn.model_selection import train_test_split

import fmscreen
from fmscreen.data import Preprocessor, as_table

TEST_ROWS = 1000
NOISY_ROWS, NOISY_TRAINING, NOISY_QUBITS, BUDGETS = 60, 100, 4, (200, 2000)


def exact(
    train: np.ndarray, test: np.ndarray, known: np.ndarray, unknown: np.ndarray
) -> list[float]:
    seconds, models = [], [fmscreen.PauliClassifier(n_jobs=1), fmscreen.ScreenedSVC(n_jobs=1)]
    for model in models:
        start = time.perf_counter()
        model.fit(train, known)
        seconds.append(time.perf_counter() - start)
    scores = [model.score(test[:TEST_ROWS], unknown[:TEST_ROWS]) for model in models]
    return [*scores, len(models[0].settings_), len(models[1].svc_.support_), *seconds]


def noisy(
    train: np.ndarray, test: np.ndarray, known: np.ndarray, unknown: np.ndarray
) -> list[float]:
    from qiskit_aer import AerSimulator
    from qiskit_ibm_runtime.fake_provider import FakeManilaV2

    backend = AerSimulator.from_backend(FakeManilaV2(), max_parallel_threads=1)
    maps = [one for one in fmscreen.Host().default_catalogue() if one != "amplitude"]
    options = {"qubits": NOISY_QUBITS, "preprocess": True, "n_jobs": 1}
    test, unknown = test[:NOISY_ROWS], unknown[:NOISY_ROWS]
    qsvm = fmscreen.ScreenedSVC(maps, **options).fit(train, known)
    scores = []
    for budget, labels in zip(BUDGETS, measured_qsvm(qsvm, train, test, backend), strict=True):
        model = fmscreen.PauliClassifier(maps, shots=budget, device=backend, **options)
        scores += [model.fit(train, known).score(test, unknown), np.mean(labels == unknown)]
    return [*scores, qsvm.score(test, unknown)]


def measured_qsvm(
    model: Any, train: np.ndarray, test: np.ndarray, backend: Any
) -> list[np.ndarray]:
    """Labels for each budget, from a compute-uncompute circuit for each support vector. These
    share the shots by the sizes of their coefficients, which gives the least noise."""
    from qiskit import transpile
    from qiskit_aer.primitives import SamplerV2

    svc = model.svc_
    vectors, rows = (
        model.ranking_.prepare(model.result_.name, X) for X in (train[svc.support_], test)
    )
    forward = model.feature_map_.export("qiskit", rows.shape[1])
    sizes = np.abs(svc.dual_coef_).sum(axis=0)
    shares = [np.maximum(1, np.rint(total * sizes / sizes.sum())).astype(int) for total in BUDGETS]
    kernels = np.zeros((len(BUDGETS), len(rows), len(train)))
    for place, vector in enumerate(vectors):
        circuit = forward.compose(forward.assign_parameters(vector).inverse())
        circuit.measure_all()
        routed = transpile(circuit, backend, optimization_level=2, seed_transpiler=0)
        sampler = SamplerV2.from_backend(backend, seed=place * 10**6)
        (result,) = sampler.run([(routed, rows)], shots=int(shares[-1][place])).result()
        for kernel, own in zip(kernels, shares, strict=True):
            zeros = result.data.meas.array[:, : own[place], 0] == 0
            kernel[:, svc.support_[place]] = zeros.mean(axis=1)
    return [model.classes_[svc.predict(kernel)] for kernel in kernels]


def one_split(job: Any, X: np.ndarray, y: np.ndarray, n_rows: int, seed: int) -> list[float]:
    size = min(n_rows, int(0.7 * len(y)))
    with warnings.catch_warnings(action="ignore"):
        return job(*train_test_split(X, y, train_size=size, stratify=y, random_state=seed))


def measure(sets: Any, job: Any, titles: list[str], n_splits: int, n_rows: int) -> None:
    print(f"| Data | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")
    found = []
    for name, table, y in sets:
        X = Preprocessor.fit(as_table(table), raw=True).transform(table)
        jobs = (delayed(one_split)(job, X, y, n_rows, seed) for seed in range(n_splits))
        found.append(np.mean(Parallel(-1)(jobs), axis=0))
        print(f"| {name} | {' | '.join(f'{one:.3f}' for one in found[-1])} |", flush=True)
    print(f"| Mean | {' | '.join(f'{one:.3f}' for one in np.mean(found, axis=0))} |")
    gaps = np.subtract(*np.transpose(found)[:2])
    error = gaps.std() / np.sqrt(max(1, len(gaps) - 1))  # between data sets
    print(f"\nThe first two differ by {gaps.mean():+.4f} +/- {error:.4f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="in place of the bundled sets; FILE[::TARGET]")
    parser.add_argument("--splits", type=int, default=4)
    parser.add_argument("--rows", type=int, help="the most training rows")
    parser.add_argument("--noisy", action="store_true")
    given = parser.parse_args()
    sets = file_sets(given.files) if given.files else bundled_sets()
    if given.noisy:
        titles = [f"{kind}, {shots} shots" for shots in BUDGETS for kind in ("Pauli", "QSVM")]
        measure(sets, noisy, [*titles, "QSVM, exact"], given.splits, given.rows or NOISY_TRAINING)
    else:
        titles = ["Pauli", "QSVM", "Settings", "Support vectors", "Pauli, s", "QSVM, s"]
        measure(sets, exact, titles, given.splits, given.rows or 200)

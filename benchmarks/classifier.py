"""ScreenedSVC() on raw tables, against an RBF SVM that is tuned on every column.

python benchmarks/classifier.py [--splits N] [--rows N] [FILE[::TARGET] ...]

With --race, it is instead the race against one round in which every map gets every row.
"""

import argparse
import warnings
from typing import Any
from unittest import mock

import numpy as np
from joblib import Parallel, delayed
from quality import bundled_sets, file_sets
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fmscreen
from fmscreen.data import Preprocessor, as_table
from fmscreen.validation import race

TEST_ROWS = 1000


def tuned_rbf(X: np.ndarray, y: np.ndarray) -> Any:
    grid = {"svc__C": 10.0 ** np.arange(-1, 4), "svc__gamma": 4.0 ** np.arange(-3, 3) / X.shape[1]}
    return GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid).fit(X, y)


def unraced(X: np.ndarray, y: np.ndarray) -> Any:
    with mock.patch.object(race, "sizes_of", lambda n_rows: [n_rows]):
        return fmscreen.ScreenedSVC(n_jobs=1).fit(X, y)


def one_split(X: np.ndarray, y: np.ndarray, n_rows: int, seed: int, rival: Any) -> list[float]:
    size = min(n_rows, int(0.7 * len(y)))
    train, test, known, unknown = train_test_split(
        X, y, train_size=size, stratify=y, random_state=seed
    )
    with warnings.catch_warnings(action="ignore"):
        models = fmscreen.ScreenedSVC(n_jobs=1).fit(train, known), rival(train, known)
    return [model.score(test[:TEST_ROWS], unknown[:TEST_ROWS]) for model in models]


def measure(sets: Any, n_splits: int, n_rows: int, rival: Any) -> None:
    print("| Data | ScreenedSVC | Rival | Difference |\n|---|--:|--:|--:|")
    found = []
    for name, table, y in sets:
        X = Preprocessor.fit(as_table(table), raw=True).transform(table)
        jobs = (delayed(one_split)(X, y, n_rows, seed, rival) for seed in range(n_splits))
        ours, theirs = np.mean(Parallel(-1)(jobs), axis=0)
        found.append((ours, theirs, ours - theirs))
        print(f"| {name} | {ours:.3f} | {theirs:.3f} | {ours - theirs:+.3f} |", flush=True)
    ours, theirs, gap = np.mean(found, axis=0)
    error = np.std(found, axis=0)[2] / np.sqrt(max(1, len(found) - 1))  # between data sets
    print(f"| Mean | {ours:.3f} | {theirs:.3f} | {gap:+.4f} +/- {error:.4f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="in place of the bundled sets; FILE[::TARGET]")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--rows", type=int, default=200, help="the most training rows")
    parser.add_argument("--race", action="store_true")
    given = parser.parse_args()
    sets = file_sets(given.files) if given.files else bundled_sets()
    measure(sets, given.splits, given.rows, unraced if given.race else tuned_rbf)

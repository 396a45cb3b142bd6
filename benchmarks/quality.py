"""How well each way of screening picks a map, judged by a tuned QSVM's accuracy on unseen rows.

python benchmarks/quality.py [--splits N] [--rows N] [FILE[::TARGET] ...]
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import spearmanr
from sklearn import datasets
from sklearn.model_selection import train_test_split

import fmscreen
from fmscreen.data import ReadOptions, Table, as_table, read_dataset
from fmscreen.validation import measures, qsvm, ridge
from fmscreen.validation.tuning import Problem

CONFIRM = 10
TEST_ROWS = 500
ANGLE = "angle:rotation=Y,scale=1"
EVERY = "cross-validate every map"
SAMPLERS = {
    "exact R_min": "exhaustive",
    "conservative, t = 12": "conservative:p=0.25",
    "conservative, t = 60": "conservative:p=0.05",
    "pilot": "pilot",
    "adaptive": "adaptive",
}


class Outcome(NamedTuple):
    correlation: float  # of the method's scores with the test accuracies, over the maps
    accuracy: float  # of the QSVM of the map that it picked
    seconds: float


def bundled_sets() -> Iterator[tuple[str, Any, np.ndarray]]:
    yield "breast cancer", *datasets.load_breast_cancer(return_X_y=True)
    yield "wine, 3 classes", *datasets.load_wine(return_X_y=True)
    yield "iris, 3 classes", *datasets.load_iris(return_X_y=True)
    X, y = datasets.load_digits(return_X_y=True)
    yield "digits, odd or even", X, y % 2
    yield "digits, 3 or 8", X[(y == 3) | (y == 8)], y[(y == 3) | (y == 8)]
    X, y = datasets.load_diabetes(return_X_y=True)
    yield "diabetes progression, over the median", X, y > np.median(y)
    yield "moons", *datasets.make_moons(800, noise=0.25, random_state=0)
    yield "circles", *datasets.make_circles(800, noise=0.2, factor=0.5, random_state=0)
    shells = datasets.make_gaussian_quantiles(
        n_samples=800, n_features=6, n_classes=2, random_state=0
    )
    yield "Gaussian shells", *shells
    yield "clusters", *datasets.make_classification(800, 8, n_informative=5, random_state=0)
    X, y = datasets.make_friedman1(800, 7, noise=1.0, random_state=0)
    yield "Friedman 1, over the median", X, y > np.median(y)


def file_sets(names: list[str]) -> Iterator[tuple[str, Any, np.ndarray]]:
    for name in names:
        path, _, target = name.partition("::")
        dataset = read_dataset(path, ReadOptions(target=target or None))
        yield name, dataset.table, dataset.labels


def compare(maps: Any, table: Table, y: np.ndarray, n_rows: int, seed: int) -> dict[str, Outcome]:
    """Every method on one split. Each sees the training rows alone."""
    size = min(n_rows, int(0.7 * len(y)))
    train, test = train_test_split(
        np.arange(len(y)), train_size=size, stratify=y, random_state=seed
    )
    test, codes = test[:TEST_ROWS], np.unique(y, return_inverse=True)[1]
    rows, test_rows, labels = table.take(train), table.take(test), codes[train]
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    seconds: dict[str, float] = defaultdict(float)

    def timed(methods: list[str], job: Any, *arguments: Any, **options: Any) -> Any:
        start = time.perf_counter()
        outcome = job(*arguments, **options)
        for method in methods:
            seconds[method] += time.perf_counter() - start
        return outcome

    picks, common = {}, {"preprocess": True, "random_state": seed, "n_jobs": 1}
    for method, sampler in SAMPLERS.items():
        ranking = timed([method], fmscreen.screen, maps, rows, labels, sampler=sampler, **common)
        scores[method] = {result.name: result.score for result in ranking}
        picks[method] = ranking[0].name
    method = f"screen, then confirm {CONFIRM}"
    ranking = timed([method], fmscreen.screen, maps, rows, labels, confirm=CONFIRM, **common)
    picks[method] = ranking.pick.name

    tested, by_kernel = {}, ["kernel alignment", "leave-one-out ridge", EVERY]
    for result in sorted(ranking, key=lambda result: result.name):
        name, fmap = result.name, result.feature_map
        X, other = (ranking.prepare(name, part) for part in (rows, test_rows))
        kernel = timed(by_kernel, fmap.kernel, X)
        aligned = timed(by_kernel[:1], measures.alignment, kernel, labels)
        _, loss = timed(by_kernel[1:2], ridge.leave_one_out, kernel, labels, np.ones(len(X)))
        tuning = timed(
            [EVERY], qsvm.tune, kernel, Problem(labels, np.ones(len(X)), seed=seed)
        ).tuning
        for method, score in zip(by_kernel, (aligned, -loss, tuning.accuracy), strict=True):
            scores[method][name] = score
        model = qsvm.fit(kernel, labels, tuning.C)
        tested[name] = np.mean(qsvm.predict(model, fmap.kernel(other, X)) == codes[test])
    picks["always angle"] = ANGLE

    outcomes = {}
    for method in (*picks, *by_kernel):
        own, correlation = scores[method], np.nan
        if len(set(own.values())) > 1 and len(set(tested.values())) > 1:
            correlation = spearmanr([own[name] for name in tested], list(tested.values())).statistic
        # A method with no rule for ties gets the mean over its tied maps.
        best = max(own.values(), default=None)
        chosen = [picks[method]] if method in picks else [n for n in own if own[n] == best]
        accuracy = float(np.mean([tested[name] for name in chosen]))
        outcomes[method] = Outcome(correlation, accuracy, seconds[method])
    return outcomes


def measure(sets: Any, maps: Any, n_splits: int, n_rows: int) -> dict[str, np.ndarray]:
    """Prints two tables. Returns each method's (sets, splits, Outcome) array."""
    found, confirmed = defaultdict(list), f"screen, then confirm {CONFIRM}"
    print(
        f"| Data | Every map | Lost by exact R_min | Lost by confirm {CONFIRM} |\n|---|--:|--:|--:|"
    )
    for name, X, y in sets:
        splits = [compare(maps, as_table(X), y, n_rows, seed) for seed in range(n_splits)]
        for method in splits[0]:
            found[method].append([split[method] for split in splits])
        every, *others = (
            np.mean(found[method][-1], axis=0)[1] for method in (EVERY, "exact R_min", confirmed)
        )
        losses = " | ".join(f"{every - other:.3f}" for other in others)
        print(f"| {name} | {every:.3f} | {losses} |", flush=True)
    arrays = {method: np.array(outcomes) for method, outcomes in found.items()}
    print("\n| Method | Rank correlation | Accuracy lost | Standard error | Seconds a split |")
    print("|---|--:|--:|--:|--:|")
    for method, array in arrays.items():
        correlations = array[..., 0][~np.isnan(array[..., 0])]
        correlation = f"{correlations.mean():.2f}" if len(correlations) else ""
        lost = arrays[EVERY][..., 1] - array[..., 1]
        error = lost.mean(axis=1).std() / np.sqrt(max(1, len(lost) - 1))  # between data sets
        times = f"{array[..., 2].mean():.3f}"
        print(f"| {method} | {correlation} | {lost.mean():.4f} | {error:.4f} | {times} |")
    return arrays


def run(quick: bool) -> None:
    """A short version, for the benchmark runner."""
    sets = list(bundled_sets())
    if quick:
        measure(sets[:2], [ANGLE, "z:scale=0.25", "zz", "iqp:scale=0.5"], 1, 40)
    else:
        measure(sets, None, 1, 150)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="in place of the bundled sets; FILE[::TARGET]")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--rows", type=int, default=200, help="the most training rows")
    given = parser.parse_args()
    measure(
        file_sets(given.files) if given.files else bundled_sets(), None, given.splits, given.rows
    )

"""DesignedSVC() against an RBF SVM that is tuned on every column, or against random search.

python benchmarks/designing.py real|smooth|planted|noise [--seeds N] [--random] [FILE[::TARGET] ...]
"""

import argparse
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import tasks
from classifier import TEST_ROWS, tuned_rbf
from joblib import Parallel, delayed
from quality import bundled_sets, file_sets
from sklearn.model_selection import train_test_split

import fmscreen
from fmscreen.data import Preprocessor, as_table

REAL_ROWS, MADE_ROWS = 200, 240  # for training
FIRST_SEED = 100  # the defaults were tuned on lower ones


def split(X: np.ndarray, y: np.ndarray, seed: int) -> list[np.ndarray]:
    size = min(REAL_ROWS, int(0.7 * len(y)))
    return train_test_split(X, y, train_size=size, stratify=y, random_state=seed)


def made(generator: tasks.Generator, seed: int) -> list[np.ndarray]:
    X, y = generator(np.random.default_rng(seed), MADE_ROWS + 600)
    return [X[:MADE_ROWS], X[MADE_ROWS:], y[:MADE_ROWS], y[MADE_ROWS:]]


def sources(kind: str, files: list[str]) -> Iterator[tuple[str, Any]]:
    if kind == "real":
        for name, table, y in file_sets(files) if files else bundled_sets():
            X = Preprocessor.fit(as_table(table), raw=True).transform(table)
            yield name, partial(split, X, y)
    else:
        generators = tasks.SMOOTH if kind == "smooth" else tasks.PLANTED
        yield from ((name, partial(made, one)) for name, one in generators.items())


def timed_fit(X: np.ndarray, y: np.ndarray, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        model = fmscreen.DesignedSVC(n_jobs=1, **options).fit(X, y)
    return model, time.process_time() - start


def one_draw(source: Any, seed: int, against_random: bool) -> list[float]:
    train, test, known, unknown = source(seed)
    model, seconds = timed_fit(train, known)
    if against_random:
        budget, spent = 4000, 0.0
        while spent < seconds:  # until it has had at least as long
            rival, spent = timed_fit(train, known, designer="random", budget=budget)
            budget = int(budget * 1.25 * seconds / spent)
    else:
        rival = tuned_rbf(train, known)
    return [*(one.score(test[:TEST_ROWS], unknown[:TEST_ROWS]) for one in (model, rival)), seconds]


def compare(kind: str, files: list[str], seeds: range, against_random: bool) -> None:
    print("| Data | DesignedSVC | Rival | Difference | Seconds, one core |\n|---|--:|--:|--:|--:|")
    found = []
    for name, source in sources(kind, files):
        jobs = (delayed(one_draw)(source, seed, against_random) for seed in seeds)
        ours, theirs, seconds = np.mean(Parallel(-1)(jobs), axis=0)
        found.append((ours, theirs, ours - theirs, seconds))
        row = f"| {name} | {ours:.3f} | {theirs:.3f} | {ours - theirs:+.3f} | {seconds:.0f} |"
        print(row, flush=True)
    ours, theirs, gap, seconds = np.mean(found, axis=0)
    error = np.std(found, axis=0)[2] / np.sqrt(max(1, len(found) - 1))  # between data sets
    print(f"| Mean | {ours:.3f} | {theirs:.3f} | {gap:+.4f} +/- {error:.4f} | {seconds:.0f} |")


def claims_on_noise(seed: int) -> dict[str, bool]:
    """Labels that ignore the rows: even or 4 to 1, in two classes or three, and with copies."""
    rng, shares = np.random.default_rng(seed), [(0.5, 0.5), (0.8, 0.2), (0.4, 0.3, 0.3)][seed % 3]
    X, y = rng.uniform(0, 6, (120, 6)), rng.choice(len(shares), 120, p=shares)
    rows = np.r_[0:120, 0 : 40 * (seed % 2)]
    ranking = fmscreen.design(X[rows], y[rows], 4, n_jobs=1, random_state=seed)
    pick, truth = ranking.pick, max(shares) if len(shares) == 2 else None
    return {
        "recommended": ranking.recommended is not None,
        "pick kept": pick.verdict == "keep",
        "quantum wins": ranking.advantage.verdict == "quantum",
        "a bound above the majority": bool(truth)
        and any(one.holdout.lower_bound > truth for one in ranking),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["real", "smooth", "planted", "noise"])
    parser.add_argument("files", nargs="*", help="in place of the bundled sets; FILE[::TARGET]")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument(
        "--random", action="store_true", help="against random search, at equal time"
    )
    given = parser.parse_intermixed_args()
    seeds = range(FIRST_SEED, FIRST_SEED + given.seeds)
    if given.kind == "noise":
        counts = Counter[str]()
        for claims in Parallel(-1)(map(delayed(claims_on_noise), seeds)):
            counts.update(claims)
        print(*(f"{claim}: {count} of {len(seeds)}" for claim, count in counts.items()), sep="\n")
    else:
        compare(given.kind, given.files, seeds, given.random)

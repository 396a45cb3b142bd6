"""What every benchmark shares: one-thread timing, test data, and a printed table."""

import math
import time
from collections.abc import Callable, Iterable

import numpy as np


def best_seconds(*jobs: Callable[[], object], budget: float = 0.6) -> list[float]:
    """Each job's least wall time. Jobs take turns, so that a noisy moment hits all alike."""
    best, spent = [math.inf] * len(jobs), [0.0] * len(jobs)
    for turn in range(200):
        for place, job in enumerate(jobs):
            if spent[place] < budget or (turn < 3 and spent[place] < 5 * budget):
                start = time.perf_counter()
                job()
                seconds = time.perf_counter() - start
                best[place], spent[place] = min(best[place], seconds), spent[place] + seconds
    return best


def make_data(
    n_rows: int, n_features: int, labels: str = "real", seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Rows in [0, pi]. Labels are "real" (clustered classes), "random", or "rare" (95:5)."""
    from sklearn.datasets import make_classification

    X, y = make_classification(
        n_rows,
        n_features,
        n_informative=min(n_features, 4),
        n_redundant=0,
        weights=[0.95] if labels == "rare" else None,
        random_state=seed,
    )
    if labels == "random":
        y = np.random.default_rng(seed).permutation(y)
    return np.pi * (X - X.min(axis=0)) / np.ptp(X, axis=0), y


def geometric_mean(ratios: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(ratios)))))


def report(job: str, ours: float, peer: float | None = None, note: str = "") -> float:
    """Print one row: our time, the peer's, and how many times faster ours is."""
    against = f"{peer * 1e3:12.3f} ms {peer / ours:8.2f}x" if peer else ""
    print(f"{job:<62}{ours * 1e3:11.3f} ms {against} {note}".rstrip(), flush=True)
    return (peer or math.nan) / ours

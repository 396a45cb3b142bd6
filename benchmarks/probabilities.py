"""How often each stated probability fails on noise whose rows are independent, copied or grouped.

python benchmarks/probabilities.py [--runs N]
"""

import argparse
from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed

import fmscreen

MAPS = [f"{name}:scale={scale}" for name in ("angle", "iqp", "reupload") for scale in (0.5, 1, 2)]
WIDTH, FRESH_ROWS = 4, 4000

Noise = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # rows, labels and groups


def independent(rng: np.random.Generator) -> Noise:
    return rng.normal(size=(100, WIDTH)), np.arange(100) % 2, None


def twice(rng: np.random.Generator) -> Noise:
    X, y, _ = independent(rng)
    return np.vstack([X, X]), np.r_[y, y], None


def oversampled(rng: np.random.Generator) -> Noise:
    X, y = rng.normal(size=(150, WIDTH)), np.arange(150) < 30
    rows = np.r_[np.arange(150), rng.integers(0, 30, 90)]
    return X[rows], y[rows], None


def bootstrapped(rng: np.random.Generator) -> Noise:
    X, y, _ = independent(rng)
    rows = rng.integers(0, 100, 200)
    return X[rows], y[rows], None


def bits_twice(rng: np.random.Generator) -> Noise:
    X, y = rng.integers(0, 3, (100, WIDTH)).astype(float), np.arange(100) % 2
    return np.vstack([X, X]), np.r_[y, y], None


def subjects(rng: np.random.Generator) -> Noise:
    groups = np.repeat(np.arange(60), rng.integers(2, 7, 60))
    X = rng.normal(size=(60, WIDTH))[groups] + rng.normal(0, 0.2, (len(groups), WIDTH))
    return X, groups % 2, groups


def mixed_subjects(rng: np.random.Generator) -> Noise:
    X, _, groups = subjects(rng)
    return X, rng.random(len(X)) < rng.beta(0.4, 0.4, 60)[groups], groups


def wide(rng: np.random.Generator) -> Noise:
    return rng.normal(size=(100, 30)), np.arange(100) % 2, None


def never_the_minority(rng: np.random.Generator) -> Noise:
    """A real signal, by which the rare class is still at most an even bet."""
    X = rng.normal(size=(300, WIDTH))
    return X, rng.random(300) < np.where(X[:, 0] > -0.3, 0.5, 0.05), None


def failures(
    make: Callable[[np.random.Generator], Noise], runs: int, **options: object
) -> list[float]:
    """Shares of the maps kept, and of the runs with a false bound, and with a recommendation."""
    kept = false = recommended = 0.0
    for seed in range(runs):
        X, y, groups = make(np.random.default_rng(seed))
        given = {"groups": groups, "prepare": "auto", "qubits": WIDTH, "n_jobs": 1} | options
        given["random_state"] = seed
        whole = fmscreen.screen(MAPS, X, y, confirm=3, **given)
        kept += len(whole.kept) / len(MAPS)
        recommended += whole.recommended is not None
        split = fmscreen.screen(MAPS, X, y, holdout=0.4, **given)
        false += any(r.holdout.lower_bound > _truth(split, r, X, y) for r in split)
    return [count / runs for count in (kept, false, recommended)]


def _truth(
    ranking: fmscreen.Ranking, result: fmscreen.Result, X: np.ndarray, y: np.ndarray
) -> float:
    """A certificate's accuracy on new noise, whose classes have the shares of the distinct rows."""
    rng, proof = np.random.default_rng(0), result.certificate
    fresh = np.column_stack([rng.choice(column, FRESH_ROWS) for column in X.T])
    values = result.feature_map.expectations(ranking.prepare(result.name, fresh), proof.axis)
    says_yes = np.mean(proof.sign * (values - proof.threshold) > 0)
    share = np.mean(y[np.unique(X, axis=0, return_index=True)[1]])
    return share * says_yes + (1 - share) * (1 - says_yes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    print(f"{'Noise':<34}{'kept':>8}{'false bound':>13}{'recommended':>13}")
    print(f"{'at most':<34}{0.01:>8}{0.05:>13}{0.05:>13}")
    cases = [(make, {}) for make in (independent, twice, oversampled, bootstrapped, bits_twice)]
    cases += [(subjects, {}), (mixed_subjects, {}), (wide, {}), (wide, {"prepare": "select"})]
    cases += [(twice, {"copies": "each"}), (subjects, {"groups": None})]  # these two must fail
    cases += [(never_the_minority, {})]  # no noise: only its recommendations are faults
    shares = Parallel(-1, return_as="generator")(
        delayed(failures)(make, runs, **options) for make, options in cases
    )
    for (make, options), (kept, false, recommended) in zip(cases, shares, strict=True):
        name = " ".join([make.__name__, *(f"{key}={value}" for key, value in options.items())])
        noise = " " * 21 if make is never_the_minority else f"{kept:>8.4f}{false:>13.3f}"
        print(f"{name:<34}{noise}{recommended:>13.3f}", flush=True)


if __name__ == "__main__":
    main()

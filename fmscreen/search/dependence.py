"""The chance level where rows come in units, for any objective that adds up over rows.

Under chance, units are independent, and a row's value on an axis has one law whatever its label
or its unit's size. Within a unit the values may depend on each other in any way.
"""

import math

import numpy as np

from fmscreen._base.arrays import Flags, Floats, Indices

_MOST_KINDS = 200  # of unit; past this, weights are rounded up to a few sizes
_RATES = 2.0 ** np.arange(-1, 5, 0.25)  # of Chernoff's bound, around the best for a normal law


def chance_of_units(
    positive: Flags, weights: Floats, units: Indices, n_axes: int, level: float
) -> float | None:
    """A score that no threshold on any of the axes reaches, but with probability `level`.

    For a threshold between the quantiles a and b, the score is at most the negative rows' weight,
    plus that of positive rows below b, less that of negative rows below a. A unit's share of this
    varies most if its rows move as one, which gives Chernoff's bound for each of a grid of (a, b).
    """
    shares = weights / weights.max()
    shares = shares / shares.sum()
    sides = np.array([np.bincount(units, shares * side) for side in (positive, ~positive)])
    kinds, counts = np.unique(sides, axis=1, return_counts=True)
    if len(counts) > _MOST_KINDS:
        with np.errstate(divide="ignore"):
            rounded = np.exp2(np.ceil(np.log2(sides) * 8) / 8)
        kinds, counts = np.unique(rounded, axis=1, return_counts=True)
    edges = np.linspace(0, 1, 1 + int(np.clip(4 * math.sqrt(sides.shape[1]), 32, 400)))
    a, b = edges[:-1, None], edges[1:, None]
    # Of a unit's positive rows alone, of its negative rows alone, of both and of neither.
    laws = (
        np.minimum(b, 1 - a),
        np.minimum(a, 1 - b),
        np.maximum(a + b - 1, 0),
        np.maximum(1 - a - b, 0),
    )
    with np.errstate(divide="ignore"):
        logs = np.log(laws)
    (up, down), cost = kinds, math.log(2 * len(a) * n_axes) - math.log(level)
    gains = np.array([up, -down, up - down, 0 * up])[:, None] - (up * b - down * a)
    usual = math.sqrt(8 * cost / (np.square(up + down) @ counts))
    margins = [
        (np.logaddexp.reduce(logs + rate * gains) @ counts + cost) / rate for rate in usual * _RATES
    ]
    positives, negatives = sides.sum(axis=1)
    chance = float(
        (negatives + positives * b[:, 0] - negatives * a[:, 0] + np.min(margins, 0)).max()
    )
    return round(chance, 9) if chance <= 1 else None


def splits(n_rows: int, n_terms: int) -> int:
    """Cover's bound on the ways that a threshold on a sum splits the rows, up to its sign."""
    return sum(math.comb(n_rows - 1, size) for size in range(n_terms + 1))


def chance_of_sum_on_units(
    positive: Flags, weights: Floats, units: Indices, n_terms: int, n_sets: int, level: float
) -> float | None:
    """The same for any sum on any of so many sets of axes.

    A split's widest-margin sum is fixed by n_terms + 1 rows at most, and their sides. To all other
    units it is a fixed axis, and those rows' own units are counted as right.
    """
    fixing = sum(math.comb(len(units), size) << size - 1 for size in range(1, n_terms + 2))
    others = chance_of_units(positive, weights, units, n_sets * fixing, level)
    shares = np.sort(np.bincount(units, weights / weights.max()))
    granted = float(shares[-n_terms - 1 :].sum() / shares.sum())
    return None if others is None or others + granted > 1 else round(others + granted, 9)

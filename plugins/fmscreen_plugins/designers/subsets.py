"""Finds a few columns that tell the classes apart together, though none may do so alone."""

import itertools
import math
from dataclasses import replace

import numpy as np

from fmscreen import Brief, Floats, Scored
from fmscreen_plugins.designers.smooth import Stage, best_first, gaussian, narrowing, refined

# The size of a subset, and the waves along each of its columns.
TRIED = ((1, 8), (2, 2), (2, 7), (3, 1), (3, 4), (4, 1), (4, 2), (5, 1))
MOST_TERMS = 1 << 23  # products of waves that one try holds
WIDTHS = (1.5, 3.0, 6.0)
MOST_COLUMNS = 8
MOST_JOINING = 24  # columns that get a glance in each round


def telling(brief: Brief) -> list[tuple[int, ...]]:
    """For each try, the subset whose products of cosines follow the labels most."""
    X = brief.rows(brief.preparations[0])
    usable = np.flatnonzero(np.ptp(X, axis=0))
    sides = [[np.sort(x).searchsorted(x, s) for x in X.T[usable]] for s in ("left", "right")]
    ranks = np.sum(sides, axis=0).T / (2 * len(X))
    members = np.eye(brief.codes.max() + 1)[brief.codes]
    targets = (members - np.average(members, 0, brief.weights)) * brief.weights[:, None]
    targets = targets[
        :, np.argsort(-members.sum(axis=0), kind="stable")[: min(4, len(members.T) - 1)]
    ]
    found = []
    for size, n_waves in TRIED:
        if size <= len(usable) and (len(usable) * n_waves) ** size <= MOST_TERMS:
            waves = np.cos(np.pi * ranks[:, :, None] * np.arange(1, n_waves + 1))
            energies = _energies(waves - waves.mean(axis=0), targets, size)
            for place in np.argsort(-energies.ravel(), kind="stable")[: 1 + (size == 2)]:
                found.append((*usable[[*np.unravel_index(place, energies.shape)]].tolist(),))
    return [one for one in dict.fromkeys(found) if len({*one}) == len(one)]


def _energies(waves: Floats, targets: Floats, size: int) -> Floats:
    """The squared products with the targets, by rising columns. Other cells hold zero."""
    n_rows, n_columns, n_waves = waves.shape
    flat, halves = waves.reshape(n_rows, -1).astype(np.float32), []
    for count in size // 2, size - size // 2:
        halves.append(np.ones((n_rows, 1), np.float32))
        for _ in range(count):
            halves[-1] = (halves[-1][:, :, None] * flat[:, None]).reshape(n_rows, -1)
    left, right = halves
    energies = sum(np.square((left * t[:, None]).T @ right) for t in targets.T.astype(np.float32))
    for place in range(size):
        energies = np.reshape(energies, (n_columns ** (place + 1), n_waves, -1)).sum(axis=1)
    energies, axes = np.reshape(energies, (n_columns,) * size), np.ogrid[(slice(n_columns),) * size]
    for first, second in itertools.pairwise(axes):
        energies = energies * (first < second)
    return energies


def on_few_features(
    brief: Brief, subsets: list[tuple[int, ...]], rival: float
) -> Stage[list[Scored]]:
    """Grows the best of the subsets a column at a time. `rival` is the loss to beat."""
    prepare = next((way for way in brief.preparations if way == "pca"), brief.preparations[0])
    usable = np.flatnonzero(brief.scales(prepare)).tolist()

    def best_of(tries: list[tuple[tuple[int, ...], float]]) -> Stage[list[tuple[float, int]]]:
        sketches = [
            replace(gaussian(brief, prepare, *one), steps=0, penalty=price(one[0])) for one in tries
        ]
        return sorted((one.loss, place) for place, one in enumerate((yield sketches)) if one)[:1]

    def price(columns: tuple[int, ...]) -> float:
        return math.log(len(usable) * math.comb(len(usable), len(columns))) + narrowing(brief)

    tries = [(columns, width) for columns in subsets for width in WIDTHS]
    least, chosen = math.inf, None
    while tries and (found := (yield from best_of(tries))) and found[0][0] < least:
        least, chosen = found[0][0], tries[found[0][1]]
        columns, width = chosen
        hinted = (column for subset in subsets for column in subset)
        others = [c for c in dict.fromkeys([*hinted, *usable]) if c not in columns][:MOST_JOINING]
        tries = [((*columns, other), width) for other in others if len(columns) < MOST_COLUMNS]
    if chosen is None or len(chosen[0]) == len(usable):
        return []
    plain = best_first(
        (yield [replace(gaussian(brief, prepare, *chosen), penalty=price(chosen[0]))])
    )
    return (yield from refined(brief, plain)) if plain and plain[0].loss < rival / 2 else plain

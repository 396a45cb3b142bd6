"""Stratified choices of rows. They depend on the labels and the seed alone."""

import numpy as np

from fmscreen._base.arrays import Flags, Indices


def shuffled_by_class(codes: Indices, seed: int) -> Indices:
    """Rows grouped by class, in random order within each.

    NumPy promises that a bit generator's raw stream never changes, so old results still verify.
    """
    return np.lexsort((np.random.PCG64(seed).random_raw(len(codes)), codes))


def choose(codes: Indices, size: int, seed: int, least: int | Indices = 1, spare: int = 0) -> Flags:
    """About `size` rows, in the classes' proportions.

    Of each class, at least `least` are chosen, and at least `spare` are not.
    """
    counts = np.bincount(codes)
    quotas = np.maximum(counts * size // len(codes), least)
    shortfalls = counts * size - quotas * len(codes)
    quotas[np.argsort(-shortfalls, kind="stable")[: max(0, size - quotas.sum())]] += 1
    quotas = np.clip(quotas, least, counts - spare)
    while quotas.sum() > size and (quotas > least).any():  # the largest makes room for the rare
        quotas[np.argmax(quotas - least)] -= 1
    order, chosen = shuffled_by_class(codes, seed), np.zeros(len(codes), bool)
    for first, quota in zip(np.cumsum(counts) - counts, quotas, strict=True):
        chosen[order[first : first + quota]] = True
    return chosen


def strata_of(codes: Indices, units: Indices) -> Indices:
    """For each unit, a number from 0 for the rarest class among its rows."""
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))
    strata = np.full(units.max() + 1, len(rarity))
    np.minimum.at(strata, units, rarity[codes])
    return np.unique(strata, return_inverse=True)[1]


def assign_folds(codes: Indices, n_folds: int, seed: int, units: Indices | None = None) -> Indices:
    """Each row's fold, dealt class by class. A unit's rows share one."""
    if units is not None:
        return assign_folds(strata_of(codes, units), n_folds, seed)[units]
    folds = np.empty(len(codes), np.intp)
    folds[shuffled_by_class(codes, seed)] = np.arange(len(codes)) % n_folds
    return folds

"""What a table's shape says about how to prepare it. Only `relevance` reads the labels."""

import math
from typing import NamedTuple

import numpy as np

from fmscreen._base.arrays import Floats, Indices
from fmscreen.data.table import Column, Table, spread_rows

SAMPLE_ROWS = 2000
_CRAMPED = 0.1  # of a column's range: with its middle half in less, scaling leaves it no room
_FLAT = 0.3  # the same share, where its values fill the range
_MOST_PAIRED = 300  # features, past which products of two are not tried
_FALSE_ALARM = 0.01


class Relevance(NamedTuple):
    ranked: list[int]  # features, the most telling first
    n_telling: int  # how many of them stand out from noise
    gain: float  # the share of the labels' variance that they explain, beyond what PCA keeps


def has_long_tails(table: Table) -> bool:
    """Whether outliers or a skew cramp some column's usual values."""
    numeric = (column for column in table.columns if column.categories is None)
    return any(_middle_share(column) < _CRAMPED for column in numeric)


def holds_angles(table: Table) -> bool:
    """Whether every column fills most of one whole turn, from 0 or from -pi."""

    def is_angle(column: Column) -> bool:
        values = column.present
        if column.categories is not None or not len(values) or (values % 1 == 0).all():
            return False
        low, high = values.min() / math.pi, values.max() / math.pi
        within = (low >= 0 and high < 2.001) or (low > -1.001 and high < 1.001)
        return bool(within and high - low > 1.5 and _middle_share(column) > _FLAT)

    return all(map(is_angle, table.columns))


def _middle_share(column: Column) -> float:
    values = column.present / 2  # so that no difference overflows
    sample = np.sort(values[spread_rows(len(values), SAMPLE_ROWS)])
    if len(sample) and sample[len(sample) // 4] == sample[-1 - len(sample) // 4]:
        sample = np.unique(sample)  # mostly one value
    if len(sample) < 8:
        return 1.0
    return float((sample[-1 - len(sample) // 4] - sample[len(sample) // 4]) / np.ptp(values))


def relevance(features: Floats, reduced: Floats, codes: Indices, most: int) -> Relevance:
    """By how the classes differ in a standardised feature, or in the product of two."""
    codes = np.unique(codes, return_inverse=True)[1]
    members = np.eye(codes.max() + 1)[codes]
    ranked, n_telling, terms = _telling(features, members, most)
    if not n_telling:
        return Relevance(ranked, 0, 0.0)
    spread = reduced.std(axis=0)
    components = (reduced - reduced.mean(axis=0)) / np.where(spread > 0, spread, 1)
    rivals = np.c_[components, _telling(components, members, most)[2]]
    return Relevance(ranked, n_telling, _fit(terms, members) - _fit(rivals, members))


def _telling(features: Floats, members: Floats, most: int) -> tuple[list[int], int, Floats]:
    """The features by rank, how many stand out, and the terms by which they do, as columns."""
    z, (n_rows, width), sizes = features.clip(-3, 3), features.shape, members.sum(axis=0)
    singles = _explained(members.T @ z, sizes, np.square(z).sum(axis=0))
    terms, shares = [(one, one) for one in range(width)], singles
    if width <= _MOST_PAIRED:
        upper = np.triu_indices(width)
        sums = np.array([(own.T @ own)[upper] for own in (z[rows > 0] for rows in members.T)])
        terms += zip(*(side.tolist() for side in upper), strict=True)
        shares = np.r_[singles, _explained(sums, sizes, (np.square(z).T @ np.square(z))[upper])]
    # Laurent and Massart's bound on a chi-square, for the best of all the terms.
    degrees, cost = len(sizes) - 1, math.log(len(terms) / _FALSE_ALARM)
    least = (degrees + 2 * math.sqrt(degrees * cost) + 2 * cost) / n_rows
    chosen: dict[int, None] = {}
    values = []
    for place in np.argsort(-shares.round(12), kind="stable")[: 4 * most]:
        first, second = terms[place]
        if shares[place] > least and len(chosen | dict.fromkeys(terms[place])) <= most:
            chosen |= dict.fromkeys(terms[place])
            values.append(z[:, first] * (z[:, second] if place >= width else 1))
    rest = np.argsort(-singles.round(12), kind="stable").tolist()
    return [*chosen | dict.fromkeys(rest)], len(chosen), np.reshape(values, (-1, n_rows)).T


def _explained(sums: Floats, sizes: Floats, squares: Floats) -> Floats:
    """The share of each term's variance that lies between the classes, from its sum in each."""
    common = np.square(sums.sum(axis=0)) / sizes.sum()
    between, total = (np.square(sums) / sizes[:, None]).sum(axis=0) - common, squares - common
    return np.divide(between, total, out=np.zeros_like(total), where=total > 1e-9 * sizes.sum())


def _fit(terms: Floats, members: Floats) -> float:
    """The adjusted R-squared of the classes' indicators on these terms."""
    targets = members - members.mean(axis=0)
    terms = terms - terms.mean(axis=0)
    residuals = targets - terms @ np.linalg.lstsq(terms, targets, rcond=None)[0]
    freedom = max(1, len(terms) - 1 - terms.shape[1]) / (len(terms) - 1)
    return float(1 - np.square(residuals).sum() / np.square(targets).sum() / freedom)

"""What the fast scan maximises: the weight of the rows that clear a threshold."""

import math

import numpy as np

from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen._base.public import public

WEIGHT_BITS = 48  # weights become integers of about this total, so that ties are exact


@public()
class Objective:
    """Labels and weights, laid out for the kernels.

    A row counts when it clears the threshold, on its own side, by more than `clearance`. The
    labels belong to `rows` (by default, all) of a source that has `n_rows`.
    """

    def __init__(
        self,
        positive: Flags,
        weights: Floats,
        clearance: float,
        rows: Indices | None = None,
        n_rows: int | None = None,
    ) -> None:
        positive, weights = np.asarray(positive), np.asarray(weights)
        (negatives,), (positives,) = (~positive).nonzero(), positive.nonzero()
        order = np.concatenate((negatives, positives))
        self.n_negative = negative = len(negatives)
        if weights[0] > 0 and not np.count_nonzero(weights != weights[0]):
            self.weights, self.total = np.ones(len(order), np.int64), len(order)
        else:
            scaled = np.rint(np.ldexp(weights, WEIGHT_BITS - math.frexp(weights.sum())[1]))
            whole = np.maximum(scaled, weights > 0).astype(np.int64)
            order = order[np.lexsort((-whole[order], positive[order]))]
            order = order[whole[order] > 0]
            self.n_negative = len(order) - int(np.count_nonzero(positive[order]))
            self.weights = whole[order]
            self.total = int(self.weights.sum())
            negative = int(self.weights[: self.n_negative].sum())
        # Negatives, then positives. The scan starts with the first, and heaviest, of each.
        self.rows: Indices = order if rows is None else rows[order]
        self.n_rows = len(positive) if n_rows is None else n_rows
        if not 0 < self.n_negative < len(order):
            raise ValueError("Each class needs a row of positive weight.")
        self.clearance = clearance
        self.baseline = max(negative, self.total - negative)  # what the constant axis scores

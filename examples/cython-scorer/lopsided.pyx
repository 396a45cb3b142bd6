# cython: language_level=3, boundscheck=False, wraparound=False
"""A Cython scorer on fmscreen's own threshold search, for an objective that is not a plain sum."""

from fmscreen.cuts cimport Cut, Cutter

import numpy as np

import fmscreen


class Lopsided(fmscreen.Scorer):
    """Accuracy with one class worth `cost` of the other, for whichever class scores higher."""

    def __init__(self, cost=1.5):
        fmscreen.require(cost > 0, "cost", cost, "above 0")
        self.cost = cost

    def weightings(self, task):
        return [task.weights * np.where(task.positive == dear, self.cost, 1) for dear in (0, 1)]

    def score(self, counted, task):
        return max(weights[counted].sum() / weights.sum() for weights in self.weightings(task))

    def cuts(self, const double[:, :] values, task, double epsilon):
        cdef double[:, ::1] found = np.zeros((3, values.shape[0]))  # scores, thresholds, signs
        cdef Py_ssize_t axis, stride = values.strides[1] // <Py_ssize_t>sizeof(double)
        cdef Cutter cutter
        cdef Cut cut
        cdef double total
        for weights in self.weightings(task):
            objective = fmscreen.Objective(task.positive, weights, epsilon + self.gap)
            cutter, total = Cutter(objective), objective.total
            with nogil:
                for axis in range(values.shape[0]):
                    # The floor lets the search skip all that cannot beat this axis's best so far.
                    cut = cutter.best(&values[axis, 0], stride, <long long>(found[0, axis] * total))
                    if cut.sign:
                        found[0, axis] = cut.score / total
                        found[1, axis] = cut.threshold
                        found[2, axis] = cut.sign
        return tuple(found.base)

"""The accuracy, balanced and margin scorers, with the level that shuffled labels reach."""

from libc.math cimport ceil, lgamma, log, sqrt
from libc.stdint cimport int64_t

import functools
import math

import numpy as np

import fmscreen

cdef int64_t MAX_EXACT_CELLS = 4_000_000  # past this lattice size, a bound replaces the exact tail


class Accuracy(fmscreen.Scorer):
    """The share of rows, or of their weight, that a threshold gets right."""

    def chance(self, task, n_axes, level):
        weights = self.weights(task)
        n_rows = np.count_nonzero(weights)
        if np.count_nonzero(weights == weights.max()) == n_rows:
            n_positive = np.count_nonzero(np.logical_and(weights, task.positive))
            return accuracy_chance(n_positive, n_rows - n_positive, n_axes, level)
        positives, negatives = (weights[(weights > 0) & (task.positive == side)] for side in (1, 0))
        even = np.ptp(positives) == 0 and np.ptp(negatives) == 0
        if even and math.isclose(positives.sum(), negatives.sum(), rel_tol=1e-12):
            return balanced_chance(len(positives), len(negatives), n_axes, level)
        return None


class Balanced(Accuracy):
    """The mean of the two classes' accuracies."""

    def weights(self, task):
        return task.balanced_weights()


class Margin(Accuracy):
    """Accuracy, counting only rows that clear the threshold by `gap`, as a device would need."""

    def __init__(self, gap=0.05):
        fmscreen.require(gap >= 0, "gap", gap, "zero or more")
        self.gap = gap


cdef double log_choose(double n, double k) noexcept:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


@functools.lru_cache(maxsize=1024)
def accuracy_chance(int64_t n_positive, int64_t n_negative, n_axes, double level):
    """One axis gets c rows right with probability at most 2 C(N, c) / C(N, N+), by reflection."""
    cdef int64_t total = n_positive + n_negative, low = max(n_positive, n_negative)
    cdef int64_t high = total + 1, middle
    cdef double allowed = log(level / 2) - math.log(n_axes) + log_choose(total, n_positive)
    while high - low > 1:
        middle = (low + high) // 2
        if log_choose(total, middle) <= allowed:
            high = middle
        else:
            low = middle
    return None if high > total else <double>high / total


@functools.lru_cache(maxsize=1024)
def balanced_chance(int64_t n_positive, int64_t n_negative, n_axes, double level):
    """Balanced accuracy is (1 + D) / 2, where D is the two-sample Kolmogorov-Smirnov statistic."""
    cdef int64_t few = min(n_positive, n_negative), many = max(n_positive, n_negative)
    cdef int64_t cells = few * many, total = few + many, unit = math.gcd(few, many)
    cdef double log_allowed = log(level) - math.log(n_axes)
    # Serfling's inequality for each prefix of the sorted rows, then a union over them.
    cdef double bound = sqrt((log(2.0 * total) - log_allowed) * few * (many + 1.0) * total / 2)
    cdef int64_t low = 0, high = min(<int64_t>ceil(bound / unit), cells // unit + 1), middle
    cdef double[:, ::1] scratch
    if cells <= MAX_EXACT_CELLS and log_allowed > -700:
        scratch = np.empty((2, few + 3))
        while high - low > 1:
            middle = (low + high) // 2
            if log(smirnov_tail(few, many, middle * unit, &scratch[0, 0], &scratch[1, 0])) <= (
                    log_allowed):
                high = middle
            else:
                low = middle
    return None if high * unit > cells else <double>(cells + high * unit) / (2 * cells)


cdef double smirnov_tail(int64_t few, int64_t many, int64_t reach, double* now,
                         double* following) noexcept nogil:
    """P(D >= reach / (few * many)) under shuffling: the mass of the paths that leave the band.

    After k rows, now[i + 1] is the probability of i from the smaller class, and no exit so far.
    """
    cdef int64_t total = few + many, k
    cdef int low = 0, high = 0, i
    cdef double tail = 0, share
    now[1] = 1
    for k in range(total):
        now[low] = now[high + 2] = 0
        high += 1
        share = 1.0 / (total - k)
        for i in range(low, high + 1):
            following[i + 1] = share * (now[i + 1] * (<double>(many - k) + i)
                                        + now[i] * (<double>few + 1 - i))
        now, following = following, now
        high = min(high, few)
        while low <= high and (k + 1) * few - low * total >= reach:
            tail += now[low + 1]
            low += 1
        while low <= high and high * total - (k + 1) * few >= reach:
            tail += now[high + 1]
            high -= 1
        if low > high:
            break
    return tail

"""The best threshold on one axis, exactly, under the epsilon rule.

A histogram shows where the best cut can lie, and only the rows there are sorted.
"""

from libc.math cimport fabs, ldexp
from libc.string cimport memcpy, memset

import numpy as np

from fmscreen import kernels

cdef extern from "<algorithm>" namespace "std" nogil:
    void sort[Iterator, Compare](Iterator first, Iterator last, Compare less)
    void nth_element[Iterator](Iterator first, Iterator nth, Iterator last)

cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)

cdef enum:
    SAMPLE = 32  # rows that the bins are fitted to

cdef struct Entry:
    double value
    int bin
    int64_t weight
    int64_t upto  # the weight of this class from its lowest row to this one


cdef inline bint lower(const Entry& a, const Entry& b) noexcept nogil:
    return a.value < b.value


cdef inline double middle(double low, double high) noexcept nogil:
    return low / 2 + high / 2


cdef inline int64_t level(double value, const Binning* binning) noexcept nogil:
    """A signed logarithm of the distance from the centre, read off the float's own bits."""
    cdef double offset = value / 2 - binning.centre + 0.0  # -0.0 must share a bin with 0.0
    cdef double raised = fabs(offset) + binning.knee
    cdef int64_t bits, base, negative
    memcpy(&bits, &raised, 8)
    memcpy(&base, &binning.knee, 8)
    memcpy(&negative, &offset, 8)
    return ((bits - base) >> 2) ^ (negative >> 63)


cdef class Cutter:
    """Finds cuts for one `fmscreen.Objective`. It holds scratch space: use one per thread."""

    def __init__(self, objective):
        cdef const Py_ssize_t[::1] rows = objective.rows
        cdef const int64_t[::1] weights = objective.weights
        cdef Py_ssize_t size = rows.shape[0]
        self.objective = objective
        self.rows = &rows[0]
        self.weights = &weights[0]
        self.ends[0], self.ends[1], self.ends[2] = 0, objective.n_negative, size
        self.clearance = objective.clearance
        self.n_bins = min(size // (2 if size < 1000 else 6) + 4, 1 << 16)
        cdef int64_t[::1] memory = np.empty(6 * size + 3 * self.n_bins + 2, np.int64)
        self.memory = memory
        self.entries = &memory[0]
        self.values = <double*>&memory[4 * size]
        self.bins = <int*>&memory[5 * size]
        self.below[0] = &memory[6 * size]
        self.below[1] = self.below[0] + self.n_bins + 1
        self.open = <char*>(self.below[1] + self.n_bins + 1)

    cdef Cut best(self, const double* values, Py_ssize_t stride, int64_t floor) noexcept nogil:
        """The best cut with rows counted on both sides, if it scores at least `floor`.

        Row r's value is values[r * stride]. Among equal scores the widest margin wins.
        """
        cdef Cut cut = Cut(0, 0, 0)
        cdef Entry* entries = <Entry*>self.entries
        cdef double low = values[self.rows[0] * stride], high = low, value, widest = 0
        cdef Py_ssize_t starts[3]
        cdef Py_ssize_t i, j
        cdef int64_t score, least
        cdef int up, down, b
        cdef bint any_open = False
        for i in range(self.ends[2]):
            prefetch(values + self.rows[min(i + 32, self.ends[2] - 1)] * stride)
            value = self.values[i] = values[self.rows[i] * stride]
            low = min(low, value)
            high = max(high, value)
        if not self.clears(low, high):
            return cut

        # Both rows beside the best cut lie in bins whose optimistic score reaches a known one.
        least = max(floor, self.tally(self.plan_bins(values, stride, self.n_bins, low, high),
                                      max(fabs(low), fabs(high))))
        for b in range(self.n_bins):
            self.open[b] = least <= max(
                self.below[0][b + 1] + self.below[1][self.n_bins] - self.below[1][b],
                self.below[1][b + 1] + self.below[0][self.n_bins] - self.below[0][b])
            any_open |= self.open[b]
        if not any_open:
            return cut
        starts[0] = 0
        starts[1] = self.collect(0, 0)
        starts[2] = self.collect(1, starts[1])

        for down in range(2):
            up = 1 - down
            j = starts[down]
            for i in range(starts[up], starts[up + 1]):
                high = entries[i].value
                while j < starts[down + 1] and self.clears(entries[j].value, high):
                    j += 1
                if j == starts[down]:
                    continue
                low = entries[j - 1].value
                score = (entries[j - 1].upto + self.below[up][self.n_bins] - entries[i].upto
                         + entries[i].weight)
                if score >= floor and (score > cut.score
                                       or score == cut.score and high - low > widest):
                    cut = Cut(score, middle(low, high), 2 * up - 1)
                    widest = high - low
        return cut

    cdef bint clears(self, double low, double high) noexcept nogil:
        """Whether one threshold counts both rows, in the very arithmetic of the recount."""
        cdef double threshold = middle(low, high)
        return high - threshold > self.clearance and threshold - low > self.clearance

    cdef Binning plan_bins(self, const double* values, Py_ssize_t stride, int n_bins, double low,
                           double high) noexcept nogil:
        """At most `n_bins` bins from `low` to `high`, or further if the sample goes further."""
        cdef Binning binning = Binning(low / 2, 0, 0, 0)
        cdef double sample[SAMPLE]
        cdef int i
        if self.ends[2] < 8 * SAMPLE:  # too few rows to repay a sample: even bins
            binning.knee = high / 4 - low / 4
        else:
            for i in range(SAMPLE):
                sample[i] = values[self.rows[i * self.ends[2] // SAMPLE] * stride]
                low, high = min(low, sample[i]), max(high, sample[i])
            nth_element(&sample[0], &sample[SAMPLE // 2], &sample[0] + <int>SAMPLE)
            binning.centre = sample[SAMPLE // 2] / 2
            for i in range(SAMPLE):
                sample[i] = fabs(sample[i] / 2 - binning.centre)
            nth_element(&sample[0], &sample[SAMPLE // 4], &sample[0] + <int>SAMPLE)
            binning.knee = sample[SAMPLE // 4]
        binning.knee = min(max(binning.knee, self.clearance, 1e-280), 1e280)
        binning.lowest = level(low, &binning)
        while (level(high, &binning) - binning.lowest) >> binning.shift >= n_bins:
            binning.shift += 1 if binning.shift else 30
        return binning

    cdef int64_t tally(self, Binning binning, double largest) noexcept nogil:
        """Fill `bins` and the weight `below` each. Returns a score that some cut reaches."""
        cdef int n_bins = self.n_bins, side, b, skip
        cdef double narrowest = ldexp(binning.knee, binning.shift - 51)
        cdef double apart = self.clearance + 1e-15 * max(largest, binning.knee)
        cdef const double* values = self.values
        cdef int* bins = self.bins
        cdef int64_t* below
        cdef int64_t reached = 0
        cdef Py_ssize_t i
        for i in range(self.ends[2]):
            bins[i] = <int>((level(values[i], &binning) - binning.lowest) >> binning.shift)
        for side in range(2):
            below = self.below[side]
            memset(below, 0, (n_bins + 1) * sizeof(int64_t))
            for i in range(self.ends[side], self.ends[side + 1]):
                below[bins[i] + 1] += self.weights[i]
            for b in range(n_bins):
                below[b + 1] += below[b]
        skip = <int>min(apart / narrowest + 1.01, <double>n_bins)  # bins that span a safe gap
        for side in range(2):
            for b in range(1, n_bins - skip):
                reached = max(reached, self.below[side][b] + self.below[1 - side][n_bins]
                              - self.below[1 - side][b + skip])
        return reached

    cdef Py_ssize_t collect(self, int side, Py_ssize_t first) noexcept nogil:
        """Sort one class's rows in open bins into entries[first:]. Returns where they end."""
        cdef Entry* entries = <Entry*>self.entries
        cdef Py_ssize_t i, stop = first
        for i in range(self.ends[side], self.ends[side + 1]):
            if self.open[self.bins[i]]:
                entries[stop] = Entry(self.values[i], self.bins[i], self.weights[i], 0)
                stop += 1
        sort(entries + first, entries + stop, lower)
        for i in range(first, stop):
            if i > first and entries[i].bin == entries[i - 1].bin:
                entries[i].upto = entries[i - 1].upto + entries[i].weight
            else:
                entries[i].upto = self.below[side][entries[i].bin] + entries[i].weight
        return stop


cpdef tuple best_cuts(const double[:, :] values, object objective):
    """Scores, thresholds and signs for every axis of `values`, a finite (axes, rows) array.

    An axis with no cut better than the constant gets the constant's score, and sign 0.
    """
    if values.shape[1] != objective.n_rows:
        raise ValueError(f"Expected {objective.n_rows} values an axis, not {values.shape[1]}.")
    cdef Cutter cutter = Cutter(objective)
    cdef int64_t baseline = objective.baseline
    cdef double total = objective.total
    cdef double[:, ::1] found = np.empty((3, values.shape[0]))
    cdef Py_ssize_t axis
    cdef Cut cut
    with nogil:
        for axis in range(values.shape[0]):
            cut = cutter.best(&values[axis, 0], values.strides[1] // 8, baseline + 1)
            found[0, axis] = max(cut.score, baseline) / total
            found[1, axis] = cut.threshold
            found[2, axis] = cut.sign
    return tuple(found.base)


cpdef list best_axes(const double[:, :] values, object objective, int top=1):
    """The `top` axes of `values` that beat the constant, by the pruned vector scan.

    Each is (score, axis, threshold, sign), best first; among equals the first axis wins.
    """
    found = kernels.active().MatrixScanner(objective, top).scan(values, objective.baseline, 0)
    return [(score / objective.total, *rest) for score, *rest in found]

# Bounds for very tall matrices. There, rival axes differ by less than one step of a 16-bit key,
# and a single pass through fine histograms costs less than a sort.

from libc.string cimport memset

from fmscreen.cuts cimport Binning, Cutter

cdef enum:
    TALL_ROWS = 8000
    RANGE_ROWS = 512     # the sample that sets the bins' range
    HISTOGRAM_AXES = 32  # axes binned together, so that rows are read by whole cache lines
    MOST_BINS = 4096
    PADDING = 16         # keeps the axes' tables out of each other's cache sets
    HISTOGRAM_VECTORS = HISTOGRAM_AXES // F64_LANES


cdef struct BinLanes:  # a `Binning` for each lane
    f64v centre, knee
    i64v lowest, shift


cdef inline i64v bins_of(f64v values, const BinLanes* lanes, int64_t n_bins) noexcept nogil:
    """The `level` of fmscreen.cuts, as a bin. The outer bins take whatever lies beyond them."""
    cdef i64v offset = <i64v>(values * 0.5 - lanes.centre), zero = offset ^ offset
    cdef i64v raised = <i64v>(<f64v>(offset & <int64_t>0x7FFFFFFFFFFFFFFF) + lanes.knee)
    cdef i64v levels = ((raised - <i64v>lanes.knee) >> 2) ^ (offset >> 63)
    cdef i64v last = zero + (n_bins - 1)
    return lesser[i64v](greater[i64v]((levels - lanes.lowest) >> lanes.shift, zero), last)


cdef void bound_axes(Cutter cutter, const double* matrix, Py_ssize_t row_stride,
                     Py_ssize_t axis_stride, int n_axes, int shift, int32_t* tables,
                     int64_t* bounds) noexcept nogil:
    """A score that each axis cannot exceed. Weights are rounded up to units of 2**shift."""
    cdef BinLanes lanes[HISTOGRAM_VECTORS]
    cdef f64v values[HISTOGRAM_VECTORS]
    cdef i64v bins[HISTOGRAM_VECTORS]
    cdef double lows[HISTOGRAM_AXES]
    cdef double highs[HISTOGRAM_AXES]
    cdef Binning binning
    cdef const double* row
    cdef int32_t* table
    cdef int32_t weight
    cdef Py_ssize_t slot, later
    cdef int axis, side, k, n_bins = min(cutter.ends[2] // 6, <Py_ssize_t>MOST_BINS)
    cdef Py_ssize_t pitch = n_bins + PADDING
    for axis in range(n_axes):
        lows[axis] = highs[axis] = matrix[axis * axis_stride]
    for slot in range(RANGE_ROWS):
        row = matrix + cutter.rows[slot * cutter.ends[2] // RANGE_ROWS] * row_stride
        for axis in range(n_axes):
            lows[axis] = min(lows[axis], row[axis * axis_stride])
            highs[axis] = max(highs[axis], row[axis * axis_stride])
    for axis in range(HISTOGRAM_AXES):
        if axis < n_axes:
            binning = cutter.plan_bins(matrix + axis * axis_stride, row_stride, n_bins,
                                       lows[axis], highs[axis])
        k = axis % F64_LANES
        (<double*>&lanes[axis // F64_LANES].centre)[k] = binning.centre
        (<double*>&lanes[axis // F64_LANES].knee)[k] = binning.knee
        (<int64_t*>&lanes[axis // F64_LANES].lowest)[k] = binning.lowest
        (<int64_t*>&lanes[axis // F64_LANES].shift)[k] = binning.shift
        (<double*>values)[axis] = 0
    memset(tables, 0, 2 * HISTOGRAM_AXES * pitch * sizeof(int32_t))
    for side in range(2):
        table = tables + side * HISTOGRAM_AXES * pitch
        for slot in range(cutter.ends[side], cutter.ends[side + 1]):
            row = matrix + cutter.rows[slot] * row_stride
            later = cutter.rows[min(slot + 24, cutter.ends[2] - 1)] * row_stride
            weight = <int32_t>((cutter.weights[slot] - 1) >> shift) + 1
            if axis_stride != 1 or n_axes < HISTOGRAM_AXES:
                for axis in range(n_axes):
                    (<double*>values)[axis] = row[axis * axis_stride]
                row = <const double*>values
            for k in range(HISTOGRAM_AXES // 8 + 1):
                prefetch(matrix + later + 8 * k, 0, 3)
            for k in range(HISTOGRAM_VECTORS):
                bins[k] = bins_of((<const f64v*>row)[k], lanes + k, n_bins)
            for axis in range(n_axes):
                table[axis * pitch + (<int64_t*>bins)[axis]] += weight
    for axis in range(n_axes):
        table = tables + axis * pitch
        bounds[axis] = histogram_bound(table, table + HISTOGRAM_AXES * pitch, n_bins) << shift


cdef int64_t histogram_bound(const int32_t* negative, const int32_t* positive,
                             int n_bins) noexcept nogil:
    """The best score if a threshold could get every row of its own bin right."""
    cdef int32_t negatives = 0, positives = 0, up = 0, down = 0
    cdef int b
    for b in range(n_bins):
        up = max(up, negatives + negative[b] - positives)
        down = max(down, positives + positive[b] - negatives)
        negatives += negative[b]
        positives += positive[b]
    return max(up + positives, down + negatives)

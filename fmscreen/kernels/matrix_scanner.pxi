# The scan of a ready matrix.

cdef class MatrixScanner(Scanner):
    cdef const double* matrix
    cdef Py_ssize_t first, n_axes, row_stride, axis_stride  # strides are in doubles

    def scan(self, const double[:, :] values, int64_t bar_score, uint64_t bar_rank):
        """Scan a finite (axes, rows) array. An axis's rank is its position."""
        # A tile's keys stay in cache if they can, but rows must be read at some length.
        cdef Py_ssize_t width = 64 * max(2 ** 11 // self.cutter.ends[2], 8)
        self.n_axes = values.shape[0]
        if not self.n_axes:
            return []
        cdef bint tall = self.cutter.ends[2] >= TALL_ROWS
        self.begin(values.shape[1], 0 if tall else (min(width, self.n_axes) - 1) // KEY_LANES + 1,
                   bar_score, bar_rank)
        self.matrix = &values[0, 0]
        self.axis_stride = values.strides[0] // 8
        self.row_stride = values.strides[1] // 8
        if tall:
            return self.scan_tall()
        self.set_slack(self.cutter.clearance)
        with nogil:
            self.first = 0
            while self.first < self.n_axes:
                self.columns = (min(width, self.n_axes - self.first) - 1) // KEY_LANES + 1
                self.least_rank = self.first
                self.scan_tile()
                self.first += width
        return self.found()

    cdef list scan_tall(self):
        """Bound every axis, then score them from the most promising down."""
        cdef int32_t[::1] tables = np.empty(2 * HISTOGRAM_AXES * (MOST_BINS + PADDING), np.int32)
        cdef int64_t[::1] bounds = np.full(self.n_axes, self.total)
        cdef int shift = max(highest_bit(self.total) - 28, 0)
        cdef Py_ssize_t axis = 0
        with nogil:
            while axis < self.n_axes > self.top:  # with no more than `top`, all are scored
                bound_axes(self.cutter, self.matrix + axis * self.axis_stride, self.row_stride,
                           self.axis_stride, min(<Py_ssize_t>HISTOGRAM_AXES, self.n_axes - axis),
                           shift, &tables[0], &bounds[axis])
                axis += HISTOGRAM_AXES
        for axis in np.argsort(-bounds.base):
            if precedes(bounds[axis], axis, &self.bar) and not self.stopped:
                with nogil:
                    self.settle_axis(axis)
        return self.found()

    cdef void fill(self, i16v* keys, const Py_ssize_t* rows, Py_ssize_t more) noexcept nogil:
        pack_row(keys, self.matrix + self.first * self.axis_stride, rows[0] * self.row_stride,
                 self.cutter.rows[0] * self.row_stride, rows[min(more, 2)] * self.row_stride,
                 self.axis_stride, min(self.columns * KEY_LANES, self.n_axes - self.first))

    cdef bint identify(self, Py_ssize_t position, uint64_t* rank) noexcept nogil:
        rank[0] = self.first + position
        return self.first + position < self.n_axes

    cdef bint settle_axis(self, uint64_t rank) noexcept nogil:
        self.interrupted(self.n_rows)
        return self.score(self.matrix + rank * self.axis_stride, self.row_stride, rank)

# The scan of every Pauli axis of state vectors: in float32 where that resolves them, else float64.

cdef enum:
    MAX_BLURRED = 6      # axes of a tile scored in vain before float32 counts as too coarse
    TILES_IN_DOUBLE = 8  # how long then to stay in float64, at first; it doubles each time


cdef class StateScanner(Scanner):
    """An axis's rank is its weight, shifted above INDEX_BITS, and its index."""

    cdef const double* states
    cdef const float* planes
    cdef void* transformed
    cdef double* double_planes
    cdef double* exact  # one axis's values
    cdef Placed* placed
    cdef Py_ssize_t* reordered
    cdef int64_t ordered_at  # the bar when the rows were last put in order
    cdef int n_qubits, max_weight, in_double, next_spell

    # The tile: X-masks from `first`, of which [start, stop) are wanted.
    cdef uint64_t first, start, stop
    cdef Part part
    cdef bint single
    cdef int bits, n_blurred

    def scan(self, const double[:, ::1] states, const float[::1] planes, bint real,
             const uint64_t[:, ::1] ranges, int max_weight, int64_t bar_score, uint64_t bar_rank):
        """Scan every axis whose X-mask lies in one of the [start, stop) `ranges`.

        `states` has 4 to 29 qubits, and `planes` and `real` come from `single_planes`.
        """
        cdef Py_ssize_t size = states.shape[1] // 2, i
        self.begin(states.shape[0], size // 2, bar_score, bar_rank)
        if highest_bit(size) != self.n_qubits:
            self.transformed = reserve(self.owner, (size + 16) * VECTOR_BYTES)
            self.double_planes = <double*>reserve(self.owner, 2 * size * sizeof(double))
            self.exact = <double*>reserve(self.owner, self.n_rows * (16 + sizeof(Placed)))
            self.reordered = <Py_ssize_t*>(self.exact + self.n_rows)
            self.placed = <Placed*>(self.reordered + self.n_rows)
            self.rows, self.ordered_at = self.cutter.rows, 0
        self.states = &states[0, 0]
        self.planes = &planes[0]
        self.n_qubits = highest_bit(size)
        self.max_weight = max_weight
        with nogil:
            for i in range(ranges.shape[0]):
                self.start, self.stop = ranges[i, 0], ranges[i, 1]
                self.scan_range(real)
        return self.found()

    cdef void scan_range(self, bint real) noexcept nogil:
        cdef uint64_t group
        for group in range(self.start // F32_LANES, (self.stop + F32_LANES - 1) // F32_LANES):
            if popcount(group) <= self.max_weight:
                self.scan_group(group * F32_LANES, EVEN if group else WHOLE)
                if group and not real:  # real states are zero on every odd axis
                    self.scan_group(group * F32_LANES, ODD)

    cdef void scan_group(self, uint64_t first, Part part) noexcept nogil:
        """F32_LANES masks in float32 or, where that cannot tell zero from a signal, in float64."""
        self.order_rows()
        if self.in_double:
            self.in_double -= 1
        elif self.scan_masks(first, part, True):
            self.next_spell = 0
            return
        else:
            self.in_double = self.next_spell = max(2 * self.next_spell, <int>TILES_IN_DOUBLE)
        self.scan_masks(first, part, False)
        self.scan_masks(first + F64_LANES, part, False)

    cdef void order_rows(self) noexcept nogil:
        """Follow the bar's axis, whenever it is good and has shed a tenth of its errors."""
        cdef int64_t errors = self.total - self.bar.cut.score
        if (self.bar.rank and not self.uneven and 4 * errors < self.total
                and 10 * errors < 9 * (self.total - self.ordered_at)):
            self.compute(self.bar.rank)
            hardest_first(self.cutter, self.exact, self.placed, self.reordered)
            self.rows, self.ordered_at, self.effort = self.reordered, self.bar.cut.score, 0

    cdef void compute(self, uint64_t rank) noexcept nogil:
        self.interrupted(self.n_rows << self.n_qubits >> 3)
        axis_values(self.states, <Py_ssize_t>2 << self.n_qubits, self.n_rows, rank, self.exact)

    cdef bint scan_masks(self, uint64_t first, Part part, bint single) noexcept nogil:
        """Returns False, unfinished, if float32 is too coarse for this tile."""
        cdef int halved = part != WHOLE
        self.first, self.part, self.single, self.n_blurred = first, part, single, 0
        self.bits = self.n_qubits - halved - lowest_bit(F32_LANES if single else F64_LANES)
        self.columns = (<Py_ssize_t>1 << (self.n_qubits - halved)) // (2 if single else 4)
        self.least_rank = <uint64_t>popcount(first) << INDEX_BITS | pauli_index(first, 0)
        cdef double error = transform_error(self.n_qubits, single, part)
        self.set_slack((self.cutter.clearance - error) / (1 + halved))
        self.scan_tile()
        return not self.given_up

    cdef void fill(self, i16v* keys, const Py_ssize_t* rows, Py_ssize_t more) noexcept nogil:
        cdef Py_ssize_t size = <Py_ssize_t>1 << self.n_qubits
        cdef int lanes = F32_LANES if self.single else F64_LANES
        cdef Tile tile = Tile(self.double_planes, size // lanes, 0, self.first // lanes, self.part)
        if self.single:
            tile.state = self.planes + 2 * size * rows[0]
            tile.ahead = (rows[more > 0] - rows[0]) * 2 * size * sizeof(float)
            transform(keys, <f32v*>self.transformed, self.bits, &tile)
        else:
            split_planes(<f64v*>self.double_planes, self.states + 2 * size * rows[0], size)
            tile.ahead = (<const char*>(self.states + 2 * size * rows[more > 0])
                          - <const char*>self.double_planes)
            transform(keys, <f64v*>self.transformed, self.bits, &tile)

    cdef bint identify(self, Py_ssize_t position, uint64_t* rank) noexcept nogil:
        cdef int lanes = F32_LANES if self.single else F64_LANES, pivot
        cdef uint64_t x = self.first + position % lanes, z
        z = packed_z(position // lanes, self.bits, self.single)
        if self.part != WHOLE:
            pivot = highest_bit(x)
            z = insert_zero(z, pivot)
            z |= <uint64_t>(parity(x & z) ^ (self.part == ODD)) << pivot
        rank[0] = <uint64_t>popcount(x | z) << INDEX_BITS | pauli_index(x, z)
        return self.start <= x < self.stop and 0 < popcount(x | z) <= self.max_weight

    cdef bint settle_axis(self, uint64_t rank) noexcept nogil:
        self.compute(rank)
        if self.score(self.exact, 1, rank):
            return True
        self.n_blurred += self.single and self.blurred()
        self.given_up = self.n_blurred > MAX_BLURRED
        return False

    cdef bint blurred(self) noexcept nogil:
        """Whether many of the last axis's values were within float32's error of zero."""
        cdef double error = 8 * transform_error(self.n_qubits, True, self.part)
        cdef Py_ssize_t row, small = 0
        for row in range(self.n_rows):
            small += fabs(self.exact[row]) < error
        return small * 16 > self.n_rows

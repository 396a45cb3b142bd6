# The scan: fill a tile's keys for some rows, prove that its axes lose, add rows while any is left,
# and score the survivors exactly. Keys only ever rule axes out; every score is exact.

from libc.math cimport fabs, sqrt

from fmscreen.cuts cimport Cut


cdef struct Leader:
    Cut cut
    uint64_t rank  # breaks ties: the lowest wins


cdef enum:
    VECTORS_PER_CHECK = 1 << 22
    MAX_BLURRED = 6       # axes of a tile scored in vain before float32 counts as too coarse
    TILES_IN_DOUBLE = 8   # how long then to stay in float64, at first; it doubles each time


cdef inline bint precedes(int64_t score, uint64_t rank, const Leader* other) noexcept nogil:
    return score > other.cut.score or score == other.cut.score and rank < other.rank


cdef class Scanner:
    """Finds the `top` axes for one objective. It holds scratch space: use one per thread.

    Each scan returns (score, rank, threshold, sign) for the best axes that beat the given bar.
    """

    cdef list owner
    cdef object error
    cdef bint stopped
    cdef Py_ssize_t work
    cdef Cutter cutter
    cdef Side sides[2]
    cdef Proof proofs[2]  # that an axis cannot win, and that it cannot even tie
    cdef int64_t total
    cdef bint uneven
    cdef int effort       # how many rows a tile starts with; see `choose_rows`
    cdef Leader bar
    cdef Leader* leaders
    cdef int top, n_leaders
    cdef double* exact    # one axis's values
    cdef Py_ssize_t n_rows

    # The tile. Row `slot` of the objective has its keys at keys[slot * pitch:][:columns].
    cdef i16v* keys
    cdef uint32_t* live
    cdef Py_ssize_t columns, pitch, capacity
    cdef uint64_t least_rank
    cdef float slack
    cdef bint single

    # A matrix as the source: axes from `first`, with strides in doubles.
    cdef const double* matrix
    cdef Py_ssize_t n_axes, row_stride, axis_stride

    # States as the source: X-masks from `first`, of which [start, stop) are wanted.
    cdef const double* states
    cdef const float* planes
    cdef void* transformed
    cdef double* double_planes
    cdef int n_qubits, bits, max_weight, in_double, next_spell, n_blurred
    cdef uint64_t first, start, stop
    cdef Part part

    def __init__(self, objective, int top):
        self.owner = []
        self.cutter = Cutter(objective)
        self.top = top
        self.total = objective.total
        self.n_rows = objective.n_rows
        cdef Py_ssize_t size = self.cutter.ends[2], i
        cdef Py_ssize_t room = 2 * (size + RUN)
        cdef i16v* vectors = <i16v*>reserve(self.owner, (room + size) * VECTOR_BYTES)
        cdef int64_t* numbers = <int64_t*>reserve(
            self.owner, 8 * (3 * size + 6 + self.n_rows) + top * sizeof(Leader))
        cdef Side* side
        for c in range(2):
            side = &self.sides[c]
            side.size = self.cutter.ends[c + 1] - self.cutter.ends[c]
            side.weights = self.cutter.weights + self.cutter.ends[c]
            self.uneven |= side.weights[0] != side.weights[side.size - 1]
        for c in range(2):
            side = &self.sides[c]
            side.sorted = vectors
            side.keys = vectors + (<Py_ssize_t>1 << sort_bits(side.size))
            vectors = side.keys + side.size
            side.running = numbers
            numbers[0] = 0
            for i in range(side.size):
                numbers[i + 1] = numbers[i] + side.weights[i]
            for i in range(2):
                self.proofs[i].partners[c] = <Py_ssize_t*>numbers + (i + 1) * (side.size + 1)
            numbers += 3 * (side.size + 1)
        self.exact = <double*>numbers
        self.leaders = <Leader*>(numbers + self.n_rows)

    def scan_matrix(self, const double[:, :] values, int64_t bar_score, uint64_t bar_rank):
        """Scan a finite (axes, rows) array. An axis's rank is its position."""
        # A tile's keys stay in cache if they can, but memory is slow unless rows are read at length.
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
        self.single = False
        self.set_slack(self.cutter.clearance)
        with nogil:
            self.first = 0
            while self.first < <uint64_t>self.n_axes:
                self.columns = (min(width, self.n_axes - <Py_ssize_t>self.first) + KEY_LANES
                                - 1) // KEY_LANES
                self.least_rank = self.first
                self.scan_tile()
                self.first += width
        return self.found()

    cdef list scan_tall(self):
        """Bound every axis, then score them from the most promising down."""
        cdef int32_t[::1] tables = np.empty(2 * HISTOGRAM_AXES * HISTOGRAM_PITCH, np.int32)
        cdef int64_t[::1] bounds = np.empty(self.n_axes, np.int64)
        cdef int shift = max(highest_bit(self.total) - 28, 0)
        cdef Py_ssize_t axis = 0
        with nogil:
            while axis < self.n_axes:
                bound_axes(self.cutter, self.matrix + axis * self.axis_stride, self.row_stride,
                           self.axis_stride, min(<Py_ssize_t>HISTOGRAM_AXES, self.n_axes - axis),
                           shift, &tables[0], &bounds[axis])
                axis += HISTOGRAM_AXES
        for axis in np.argsort(-bounds.base):
            if precedes(bounds[axis], axis, &self.bar):
                checkpoint()
                with nogil:
                    self.score(self.matrix + axis * self.axis_stride, self.row_stride, axis)
        return self.found()

    def scan_states(self, const double[:, ::1] states, const float[::1] planes, bint real,
                    const uint64_t[:, ::1] ranges, int max_weight, int64_t bar_score,
                    uint64_t bar_rank):
        """Scan every axis whose X-mask lies in one of the [start, stop) `ranges`.

        `states` has 4 to 29 qubits, and `planes` and `real` come from `single_planes`.
        """
        cdef Py_ssize_t size = states.shape[1] // 2, i
        self.begin(states.shape[0], size // 2, bar_score, bar_rank)
        if self.transformed == NULL or highest_bit(size) != self.n_qubits:
            self.transformed = reserve(self.owner, (size + 16) * VECTOR_BYTES)
            self.double_planes = <double*>reserve(self.owner, 2 * size * sizeof(double))
        self.matrix = NULL
        self.states = &states[0, 0]
        self.planes = &planes[0]
        self.n_qubits = highest_bit(size)
        self.max_weight = max_weight
        with nogil:
            for i in range(ranges.shape[0]):
                self.start, self.stop = ranges[i, 0], ranges[i, 1]
                self.scan_range(real)
        return self.found()

    cdef begin(self, Py_ssize_t n_rows, Py_ssize_t columns, int64_t score, uint64_t rank):
        if n_rows != self.n_rows:
            raise ValueError(f"Expected {self.n_rows} values an axis, not {n_rows}.")
        self.bar = Leader(Cut(score, 0, 0), rank)
        self.n_leaders = 0
        if columns > self.capacity:
            self.keys = <i16v*>reserve(self.owner,
                                       (columns + 1) * self.cutter.ends[2] * VECTOR_BYTES)
            self.live = <uint32_t*>reserve(self.owner, columns * sizeof(uint32_t))
            self.capacity = columns

    cdef inline bint interrupted(self, Py_ssize_t vectors) noexcept nogil:
        """Count work, and now and then let Python raise. `found` raises it again."""
        self.work += vectors
        if self.work > VECTORS_PER_CHECK and not self.stopped:
            self.check()
        return self.stopped

    cdef void check(self) noexcept with gil:
        self.work = 0
        try:
            checkpoint()
        except BaseException as error:
            self.error, self.stopped = error, True

    cdef list found(self):
        if self.stopped:
            raise self.error
        return [(self.leaders[i].cut.score, self.leaders[i].rank, self.leaders[i].cut.threshold,
                 self.leaders[i].cut.sign) for i in range(self.n_leaders)]

    cdef void set_slack(self, double clearance) noexcept nogil:
        """Rows no further apart than twice the clearance cannot both count. Round that down."""
        self.slack = <float>min(2 * clearance - 1e-6 * fabs(clearance) - 1e-30, 1e38)

    cdef void scan_range(self, bint real) noexcept nogil:
        cdef uint64_t group
        for group in range(self.start // F32_LANES, (self.stop + F32_LANES - 1) // F32_LANES):
            if popcount(group) <= self.max_weight:
                self.scan_group(group * F32_LANES, EVEN if group else WHOLE)
                if group and not real:  # real states are zero on every odd axis
                    self.scan_group(group * F32_LANES, ODD)

    cdef void scan_group(self, uint64_t first, Part part) noexcept nogil:
        """F32_LANES masks in float32 or, where that cannot tell zero from a signal, in float64."""
        if self.in_double:
            self.in_double -= 1
        elif self.scan_masks(first, part, True):
            self.next_spell = 0
            return
        else:
            self.in_double = self.next_spell = max(2 * self.next_spell, <int>TILES_IN_DOUBLE)
        self.scan_masks(first, part, False)
        self.scan_masks(first + F64_LANES, part, False)

    cdef bint scan_masks(self, uint64_t first, Part part, bint single) noexcept nogil:
        cdef int halved = part != WHOLE
        self.first, self.part, self.single, self.n_blurred = first, part, single, 0
        self.bits = self.n_qubits - halved - lowest_bit(F32_LANES if single else F64_LANES)
        self.columns = (<Py_ssize_t>1 << (self.n_qubits - halved)) // (2 if single else 4)
        self.least_rank = <uint64_t>popcount(first) << INDEX_BITS | pauli_index(first, 0)
        self.set_slack((self.cutter.clearance - transform_error(self.n_qubits, single, part))
                       / (1 + halved))
        return self.scan_tile()

    cdef bint scan_tile(self) noexcept nogil:
        """Returns False, unfinished, if float32 is too coarse for this tile."""
        cdef Py_ssize_t column, left = self.columns
        cdef int effort = self.effort
        cdef bint complete
        if not precedes(self.total, self.least_rank, &self.bar):
            return True
        self.pitch = self.columns | 1  # odd, so that a column spreads over the cache's sets
        self.sides[0].filled = self.sides[1].filled = 0
        for column in range(self.columns):
            self.live[column] = <uint32_t>((<uint64_t>1 << KEY_LANES) - 1)
        while left:
            complete = self.choose_rows(effort)
            left = 0
            for column in range(self.columns):
                if self.live[column]:
                    if self.interrupted(self.sides[0].filled + self.sides[1].filled):
                        return True
                    self.live[column] = self.sift(column)
                    if complete and not self.settle(column):
                        return False
                    left += self.live[column] != 0
            if effort == self.effort and self.n_leaders == 0:
                if left > self.columns // 4:
                    self.effort += 1
                elif left <= self.columns // 64 and self.effort:
                    self.effort -= 1
                    effort += 1
            effort += 1
        return True

    cdef bint choose_rows(self, int effort) noexcept nogil:
        """Give keys to enough rows for a typical axis to lose. True once every row is sorted."""
        cdef int64_t budget = self.total - self.bar.cut.score + 1
        cdef Side* side
        cdef Py_ssize_t wanted, slot, needed, stop
        cdef bint complete = True
        cdef bint again = self.sides[0].filled + self.sides[1].filled == self.cutter.ends[2]
        cdef int c
        for c in range(2):
            side = &self.sides[c]
            needed = min(side.size, <Py_ssize_t>(budget // side.weights[0]))
            while needed < side.size and side.running[needed] < budget:
                needed += 1
            wanted = <Py_ssize_t>min((needed + 3 * sqrt(needed) + 2) * 1.25 ** effort, side.size)
            wanted = max((wanted + RUN - 1) // RUN * RUN, side.filled)
            if wanted * 8 > side.size * 7:
                wanted = side.size
            stop = self.cutter.ends[c] + wanted
            for slot in range(self.cutter.ends[c] + side.filled, stop):
                if self.interrupted(self.columns):
                    return False
                self.fill(slot, stop - 1 - slot)
            side.filled = wanted
            thin(side, needed, again)
            self.proofs[c].planned = False
            complete &= side.used == side.size
        return complete

    cdef void fill(self, Py_ssize_t slot, Py_ssize_t following) noexcept nogil:
        """Keys for one row. The next rows, of which there are `following`, are prefetched."""
        cdef const Py_ssize_t* rows = self.cutter.rows + slot
        cdef i16v* keys = self.keys + slot * self.pitch
        cdef Py_ssize_t size = <Py_ssize_t>1 << self.n_qubits
        if self.matrix:
            pack_row(keys, self.matrix + self.first * self.axis_stride, rows[0] * self.row_stride,
                     self.cutter.rows[0] * self.row_stride,
                     rows[min(following, 2)] * self.row_stride, self.axis_stride,
                     min(self.columns * KEY_LANES, self.n_axes - <Py_ssize_t>self.first))
            return
        cdef int lanes = F32_LANES if self.single else F64_LANES
        cdef Tile tile = Tile(self.double_planes, size // lanes, 0, self.first // lanes, self.part)
        if self.single:
            tile.state = self.planes + 2 * size * rows[0]
            tile.ahead = (rows[following > 0] - rows[0]) * 2 * size * sizeof(float)
            transform(keys, <f32v*>self.transformed, self.bits, &tile)
        else:
            split_planes(<f64v*>self.double_planes, self.states + 2 * size * rows[0], size)
            tile.ahead = (<const char*>(self.states + 2 * size * rows[following > 0])
                          - <const char*>self.double_planes)
            transform(keys, <f64v*>self.transformed, self.bits, &tile)

    cdef uint32_t sift(self, Py_ssize_t column) noexcept nogil:
        """Sort a column, and return its lanes that may still beat the bar."""
        cdef const i16v* keys
        cdef Side* side
        cdef int c
        for c in range(2):
            side = &self.sides[c]
            keys = self.keys + self.cutter.ends[c] * self.pitch + column
            take_keys(side, keys, self.pitch)
            if self.uneven:
                gather(side.keys, keys, self.pitch, side.filled)
        # Constant axes, which are common in shallow maps, are sorted enough as they are.
        if self.slack <= 0 or not is_flat(self.sides, self.slack):
            for c in range(2):
                merge_runs(self.sides[c].sorted, self.sides[c].used)
        return self.contenders(column, self.live[column])

    cdef uint32_t contenders(self, Py_ssize_t column, uint32_t lanes) noexcept nogil:
        cdef bint ties = self.least_rank < self.bar.rank
        cdef uint32_t later = 0, rest = self.unbeaten(lanes, ties)
        cdef uint64_t rank
        cdef int lane
        lanes = 0
        while rest:
            lane = lowest_bit(rest)
            rest &= rest - 1
            if self.identify(column * KEY_LANES + lane, &rank):
                if ties and rank >= self.bar.rank:
                    later |= <uint32_t>1 << lane
                else:
                    lanes |= <uint32_t>1 << lane
        return lanes | self.unbeaten(later, False) if later else lanes

    cdef uint32_t unbeaten(self, uint32_t lanes, bint ties) noexcept nogil:
        cdef int64_t budget = self.total - self.bar.cut.score + ties
        cdef Py_ssize_t most_cuts = min(2 * max(self.sides[0].used, self.sides[1].used), 200)
        cdef Py_ssize_t n_cuts = min(2 + self.total * 3 // max(2 * self.total - 4 * budget, 1),
                                     most_cuts)
        plan_proof(&self.proofs[ties], self.sides, budget)
        if not self.proofs[ties].possible:
            return lanes
        while self.uneven and n_cuts <= most_cuts:  # more cuts the nearer the budget is to half
            lanes &= unbeaten_by_weight(self.sides, budget, self.slack, n_cuts)
            if not lanes:
                break
            n_cuts *= 3
        return unbeaten_by_rank(&self.proofs[ties], self.sides, self.slack, lanes)

    cdef bint identify(self, Py_ssize_t position, uint64_t* rank) noexcept nogil:
        """The rank of the axis at a position in the tile. False if it was not asked for."""
        cdef int lanes = F32_LANES if self.single else F64_LANES, pivot
        cdef uint64_t x = self.first + position % lanes, z
        if self.matrix:
            rank[0] = self.first + position
            return rank[0] < <uint64_t>self.n_axes
        z = packed_z(position // lanes, self.bits, self.single)
        if self.part != WHOLE:
            pivot = highest_bit(x)
            z = insert_zero(z, pivot)
            z |= <uint64_t>(parity(x & z) ^ (self.part == ODD)) << pivot
        rank[0] = <uint64_t>popcount(x | z) << INDEX_BITS | pauli_index(x, z)
        return self.start <= x < self.stop and 0 < popcount(x | z) <= self.max_weight

    cdef bint settle(self, Py_ssize_t column) noexcept nogil:
        """Score a sorted column's live lanes. Returns False if float32 proves too coarse."""
        cdef uint64_t rank
        cdef int lane
        while self.live[column] and not self.interrupted(self.n_rows << self.n_qubits >> 3):
            lane = lowest_bit(self.live[column])
            self.live[column] &= self.live[column] - 1
            self.identify(column * KEY_LANES + lane, &rank)
            if not self.matrix:
                axis_values(self.states, <Py_ssize_t>2 << self.n_qubits, self.n_rows, rank,
                            self.exact)
            if (self.score(self.matrix + rank * self.axis_stride, self.row_stride, rank)
                    if self.matrix else self.score(self.exact, 1, rank)):
                if self.live[column]:
                    self.live[column] = self.contenders(column, self.live[column])
            elif self.single and self.blurred():
                self.n_blurred += 1
                if self.n_blurred > MAX_BLURRED:
                    return False
        return True

    cdef bint blurred(self) noexcept nogil:
        """Whether many of the last axis's values were within float32's error of zero."""
        cdef double error = 8 * transform_error(self.n_qubits, True, self.part)
        cdef Py_ssize_t row, small = 0
        for row in range(self.n_rows):
            small += fabs(self.exact[row]) < error
        return small * 16 > self.n_rows

    cdef bint score(self, const double* values, Py_ssize_t stride, uint64_t rank) noexcept nogil:
        """Find an axis's best cut, and make it a leader if that beats the bar."""
        cdef int64_t floor = self.bar.cut.score + (rank >= self.bar.rank)
        cdef Leader leader = Leader(self.cutter.best(values, stride, floor), rank)
        cdef int place
        if not leader.cut.sign:
            return False
        for place in range(self.n_leaders):
            if self.leaders[place].rank == leader.rank:  # its tile is being redone in float64
                return True
        self.n_leaders = min(self.n_leaders + 1, self.top)
        place = self.n_leaders - 1
        while place and precedes(leader.cut.score, leader.rank, &self.leaders[place - 1]):
            self.leaders[place] = self.leaders[place - 1]
            place -= 1
        self.leaders[place] = leader
        if self.n_leaders == self.top:
            self.bar = self.leaders[self.top - 1]
        return True

# The scan: fill a tile's keys for some rows, prove that its axes lose, add rows while any is left,
# and score the survivors exactly. Keys only ever rule axes out; every score is exact.

from libc.math cimport fabs, sqrt

from fmscreen.cuts cimport Cut, Cutter


cdef struct Leader:
    Cut cut
    uint64_t rank  # breaks ties: the lowest wins


cdef enum:
    VECTORS_PER_CHECK = 1 << 22


cdef inline bint precedes(int64_t score, uint64_t rank, const Leader* other) noexcept nogil:
    return score > other.cut.score or score == other.cut.score and rank < other.rank


cdef class Scanner:
    """Finds the `top` axes for one objective. It holds scratch space: use one per thread.

    A subclass is a source of values, and gives `fill`, `identify` and `settle_axis`. Each scan
    returns (score, rank, threshold, sign) for the best axes that beat the given bar.
    """

    cdef list owner
    cdef object error
    cdef bint stopped
    cdef Py_ssize_t work
    cdef Cutter cutter
    cdef const Py_ssize_t* rows  # those of the objective, in the order in which they get keys
    cdef Side sides[2]
    cdef Proof proofs[2]  # that an axis cannot win, and that it cannot even tie
    cdef int64_t total
    cdef bint uneven
    cdef int effort       # how many rows a tile starts with; see `choose_rows`
    cdef Leader bar
    cdef Leader* leaders
    cdef int top, n_leaders
    cdef Py_ssize_t n_rows

    # The tile. Row `slot` of the objective has its keys at keys[slot * pitch:][:columns].
    cdef i16v* keys
    cdef uint32_t* live
    cdef Py_ssize_t columns, pitch, capacity
    cdef uint64_t least_rank
    cdef float slack
    cdef bint given_up    # set by `settle_axis` to leave the tile unfinished

    def __init__(self, objective, int top):
        self.owner = []
        self.cutter = Cutter(objective)
        self.rows = self.cutter.rows
        self.top = top
        self.total = objective.total
        self.n_rows = objective.n_rows
        cdef Py_ssize_t size = self.cutter.ends[2], i
        cdef Py_ssize_t room = 2 * (size + RUN)
        cdef i16v* vectors = <i16v*>reserve(self.owner, (room + size) * VECTOR_BYTES)
        cdef int64_t* numbers = <int64_t*>reserve(
            self.owner, 8 * (3 * size + 6) + top * sizeof(Leader))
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
        self.leaders = <Leader*>numbers

    cdef void fill(self, i16v* keys, const Py_ssize_t* rows, Py_ssize_t more) noexcept nogil:
        """Write the tile's keys for rows[0]. There are `more` rows after it, to prefetch."""

    cdef bint identify(self, Py_ssize_t position, uint64_t* rank) noexcept nogil:
        """The rank of the axis at a position in the tile. False if it was not asked for."""

    cdef bint settle_axis(self, uint64_t rank) noexcept nogil:
        """Pass an axis's exact values to `score`, and return what that does."""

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

    cdef void scan_tile(self) noexcept nogil:
        cdef Py_ssize_t column, left = self.columns
        cdef int effort = self.effort
        cdef bint complete
        self.given_up = False
        if not precedes(self.total, self.least_rank, &self.bar):
            return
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
                        return
                    self.live[column] = self.sift(column)
                    if complete:
                        self.settle(column)
                    if self.given_up:
                        return
                    left += self.live[column] != 0
            if effort == self.effort and self.n_leaders == 0:
                if left > self.columns // 4:
                    self.effort += 1
                elif left <= self.columns // 64 and self.effort:
                    self.effort -= 1
                    effort += 1
            effort += 1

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
                self.fill(self.keys + slot * self.pitch, self.rows + slot, stop - 1 - slot)
            side.filled = wanted
            thin(side, needed, again)
            self.proofs[c].planned = False
            complete &= side.used == side.size
        return complete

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

    cdef void settle(self, Py_ssize_t column) noexcept nogil:
        """Score a sorted column's live lanes, proving again after each that raises the bar."""
        cdef uint64_t rank
        while self.live[column] and not (self.given_up or self.stopped):
            self.identify(column * KEY_LANES + lowest_bit(self.live[column]), &rank)
            self.live[column] &= self.live[column] - 1
            if self.settle_axis(rank) and self.live[column]:
                self.live[column] = self.contenders(column, self.live[column])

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

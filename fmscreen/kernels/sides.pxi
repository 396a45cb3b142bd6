# One class's keys in a column, and the subset of them that is worth sorting.
#
# A proof holds on any subset of the rows, so two kinds of thinning are safe. Where a class far
# outnumbers the error budget, only its extremes matter. Where it is large and the budget leaves
# room, evenly spaced ranks of short sorted runs can each stand for the rows beside them.

cdef struct Side:
    Py_ssize_t size         # its rows, heaviest first
    const int64_t* weights
    const int64_t* running  # running[i] is the weight of the first i rows
    Py_ssize_t filled       # how many rows have keys
    Py_ssize_t group        # if not 0, only the extremes of each such group of rows are taken
    Py_ssize_t run          # if not 0, only spaced ranks of each such run are taken
    Py_ssize_t stands_for   # the rows at most, and as many at least, each key that is taken
    Py_ssize_t used         # how many keys are taken
    i16v* sorted            # those keys; it has room for `size`, up to a power of two
    i16v* keys              # every filled row's key, if weights are uneven


cdef void thin(Side* side, Py_ssize_t needed, bint exact) noexcept nogil:
    """Choose the keys to take, when `needed` wrong rows of this class make an axis lose."""
    cdef Py_ssize_t filled = side.filled, group = filled // (needed + needed // 2 + RUN // 2)
    # Spaced ranks lose about one part in `ranks`; that may take a quarter of the spare rows.
    cdef Py_ssize_t ranks = <Py_ssize_t>1 << sort_bits(4 * filled // max(filled - needed, 1))
    cdef Py_ssize_t spacing = <Py_ssize_t>1 << max(sort_bits(filled) - 10, 2)
    side.group, side.run, side.stands_for, side.used = 0, 0, 1, filled
    if not exact and group > 2:
        side.group, side.used = group, 2 * (filled // group)
    elif not exact and 3 * ranks * spacing <= filled:
        side.run, side.stands_for = ranks * spacing, spacing
        side.used = filled // side.run * (ranks - 1) + max(filled % side.run // spacing - 1, 0)
    pad_keys(side.sorted, side.used)


cdef inline i16v read_key(const i16v* key) noexcept nogil:
    prefetch(key + 2, 0, 2)  # two columns on
    return ordered(key[0])


cdef inline void gather(i16v* out, const i16v* keys, Py_ssize_t pitch,
                        Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = read_key(keys + i * pitch)


cdef void gather_runs(i16v* out, const i16v* keys, Py_ssize_t pitch,
                      Py_ssize_t count) noexcept nogil:
    """`gather` and `sort_runs` in one, so that sorting hides the wait for memory."""
    cdef Py_ssize_t whole = count // RUN * RUN, run
    cdef i16v v[16]
    for run in range(count // RUN):
        gather(v, keys + run * RUN * pitch, pitch, RUN)
        sort_run(out + run * RUN, v)
    gather(out + whole, keys + whole * pitch, pitch, count - whole)
    sort_runs(out + whole, count - whole)


cdef void take_keys(const Side* side, const i16v* keys, Py_ssize_t pitch) noexcept nogil:
    """Fill `sorted`, in sorted runs, from a column whose rows lie `pitch` apart."""
    cdef i16v* out = side.sorted
    cdef i16v* run = out + (<Py_ssize_t>1 << sort_bits(side.used))
    cdef Py_ssize_t i, count, first = 0, group = side.group
    cdef i16v key, least, most
    if group:
        for i in range(side.used // 2):
            least = most = read_key(keys + i * group * pitch)
            for first in range(i * group + 1, (i + 1) * group):
                key = read_key(keys + first * pitch)
                least = lesser[i16v](least, key)
                most = greater[i16v](most, key)
            out[2 * i] = least
            out[2 * i + 1] = most
    elif side.run:
        while first < side.filled:
            count = min(side.run, side.filled - first)
            pad_keys(run, count)
            gather_runs(run, keys + first * pitch, pitch, count)
            merge_runs(run, count)
            for i in range(1, count // side.stands_for):
                out[0] = run[i * side.stands_for]
                out += 1
            first += count
    if group or side.run:
        sort_runs(side.sorted, side.used)
    else:
        gather_runs(out, keys, pitch, side.used)

# Sorts every lane of a list of key vectors at once, with a bitonic network. It has no branches on
# the data, so its speed does not depend on ties, tails or labels.

cdef enum:
    RUN_BITS = RADIX_BITS
    RUN = 1 << RUN_BITS  # vectors sorted in registers
    LAST_KEY = 0x7FFF


cdef inline void order(i16v* v, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    cdef i16v a = v[low], b = v[high]
    v[low] = lesser[i16v](a, b)
    v[high] = greater[i16v](a, b)


cdef inline void merge_network(i16v* v, int bits, bint mirror) noexcept nogil:
    """Sort a bitonic sequence or, with `mirror`, two ascending halves."""
    cdef int level, pair, bit
    cdef Py_ssize_t at
    for level in range(bits):
        bit = bits - 1 - level
        for pair in range((1 << bits) // 2):
            at = insert_zero(pair, bit)
            order(v, at, at ^ ((1 << bits) - 1 if mirror and level == 0 else 1 << bit))


cdef inline void merge_four(i16v* v, int step) noexcept nogil:
    """Batcher's odd-even merge, of two sorted halves that lie `step` apart in `v`."""
    order(v, 0, 2 * step)
    order(v, step, 3 * step)
    order(v, step, 2 * step)


cdef inline void merge_eight(i16v* v, int step) noexcept nogil:
    cdef int i
    merge_four(v, 2 * step)
    merge_four(v + step, 2 * step)
    for i in range(3):
        order(v + step, 2 * i * step, (2 * i + 1) * step)


cdef inline void sort_run(i16v* out, i16v* v) noexcept nogil:
    """Sort the RUN keys in `v`, which are best held in registers, into `out`."""
    cdef int i
    for i in range(RUN // 2):
        order(v, 2 * i, 2 * i + 1)
    for i in range(RUN // 4):
        merge_four(v + 4 * i, 1)
    for i in range(RUN // 8):
        merge_eight(v + 8 * i, 1)
    if RUN == 16:
        merge_eight(v, 2)
        merge_eight(v + 1, 2)
        for i in range(7):
            order(v, 2 * i + 1, 2 * i + 2)
    for i in range(RUN):
        out[i] = v[i]


cdef inline void merge_pass(i16v* keys, Py_ssize_t stride, int bits, bint mirror) noexcept nogil:
    """The top `bits` levels of a merge of stride << bits keys."""
    cdef i16v v[16]
    cdef i16v* upper
    cdef Py_ssize_t i
    cdef int j
    for i in range(stride):
        upper = keys + (stride - 1 - i if mirror else i)
        for j in range(1 << bits):
            v[j] = (upper if j >> (bits - 1) else keys + i)[j * stride]
        merge_network(v, bits, mirror)
        for j in range(1 << bits):
            (upper if j >> (bits - 1) else keys + i)[j * stride] = v[j]


cdef inline void merge_top(i16v* keys, Py_ssize_t count, int bits, bint mirror) noexcept nogil:
    # Eight strided keys at most, since more would overflow one set of the cache.
    cdef int passes = (bits - RUN_BITS + 2) // 3, top = (bits - RUN_BITS + passes - 1) // passes
    cdef int inner = bits - top
    cdef Py_ssize_t stride = <Py_ssize_t>1 << inner, first = 0
    if top == 1:
        merge_pass(keys, stride, 1, mirror)
    elif top == 2:
        merge_pass(keys, stride, 2, mirror)
    else:
        merge_pass(keys, stride, 3, mirror)
    while first < min(count, <Py_ssize_t>1 << bits):
        if inner == RUN_BITS:
            merge_pass(keys + first, 1, RUN_BITS, False)
        else:
            finish_merge(keys + first, count - first, inner)
        first += stride


cdef void finish_merge(i16v* keys, Py_ssize_t count, int bits) noexcept nogil:
    merge_top(keys, count, bits, False)


cdef inline void merge_small(i16v* keys, Py_ssize_t count, int bits) noexcept nogil:
    cdef Py_ssize_t size = <Py_ssize_t>1 << bits, stop = min(count, size), first
    cdef int level
    for level in range(RUN_BITS + 1, RUN_BITS + 4):
        first = 0
        while first + (1 << level) // 2 < stop:
            merge_top(keys + first, stop - first, level, True)
            first += 1 << level


cdef void merge_block(i16v* keys, Py_ssize_t count, int bits) noexcept nogil:
    cdef Py_ssize_t half = <Py_ssize_t>1 << (bits - 1)
    if bits <= RUN_BITS + 3:
        merge_small(keys, count, bits)
        return
    merge_block(keys, count, bits - 1)
    if count > half:
        merge_block(keys + half, count - half, bits - 1)
        merge_top(keys, count, bits, True)


cdef inline int sort_bits(Py_ssize_t count) noexcept nogil:
    return highest_bit(max(count, <Py_ssize_t>RUN) - 1) + 1


cdef inline void pad_keys(i16v* keys, Py_ssize_t count) noexcept nogil:
    """Fill keys[count:] up to a power of two, as sorting needs, and leaves in place."""
    cdef Py_ssize_t i
    for i in range(count, <Py_ssize_t>1 << sort_bits(count)):
        keys[i] = zero_i16() + <int16_t>LAST_KEY


cdef void sort_runs(i16v* keys, Py_ssize_t count) noexcept nogil:
    cdef i16v v[16]
    cdef Py_ssize_t run
    cdef int i
    for run in range((count + RUN - 1) // RUN):
        for i in range(RUN):
            v[i] = keys[run * RUN + i]
        sort_run(keys + run * RUN, v)


cdef inline void merge_runs(i16v* keys, Py_ssize_t count) noexcept nogil:
    """Finish sorting padded keys whose every RUN is sorted."""
    merge_block(keys, count, sort_bits(count))

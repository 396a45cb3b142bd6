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


cdef inline void odd_even_merge(i16v* v, int bits) noexcept nogil:
    """Batcher's merge of every two neighbouring sorted runs into one of 2**bits."""
    cdef int level, i, step, size = 1 << bits
    for level in range(bits):
        step = size >> (level + 1)
        for i in range(RUN):
            if (i & step != 0) == (level != 0) and i % size + step < size:
                order(v, i, i + step)


cdef inline void sort_run(i16v* run) noexcept nogil:
    cdef i16v v[RUN]
    cdef int j
    for j in range(RUN):
        v[j] = run[j]
    odd_even_merge(v, 1)
    odd_even_merge(v, 2)
    odd_even_merge(v, 3)
    if RUN_BITS == 4:
        odd_even_merge(v, 4)
    for j in range(RUN):
        run[j] = v[j]


cdef inline void merge_pass(i16v* keys, Py_ssize_t count, Py_ssize_t stride, int bits,
                            bint mirror) noexcept nogil:
    """The top `bits` levels of a merge. keys[count], a LAST_KEY, stands for all that follow it."""
    cdef i16v v[16]
    cdef Py_ssize_t places[16]
    cdef Py_ssize_t i
    cdef int j
    for i in range(stride):
        for j in range(1 << bits):
            places[j] = j * stride + (stride - 1 - i if mirror and j >> (bits - 1) else i)
            places[j] = min(places[j], count)
            v[j] = keys[places[j]]
        merge_network(v, bits, mirror)
        for j in range(1 << bits):
            keys[places[j]] = v[j]


cdef inline void merge_top(i16v* keys, Py_ssize_t count, int bits, bint mirror) noexcept nogil:
    cdef int top = pass_bits(bits - RUN_BITS), inner = bits - top
    cdef Py_ssize_t stride = <Py_ssize_t>1 << inner, first = 0
    if top == 1:
        merge_pass(keys, count, stride, 1, mirror)
    elif top == 2:
        merge_pass(keys, count, stride, 2, mirror)
    elif top == 3:
        merge_pass(keys, count, stride, 3, mirror)
    else:
        merge_pass(keys, count, stride, RADIX_BITS, mirror)
    while first < min(count, <Py_ssize_t>1 << bits):
        if inner == RUN_BITS:
            merge_pass(keys + first, RUN, 1, RUN_BITS, False)
        else:
            finish_merge(keys + first, count - first, inner)
        first += stride


cdef void finish_merge(i16v* keys, Py_ssize_t count, int bits) noexcept nogil:
    merge_top(keys, count, bits, False)


cdef void sort_block(i16v* keys, Py_ssize_t count, int bits) noexcept nogil:
    cdef Py_ssize_t half = <Py_ssize_t>1 << (bits - 1)
    if bits == RUN_BITS:
        sort_run(keys)
        return
    sort_block(keys, count, bits - 1)
    if count > half:
        sort_block(keys + half, count - half, bits - 1)
        merge_top(keys, count, bits, True)


cdef inline void sort_keys(i16v* keys, Py_ssize_t count) noexcept nogil:
    """Sort keys[:count], which must have room for RUN more."""
    cdef Py_ssize_t padded = (count + RUN - 1) // RUN * RUN, i
    for i in range(count, padded + 1):
        keys[i] = zero_i16() + <int16_t>LAST_KEY
    sort_block(keys, padded, highest_bit(padded - 1) + 1)

# Gates on one block of states. An amplitude is two `lanes_t`, real then imaginary: vectors that
# hold several rows or, for states too large to hold side by side, plain doubles.

ctypedef fused lanes_t:
    f64v
    double

cdef enum:
    MAX_QUBITS = 40
    LEAF_BITS = 4    # qubits whose diagonal phases are tabulated
    BLOCK_BITS = 8   # qubits of a block that stays in the first-level cache


cdef inline lanes_t spread(const lanes_t* like, double value) noexcept nogil:
    if lanes_t is double:
        return value
    else:
        return zero_f64() + value


cdef inline void assign(lanes_t* out, double real, double imaginary) noexcept nogil:
    out[0] = spread(out, real)
    out[1] = spread(out, imaginary)


cdef inline void multiply(lanes_t* out, const lanes_t* a, const lanes_t* b,
                          bint conjugate) noexcept nogil:
    """out = a * b, or a * conj(b). `out` may be `a`."""
    cdef lanes_t ar = a[0], ai = a[1], br = b[0], bi = b[1]
    if conjugate:
        bi = -bi
    out[0] = ar * br - ai * bi
    out[1] = ar * bi + ai * br


cdef inline void mix(lanes_t* a, lanes_t* b, const lanes_t* m, bint real) noexcept nogil:
    """Apply the row-major 2 x 2 matrix `m` to the amplitudes `a` and `b`."""
    cdef lanes_t ar = a[0], ai = a[1], br = b[0], bi = b[1]
    if real:
        a[0] = m[0] * ar + m[2] * br
        a[1] = m[0] * ai + m[2] * bi
        b[0] = m[4] * ar + m[6] * br
        b[1] = m[4] * ai + m[6] * bi
    else:
        a[0] = m[0] * ar - m[1] * ai + m[2] * br - m[3] * bi
        a[1] = m[0] * ai + m[1] * ar + m[2] * bi + m[3] * br
        b[0] = m[4] * ar - m[5] * ai + m[6] * br - m[7] * bi
        b[1] = m[4] * ai + m[5] * ar + m[6] * bi + m[7] * br


cdef inline void turn_qubits(lanes_t* state, int bits, const int* qubits, const lanes_t* matrices,
                             int count, bint real) noexcept nogil:
    """Apply one-qubit gates to `count` (1 or 2) ascending qubits in a single pass."""
    cdef lanes_t m[16]
    cdef lanes_t v[8]
    cdef int low = qubits[0], high = qubits[count - 1], j
    cdef Py_ssize_t i, at
    cdef Py_ssize_t offsets[4]
    offsets[0] = 0
    offsets[1] = <Py_ssize_t>2 << low
    offsets[2] = <Py_ssize_t>2 << high
    offsets[3] = offsets[1] + offsets[2]
    for j in range(8 * count):
        m[j] = matrices[j]
    for i in range(<Py_ssize_t>1 << (bits - count)):
        at = insert_zero(i, low)
        at = 2 * (insert_zero(at, high) if count == 2 else at)
        for j in range(2 * count):
            v[2 * j] = state[at + offsets[j]]
            v[2 * j + 1] = state[at + offsets[j] + 1]
        mix(&v[0], &v[2], &m[0], real)
        if count == 2:
            mix(&v[4], &v[6], &m[0], real)
            mix(&v[0], &v[4], &m[8], real)
            mix(&v[2], &v[6], &m[8], real)
        for j in range(2 * count):
            state[at + offsets[j]] = v[2 * j]
            state[at + offsets[j] + 1] = v[2 * j + 1]


cdef void apply_layer(lanes_t* state, int bits, const int* qubits, const lanes_t* matrices,
                      const bint* real, int count) noexcept nogil:
    """One-qubit gates on ascending qubits: the highest two, then the rest block by block."""
    cdef int rest = max(count - 2, 0), inner
    cdef Py_ssize_t block
    if count == 0:
        return
    if count == 1 and real[0]:
        turn_qubits(state, bits, qubits, matrices, 1, True)
    elif count == 1:
        turn_qubits(state, bits, qubits, matrices, 1, False)
    elif real[rest] and real[rest + 1]:
        turn_qubits(state, bits, qubits + rest, matrices + 8 * rest, 2, True)
    else:
        turn_qubits(state, bits, qubits + rest, matrices + 8 * rest, 2, False)
    if rest:
        inner = min(bits, max(qubits[rest - 1] + 1, <int>BLOCK_BITS))
        for block in range(<Py_ssize_t>1 << (bits - inner)):
            apply_layer(state + (2 * block << inner), inner, qubits, matrices, real, rest)


cdef void write_product(lanes_t* state, int bits, const int* qubits, const lanes_t* matrices,
                        int count) noexcept nogil:
    """The state that a layer makes of state[0] times |0...0>."""
    cdef int qubit, gate = 0
    cdef Py_ssize_t k, size
    cdef lanes_t zero[2]
    cdef lanes_t one[2]
    for qubit in range(bits):
        size = <Py_ssize_t>1 << qubit
        assign(&zero[0], 1, 0)
        assign(&one[0], 0, 0)
        if gate < count and qubits[gate] == qubit:
            for k in range(2):
                zero[k] = matrices[8 * gate + k]
                one[k] = matrices[8 * gate + 4 + k]
            gate += 1
        for k in range(size):
            multiply(state + 2 * (size + k), state + 2 * k, &one[0], False)
            multiply(state + 2 * k, state + 2 * k, &zero[0], False)


cdef inline void apply_parity(lanes_t* state, int bits, uint64_t mask,
                              const lanes_t* phase) noexcept nogil:
    """Multiply by `phase` where the masked bits have even parity, else by its conjugate."""
    cdef lanes_t both[4]
    cdef Py_ssize_t k
    both[0] = both[2] = phase[0]
    both[1] = phase[1]
    both[3] = -phase[1]
    for k in range(<Py_ssize_t>1 << bits):
        multiply(state + 2 * k, state + 2 * k, &both[2 * parity(k & mask)], False)


cdef inline void apply_leaf(lanes_t* state, int bits, const lanes_t* fields,
                            const lanes_t* leaf) noexcept nogil:
    cdef lanes_t table[2 << LEAF_BITS]
    cdef int qubit, k
    table[0] = fields[2 * bits]
    table[1] = fields[2 * bits + 1]
    for qubit in range(bits):
        for k in range(1 << qubit):
            multiply(&table[2 * (k + (1 << qubit))], &table[2 * k], fields + 2 * qubit, True)
            multiply(&table[2 * k], &table[2 * k], fields + 2 * qubit, False)
    for k in range(1 << bits):
        multiply(&table[2 * k], &table[2 * k], leaf + 2 * k, False)
        multiply(state + 2 * k, state + 2 * k, &table[2 * k], False)


cdef void apply_quadratic(lanes_t* state, int bits, const lanes_t* fields, const lanes_t* pairs,
                          const uint64_t* linked, const lanes_t* leaf) noexcept nogil:
    """Any number of Z and ZZ rotations in one pass, by fixing one bit at a time from the top.

    fields[q] is the phase that a zero on qubit q adds, given the bits fixed so far, and
    fields[bits] their own phase. pairs[high][low] is set where linked[high] has bit `low`.
    `leaf` tabulates the pairs among the lowest LEAF_BITS qubits.
    """
    cdef lanes_t inner[2 * MAX_QUBITS]
    cdef int top = bits - 1, bit, low
    if bits == LEAF_BITS:
        apply_leaf(state, LEAF_BITS, fields, leaf)
    elif bits < LEAF_BITS:
        apply_leaf(state, bits, fields, leaf)
    else:
        for bit in range(2):
            multiply(&inner[2 * top], fields + 2 * bits, fields + 2 * top, bit)
            for low in range(top):
                if linked[top] >> low & 1:
                    multiply(&inner[2 * low], fields + 2 * low, pairs + top * top - top + 2 * low,
                             bit)
                else:
                    inner[2 * low] = fields[2 * low]
                    inner[2 * low + 1] = fields[2 * low + 1]
            apply_quadratic(state + (<Py_ssize_t>2 * bit << top), top, &inner[0], pairs, linked,
                            leaf)


cdef void apply_permutation(lanes_t* out, const lanes_t* state, int bits,
                            const uint64_t* steps) noexcept nogil:
    """A run of CX and SWAP gates. Carrying into bit b moves the source index by steps[b]."""
    cdef Py_ssize_t k
    cdef uint64_t source = 0
    for k in range(<Py_ssize_t>1 << bits):
        if k:
            source ^= steps[lowest_bit(k)]
        out[2 * k] = state[2 * source]
        out[2 * k + 1] = state[2 * source + 1]


cdef void apply_dense(lanes_t* state, int bits, const double* matrix, uint64_t targets,
                      uint64_t controls, lanes_t* held) noexcept nogil:
    """A constant matrix on the target qubits, lowest first, where every control is 1.

    `matrix` holds each row's count of non-zero entries, then their (column, real, imaginary).
    """
    cdef uint64_t free = ((<uint64_t>1 << bits) - 1) & ~(targets | controls), rest = 0, part = 0
    cdef Py_ssize_t size = <Py_ssize_t>1 << popcount(targets), row, column
    cdef lanes_t re, im
    cdef lanes_t* at
    cdef const double* entry
    for _ in range(<Py_ssize_t>1 << popcount(free)):
        at = state + 2 * (rest | controls)
        for column in range(size):
            held[2 * column] = at[2 * part]
            held[2 * column + 1] = at[2 * part + 1]
            part = (part - targets) & targets  # the next subset, wrapping round to none
        entry = matrix + size
        for row in range(size):
            re = im = spread(held, 0)
            for _ in range(<int>matrix[row]):
                column = <int>entry[0]
                re = re + (held[2 * column] * entry[1] - held[2 * column + 1] * entry[2])
                im = im + (held[2 * column] * entry[2] + held[2 * column + 1] * entry[1])
                entry += 3
            at[2 * part] = re
            at[2 * part + 1] = im
            part = (part - targets) & targets
        rest = (rest - free) & free

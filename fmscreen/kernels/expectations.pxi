# Pauli expectations one axis at a time, in double precision. Certificates rest on these values.

cdef enum:
    ROWS_AT_ONCE = 4
    INDEX_BITS = 58  # the bits of an axis index; the scan keeps its weight above them


cdef inline void add_products(const f64v** rows, f64v* sums, Py_ssize_t count, Py_ssize_t partner,
                              uint64_t block_z, int flip) noexcept nogil:
    """The terms at k and k ^ x are equal, so half of them will do if they lie in two vectors."""
    cdef int pivot = highest_bit(partner) if partner else 62, j
    cdef Py_ssize_t i, at
    cdef double[2] signs = [1.0, -1.0]
    for i in range(count // 2 if partner else count):
        at = insert_zero(i, pivot)
        for j in range(ROWS_AT_ONCE):
            sums[j] = sums[j] + (rows[j][at] * signs[parity(at & block_z)]) * xor_lanes_f64(
                rows[j][at ^ partner], flip)


cdef void axis_values(const double* states, Py_ssize_t width, Py_ssize_t n_rows, uint64_t index,
                      double* out) noexcept nogil:
    """<state|P|state> for each row, where P has this index, X-mask x and Z-mask z.

    A row is `width` doubles, at least one vector. With w[k] = conj(state[k ^ x]) * state[k], the
    value is a signed sum of Re w when P has an even number of Y, and of Im w when odd.
    """
    cdef uint64_t z = even_bits(index >> 1), x = even_bits(index) ^ z
    cdef int n_y = popcount(x & z), odd = n_y & 1, lane, j
    cdef int flip = (2 * x + odd) % F64_LANES
    cdef Py_ssize_t partner = 2 * x // F64_LANES, count = width // F64_LANES, first = 0
    cdef uint64_t block_z = 2 * z // F64_LANES
    cdef double[2] signs = [1.0, -1.0]
    cdef f64v factors
    cdef f64v sums[ROWS_AT_ONCE]
    cdef const f64v* rows[ROWS_AT_ONCE]
    for lane in range(F64_LANES):
        (<double*>&factors)[lane] = (2 if partner else 1) * signs[
            (parity(lane // 2 & z) + (odd & lane) + n_y // 2) & 1]
    while first < n_rows:
        for j in range(ROWS_AT_ONCE):
            rows[j] = <const f64v*>(states + min(first + j, n_rows - 1) * width)
            sums[j] = zero_f64()
        # A constant shuffle is one instruction. Before AVX-512, any other is several.
        if flip == 0:
            add_products(rows, sums, count, partner, block_z, 0)
        elif flip == 1:
            add_products(rows, sums, count, partner, block_z, 1)
        elif flip == 2:
            add_products(rows, sums, count, partner, block_z, 2)
        elif flip == 3:
            add_products(rows, sums, count, partner, block_z, 3)
        else:
            add_products(rows, sums, count, partner, block_z, flip)
        for j in range(ROWS_AT_ONCE):
            sums[j] = sums[j] * factors
            for lane in range(lowest_bit(F64_LANES)):
                sums[j] = sums[j] + xor_lanes_f64(sums[j], 1 << lane)
            out[min(first + j, n_rows - 1)] = lane_f64(sums[j], 0)
        first += ROWS_AT_ONCE


def expectations(const double[:, ::1] states, const uint64_t[::1] axes, double[:, ::1] out):
    """Fill out[axis, row]."""
    cdef Py_ssize_t n_rows = states.shape[0], width = states.shape[1], first = 0, axis
    cdef Py_ssize_t cached = max(<Py_ssize_t>ROWS_AT_ONCE, 32768 // width)
    with nogil:
        while first < n_rows:
            for axis in range(axes.shape[0]):
                axis_values(&states[first, 0], width, min(cached, n_rows - first), axes[axis],
                            &out[axis, first])
            first += cached


cdef inline uint64_t pauli_index(uint64_t x, uint64_t z) noexcept nogil:
    """The index of fmscreen.maps.axes: a base-4 digit a qubit, with I, X, Y, Z as 0 to 3."""
    cdef uint64_t index = 0, rest = x | z
    cdef int qubit
    while rest:
        qubit = lowest_bit(rest)
        rest &= rest - 1
        index |= (((x ^ z) >> qubit & 1) | (z >> qubit & 1) << 1) << 2 * qubit
    return index


cdef inline uint64_t even_bits(uint64_t index) noexcept nogil:
    cdef uint64_t bits = 0
    cdef int qubit
    for qubit in range(INDEX_BITS // 2):
        bits |= (index >> 2 * qubit & 1) << qubit
    return bits

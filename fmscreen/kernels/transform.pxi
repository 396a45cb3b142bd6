# One state's expectations on a whole tile of axes, by Walsh-Hadamard transform.
#
# With w[k] = conj(state[k ^ x]) * state[k], the transform of Re w + Im w over k gives, up to sign,
# the expectation for X-mask x and every Z-mask. Lanes hold consecutive X-masks, so the transform
# needs no shuffles. Since w[k ^ x] = conj(w[k]), a tile whose masks share a set bit (the pivot)
# splits into two of half the size: Re w gives the axes with an even number of Y, Im w the odd.

cdef enum Part:
    EVEN, ODD, WHOLE


cdef inline void butterflies(real_v* v, int bits) noexcept nogil:
    cdef int level, pair
    cdef Py_ssize_t at
    cdef real_v a, b
    for level in range(bits):
        for pair in range((1 << bits) // 2):
            at = insert_zero(pair, level)
            a = v[at]
            b = v[at + (1 << level)]
            v[at] = a + b
            v[at + (1 << level)] = a - b


cdef struct Tile:
    const void* state   # `plane` vectors of real parts, then the imaginary ones
    Py_ssize_t plane
    Py_ssize_t ahead    # bytes from `state` to the state that comes next
    Py_ssize_t partner  # the first X-mask, over the lane count
    Part part


cdef inline void strided_pass(real_v* values, Py_ssize_t stride, Py_ssize_t pitch, int bits,
                              i16v* keys) noexcept nogil:
    """The levels across 2**bits blocks that start `pitch` apart: in place, or into `keys`."""
    cdef real_v v[16]
    cdef Py_ssize_t i, columns = (1 << bits) // (2 if real_v is f32v else 4)
    cdef int j
    for i in range(stride):
        for j in range(1 << bits):
            v[j] = values[i + j * pitch]
        butterflies(&v[0], bits)
        if pitch != stride:
            pack_all(keys + i * columns, &v[0], columns)
        else:
            for j in range(1 << bits):
                values[i + j * pitch] = v[j]


cdef inline void product_pass(real_v* out, const real_v* own, const real_v* partner,
                              Py_ssize_t plane, Part part) noexcept nogil:
    """The products for one vector of amplitudes, transformed over that vector's bits."""
    cdef real_v v[16]
    cdef real_v re = partner[0], im = partner[plane]
    cdef int j, lanes = F32_LANES if real_v is f32v else F64_LANES
    cdef const real_v* first = own
    cdef const real_v* second = own + plane
    if part == ODD:
        re, im = -im, re
    elif part == WHOLE:
        re, im = re - im, re + im
    for j in range(lanes):
        if real_v is f32v:
            v[j] = (xor_lanes_f32(re, j) * (<const float*>first)[j]
                    + xor_lanes_f32(im, j) * (<const float*>second)[j])
        else:
            v[j] = (xor_lanes_f64(re, j) * (<const double*>first)[j]
                    + xor_lanes_f64(im, j) * (<const double*>second)[j])
    butterflies(&v[0], lowest_bit(lanes))
    for j in range(lanes):
        out[j] = v[j]


cdef inline void transform_blocks(real_v* out, int bits, int top, Py_ssize_t first,
                                  const Tile* tile, i16v* keys, bint last) noexcept nogil:
    """Transform 2**bits amplitude vectors from `first`: each of 2**top blocks, then across them."""
    cdef int lanes = F32_LANES if real_v is f32v else F64_LANES, inner = bits - top, half
    cdef int pivot = 62 if tile.part == WHOLE else highest_bit(tile.partner)
    # One spare vector keeps the last pass's blocks out of each other's cache sets.
    cdef Py_ssize_t j, at, stride = <Py_ssize_t>lanes << inner, pitch = stride + last
    cdef const real_v* state = <const real_v*>tile.state
    cdef const real_v* following = <const real_v*>(<const char*>tile.state + tile.ahead)
    for j in range(1 << top):
        if inner:
            transform_inner(out + j * pitch, inner, first + (j << inner), tile)
            continue
        at = insert_zero(first + j, pivot)
        for half in range(2):
            prefetch(following + half * tile.plane + at, 0, 2)
            prefetch(following + half * tile.plane + (at ^ tile.partner), 0, 2)
        product_pass(out + j * pitch, state + at, state + (at ^ tile.partner), tile.plane,
                     tile.part)
    if top == 1:
        strided_pass(out, stride, pitch, 1, keys)
    elif top == 2:
        strided_pass(out, stride, pitch, 2, keys)
    elif top == 3:
        strided_pass(out, stride, pitch, 3, keys)
    elif top == 4:
        strided_pass(out, stride, pitch, 4, keys)


cdef void transform_inner(real_v* out, int bits, Py_ssize_t first, const Tile* tile) noexcept nogil:
    transform_blocks(out, bits, pass_bits(bits), first, tile, NULL, False)


cdef inline int packing_bits(int bits, bint single) noexcept nogil:
    """The levels of the last pass, or 0 if it would hold too few vectors to pack a column."""
    return pass_bits(bits) if bits >= 2 - single else 0


cdef void transform(i16v* keys, real_v* work, int bits, const Tile* tile) noexcept nogil:
    """One state's keys, for 2**bits amplitude vectors. A half tile's values come out halved."""
    cdef int lanes = F32_LANES if real_v is f32v else F64_LANES
    cdef int top = packing_bits(bits, real_v is f32v)
    if top:
        transform_blocks(work, bits, top, 0, tile, keys, True)
    else:
        transform_blocks(work, bits, bits, 0, tile, NULL, False)
        pack_all(keys, work, (lanes << bits) * lanes // KEY_LANES)


cdef inline uint64_t packed_z(Py_ssize_t place, int bits, bint single) noexcept nogil:
    """Which output of the transform is the vector at this place in its keys."""
    cdef int top = packing_bits(bits, single), lanes = F32_LANES if single else F64_LANES
    return (place & ((1 << top) - 1)) * (<Py_ssize_t>lanes << (bits - top)) + (place >> top)


cdef inline double transform_error(int n_qubits, bint single, Part part) noexcept nogil:
    """The most that a transformed value can differ from `axis_values`, for a state of norm 1.

    Each term meets at most n + 5 roundings, and the terms' sizes add up to at most 1 in a half
    tile and sqrt(2) in a whole one. The direct sum meets one rounding for each of its terms.
    """
    cdef double unit = 2.0 ** -53, sizes = 1.43 if part == WHOLE else 1.01
    return sizes * (n_qubits + 5) * (2.0 ** -24 if single else unit) + (1 << n_qubits) * unit


cdef inline void split_planes(real_v* out, const double* state, Py_ssize_t size) noexcept nogil:
    """Real parts, then imaginary. What would multiply to a (slow) subnormal float is dropped."""
    cdef const f64v* v = <const f64v*>state
    cdef Py_ssize_t plane = size // (F32_LANES if real_v is f32v else F64_LANES), k
    cdef f32v value
    cdef int part
    for k in range(plane):
        for part in range(2):
            if real_v is f32v:
                value = narrow(alternate(v[4 * k], v[4 * k + 1], part),
                               alternate(v[4 * k + 2], v[4 * k + 3], part))
                out[part * plane + k] = <f32v>(
                    <i32v>value & ~at_most_f32(<f32v>(<i32v>value & 0x7FFFFFFF), <float>1e-15))
            else:
                out[part * plane + k] = alternate(v[2 * k], v[2 * k + 1], part)


def single_planes(const double[:, ::1] states):
    """The float32 copy of `states` that the scan reads, and whether every state is real."""
    cdef Py_ssize_t n_rows = states.shape[0], size = states.shape[1] // 2, row, k
    cdef list owner = []
    cdef float* planes = <float*>reserve(owner, 2 * n_rows * size * sizeof(float))
    cdef const unsigned char[::1] block = owner[0]
    cdef Py_ssize_t offset = <unsigned char*>planes - &block[0]
    cdef bint real = True
    with nogil:
        for row in range(n_rows):
            split_planes(<f32v*>(planes + 2 * row * size), &states[row, 0], size)
            for k in range(size if real else 0):
                real &= states[row, 2 * k + 1] == 0
    return owner[0][offset:offset + 8 * n_rows * size].view(np.float32), real

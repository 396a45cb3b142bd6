# One state's expectations on a whole tile of axes, by Walsh-Hadamard transform.
#
# With w[k] = conj(state[k ^ x]) * state[k], the transform of Re w + Im w over k gives, up to sign,
# the expectation for X-mask x and every Z-mask. Lanes hold consecutive X-masks, so the transform
# needs no shuffles. Since w[k ^ x] = conj(w[k]), a tile whose masks share a set bit (the pivot)
# splits into two of half the size: Re w gives the axes with an even number of Y, Im w the odd.

ctypedef fused real_v:
    f32v
    f64v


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


cdef inline void strided_pass(real_v* values, Py_ssize_t stride, int bits) noexcept nogil:
    cdef real_v v[16]
    cdef Py_ssize_t i
    cdef int j
    for i in range(stride):
        for j in range(1 << bits):
            v[j] = values[i + j * stride]
        butterflies(&v[0], bits)
        for j in range(1 << bits):
            values[i + j * stride] = v[j]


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
            v[j] = (xor_lanes[f32v](re, j) * (<const float*>first)[j]
                    + xor_lanes[f32v](im, j) * (<const float*>second)[j])
        else:
            v[j] = (xor_lanes[f64v](re, j) * (<const double*>first)[j]
                    + xor_lanes[f64v](im, j) * (<const double*>second)[j])
    butterflies(&v[0], lowest_bit(lanes))
    for j in range(lanes):
        out[j] = v[j]


cdef void transform(real_v* out, int bits, const real_v* state, Py_ssize_t plane, Py_ssize_t first,
                    Py_ssize_t partner, Part part) noexcept nogil:
    """Fill out[:2**bits * lanes], from amplitude vectors `first` onward, depth first.

    `state` holds `plane` vectors of real parts, then the imaginary ones. `partner` is the tile's
    first X-mask over the lane count. A half tile's values come out halved.
    """
    cdef int lanes = F32_LANES if real_v is f32v else F64_LANES
    cdef int pivot = 62 if part == WHOLE else highest_bit(partner)
    cdef int top = pass_bits(bits) if bits else 0, inner = bits - top
    cdef Py_ssize_t j, at, stride = <Py_ssize_t>lanes << inner
    for j in range(1 << top):
        if inner:
            transform(out + j * stride, inner, state, plane, first + (j << inner), partner, part)
        else:
            at = insert_zero(first + j, pivot)
            product_pass(out + j * stride, state + at, state + (at ^ partner), plane, part)
    if top == 1:
        strided_pass(out, stride, 1)
    elif top == 2:
        strided_pass(out, stride, 2)
    elif top == 3:
        strided_pass(out, stride, 3)
    elif top == 4:
        strided_pass(out, stride, 4)


cdef inline double transform_error(int n_qubits, bint single) noexcept nogil:
    """The most that a transformed value can differ from `axis_values`, for a state of norm 1.

    Each term meets at most n + 6 roundings, and the terms' sizes add up to at most sqrt(2).
    The direct sum meets one rounding for each of its terms.
    """
    cdef double unit = 2.0 ** -53
    return 1.5 * (n_qubits + 6) * (2.0 ** -24 if single else unit) + 2.0 ** n_qubits * unit


ctypedef fused real_t:
    float
    double


cdef inline void split_planes(real_t* out, const double* state, Py_ssize_t size) noexcept nogil:
    """Real parts, then imaginary. What would multiply to a (slow) subnormal float is dropped."""
    cdef Py_ssize_t k
    for k in range(size):
        out[k] = <real_t>state[2 * k]
        out[size + k] = <real_t>state[2 * k + 1]
    if real_t is float:
        for k in range(2 * size):
            out[k] = out[k] * (out[k] > <float>1e-15 or out[k] < <float>-1e-15)


def single_planes(const double[:, ::1] states):
    """The float32 copy of `states` that the scan reads, and whether every state is real."""
    cdef Py_ssize_t n_rows = states.shape[0], size = states.shape[1] // 2, row, k
    cdef list owner = []
    cdef float* planes = <float*>reserve(owner, 2 * n_rows * size * sizeof(float))
    cdef bint real = True
    cdef uintptr_t offset = <uintptr_t>planes - <uintptr_t>owner[0].ctypes.data
    with nogil:
        for row in range(n_rows):
            split_planes(planes + 2 * row * size, &states[row, 0], size)
            for k in range(size if real else 0):
                real &= states[row, 2 * k + 1] == 0
    return owner[0][offset:offset + 8 * n_rows * size].view(np.float32), real

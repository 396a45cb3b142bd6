# Soft-margin SVMs on a ready kernel, by sequential minimal optimisation with the second-order
# choice of pairs (Fan, Chen and Lin, 2005). Cross-validation solves hundreds on one kernel, so a
# row is left out by a weight of zero, and each C starts from the one before.

from libc.math cimport INFINITY
from libc.stdlib cimport free, malloc

cdef extern from "vectors.h" nogil:
    f32v zero_f32 "f32v"()
    i32v no_more "at_most"(f32v a, f32v b)
    float lane_f32 "lane"(f32v v, int i)
    int32_t lane_i32 "lane"(i32v v, int i)

cdef float SVM_TOLERANCE = 1e-3  # libsvm's
cdef float FLATTEST = 1e-9  # stands in for the curvature between two equal rows


cdef struct Machine:
    Py_ssize_t size, n_vectors
    float* kernel  # its rows are padded to whole vectors
    float* diagonal
    float* slopes  # each row's label, less its decision value without the intercept
    float* may_rise  # 0, or minus infinity for a coefficient at its upper bound
    float* may_fall  # 0, or infinity for one at its lower bound
    int32_t* places
    double* coefficients
    double* lower
    double* upper
    float highest  # of the slopes of the rows that may rise
    float lowest  # of those that may fall; at the optimum, it is no less


cdef Py_ssize_t machine_bytes(Py_ssize_t size) noexcept nogil:
    return 4 * (size + F32_LANES) * (size + 11) + 64


cdef void lay_out(Machine* m, void* memory, Py_ssize_t size) noexcept nogil:
    """With padding that is never chosen."""
    cdef Py_ssize_t row, other, padded = (size + F32_LANES - 1) // F32_LANES * F32_LANES
    m.size, m.n_vectors = size, padded // F32_LANES
    m.kernel = <float*>((<uintptr_t>memory + 63) // 64 * 64)
    m.diagonal = m.kernel + padded * size
    m.slopes, m.may_rise = m.diagonal + padded, m.diagonal + 2 * padded
    m.may_fall, m.places = m.diagonal + 3 * padded, <int32_t*>m.diagonal + 4 * padded
    m.coefficients = <double*>(m.diagonal + 5 * padded)
    m.lower, m.upper = m.coefficients + size, m.coefficients + 2 * size
    for row in range(padded):
        m.diagonal[row], m.slopes[row], m.places[row] = 0, 0, row
        m.may_rise[row], m.may_fall[row] = -INFINITY, INFINITY
    for row in range(size):
        for other in range(size, padded):
            m.kernel[row * padded + other] = 0


cdef inline f32v unfused(f32v product) noexcept nogil:
    """Keeps a product out of a fused multiply-add, so that every processor rounds alike."""
    cdef float nothing = -INFINITY
    return greater(product, zero_f32() + nothing)


cdef inline Py_ssize_t first_greatest(f32v values, i32v places, float* greatest) noexcept nogil:
    cdef int lane
    cdef Py_ssize_t place = lane_i32(places, 0)
    greatest[0] = lane_f32(values, 0)
    for lane in range(1, F32_LANES):
        if lane_f32(values, lane) > greatest[0] or (
            lane_f32(values, lane) == greatest[0] and lane_i32(places, lane) < place
        ):
            greatest[0], place = lane_f32(values, lane), lane_i32(places, lane)
    return place


cdef inline void mark_room(Machine* m, Py_ssize_t row) noexcept nogil:
    m.may_rise[row] = 0 if m.coefficients[row] < m.upper[row] else -INFINITY
    m.may_fall[row] = 0 if m.coefficients[row] > m.lower[row] else INFINITY


cdef inline bint solved(Machine* m) noexcept nogil:
    return not m.highest - m.lowest >= SVM_TOLERANCE


cdef int64_t descend(Machine* m, int64_t most_steps) noexcept nogil:
    """Improves pairs of coefficients until none can be, and returns the steps taken."""
    cdef Py_ssize_t v, i = 0, j = 0
    cdef int64_t taken
    cdef float step = 0, highest = 0, lowest = 0, gain, curvature, own, nothing = -INFINITY
    cdef double room
    cdef f32v* slopes = <f32v*>m.slopes
    cdef const f32v* of_i
    cdef const f32v* of_j
    cdef f32v slope, best, least, value
    cdef f32v floor = zero_f32() + nothing, flattest = zero_f32() + FLATTEST
    cdef i32v where
    for taken in range(most_steps + 1):
        of_i, of_j = <f32v*>m.kernel + i * m.n_vectors, <f32v*>m.kernel + j * m.n_vectors
        best, least, where = floor, -floor, zero_i32()
        for v in range(m.n_vectors):
            slope = slopes[v] - unfused((of_i[v] - of_j[v]) * step)
            slopes[v] = slope
            value = slope + (<f32v*>m.may_rise)[v]
            where = choose_i32(no_more(value, best), where, (<i32v*>m.places)[v])
            best = greater(best, value)
            least = lesser(least, slope + (<f32v*>m.may_fall)[v])
        i = first_greatest(best, where, &highest)
        first_greatest(-least, where, &lowest)
        m.highest, m.lowest = highest, -lowest
        if solved(m) or taken == most_steps:
            return taken
        of_i, own = <f32v*>m.kernel + i * m.n_vectors, m.diagonal[i]
        best, where = floor, zero_i32()
        for v in range(m.n_vectors):
            slope = greater(highest - (slopes[v] + (<f32v*>m.may_fall)[v]), zero_f32())
            value = ((<f32v*>m.diagonal)[v] - of_i[v]) + (own - of_i[v])
            value = slope * slope / greater(value, flattest)
            where = choose_i32(no_more(value, best), where, (<i32v*>m.places)[v])
            best = greater(best, value)
        j = first_greatest(best, where, &gain)
        curvature = (m.diagonal[j] - (<float*>of_i)[j]) + (own - (<float*>of_i)[j])
        room = min(m.upper[i] - m.coefficients[i], m.coefficients[j] - m.lower[j])
        room = min(room, <double>(highest - m.slopes[j]) / max(curvature, FLATTEST))
        m.coefficients[i] = (
            m.upper[i] if room == m.upper[i] - m.coefficients[i] else m.coefficients[i] + room
        )
        m.coefficients[j] = (
            m.lower[j] if room == m.coefficients[j] - m.lower[j] else m.coefficients[j] - room
        )
        mark_room(m, i)
        mark_room(m, j)
        step = <float>room
    return most_steps


cdef int64_t optimise(Machine* m, int64_t most_steps) noexcept nogil:
    """`descend`, with spells on the few rows that are not settled at a bound."""
    cdef int64_t taken = 0
    while True:
        taken += descend(m, min(most_steps - taken, 50 + m.size // 2))
        if solved(m) or taken >= most_steps:
            return taken
        if m.size > 64:
            taken += optimise_unsettled(m, min(most_steps - taken, 4 * m.size))


cdef inline bint unsettled(Machine* m, Py_ssize_t row) noexcept nogil:
    cdef float slope = m.slopes[row]
    return slope + m.may_rise[row] >= m.lowest or slope + m.may_fall[row] <= m.highest


cdef int64_t optimise_unsettled(Machine* m, int64_t most_steps) noexcept nogil:
    cdef Machine few
    cdef Py_ssize_t v, row, place, other, size = 0
    cdef int64_t taken
    cdef float change
    cdef float* whole
    for row in range(m.size):
        size += unsettled(m, row)
    if 2 * size > m.size:
        return 0
    cdef Py_ssize_t* rows = <Py_ssize_t*>malloc(8 * size + machine_bytes(size))
    if not rows:
        return 0
    lay_out(&few, rows + size, size)
    place = 0
    for row in range(m.size):
        if unsettled(m, row):
            rows[place] = row
            place += 1
    for place in range(size):
        row = rows[place]
        whole = m.kernel + row * m.n_vectors * F32_LANES
        for other in range(size):
            few.kernel[place * few.n_vectors * F32_LANES + other] = whole[rows[other]]
        few.diagonal[place], few.slopes[place] = m.diagonal[row], m.slopes[row]
        few.lower[place], few.upper[place] = m.lower[row], m.upper[row]
        few.coefficients[place] = m.coefficients[row]
        mark_room(&few, place)
    taken = optimise(&few, most_steps)
    for place in range(size):
        row = rows[place]
        if few.coefficients[place] != m.coefficients[row]:
            change = <float>(few.coefficients[place] - m.coefficients[row])
            m.coefficients[row] = few.coefficients[place]
            mark_room(m, row)
            for v in range(m.n_vectors):
                (<f32v*>m.slopes)[v] -= unfused((<f32v*>m.kernel)[row * m.n_vectors + v] * change)
    free(rows)
    return taken


cdef double intercept_of(Machine* m) noexcept nogil:
    cdef Py_ssize_t row, n_free = 0
    cdef double total = 0
    for row in range(m.size):
        if m.lower[row] < m.coefficients[row] < m.upper[row]:
            total += m.slopes[row]
            n_free += 1
    if n_free:
        return total / n_free
    if m.highest == -INFINITY or m.lowest == INFINITY:  # there is one class, or none
        return (m.highest > -INFINITY) - <double>(m.lowest < INFINITY)
    return (<double>m.highest + m.lowest) / 2


def fit_machines(
    const double[:, ::1] kernel,
    const Py_ssize_t[::1] rows,
    const double[::1] signs,
    const double[:, ::1] weights,
    const double[::1] values,
    int64_t most_steps,
):
    """An SVM on these `rows` of the kernel, for each row of `weights` and each rising value of C.

    Returns their signed dual coefficients (weights, values, rows) and intercepts (weights, values).
    """
    cdef list owner = []
    cdef Machine m
    cdef Py_ssize_t row, other, problem, place, size = rows.shape[0]
    cdef double bound, offset = kernel[rows[0], rows[0]]
    coefficients = np.empty((weights.shape[0], values.shape[0], size))
    intercepts = np.empty((weights.shape[0], values.shape[0]))
    cdef double[:, :, ::1] all_coefficients = coefficients
    cdef double[:, ::1] all_intercepts = intercepts
    cdef float* packed
    lay_out(&m, reserve(owner, machine_bytes(size)), size)
    with nogil:
        # A constant changes no machine. Without it, a nearly constant kernel keeps its digits.
        for row in range(size):
            packed = m.kernel + row * m.n_vectors * F32_LANES
            for other in range(size):
                packed[other] = <float>(kernel[rows[row], rows[other]] - offset)
            m.diagonal[row] = packed[row]
        for problem in range(weights.shape[0]):
            for row in range(size):
                m.slopes[row], m.coefficients[row] = signs[row], 0
            for place in range(values.shape[0]):
                if size > 500:
                    with gil:
                        checkpoint()
                for row in range(size):
                    bound = signs[row] * weights[problem, row] * values[place]
                    m.lower[row], m.upper[row] = min(bound, 0), max(bound, 0)
                    mark_room(&m, row)
                optimise(&m, most_steps)
                all_intercepts[problem, place] = intercept_of(&m)
                for row in range(size):
                    all_coefficients[problem, place, row] = m.coefficients[row]
    return coefficients, intercepts

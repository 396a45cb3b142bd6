# The fidelity kernel in single precision, for a glance at a circuit. Lanes hold columns.

cdef enum:
    TILE_ROWS = 4 + 4 * (VECTOR_BYTES // 64)  # whose sums fit in the registers


def rough_fidelities(const double[:, ::1] states):
    """Squared overlaps on and above the diagonal. What lies below it has no meaning."""
    cdef Py_ssize_t n_rows = states.shape[0], width = states.shape[1]
    cdef Py_ssize_t n_blocks = (n_rows + F32_LANES - 1) // F32_LANES, block, tile, row, k, lane
    cdef float[:, ::1] out = np.empty((n_rows, n_rows), np.float32)
    cdef float[:, ::1] rows = np.zeros((n_blocks * F32_LANES, width), np.float32)
    cdef list owner = []
    cdef f32v* columns = <f32v*>reserve(owner, width * sizeof(f32v))
    cdef f32v squares[TILE_ROWS]
    cdef Py_ssize_t first, count
    with nogil:
        for row in range(n_rows):
            for k in range(width):
                rows[row, k] = states[row, k]
        for block in range(n_blocks):
            first = block * F32_LANES
            count = min(<Py_ssize_t>F32_LANES, n_rows - first)
            for lane in range(F32_LANES):
                for k in range(width):
                    (<float*>(columns + k))[lane] = rows[first + lane, k]
            for tile in range((first + count + TILE_ROWS - 1) // TILE_ROWS):
                square_overlaps(&squares[0], &rows[tile * TILE_ROWS, 0], columns, width)
                for row in range(min(<Py_ssize_t>TILE_ROWS, n_rows - tile * TILE_ROWS)):
                    memcpy(&out[tile * TILE_ROWS + row, first], &squares[row], 4 * count)
    return out.base


cdef inline void square_overlaps(f32v* out, const float* rows, const f32v* columns,
                                 Py_ssize_t width) noexcept nogil:
    cdef f32v real[TILE_ROWS]
    cdef f32v imaginary[TILE_ROWS]
    cdef f32v a, b
    cdef Py_ssize_t k
    cdef int j
    for j in range(TILE_ROWS):
        real[j] = imaginary[j] = <f32v>zero_i32()
    for k in range(width // 2):
        a, b = columns[2 * k], columns[2 * k + 1]
        for j in range(TILE_ROWS):
            real[j] = real[j] + a * rows[j * width + 2 * k]
            imaginary[j] = imaginary[j] + b * rows[j * width + 2 * k]
            real[j] = real[j] + b * rows[j * width + 2 * k + 1]
            imaginary[j] = imaginary[j] - a * rows[j * width + 2 * k + 1]
    for j in range(TILE_ROWS):
        out[j] = real[j] * real[j] + imaginary[j] * imaginary[j]

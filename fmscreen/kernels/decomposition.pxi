# Tr[H P] for one Hermitian matrix H and every Pauli string P, by n sums and differences a value.
#
# It runs on the real matrix Re H + Im H, which holds all of H. For the top qubit, the quadrants
# (a, b; c, d) become a + d, b + c, b - c and a - d, for I, X, Y and Z: four smaller problems.

ctypedef fused real:
    float
    double


cdef inline void split_quadrants(const real* matrix, real* parts, Py_ssize_t half) noexcept nogil:
    cdef Py_ssize_t row, column, size = half * half
    cdef const real* upper
    cdef const real* lower
    cdef real* out
    for row in range(half):
        upper, lower = matrix + 2 * half * row, matrix + 2 * half * (row + half)
        out = parts + half * row
        for column in range(half):
            out[column] = upper[column] + lower[half + column]
            out[3 * size + column] = upper[column] - lower[half + column]
        for column in range(half):
            out[size + column] = upper[half + column] + lower[column]
            out[2 * size + column] = upper[half + column] - lower[column]


cdef inline void decompose_two(const real* matrix, real* out, int n_y) noexcept nogil:
    """The last two qubits, and the signs that the number of Y gives. `out` may be `matrix`."""
    cdef real parts[16]
    cdef real values[16]
    cdef int i
    split_quadrants(matrix, &parts[0], 2)
    for i in range(4):
        split_quadrants(&parts[4 * i], &values[4 * i], 1)
    for i in range(16):
        out[i] = values[i] * (1 - ((n_y + (i // 4 == 2) + (i % 4 == 2) + 1) & 2))


cdef void decompose(real* matrix, real* spare, real* out, int n_qubits, int n_y) noexcept nogil:
    """`out` is one of the other two, which are both overwritten."""
    cdef Py_ssize_t size = <Py_ssize_t>1 << 2 * (n_qubits - 1)
    cdef real parts[64]
    cdef int digit
    if n_qubits == 2:
        decompose_two(matrix, out, n_y)
    elif n_qubits == 3:
        split_quadrants(matrix, &parts[0], 4)
        for digit in range(4):
            decompose_two(&parts[16 * digit], out + 16 * digit, n_y + (digit == 2))
    else:
        split_quadrants(matrix, spare, <Py_ssize_t>1 << (n_qubits - 1))
        for digit in range(4):
            decompose(spare + digit * size, matrix + digit * size, out + digit * size,
                      n_qubits - 1, n_y + (digit == 2))


def pauli_decompose(real[:, :, ::1] matrices):
    """Replace each matrix, of two qubits or more, by its values in the order of the axes."""
    cdef real[:, ::1] spare = np.empty_like(matrices[0])
    cdef Py_ssize_t place
    with nogil:
        for place in range(matrices.shape[0]):
            decompose(&matrices[place, 0, 0], &spare[0, 0], &matrices[place, 0, 0],
                      highest_bit(matrices.shape[1]), 0)

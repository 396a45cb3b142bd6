# Runs a compiled program (see fmscreen/circuits/program.py) on every row of a table of angles.

from libc.math cimport cos, sin
from libc.string cimport memcpy


cpdef enum StepKind:
    GLOBAL_PHASE, LAYER, QUADRATIC, PARITY, PERMUTATION, DENSE


cpdef enum FactorKind:
    TURN_X, TURN_Y, TURN_Z, REAL_MATRIX, COMPLEX_MATRIX


cdef struct Step:
    int64_t kind, first, stop  # its items are items[first:stop]


cdef struct Item:
    int64_t mask    # the qubits acted on; for a permutation, one step of the source index
    int64_t detail  # a FactorKind in a layer; the controls of a dense gate
    int64_t slot    # the row of the angle table, or the offset of a constant matrix
    int64_t negated


cdef struct Program:
    int bits
    Py_ssize_t n_steps, n_slots
    const Step* steps
    const Item* items
    const double* matrices


cdef enum:
    MAX_BATCHED_BITS = 18     # wider states are simulated one row at a time
    WORK_PER_CHECK = 1 << 24  # amplitudes touched between two calls of `checkpoint`


cdef inline void half_turn(f64v angle, f64v* out) noexcept nogil:
    """out = exp(-i angle / 2), to within the round-off of `angle` itself."""
    cdef double rounder = 6755399441055744.0  # 1.5 * 2**52: adding it leaves whole numbers
    cdef f64v shifted = angle * 0.15915494309189535 + rounder
    cdef f64v turns = shifted - rounder
    cdef f64v r = (angle * 0.5 - turns * 3.141592653589793) - turns * 1.2246467991473532e-16
    cdef f64v square = r * r, c = zero_f64() + 1.0, s = c
    cdef i64v sign = <i64v>shifted << 63
    cdef int k
    for k in range(11, 0, -1):  # Taylor series on [-pi/2, pi/2]
        c = c * (square * (-1.0 / ((2 * k - 1) * 2 * k))) + 1.0
        s = s * (square * (-1.0 / ((2 * k + 1) * 2 * k))) + 1.0
    s = -(s * r)
    out[0] = <f64v>(<i64v>c ^ sign)
    out[1] = <f64v>(<i64v>s ^ sign)


cdef inline void read_factor(lanes_t* factor, const Program* program, const lanes_t* phases,
                             const Item* item) noexcept nogil:
    """The row-major matrix of one gate in a layer."""
    cdef lanes_t c, s
    cdef int j
    for j in range(8):
        factor[j] = spread(phases, 0)
    if item.detail >= REAL_MATRIX:
        for j in range(8):
            factor[j] = spread(phases, program.matrices[item.slot + j])
        return
    c = phases[2 * item.slot]
    s = phases[2 * item.slot + 1]  # -sin(angle / 2)
    if item.negated:
        s = -s
    factor[0] = factor[6] = c
    if item.detail == TURN_X:
        factor[3] = factor[5] = s
    elif item.detail == TURN_Y:
        factor[2] = s
        factor[4] = -s
    else:
        factor[1] = s
        factor[7] = -s


cdef int fuse_layer(const Program* program, const Step* step, const lanes_t* phases, int* qubits,
                    lanes_t* matrices, bint* real) noexcept nogil:
    """Multiply each qubit's factors into one matrix. Returns how many qubits have one."""
    cdef lanes_t factor[8]
    cdef lanes_t* matrix
    cdef const Item* item
    cdef int count = 0
    cdef Py_ssize_t index
    for index in range(step.first, step.stop):
        item = program.items + index
        read_factor(&factor[0], program, phases, item)
        if count and qubits[count - 1] == lowest_bit(item.mask):
            matrix = matrices + 8 * (count - 1)
            mix(matrix, matrix + 4, &factor[0], False)
            mix(matrix + 2, matrix + 6, &factor[0], False)
        else:
            qubits[count] = lowest_bit(item.mask)
            real[count] = True
            memcpy(matrices + 8 * count, &factor[0], 8 * sizeof(lanes_t))
            count += 1
        real[count - 1] &= item.detail == TURN_Y or item.detail == REAL_MATRIX
    return count


cdef void run_quadratic(const Program* program, const Step* step, const lanes_t* phases,
                        lanes_t* state, lanes_t* pairs) noexcept nogil:
    cdef lanes_t fields[2 * MAX_QUBITS + 2]
    cdef lanes_t leaf[2 << LEAF_BITS]
    cdef lanes_t phase[2]
    cdef uint64_t linked[MAX_QUBITS]
    cdef lanes_t* target
    cdef const Item* item
    cdef int bits = program.bits, low, high
    cdef Py_ssize_t index
    for low in range(bits + 1):
        assign(&fields[2 * low], 1, 0)
        linked[low] = 0
    for low in range(1 << LEAF_BITS):
        assign(&leaf[2 * low], 1, 0)
    for index in range(step.first, step.stop):
        item = program.items + index
        low = lowest_bit(item.mask)
        high = highest_bit(item.mask)
        if low == high:
            target = &fields[2 * low]
        elif high < LEAF_BITS:
            read_phase(&phase[0], phases, item)
            apply_parity(&leaf[0], LEAF_BITS, item.mask, &phase[0])
            continue
        else:
            target = pairs + high * high - high + 2 * low
            if not linked[high] >> low & 1:
                assign(target, 1, 0)
                linked[high] |= <uint64_t>1 << low
        multiply(target, target, phases + 2 * item.slot, item.negated)
    apply_quadratic(state, bits, &fields[0], pairs, linked, &leaf[0])


cdef inline void read_phase(lanes_t* out, const lanes_t* phases, const Item* item) noexcept nogil:
    assign(out, 1, 0)
    multiply(out, out, phases + 2 * item.slot, item.negated)


cdef lanes_t* run_block(const Program* program, Py_ssize_t first, Py_ssize_t stop,
                        const lanes_t* phases, lanes_t* state, lanes_t* spare, lanes_t* scratch,
                        bint prepared, Py_ssize_t* work) except NULL nogil:
    """Run some steps on one block. Returns whichever of `state` and `spare` holds the result.

    A program opens with its global phase and then a layer, which start from |0...0> unless the
    state is `prepared`.
    """
    cdef lanes_t matrices[8 * MAX_QUBITS]
    cdef lanes_t phase[2]
    cdef int qubits[MAX_QUBITS]
    cdef bint real[MAX_QUBITS]
    cdef uint64_t moves[MAX_QUBITS]
    cdef const Step* step
    cdef const Item* item
    cdef int bits = program.bits, count
    cdef Py_ssize_t number, index
    for number in range(first, stop):
        step = program.steps + number
        item = program.items + step.first
        if step.kind == GLOBAL_PHASE:
            assign(&phase[0], 1, 0)
            for index in range(step.stop - step.first):
                multiply(&phase[0], &phase[0], phases + 2 * item[index].slot, item[index].negated)
            if not prepared:
                assign(state, 1, 0)
            apply_parity(state, bits if prepared else 0, 0, &phase[0])
        elif step.kind == LAYER:
            count = fuse_layer(program, step, phases, qubits, &matrices[0], real)
            if number == 1 and not prepared:
                write_product(state, bits, qubits, &matrices[0], count)
            else:
                apply_layer(state, bits, qubits, &matrices[0], real, count)
        elif step.kind == QUADRATIC:
            run_quadratic(program, step, phases, state, scratch)
        elif step.kind == PARITY:
            read_phase(&phase[0], phases, item)
            apply_parity(state, bits, item.mask, &phase[0])
        elif step.kind == PERMUTATION:
            for index in range(bits):
                moves[index] = item[index].mask
            apply_permutation(spare, state, bits, moves)
            state, spare = spare, state
        else:
            apply_dense(state, bits, program.matrices + item.slot, item.mask, item.detail,
                        spare)
        work[0] += <Py_ssize_t>sizeof(lanes_t) // 8 << bits
        if work[0] > WORK_PER_CHECK:
            work[0] = 0
            check_interrupt()
    return state


cdef int check_interrupt() except -1 with gil:
    """Apart from its caller, which would otherwise take the GIL on every call."""
    checkpoint()
    return 0


def simulate(int bits, const int64_t[:, ::1] steps, const int64_t[:, ::1] items,
             const double[::1] matrices, const double[:, ::1] angles, double[:, ::1] out,
             bint prepared):
    """Write each row's state to `out`, which holds the starting states if they are `prepared`."""
    cdef Program program = Program(bits, steps.shape[0], angles.shape[0],
                                   <const Step*>&steps[0, 0], <const Item*>&items[0, 0],
                                   &matrices[0])
    cdef bint batched = bits <= MAX_BATCHED_BITS
    cdef Py_ssize_t n_rows = out.shape[0], width = out.shape[1], work = 0, first = 0, row, k
    cdef Py_ssize_t unit = VECTOR_BYTES if batched else sizeof(double)
    cdef list owner = []
    cdef void* spare = reserve(owner, width * unit)
    cdef void* phases = reserve(owner, (2 * program.n_slots + bits * bits) * unit)
    cdef void* scratch = <char*>phases + 2 * program.n_slots * unit
    cdef f64v* state = <f64v*>reserve(owner, width * unit * batched)
    cdef double* result
    with nogil:
        while batched and first < n_rows:
            read_angles(<f64v*>phases, angles, first)
            if prepared:
                read_rows(state, &out[first, 0], width, n_rows - first)
            result = <double*>run_block[f64v](&program, 0, program.n_steps, <f64v*>phases, state,
                                              <f64v*>spare, <f64v*>scratch, prepared, &work)
            write_rows(&out[first, 0], width, min(<Py_ssize_t>F64_LANES, n_rows - first), result)
            first += F64_LANES
        for row in range(0 if batched else n_rows):
            for k in range(program.n_slots):
                (<double*>phases)[2 * k] = cos(angles[k, row] / 2)
                (<double*>phases)[2 * k + 1] = -sin(angles[k, row] / 2)
            result = run_block[double](&program, 0, program.n_steps, <double*>phases, &out[row, 0],
                                       <double*>spare, <double*>scratch, prepared, &work)
            if result == spare:
                memcpy(&out[row, 0], result, width * sizeof(double))


cdef void read_angles(f64v* phases, const double[:, ::1] angles, Py_ssize_t first) noexcept nogil:
    """The phases of a block's rows. Lanes past the last row repeat it."""
    cdef f64v angle
    cdef Py_ssize_t k, lane
    for k in range(angles.shape[0]):
        for lane in range(F64_LANES):
            (<double*>&angle)[lane] = angles[k, min(first + lane, angles.shape[1] - 1)]
        half_turn(angle, phases + 2 * k)


cdef void read_rows(f64v* block, const double* rows, Py_ssize_t width,
                    Py_ssize_t n_rows) noexcept nogil:
    cdef Py_ssize_t k, lane
    for lane in range(F64_LANES):
        for k in range(width):
            (<double*>(block + k))[lane] = rows[min(lane, n_rows - 1) * width + k]


cdef void write_rows(double* out, Py_ssize_t width, Py_ssize_t n_rows,
                     const double* block) noexcept nogil:
    """Transpose a block's lanes into rows, a cache-sized stretch at a time."""
    cdef Py_ssize_t stretch = min(width, 128), first, row, k
    for first in range(width // stretch):
        for row in range(n_rows):
            for k in range(first * stretch, (first + 1) * stretch):
                out[row * width + k] = block[k * F64_LANES + row]

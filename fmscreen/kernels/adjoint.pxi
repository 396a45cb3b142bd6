# The adjoint method. A circuit's inverse takes each state back to the start, and with it a costate:
# the loss's derivative by that state. At a turn about P, the angle's is Im <costate|P|state>.


cdef void weigh_parities(f64v* out, const f64v* costate, const f64v* state,
                         int bits) noexcept nogil:
    """out[mask] = Im <costate|Z on mask|state>, for every mask."""
    cdef Py_ssize_t k, low, high
    cdef int bit
    for k in range(<Py_ssize_t>1 << bits):
        out[k] = costate[2 * k] * state[2 * k + 1] - costate[2 * k + 1] * state[2 * k]
    for bit in range(bits):
        for k in range(<Py_ssize_t>1 << (bits - 1)):
            low = insert_zero(k, bit)
            high = low + (<Py_ssize_t>1 << bit)
            out[low], out[high] = out[low] + out[high], out[low] - out[high]


cdef void cross_qubit(f64v* out, const f64v* costate, const f64v* state, int bits,
                      int qubit) noexcept nogil:
    """|state><costate| on one qubit, with the others traced out, as a row-major matrix."""
    cdef f64v sums[8]
    cdef f64v term[2]
    cdef Py_ssize_t k, at, step = <Py_ssize_t>2 << qubit
    cdef int j
    for j in range(8):
        sums[j] = zero_f64()
    for k in range(<Py_ssize_t>1 << (bits - 1)):
        at = 2 * insert_zero(k, qubit)
        for j in range(4):
            multiply(&term[0], state + at + (j >> 1) * step, costate + at + (j & 1) * step, True)
            sums[2 * j] = sums[2 * j] + term[0]
            sums[2 * j + 1] = sums[2 * j + 1] + term[1]
    memcpy(out, &sums[0], 8 * sizeof(f64v))


cdef inline void add_slope(f64v* slopes, const Item* item, f64v slope) noexcept nogil:
    """The inverse circuit has negated each turn."""
    slopes[item.slot] = slopes[item.slot] + (slope if item.negated else -slope)


cdef void weigh_layer(f64v* slopes, const Program* program, const Step* step, const f64v* phases,
                      const f64v* costate, const f64v* state) noexcept nogil:
    """One pass for each qubit. Its gates then act on the small matrix alone."""
    cdef f64v cross[8]
    cdef f64v factor[8]
    cdef const Item* item
    cdef Py_ssize_t index
    cdef int j
    for index in range(step.first, step.stop):
        item = program.items + index
        if index == step.first or item.mask != (item - 1).mask:
            cross_qubit(cross, costate, state, program.bits, lowest_bit(item.mask))
        if item.detail == TURN_X:
            add_slope(slopes, item, cross[3] + cross[5])
        elif item.detail == TURN_Y:
            add_slope(slopes, item, cross[2] - cross[4])
        elif item.detail == TURN_Z:
            add_slope(slopes, item, cross[1] - cross[7])
        read_factor(&factor[0], program, phases, item)
        mix(&cross[0], &cross[4], &factor[0], False)
        mix(&cross[2], &cross[6], &factor[0], False)
        for j in range(4):
            factor[2 * j + 1] = -factor[2 * j + 1]
        mix(&cross[0], &cross[2], &factor[0], False)
        mix(&cross[4], &cross[6], &factor[0], False)


def differentiate(int bits, const int64_t[:, ::1] steps, const int64_t[:, ::1] items,
                  const double[::1] matrices, const double[:, ::1] angles,
                  const double[:, ::1] states, const double[:, ::1] costates):
    """The derivative of 2 Re <costate|state> by each angle. The program is that of the inverse."""
    cdef Program program = Program(bits, steps.shape[0], angles.shape[0],
                                   <const Step*>&steps[0, 0], <const Item*>&items[0, 0],
                                   &matrices[0])
    cdef double[:, ::1] out = np.empty_like(angles)
    cdef Py_ssize_t n_rows = states.shape[0], width = states.shape[1], n_slots = program.n_slots
    cdef Py_ssize_t work = 0, first = 0, number, k, lane
    cdef list owner = []
    cdef f64v* state = <f64v*>reserve(owner, (3 * width + 3 * n_slots + bits * bits) * sizeof(f64v))
    cdef f64v* costate = state + width
    cdef f64v* spare = costate + width
    cdef f64v* phases = spare + width
    cdef f64v* slopes = phases + 2 * n_slots
    cdef f64v* scratch = slopes + n_slots
    cdef const Step* step
    cdef bint weighed  # whether `spare` holds the parities, which diagonal steps do not change
    with nogil:
        while first < n_rows:
            read_angles(phases, angles, first)
            read_rows(state, &states[first, 0], width, n_rows - first)
            read_rows(costate, &costates[first, 0], width, n_rows - first)
            for k in range(n_slots):
                slopes[k] = zero_f64()
            weighed = False
            for number in range(program.n_steps):
                step = program.steps + number
                if step.first == step.stop:
                    continue
                if step.kind == LAYER:
                    weigh_layer(slopes, &program, step, phases, costate, state)
                if step.kind in (GLOBAL_PHASE, QUADRATIC, PARITY):
                    if not weighed:
                        weigh_parities(spare, costate, state, bits)
                    for k in range(step.first, step.stop):
                        add_slope(slopes, program.items + k, spare[program.items[k].mask])
                weighed = step.kind in (GLOBAL_PHASE, QUADRATIC, PARITY)
                if number == program.n_steps - 1:
                    break
                if run_block[f64v](&program, number, number + 1, phases, state, spare, scratch,
                                   True, &work) == spare:
                    state, spare = spare, state
                if run_block[f64v](&program, number, number + 1, phases, costate, spare, scratch,
                                   True, &work) == spare:
                    costate, spare = spare, costate
            for k in range(n_slots):
                for lane in range(min(<Py_ssize_t>F64_LANES, n_rows - first)):
                    out[k, first + lane] = lane_f64(slopes[k], lane)
            first += F64_LANES
    return out.base

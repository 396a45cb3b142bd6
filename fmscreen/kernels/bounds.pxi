# Proofs that the axes of a column lose, from the keys of some or all of the rows.
#
# Take the class that a threshold should leave above it. If its lowest i rows are wrong and the
# next is right, every row of the other class that reaches that next row is wrong too. An axis
# loses when, for every i and both signs, those errors weigh at least the budget. Rows left out
# only add errors, so a proof on part of the rows holds for all of them.

cdef struct Proof:
    int64_t budget          # the weight of errors with which an axis loses
    bint planned            # whether `partners` fits that budget and the sides' current rows
    bint possible
    Py_ssize_t count[2]
    Py_ssize_t* partners[2]  # [side][i]: the rank in the other class that row i must not exceed


cdef inline bint is_flat(const Side* sides, float slack) noexcept nogil:
    """Whether, in every lane, no threshold could get any two rows of opposite classes right."""
    cdef i16v least = sides[0].sorted[0], most = least
    cdef i32v holds[2]
    cdef Py_ssize_t i
    cdef int side
    hold_all(holds)
    require_inverted(holds, greater[i16v](most, sides[1].sorted[0]),
                     lesser[i16v](least, sides[1].sorted[0]), slack)
    if failing_lanes(holds):
        return False
    for side in range(2):
        for i in range(sides[side].used):
            least = lesser[i16v](least, sides[side].sorted[i])
            most = greater[i16v](most, sides[side].sorted[i])
    require_inverted(holds, most, least, slack)
    return not failing_lanes(holds)


cdef inline int64_t lightest(const Side* side, Py_ssize_t count) noexcept nogil:
    """The least weight that `count` of the sorted keys can stand for."""
    return side.running[side.filled] - side.running[side.filled - count * side.stands_for]


cdef void plan_proof(Proof* proof, const Side* sides, int64_t budget) noexcept nogil:
    cdef const Side* above
    cdef const Side* below
    cdef Py_ssize_t i, wrong
    cdef int side
    if proof.planned and proof.budget == budget:
        return
    proof.budget = budget
    proof.planned = proof.possible = True
    for side in range(2):
        proof.possible &= lightest(sides + side, sides[side].used) >= budget
    for side in range(2 * proof.possible):
        above = sides + side
        below = sides + 1 - side
        i = 0
        wrong = below.used
        while lightest(above, i) < budget:
            while lightest(above, i) + lightest(below, wrong - 1) >= budget:
                wrong -= 1
            proof.partners[side][i] = below.used - wrong
            i += 1
        proof.count[side] = i


cdef uint32_t unbeaten_by_rank(const Proof* proof, const Side* sides, float slack,
                               uint32_t lanes) noexcept nogil:
    """Those of `lanes` that may stay within budget. One test covers a stretch of ranks at first."""
    cdef i32v holds[2]
    cdef Py_ssize_t count, i, stride = (max(proof.count[0], proof.count[1]) + 7) // 8
    cdef int side
    while lanes:
        hold_all(holds)
        for side in range(2):
            count = proof.count[side]
            i = 0
            while i < count:
                require_inverted(holds, sides[side].sorted[min(i + stride, count) - 1],
                                 sides[1 - side].sorted[proof.partners[side][i]], slack)
                i += stride
        lanes &= failing_lanes(holds)
        if stride <= 1:
            break
        stride = (stride + 7) // 8
    return lanes


cdef inline void widen(i32v* totals, i16v sums, int shift) noexcept nogil:
    totals[0] = totals[0] + ((<i32v>sums & 0xFFFF) << shift)
    totals[1] = totals[1] + (<i32v>sums >> 16 << shift)


cdef inline void weigh(const Side* side, int shift, i16v low, i16v high, i32v* under,
                       i32v* over) noexcept nogil:
    """Each lane's weight of keys at most `low`, and at least `high`, in units of 2**shift.

    Weights are rounded down, which can only weaken a proof.
    """
    cdef i16v key, below, above
    cdef int16_t weight
    cdef Py_ssize_t first, row
    cdef int coarse
    under[0] = under[1] = over[0] = over[1] = zero_i32()
    for first in range(0, side.filled, 64):  # 64 weights of nine bits add up within a key's lane
        coarse = max(highest_bit(side.weights[first]) - 8, shift)
        below = above = zero_i16()
        for row in range(first, min(first + 64, side.filled)):
            key, weight = side.keys[row], <int16_t>(side.weights[row] >> coarse)
            below = choose_i16(at_most_i16(key, low), below + weight, below)
            above = choose_i16(at_most_i16(high, key), above + weight, above)
        widen(under, below, coarse - shift)
        widen(over, above, coarse - shift)


cdef uint32_t unbeaten_by_weight(const Side* sides, int64_t budget, float slack,
                                 Py_ssize_t n_cuts) noexcept nogil:
    """The same proof for uneven weights, which ranks bound loosely: weigh the rows at quantiles.

    At each cut, either all of one class under it or all of the other class over it are wrong.
    """
    cdef int64_t total = sides[0].running[sides[0].size] + sides[1].running[sides[1].size]
    cdef int shift = max(highest_bit(total) - 29, 0), side, half
    cdef i32v enough = zero_i32() + <int32_t>(((budget - 1) >> shift) + 1)
    cdef const Side* larger = sides + (sides[1].used > sides[0].used)
    cdef i32v holds[2]
    cdef i32v valid[2]
    cdef i32v under[2][2]
    cdef i32v over[2][2]
    cdef i32v wrong[2][2]  # [side]: its weight under the last valid cut
    cdef i16v low, high
    cdef Py_ssize_t cut
    hold_all(holds)
    for side in range(2):
        wrong[side][0] = wrong[side][1] = zero_i32()
    for cut in range(n_cuts + 1):
        high = larger.sorted[cut * (larger.used - 1) // n_cuts]
        low = high - 2
        hold_all(valid)
        require_inverted(valid, low, high, slack)
        for side in range(2):
            weigh(sides + side, shift, low, high, under[side], over[side])
        for side in range(2):
            for half in range(2):
                holds[half] = holds[half] & (
                    ~valid[half] | at_most_i32(enough, wrong[side][half] + over[1 - side][half]))
                wrong[side][half] = choose_i32(valid[half], under[side][half], wrong[side][half])
    for side in range(2):
        for half in range(2):
            holds[half] = holds[half] & at_most_i32(enough, wrong[side][half])
    return failing_lanes(holds)

# Keys: the top 16 bits of a value as a float32, so that one vector sorts twice as many axes.
#
# A column of keys holds one row's values on KEY_LANES axes. Its even lanes come from the first
# half of the values packed, and its odd lanes from the second. Lane numbers in a `lanes` bit mask
# count the values in their packed order.

ctypedef fused real_v:
    f32v
    f64v


cdef inline i16v pack(f32v first, f32v second) noexcept nogil:
    return <i16v>((<u32v>first >> 16) | (<u32v>second & <uint32_t>0xFFFF0000U))


cdef inline f64v truncated(f64v value) noexcept nogil:
    """`value` cut toward zero to float32's precision, so that narrowing cannot round it up."""
    return <f64v>(<i64v>value & <int64_t>-(1 << 29))


cdef inline i16v pack_doubles(const f64v* v) noexcept nogil:
    return pack(narrow(truncated(v[0]), truncated(v[1])), narrow(truncated(v[2]), truncated(v[3])))


cdef inline void pack_all(i16v* keys, const real_v* values, Py_ssize_t columns) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(columns):
        if real_v is f32v:
            keys[column] = pack(values[2 * column], values[2 * column + 1])
        else:
            keys[column] = pack_doubles(values + 4 * column)


cdef inline i16v ordered(i16v packed) noexcept nogil:
    """Packed bits as integers that sort as the values do."""
    return packed ^ ((packed >> 15) & 0x7FFF)


cdef inline void lower_edges(i16v key, f32v* out) noexcept nogil:
    """The even and the odd lanes' least values. A value is at most the next key's edge."""
    cdef i16v negated = -key
    cdef u32v bits = <u32v>(greater[i16v](key, negated) | ((key >> 15) << 15))
    out[0] = <f32v>(bits << 16)
    out[1] = <f32v>(bits & <uint32_t>0xFFFF0000U)


cdef inline void require_inverted(i32v* holds, i16v above, i16v below, float slack) noexcept nogil:
    """Clear the lanes of `holds` where `above` might exceed `below` by more than `slack`.

    Where it cannot, no threshold gets both rows right. An infinite edge gives NaN, and clears.
    """
    cdef f32v most[2]
    cdef f32v least[2]
    cdef int half
    lower_edges(above + 1, most)
    lower_edges(below, least)
    for half in range(2):
        holds[half] = holds[half] & at_most_f32(most[half] - least[half], slack)


cdef inline void hold_all(i32v* holds) noexcept nogil:
    holds[0] = holds[1] = ~zero_i32()


cdef inline uint32_t failing_lanes(const i32v* holds) noexcept nogil:
    return lane_bits(~holds[0]) | lane_bits(~holds[1]) << F32_LANES


cdef void pack_row(i16v* keys, const double* matrix, Py_ssize_t row, Py_ssize_t centre,
                   Py_ssize_t later, Py_ssize_t stride, Py_ssize_t n_axes) noexcept nogil:
    """Keys for one row of a matrix, less the row at `centre`, so that offsets cost no bits.

    The row at `later` is prefetched.
    """
    cdef f64v v[4]
    cdef const double* at
    cdef Py_ssize_t column, lane, count
    for column in range((n_axes + KEY_LANES - 1) // KEY_LANES):
        at = matrix + column * KEY_LANES * stride
        count = min(<Py_ssize_t>KEY_LANES, n_axes - column * KEY_LANES)
        if stride == 1 and count == KEY_LANES:
            for lane in range(4):
                prefetch(<const f64v*>(at + later) + lane, 0, 2)
                v[lane] = (<const f64v*>(at + row))[lane] - (<const f64v*>(at + centre))[lane]
        else:
            v[0] = v[1] = v[2] = v[3] = zero_f64()
            for lane in range(count):
                (<double*>v)[lane] = at[lane * stride + row] - at[lane * stride + centre]
        keys[column] = pack_doubles(v)

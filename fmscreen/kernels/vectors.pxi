# Cython's view of vectors.h. It takes the vector types for scalars and emits the same operators,
# which the C++ compiler applies lane by lane; a cast between two of them keeps the bits.

from libc.stdint cimport int16_t, int32_t, int64_t, uint32_t, uint64_t, uintptr_t

import numpy as np

from fmscreen._base.threads import checkpoint

cdef extern from "vectors.h" nogil:
    enum: VECTOR_BYTES
    ctypedef float f32v
    ctypedef long double f64v  # any type but double, so that fused types can tell the two apart
    ctypedef short i16v
    ctypedef int i32v
    ctypedef unsigned int u32v
    ctypedef long long i64v

    V lesser[V](V a, V b)
    V greater[V](V a, V b)
    f32v xor_lanes_f32 "xor_lanes"(f32v v, int flip)
    f64v xor_lanes_f64 "xor_lanes"(f64v v, int flip)
    f64v alternate(f64v a, f64v b, int first)
    f32v narrow(f64v a, f64v b)

    f64v zero_f64 "f64v"()
    i32v zero_i32 "i32v"()
    i16v zero_i16 "i16v"()
    double lane_f64 "lane"(f64v v, int i)
    uint32_t lane_bits(i32v mask)
    i32v at_most_f32 "at_most"(f32v a, float b)
    i32v at_most_i32 "at_most"(i32v a, i32v b)
    i16v at_most_i16 "at_most"(i16v a, i16v b)
    i16v choose_i16 "choose"(i16v mask, i16v a, i16v b)
    i32v choose_i32 "choose"(i32v mask, i32v a, i32v b)

    int popcount "__builtin_popcountll"(uint64_t bits)
    int parity "__builtin_parityll"(uint64_t bits)
    int lowest_bit "__builtin_ctzll"(uint64_t bits)
    int leading_zeros "__builtin_clzll"(uint64_t bits)
    void prefetch "__builtin_prefetch"(const void* address, int for_writing, int locality)

cdef enum:
    F64_LANES = VECTOR_BYTES // 8
    F32_LANES = VECTOR_BYTES // 4
    KEY_LANES = VECTOR_BYTES // 2
    # The most vectors that one pass keeps in registers.
    RADIX_BITS = 3 + VECTOR_BYTES // 64


cdef inline int highest_bit(uint64_t bits) noexcept nogil:
    return 63 - leading_zeros(bits)


cdef inline Py_ssize_t insert_zero(Py_ssize_t index, int bit) noexcept nogil:
    """`index` with a zero put in at position `bit`."""
    return index + ((index >> bit) << bit)


cdef inline int pass_bits(int bits) noexcept nogil:
    """How many of `bits` levels the next pass takes, so that the passes are few and even."""
    cdef int passes = (bits + RADIX_BITS - 1) // RADIX_BITS
    return (bits + passes - 1) // passes


cdef void* reserve(list owner, Py_ssize_t size) except NULL:
    """Uninitialised memory on a cache-line boundary, which lives as long as `owner`."""
    cdef unsigned char[::1] block = np.empty(size + 64, np.uint8)
    owner.append(block.base)
    return <void*>((<uintptr_t>&block[0] + 63) // 64 * 64)

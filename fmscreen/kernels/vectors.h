// Vector types as wide as the instruction set that this file is compiled for.
#pragma once
#include <cstdint>

#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#define VECTOR(type, name) typedef type name __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias))
VECTOR(float, f32v);
VECTOR(double, f64v);
VECTOR(int16_t, i16v);
VECTOR(int32_t, i32v);
VECTOR(uint32_t, u32v);
VECTOR(int64_t, i64v);

#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))
#define lane(v, i) ((v)[i])
#define at_most(a, b) ((a) <= (b))
#define choose(mask, a, b) ((mask) ? (a) : (b))
template <class V> static CYTHON_INLINE V lesser(V a, V b) { return a < b ? a : b; }
template <class V> static CYTHON_INLINE V greater(V a, V b) { return a < b ? b : a; }

// Lane i of the result is lane i ^ flip of v.
template <class V> static CYTHON_INLINE V xor_lanes(V v, int flip) {
    decltype(v < v) from;
    for (unsigned i = 0; i < sizeof v / sizeof v[0]; i++) from[i] = i ^ flip;
#ifdef __clang__
    V out;
    for (unsigned i = 0; i < sizeof v / sizeof v[0]; i++) out[i] = v[from[i]];
    return out;
#else
    return __builtin_shuffle(v, from);
#endif
}

// Two vectors of doubles as one of floats.
static CYTHON_INLINE f32v narrow(f64v a, f64v b) {
    typedef double wide __attribute__((vector_size(2 * VECTOR_BYTES)));
    union { f64v halves[2]; wide whole; } both = {{a, b}};
    return __builtin_convertvector(both.whole, f32v);
}

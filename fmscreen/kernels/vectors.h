// Vector types as wide as the instruction set that this file is compiled for.
#pragma once
#include <cstdint>
#ifdef __AVX2__
#include <immintrin.h>
#endif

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

// Lane i of the result is lane from(i) of a and b laid end to end.
template <class V, class F> static CYTHON_INLINE V pick(V a, V b, F from) {
    constexpr int lanes = sizeof a / sizeof a[0];
    decltype(a < b) at = {};
    for (int i = 0; i < lanes; i++) at[i] = from(i);
#ifdef __clang__
    V out;
    for (int i = 0; i < lanes; i++) out[i] = at[i] < lanes ? a[at[i]] : b[at[i] - lanes];
    return out;
#else
    return __builtin_shuffle(a, b, at);
#endif
}
#define xor_lanes(v, flip) pick(v, v, [=](int i) { return i ^ (flip); })
#define alternate(a, b, first) pick(a, b, [=](int i) { return 2 * i + (first); })

// narrow: two vectors of doubles as one of floats. lane_bits: a comparison's lanes as bits.
#if VECTOR_BYTES == 64
#define narrow(a, b) _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(a)), _mm512_cvtpd_ps(b), 1)
#define lane_bits(m) uint32_t(_mm512_movepi32_mask(__m512i(m)))
#elif VECTOR_BYTES == 32
#define narrow(a, b) _mm256_set_m128(_mm256_cvtpd_ps(b), _mm256_cvtpd_ps(a))
#define lane_bits(m) uint32_t(_mm256_movemask_ps(__m256(m)))
#else
#define narrow(a, b) (f32v{float((a)[0]), float((a)[1]), float((b)[0]), float((b)[1])})
#define lane_bits(m) uint32_t(((m)[0] & 1) | ((m)[1] & 2) | ((m)[2] & 4) | ((m)[3] & 8))
#endif

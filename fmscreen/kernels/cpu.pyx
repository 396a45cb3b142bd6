"""Which vector instructions this processor has."""

cdef extern from *:
    """
    #ifdef __x86_64__
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma") && HAS("popcnt"))
    #define HAS_AVX512 (HAS_AVX2 && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl"))
    """
    bint HAS_AVX2, HAS_AVX512


def supported_levels():
    """The vector levels that can run here, narrowest first."""
    runs = {"baseline": True, "avx2": HAS_AVX2, "avx512": HAS_AVX512}
    return [level for level in runs if runs[level]]

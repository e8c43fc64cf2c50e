/* For sums that are kept in float64. */
#ifndef FF_CPU_SIMD_WIDEN_H
#define FF_CPU_SIMD_WIDEN_H

#include "vector.h"

enum { FF_HALVES = FF_LANES / FF_WIDE_LANES };

/* Converts one half of a float32 vector, or all of a float64 one, to float64. If it is given only
 * that half, gcc converts a quarter at a time. */
FF_INLINE ff_wide ff_widen(ff_vec v, int half) {
    typedef double doubles __attribute__((vector_size(FF_LANES * sizeof(double))));
    const union {
        doubles all;
        ff_wide halves[FF_HALVES];
    } wide = {__builtin_convertvector(v, doubles)};
    return wide.halves[half];
}

/* Four doubles, or two where vectors are narrower than that. It may be at any double's address. */
enum { FF_QUAD_LANES = FF_VECTOR_BYTES == 16 ? 2 : 4 };
typedef double ff_quad __attribute__((vector_size(FF_QUAD_LANES * 8), aligned(8), may_alias));

FF_INLINE ff_quad ff_quad_madd(ff_quad a, double b, ff_quad c) {
#if defined(__FMA__)
    return _mm256_fmadd_pd(a, b - (ff_quad){0}, c);
#elif defined(__aarch64__)
    return vfmaq_n_f64(c, a, b);
#else
    return a * b + c;
#endif
}

#endif

/* For sums that are kept in float64. */
#ifndef FF_CPU_SIMD_WIDEN_H
#define FF_CPU_SIMD_WIDEN_H

#include "vector.h"

enum { FF_HALVES = FF_LANES / FF_WIDE_LANES };

/* Converts one half of a float32 vector, or all of a float64 one, to float64. */
FF_INLINE ff_wide ff_widen(ff_vec v, int half) {
    ff_narrowed part;
    memcpy(&part, (const char *)&v + half * sizeof part, sizeof part);
    return __builtin_convertvector(part, ff_wide);
}

#endif

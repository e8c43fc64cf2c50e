/* The type that shared maths computes in: one ff_real, or a vector of them in a SIMD template. For
 * those, make defines FF_SIMD as the header that has the vector form. */
#ifndef FF_KERNELS_COMMON_LANES_H
#define FF_KERNELS_COMMON_LANES_H

#include <float.h>

#include "variant.h"

#define FF_EPSILON ((ff_real)(FF_REAL_BITS == 32 ? FLT_EPSILON : DBL_EPSILON))
#define FF_TINY ((ff_real)(FF_REAL_BITS == 32 ? FLT_MIN : DBL_MIN))

#ifdef FF_SIMD
#include FF_SIMD
#else

typedef ff_real ff_lanes;

FF_INLINE ff_lanes ff_lanes_of(ff_real x) {
    return x;
}

FF_INLINE ff_lanes ff_lanes_sqrt(ff_lanes x) {
    return FF_REAL_BITS == 32 ? sqrtf((float)x) : (ff_real)sqrt((double)x);
}

FF_INLINE ff_lanes ff_lanes_load(const ff_real *from) {
    return *from;
}

FF_INLINE ff_lanes ff_lanes_madd(ff_lanes a, ff_lanes b, ff_lanes c) {
    return a * b + c;
}

FF_INLINE ff_lanes ff_lanes_if_greater(ff_lanes a, ff_lanes b, ff_lanes v) {
    return a > b ? v : 0;
}

FF_INLINE ff_lanes ff_lanes_choose(ff_lanes a, ff_lanes b, ff_lanes if_greater,
                                   ff_lanes otherwise) {
    return a > b ? if_greater : otherwise;
}

#endif

/* What an output that held `old` becomes. */
FF_INLINE ff_lanes ff_lanes_combine(int mode, ff_lanes old, ff_lanes v) {
    return mode == FF_MODE_SET ? v : mode == FF_MODE_ADD ? old + v : old - v;
}

#endif

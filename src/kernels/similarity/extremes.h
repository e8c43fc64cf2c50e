/* Maxima, minima and tests for images that may hold any number, and the scaling that they set. */
#ifndef FF_KERNELS_SIMILARITY_EXTREMES_H
#define FF_KERNELS_SIMILARITY_EXTREMES_H

#include "kernels/common/lanes.h"

/* These two give the second argument where the first is NaN. */
#ifdef FF_SIMD
#define ff_lanes_min ff_lesser
#define ff_lanes_max ff_greater
#elif FF_REAL_BITS == 32
#define ff_lanes_min fminf
#define ff_lanes_max fmaxf
#else
#define ff_lanes_min fmin
#define ff_lanes_max fmax
#endif

FF_INLINE ff_lanes ff_if_finite(ff_lanes x, ff_lanes if_finite, ff_lanes otherwise) {
    return ff_lanes_choose(ff_lanes_of(1), x * 0, if_finite, otherwise);
}

/* The power of two that brings a positive, finite magnitude into [1, 2) times 2^exponent, as far as
 * a float of `bits` allows. Any other gets 1. */
FF_INLINE double ff_scale_for(int bits, double magnitude, int exponent) {
    const int most = (bits == 32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 1;
    if (!(magnitude > 0 && magnitude <= DBL_MAX)) return 1;
    return ldexp(1.0, (int)ff_max(-most, ff_min(exponent - ilogb(magnitude), most)));
}

#endif

/* The vector form of kernels/common/lanes.h. */
#ifndef FF_CPU_SIMD_LANES_H
#define FF_CPU_SIMD_LANES_H

#include "vector.h"

typedef ff_vec ff_lanes;
#define ff_lanes_of ff_splat
#define ff_lanes_load ff_load
#define ff_lanes_madd ff_madd
#define ff_lanes_sqrt ff_sqrt

/* v where a > b, and otherwise 0. */
FF_INLINE ff_lanes ff_lanes_if_greater(ff_lanes a, ff_lanes b, ff_lanes v) {
    return ff_where(a > b, v);
}

FF_INLINE ff_lanes ff_lanes_choose(ff_lanes a, ff_lanes b, ff_lanes if_greater,
                                   ff_lanes otherwise) {
    return ff_select(a > b, if_greater, otherwise);
}

#endif

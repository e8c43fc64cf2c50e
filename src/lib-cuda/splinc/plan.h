/* splinc: how a job's lines are cut into tiles, and the kernels of a leaf. */
#ifndef FF_CUDA_SPLINC_PLAN_H
#define FF_CUDA_SPLINC_PLAN_H

#include "kernels/dispatch/splinc_dispatch.h"
#include "lib-cuda/runtime/launch.h"

/* A block holds `chunk` samples of `width` lines in shared memory, `pitch` apart. To copy them,
 * consecutive threads take `group` lines, then `span` samples, then further groups. */
typedef struct {
    ff_splinc_job job;
    int64_t lines, tiles;
    int width, chunk, pitch;
    int group, span;
} ff_splinc_args;

/* A leaf has a kernel for each radius. The one for 0 copies. */
typedef struct {
    ff_kernel by_radius[FF_SPLINC_MAX_RADIUS + 1];
} ff_splinc_leaf;

FF_BEGIN_C
FF_SPLINC_VARIANTS(FF_DECLARE_TABLE, ff_splinc_leaf, ff_splinc_leaves)
FF_END_C

#endif

/* Distance transforms on CUDA: how the lines of a pass are divided among blocks and threads. */
#ifndef FF_CUDA_DISTANCE_PLAN_H
#define FF_CUDA_DISTANCE_PLAN_H

#include "kernels/dispatch/distance_dispatch.h"
#include "lib-cuda/runtime/launch.h"

/* In the tile kernel, a block holds 2^width_shift lines in shared memory, `pitch` apart, each
 * followed by its lowest cost. In the envelope kernel, `pitch` threads of a block take a line each,
 * and interleave their scratch. */
typedef struct {
    ff_distance_job job;
    int width_shift, pitch;
    bool is_transposed; /* consecutive threads take different lines, so that loads coalesce */
    void *scratch;
} ff_distance_args;

enum { FF_TILE_KERNEL, FF_ENVELOPE_KERNEL };

FF_BEGIN_C
FF_DISTANCE_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_distance_kernels)
FF_END_C

#endif

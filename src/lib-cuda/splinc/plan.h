/* splinc: how a job's lines are cut into tiles, and the kernels of a leaf. */
#ifndef FF_CUDA_SPLINC_PLAN_H
#define FF_CUDA_SPLINC_PLAN_H

#include "kernels/dispatch/splinc_dispatch.h"
#include "lib-cuda/runtime/launch.h"

/* A thread sweeps this many samples at once. */
enum { FF_SWEEP_BATCH = 8 };

/* The job's `lead` and `factors`. A row is the scale, and then the gains. */
#define FF_SWEEP_CONSTANTS(real)                                         \
    struct {                                                             \
        real lead, factors[2][FF_FACTOR_ROWS][1 + FF_SPLINC_MAX_RADIUS]; \
    }

/* The job's fields, with the factors in the type of the samples, and the tiling. */
typedef struct {
    const void *in;
    void *out;
    int64_t length, in_step, out_step;
    int64_t lines[3], in_stride[3], out_stride[3], line_count;
    int bound, horizon;
    int warm_up, longest_warm_up; /* in samples: the usual one, and the one for narrow gaps */

    /* All but the first `head` samples and the last `tail` have the factors of row `steady_row`. */
    int head, tail, steady_row;
    union {
        FF_SWEEP_CONSTANTS(float) f32;
        FF_SWEEP_CONSTANTS(double) f64;
    } constants;

    /* A tile is `chunk` samples of `width` lines, with `halo` more at either end if the lines are
     * cut. Lines are `pitch` apart in shared memory, and a thread sweeps a `segment` of one. */
    int width, chunk, halo, pitch, segment;
    int64_t line_groups, chunks;
    bool keeps_halos; /* the lines are cut and filtered in place: see restore_halos */

    /* To copy a tile, consecutive threads take `group` lines, then `span` samples, then further
     * groups. */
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

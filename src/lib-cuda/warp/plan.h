/* warp on CUDA: what a kernel is given. Consecutive threads take consecutive points or voxels. To
 * share its set-up, a thread then steps along a line, on the outermost loop of the job. */
#ifndef FF_CUDA_WARP_PLAN_H
#define FF_CUDA_WARP_PLAN_H

#include "kernels/warp/voxel.h"
#include "lib-cuda/runtime/launch.h"

/* How a map's line moves through one operand, in bytes. */
typedef struct {
    int64_t point, component;
} ff_line_steps;

/* The job's loops are reversed: loop 0 is the innermost, and lines run along loop 2. A job is one
 * slab, so its points can be counted in 32 bits. */
typedef struct {
    ff_point_job job;
    int threads, step; /* `step` is along loop 2 */
    ff_line_steps out, points, values;
    ff_chain_report *report; /* or NULL */
} ff_point_args;

typedef struct {
    ff_voxel_job job;
    int64_t threads, count;
    ff_voxel step; /* from voxel i to voxel i + threads */
    int *found;    /* a search sets this to 1 */
} ff_voxel_args;

enum { FF_VOXEL_KERNEL, FF_SEARCH_KERNEL };

/* Voxels are computed in float32 unless they are float64. Points are always float64. */
#define FF_VOXEL_VARIANTS(X, ...) FF_EACH_REAL(FF_WIDE_INDEX, X, __VA_ARGS__)

FF_BEGIN_C
FF_WARP_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_point_kernels)
FF_VOXEL_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_voxel_kernels)
FF_END_C

#endif

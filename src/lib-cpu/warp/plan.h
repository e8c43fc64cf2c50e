/* warp on the CPU: the leaves of point jobs, and the functions that run voxel jobs. */
#ifndef FF_CPU_WARP_PLAN_H
#define FF_CPU_WARP_PLAN_H

#include "kernels/dispatch/warp_dispatch.h"

/* The points of one row from at[2] up to `end`. */
typedef void ff_warp_leaf(const ff_point_job *job, const int64_t at[3], int64_t end,
                          ff_chain_report *report);

typedef struct {
    ff_warp_leaf *leaves[FF_POINTS_TURN + 1];
} ff_warp_table;

ff_status ff_cpu_run_voxels(ff_context *ctx, const ff_voxel_job *job);
ff_status ff_cpu_find_nonfinite(ff_context *ctx, const ff_voxel_job *job, bool *found);

#endif

/* Distances to a curve on CUDA: one kernel fills the table, with one of its blocks in each thread,
 * and another queries one point in each thread. */
#include "kernels/curve/closest.h"
#include "lib-cuda/runtime/kernel.h"

FF_KERNEL(curve_table, 2, ff_curve_job,
          FF_FOR_EACH(i, ff_curve_blocks(args)) ff_curve_fill_block(args, i))
FF_KERNEL(curve_points, 2, ff_curve_job,
          FF_FOR_EACH(i, ff_point_count(&args->points)) ff_curve_point(args, i))

static ff_status run_job(ff_context *ctx, const ff_curve_job *job) {
    const int64_t blocks = ff_curve_blocks(job);
    if (blocks > 0) FF_TRY(ff_cuda_launch(ctx, (ff_kernel)curve_table, ff_grid_for(blocks), job));
    return ff_cuda_launch(ctx, (ff_kernel)curve_points, ff_grid_for(ff_point_count(&job->points)),
                          job);
}

const ff_curve_driver ff_cuda_curve = {.run = run_job};

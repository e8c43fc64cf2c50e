/* Meshes and curves: one point a thread. */
#include "lib-cuda/runtime/kernel.h"

#include "kernels/curve/closest.h"
#include "kernels/mesh/closest.h"
#include "lib-cuda/runtime/backend.h"

#define FOR_EACH(i, count)                                                                \
    for (int64_t i = (int64_t)blockIdx.x * FF_BLOCK_THREADS + threadIdx.x; (i) < (count); \
         (i) += (int64_t)gridDim.x * FF_BLOCK_THREADS)

FF_KERNEL(mesh_points, 2, ff_mesh_job,
          FOR_EACH(i, ff_point_count(&args->points)) ff_mesh_point(args, i, 0))
FF_KERNEL(curve_table, 2, ff_curve_job, FOR_EACH(i, ff_curve_pieces(args)) ff_fill_piece(args, i))
FF_KERNEL(curve_points, 2, ff_curve_job,
          FOR_EACH(i, ff_point_count(&args->points)) ff_curve_point(args, i))

static ff_status launch(const ff_context *ctx, ff_kernel kernel, int64_t count, const void *job) {
    const ff_grid grid = {ff_ceil_div(count, FF_BLOCK_THREADS), 1, 0};
    return count > 0 ? ff_cuda_launch(ctx, kernel, grid, job) : FF_OK;
}

ff_status ff_cuda_mesh(ff_context *ctx, const ff_mesh_job *job) {
    return launch(ctx, (ff_kernel)mesh_points, ff_point_count(&job->points), job);
}

ff_status ff_cuda_curve(ff_context *ctx, const ff_curve_job *job) {
    FF_TRY(launch(ctx, (ff_kernel)curve_table, ff_curve_pieces(job), job));
    return launch(ctx, (ff_kernel)curve_points, ff_point_count(&job->points), job);
}

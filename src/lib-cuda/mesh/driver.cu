/* Distances to a mesh on CUDA, with one point in each thread. */
#include "kernels/mesh/closest.h"
#include "lib-cuda/runtime/kernel.h"

FF_KERNEL(mesh_points, 2, ff_mesh_job,
          FF_FOR_EACH(i, ff_point_count(&args->points)) ff_mesh_point(args, i, 0))

static ff_status run_job(ff_context *ctx, const ff_mesh_job *job) {
    return ff_cuda_launch(ctx, (ff_kernel)mesh_points, ff_grid_for(ff_point_count(&job->points)),
                          job);
}

const ff_mesh_driver ff_cuda_mesh = {.run = run_job};

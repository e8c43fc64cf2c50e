/* warp on CUDA: cuts each job into lines, and launches its kernel. */
#include "lib-cuda/runtime/tiles.h"
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

enum { MAX_LINE = 16 };

static const ff_kernel *const point_tables[] = {FF_WARP_VARIANTS(FF_LIST_TABLE, ff_point_kernels)};
static const ff_kernel *const voxel_tables[] = {FF_VOXEL_VARIANTS(FF_LIST_TABLE, ff_voxel_kernels)};

/* The runtime has read pageable memory by the time it returns. */
static ff_status store(const ff_context *ctx, void *to, const void *from, size_t bytes) {
    return ff_cuda_check(
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, (cudaStream_t)ctx->stream),
        "cannot copy to the GPU");
}

/* Launches a kernel that updates a copy of *result at the start of the workspace. */
static ff_status launch_for_result(ff_context *ctx, ff_kernel kernel, ff_grid grid,
                                   const void *args, void *result, size_t bytes) {
    FF_TRY(store(ctx, ff_cuda_workspace_memory(ctx), result, bytes));
    FF_TRY(ff_cuda_launch(ctx, kernel, grid, args));
    return ff_cuda_fetch(ctx, result, ff_cuda_workspace_memory(ctx), bytes);
}

/* The first loop that is not of size 1, or else the last. */
static int outermost_loop(const int64_t *size, int loops) {
    int loop = 0;
    while (loop < loops - 1 && size[loop] == 1) loop++;
    return loop;
}

/* The step of a line along a loop of this size, in a job of `count` points or voxels. */
static int64_t line_step(int64_t size, int64_t count) {
    return ff_ceil_div(size, ff_tile_steps(count / FF_BLOCK_THREADS, MAX_LINE));
}

static ff_line_steps steps_in(const ff_operand *operand, int bits, int step) {
    return (ff_line_steps){step * operand->stride[2] * (bits / 8),
                           operand->channel_stride * (bits / 8)};
}

/* Only a map is short enough to need lines of more than one point. */
static ff_point_args plan_points(const ff_point_job *job) {
    const bool maps = job->operation == FF_POINTS_MAP;
    const int outer = outermost_loop(job->size, 3);
    const int order[3] = {outer == 2 ? 0 : 2, outer == 1 ? 0 : 1, outer};
    ff_point_args args = {.job = *job};
    for (int loop = 0; loop < 3; loop++) {
        const int a = order[loop];
        args.job.size[loop] = job->size[a];
        args.job.first[loop] = job->first[a];
        args.job.out.stride[loop] = job->out.stride[a];
        args.job.points.stride[loop] = job->points.stride[a];
        args.job.values.stride[loop] = job->values.stride[a];
        args.job.jacobians.stride[loop] = job->jacobians.stride[a];
        for (int c = 0; maps && c < 3; c++) args.job.by_index.m[c][loop] = job->by_index.m[c][a];
    }
    const int64_t *size = args.job.size, inner = size[0] * size[1];
    args.step = (int)(maps ? line_step(size[2], inner * size[2]) : size[2]);
    args.threads = (int)inner * args.step;
    args.out = steps_in(&args.job.out, job->out_bits, args.step);
    args.points = steps_in(&args.job.points, job->points_bits, args.step);
    args.values = steps_in(&args.job.values, job->values_bits, args.step);
    return args;
}

static ff_status run_points(ff_context *ctx, const ff_point_job *job, ff_chain_report *report) {
    const ff_kernel kernel = point_tables[0][job->operation];
    ff_point_args args = plan_points(job);
    const ff_grid grid = ff_grid_for(args.threads);
    if (!report) return ff_cuda_launch(ctx, kernel, grid, &args);
    FF_TRY(ff_cuda_reserve(ctx, sizeof *report));
    args.report = ff_cuda_workspace_memory(ctx);
    return launch_for_result(ctx, kernel, grid, &args, report, sizeof *report);
}

static ff_voxel_args plan_voxels(const ff_voxel_job *job) {
    const int outer = outermost_loop(job->size, FF_VOXEL_LOOPS);
    const int64_t count = ff_voxel_count(job), step = line_step(job->size[outer], count);
    return (ff_voxel_args){*job, count / job->size[outer] * step, count,
                           ff_voxel_moved(job, (ff_voxel){0}, outer, step), NULL};
}

static const ff_kernel *voxel_table(const ff_voxel_job *job) {
    return voxel_tables[job->in.type == FF_FLOAT64 || job->out.type == FF_FLOAT64];
}

static ff_status run_voxels(ff_context *ctx, const ff_voxel_job *job) {
    const ff_voxel_args args = plan_voxels(job);
    return ff_cuda_launch(ctx, voxel_table(job)[FF_VOXEL_KERNEL], ff_grid_for(args.threads), &args);
}

static ff_status find_nonfinite(ff_context *ctx, const ff_voxel_job *job, bool *found) {
    int result = 0;
    ff_voxel_args args = plan_voxels(job);
    FF_TRY(ff_cuda_reserve(ctx, sizeof result));
    args.found = ff_cuda_workspace_memory(ctx);
    FF_TRY(launch_for_result(ctx, voxel_table(job)[FF_SEARCH_KERNEL], ff_grid_for(args.threads),
                             &args, &result, sizeof result));
    *found = result;
    return FF_OK;
}

const ff_warp_driver ff_cuda_warp = {.run_points = run_points,
                                     .run_voxels = run_voxels,
                                     .find_nonfinite = find_nonfinite,
                                     .store = store,
                                     .fetch = ff_cuda_fetch};

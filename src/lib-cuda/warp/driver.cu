/* warp on CUDA: one point, voxel or line in each thread. */
#include "kernels/warp/points.h"
#include "kernels/warp/voxel.h"
#include "lib-cuda/runtime/kernel.h"
#include "lib-cuda/runtime/workspace.h"

typedef struct {
    ff_point_job job;
    ff_chain_report *report; /* or NULL */
} point_args;

typedef struct {
    ff_voxel_job job;
    unsigned long long *found;
} search_args;

FF_INLINE int64_t count_points(const ff_point_job *job) {
    return job->size[0] * job->size[1] * job->size[2];
}

/* An integer atomic serves for the residual: non-negative doubles sort as their bits do. */
FF_DEVICE void compute_points(ff_point_operation operation, const point_args *args) {
    const int64_t *size = args->job.size;
    ff_chain_report part = {0, 0};
    FF_FOR_EACH(i, count_points(&args->job)) {
        const ff_point_run run = {{i / size[2] / size[1], i / size[2] % size[1], i % size[2]}, 1};
        ff_compute_run(operation, &args->job, run, &part);
    }
    if (operation != FF_POINTS_INVERT || !args->report) return;
    typedef unsigned long long word;
    if (part.residual > *(volatile double *)&args->report->residual)
        atomicMax((word *)&args->report->residual, (word)__double_as_longlong(part.residual));
    if (part.unconverged) atomicAdd((word *)&args->report->unconverged, (word)part.unconverged);
}

FF_DEVICE void search_voxels(const search_args *args) {
    bool found = false;
    FF_FOR_EACH(i, ff_voxel_count(&args->job)) {
        found |= !isfinite(ff_voxel_load(&args->job.in, ff_voxel_numbered(&args->job, i).in));
    }
    if (found && !*(volatile unsigned long long *)args->found) atomicMax(args->found, 1ULL);
}

#define KERNEL(OPERATION)                                                                   \
    FF_KERNEL(warp_##OPERATION, FF_POINTS_##OPERATION == FF_POINTS_MAP ? 4 : 1, point_args, \
              compute_points(FF_POINTS_##OPERATION, args))
FF_POINT_OPERATIONS(KERNEL)
FF_KERNEL(warp_voxels, 4, ff_voxel_job,
          FF_FOR_EACH(i, ff_voxel_count(args))
              ff_compute_voxel(args->operation, args, ff_voxel_numbered(args, i)))
FF_KERNEL(warp_search, 4, search_args, search_voxels(args))

#define SLOT(OPERATION) (ff_kernel) warp_##OPERATION,
static const ff_kernel point_kernels[] = {FF_POINT_OPERATIONS(SLOT)};

/* The runtime has read pageable memory by the time it returns. */
static ff_status store(const ff_context *ctx, void *to, const void *from, size_t bytes) {
    return ff_cuda_check(
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, (cudaStream_t)ctx->stream),
        "cannot copy to the GPU");
}

/* Launches a kernel that updates a copy of *result at the start of the workspace. */
static ff_status launch_for_result(ff_context *ctx, ff_kernel kernel, int64_t count,
                                   const void *args, void *result, size_t bytes) {
    FF_TRY(store(ctx, ff_cuda_workspace_memory(ctx), result, bytes));
    FF_TRY(ff_cuda_launch(ctx, kernel, ff_grid_for(count), args));
    return ff_cuda_fetch(ctx, result, ff_cuda_workspace_memory(ctx), bytes);
}

static ff_status run_points(ff_context *ctx, const ff_point_job *job, ff_chain_report *report) {
    const ff_kernel kernel = point_kernels[job->operation];
    point_args args = {*job, NULL};
    if (!report) return ff_cuda_launch(ctx, kernel, ff_grid_for(count_points(job)), &args);
    FF_TRY(ff_cuda_reserve(ctx, sizeof *report));
    args.report = (ff_chain_report *)ff_cuda_workspace_memory(ctx);
    return launch_for_result(ctx, kernel, count_points(job), &args, report, sizeof *report);
}

static ff_status run_voxels(ff_context *ctx, const ff_voxel_job *job) {
    return ff_cuda_launch(ctx, (ff_kernel)warp_voxels, ff_grid_for(ff_voxel_count(job)), job);
}

static ff_status find_nonfinite(ff_context *ctx, const ff_voxel_job *job, bool *found) {
    unsigned long long result = 0;
    FF_TRY(ff_cuda_reserve(ctx, sizeof result));
    const search_args args = {*job, (unsigned long long *)ff_cuda_workspace_memory(ctx)};
    FF_TRY(launch_for_result(ctx, (ff_kernel)warp_search, ff_voxel_count(job), &args, &result,
                             sizeof result));
    *found = result;
    return FF_OK;
}

const ff_warp_driver ff_cuda_warp = {.run_points = run_points,
                                     .run_voxels = run_voxels,
                                     .find_nonfinite = find_nonfinite,
                                     .store = store,
                                     .fetch = ff_cuda_fetch};

/* Level-1 BLAS: launches the kernels. Each block stores a partial dot product, and the host adds
 * those up. */
#include "lib-cuda/runtime/block_sum.h"
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

enum { MAX_BLOCKS = 1024, MAX_VOXELS_PER_THREAD = 8 };

static const ff_kernel *const tables[] = {FF_BLAS1_VARIANTS(FF_LIST_TABLE, ff_blas1_kernels)};

static int64_t blocks_per_item(const ff_axpby_job *job) {
    return ff_min(ff_ceil_div(job->length, FF_BLOCK_THREADS),
                  ff_min(MAX_BLOCKS / job->items, FF_MAX_GRID_COLUMNS));
}

static size_t partials_bytes(const ff_axpby_job *job) {
    return (size_t)(blocks_per_item(job) * job->items) * sizeof(ff_dots);
}

static ff_status reserve_job(ff_context *ctx, const ff_axpby_job *job) {
    return ff_cuda_reserve(ctx, partials_bytes(job));
}

static ff_status run_axpby(ff_context *ctx, const ff_axpby_job *job, ff_dots *dots) {
    const ff_axpby_args args = {*job, job->dots ? ff_cuda_workspace_memory(ctx) : NULL};
    const ff_grid grid = {blocks_per_item(job), job->items, FF_BLOCK_SUM_BYTES};
    FF_TRY(ff_cuda_launch(ctx, tables[job->real_bits == 64][FF_AXPBY_KERNEL], grid, &args));
    if (!job->dots) return FF_OK;
    ff_dots partials[MAX_BLOCKS];
    FF_TRY(ff_cuda_fetch(ctx, partials, args.partials, partials_bytes(job)));
    ff_dots_reduce(job, dots, partials, grid.columns);
    return FF_OK;
}

static ff_status run_copy(ff_context *ctx, const ff_copy_job *job) {
    ff_copy_args args = {job->planar, job->strided,
                         ff_tiling_make(job->size, FF_BLOCK_SHIFT, MAX_VOXELS_PER_THREAD)};
    if (job->writes_strided) FF_SWAP(args.out, args.in);
    ff_tiling_arrange(&args.tiling, args.out.stride);
    ff_tiling_arrange(&args.tiling, args.in.stride);
    const ff_grid grid = {args.tiling.total, job->items, 0};
    return ff_cuda_launch(ctx, tables[job->real_bits == 64][FF_COPY_KERNEL], grid, &args);
}

const ff_blas1_driver ff_cuda_blas1 = {
    .reserve = reserve_job, .axpby = run_axpby, .copy = run_copy};

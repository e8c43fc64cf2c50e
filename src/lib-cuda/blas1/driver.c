/* Vector arithmetic. Each block leaves its part of a dot product, and the host adds those up. */
#include "lib-cuda/runtime/block_sum.h"
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

enum { MOST_BLOCKS = 1024 };

static const ff_kernel *const tables[] = {FF_BLAS1_VARIANTS(FF_LIST_TABLE, ff_blas1_kernels)};

static ff_status run_job(ff_context *ctx, const ff_axpby_job *job, ff_dots *dots) {
    const int64_t columns = ff_min(ff_ceil_div(job->length, FF_BLOCK_THREADS),
                                   ff_min(MOST_BLOCKS / job->items, FF_MAX_GRID_COLUMNS));
    const size_t bytes = (size_t)(columns * job->items) * sizeof(ff_dots);
    ff_axpby_args args = {*job, NULL};
    if (job->dots) {
        FF_TRY(ff_cuda_reserve(ctx, bytes));
        args.parts = ff_cuda_workspace_memory(ctx);
    }
    FF_TRY(ff_cuda_launch(ctx, *tables[job->real_bits == 64],
                          (ff_grid){columns, job->items, FF_BLOCK_SUM_BYTES}, &args));
    if (!job->dots) return FF_OK;
    ff_dots parts[MOST_BLOCKS];
    FF_TRY(ff_cuda_fetch(ctx, parts, args.parts, bytes));
    ff_dots_reduce(job, dots, parts, columns);
    return FF_OK;
}

const ff_blas1_driver ff_cuda_blas1 = {.run = run_job};

/* posdef: chooses a job's kernel and grid, and launches it. A thread takes one voxel at a time. */
#include "lib-cuda/runtime/thread_scratch.h"
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

static const ff_kernel *const tables[] = {FF_POSDEF_VARIANTS(FF_LIST_TABLE, ff_posdef_kernels)};

/* Returns the bytes of workspace. */
static int64_t plan(ff_posdef_args *args, ff_grid *grid, const ff_posdef_job *job) {
    *args = (ff_posdef_args){*job, ff_tiling_make(job->size, FF_BLOCK_SHIFT, 2), NULL};
    *grid = (ff_grid){args->tiling.total, 1, 0};
    if (job->channels <= FF_SYM_UNROLLED) return 0;
    return ff_fit_thread_scratch(
        grid, ff_sym_scratch_size(job->channels, ff_posdef_is_packed(job)) * (job->real_bits / 8));
}

static ff_status reserve_job(ff_context *ctx, const ff_posdef_job *job) {
    ff_posdef_args args;
    ff_grid grid;
    const int64_t bytes = plan(&args, &grid, job);
    return bytes ? ff_cuda_reserve(ctx, (size_t)bytes) : FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_posdef_job *job) {
    ff_posdef_args args;
    ff_grid grid;
    if (plan(&args, &grid, job)) args.thread_scratch = ff_cuda_workspace_memory(ctx);
    ff_operand *const operands[] = {&args.job.out, &args.job.matrix, &args.job.vector,
                                    &args.job.diagonal};
    for (int a = 0; a < 4; a++) ff_tiling_arrange(&args.tiling, operands[a]->stride);
    const ff_kernel *table = tables[ff_variant_slot(job->real_bits, job->fits_32_bits)];
    return ff_cuda_launch(ctx, table[job->channels <= FF_SYM_UNROLLED ? job->channels : 0], grid,
                          &args);
}

const ff_posdef_driver ff_cuda_posdef = {.reserve = reserve_job, .run = run_job};

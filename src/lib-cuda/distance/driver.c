/* Distance transforms on CUDA: chooses the kernel for a pass. The tile kernel's search can cost a
 * line's length for each sample, so long lines use lower envelopes, as do feature transforms. */
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

enum { MAX_TILE_LENGTH = 1024, TARGET_SCRATCH_BYTES = 256 << 20 };

static const ff_kernel *const tables[] = {FF_DISTANCE_VARIANTS(FF_LIST_TABLE, ff_distance_kernels)};

/* Returns the bytes of workspace, which only the envelope kernel needs. */
static int64_t plan(ff_distance_args *args, ff_grid *grid, const ff_distance_job *job) {
    const int64_t lines = ff_distance_lines(job), bytes = job->real_bits / 8;
    *args = (ff_distance_args){.job = *job,
                               .is_transposed = ff_abs(job->out.stride[2]) < ff_abs(job->out.step)};
    if (job->nearest.data || job->length > MAX_TILE_LENGTH) {
        const int64_t line_bytes = FF_ENVELOPE_DOUBLES * job->length * (int64_t)sizeof(double);
        const int64_t at_once = ff_min(lines, ff_max(TARGET_SCRATCH_BYTES / line_bytes, 1));
        args->pitch = (int)ff_min(at_once, 2 * (int64_t)FF_WARP_THREADS);
        *grid = (ff_grid){at_once / args->pitch, 1, 0};
        return grid->columns * args->pitch * line_bytes;
    }
    args->pitch = (int)(job->length + 1) | 1;
    args->width_shift = args->is_transposed ? 5 : 3;
    while ((((int64_t)args->pitch << args->width_shift) + FF_BLOCK_THREADS) * bytes >
           FF_MAX_SHARED_BYTES)
        args->width_shift--;
    *grid = (ff_grid){
        ff_ceil_div(lines, 1 << args->width_shift), 1,
        (size_t)((((int64_t)args->pitch << args->width_shift) + FF_BLOCK_THREADS) * bytes)};
    return 0;
}

static ff_status reserve_job(ff_context *ctx, const ff_distance_job *job) {
    ff_distance_args args;
    ff_grid grid;
    const int64_t bytes = plan(&args, &grid, job);
    return bytes ? ff_cuda_reserve(ctx, (size_t)bytes) : FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_distance_job *job) {
    ff_distance_args args;
    ff_grid grid;
    if (plan(&args, &grid, job)) args.scratch = ff_cuda_workspace_memory(ctx);
    return ff_cuda_launch(
        ctx, tables[job->real_bits == 64][args.scratch ? FF_ENVELOPE_KERNEL : FF_TILE_KERNEL], grid,
        &args);
}

const ff_distance_driver ff_cuda_distance = {.reserve = reserve_job, .run = run_job};

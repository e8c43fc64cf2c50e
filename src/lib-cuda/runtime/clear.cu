/* Setting a strided array to zero. */
#include "backend.h"
#include "kernel.h"
#include "tiles.h"

typedef struct {
    ff_clear_job job;
    ff_tiling tiling;
} clear_args;

FF_DEVICE void clear_tiles(const clear_args *args) {
    const ff_clear_job *job = &args->job;
    const ff_tiling *tiling = &args->tiling;
    FF_FOR_EACH_TILE(tile, args) {
        ff_index at[3];
        const ff_index end = ff_tile_start(tiling, tile, (int)threadIdx.x, at);
        FF_NO_UNROLL
        for (; at[0] < end; at[0] += ff_tile_step(tiling)) {
            const ff_index offset =
                at[0] * job->stride[0] + at[1] * job->stride[1] + at[2] * job->stride[2];
            if (job->element_bytes == sizeof(float)) {
                ((float *)job->data)[offset] = 0;
            } else {
                ((double *)job->data)[offset] = 0;
            }
        }
    }
}

FF_KERNEL(clear_array, 4, clear_args, clear_tiles(args))

ff_status ff_cuda_clear(ff_context *ctx, const ff_clear_job *job) {
    if (job->size[0] * job->size[1] == 1 && job->stride[2] == 1) {
        const size_t bytes = (size_t)(job->size[2] * job->element_bytes);
        return ff_cuda_check(cudaMemsetAsync(job->data, 0, bytes, (cudaStream_t)ctx->stream),
                             "cannot clear CUDA memory");
    }
    clear_args args = {*job, ff_tiling_make(job->size, FF_BLOCK_SHIFT, 16)};
    ff_tiling_arrange(&args.tiling, args.job.stride);
    const ff_grid grid = {args.tiling.total, 1, 0};
    return ff_cuda_launch(ctx, (ff_kernel)clear_array, grid, &args);
}

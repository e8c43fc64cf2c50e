/* Level-1 BLAS: the kernels. */
#include "lib-cuda/runtime/kernel.h"

#include "lib-cuda/runtime/block_sum.h"
#include "plan.h"

FF_DEVICE void axpby(const ff_axpby_args *args) {
    const ff_dots own = ff_axpby_elements(&args->job, blockIdx.y,
                                          (int64_t)blockIdx.x * FF_BLOCK_THREADS + threadIdx.x,
                                          args->job.length, (int64_t)gridDim.x * FF_BLOCK_THREADS);
    if (!args->job.dots) return;
    ff_dots *partial = &args->partials[blockIdx.y * gridDim.x + blockIdx.x];
    FF_UNROLL
    for (int k = 0; k < FF_MAX_DOTS; k++) {
        if (k >= args->job.dots) break;
        const double sum = ff_block_sum(own.dot[k]);
        if (threadIdx.x == 0) partial->dot[k] = sum;
    }
    const ff_real min = -ff_block_max((ff_real)-own.min), max = ff_block_max((ff_real)own.max);
    if (threadIdx.x != 0) return;
    partial->min = min;
    partial->max = max;
}

FF_DEVICE void copy_tiles(const ff_copy_args *args) {
    FF_FOR_EACH_TILE(tile, args) {
        ff_index at[3];
        const ff_index end = ff_tile_start(&args->tiling, tile, (int)threadIdx.x, at);
        FF_NO_UNROLL
        for (; at[0] < end; at[0] += ff_tile_step(&args->tiling))
            ff_copy_voxel(&args->out, &args->in, blockIdx.y, at);
    }
}

FF_KERNEL(FF_CUDA_NAME(axpby), 8, ff_axpby_args, axpby(args))
FF_KERNEL(FF_CUDA_NAME(copy), 4, ff_copy_args, copy_tiles(args))

const ff_kernel FF_CUDA_NAME(ff_blas1_kernels)[] = {(ff_kernel)FF_CUDA_NAME(axpby),
                                                    (ff_kernel)FF_CUDA_NAME(copy)};

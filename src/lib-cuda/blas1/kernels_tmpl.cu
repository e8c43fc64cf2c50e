/* Vector arithmetic: the kernel. */
#include "lib-cuda/runtime/kernel.h"

#include "lib-cuda/runtime/block_sum.h"
#include "plan.h"

/* Thread 0 gets the highest of the block. */
FF_DEVICE ff_real block_highest(ff_real own) {
    ff_real *of_warp = (ff_real *)ff_shared_memory();
    for (int distance = FF_WARP_THREADS / 2; distance > 0; distance /= 2) {
        const ff_real other = __shfl_down_sync(0xffffffffU, own, distance);
        own = other > own ? other : own;
    }
    if (threadIdx.x % FF_WARP_THREADS == 0) of_warp[threadIdx.x / FF_WARP_THREADS] = own;
    __syncthreads();
    for (int warp = 1; threadIdx.x == 0 && warp < FF_BLOCK_WARPS; warp++)
        own = of_warp[warp] > own ? of_warp[warp] : own;
    __syncthreads();
    return own;
}

FF_DEVICE void combine(const ff_axpby_args *args) {
    const ff_dots own = ff_axpby_elements(&args->job, blockIdx.y,
                                          (int64_t)blockIdx.x * FF_BLOCK_THREADS + threadIdx.x,
                                          args->job.length, (int64_t)gridDim.x * FF_BLOCK_THREADS);
    if (!args->job.dots) return;
    ff_dots *part = &args->parts[blockIdx.y * gridDim.x + blockIdx.x];
    FF_UNROLL
    for (int k = 0; k < FF_MAX_DOTS; k++) {
        if (k >= args->job.dots) break;
        const double sum = ff_block_sum(own.dot[k]);
        if (threadIdx.x == 0) part->dot[k] = sum;
    }
    const ff_real min = -block_highest((ff_real)-own.min), max = block_highest((ff_real)own.max);
    if (threadIdx.x != 0) return;
    part->min = min;
    part->max = max;
}

FF_KERNEL(FF_CUDA_NAME(axpby), 8, ff_axpby_args, combine(args))

const ff_kernel FF_CUDA_NAME(ff_blas1_kernels)[] = {(ff_kernel)FF_CUDA_NAME(axpby)};

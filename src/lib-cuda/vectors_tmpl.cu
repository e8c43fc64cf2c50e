/* Vector arithmetic: the kernel. */
#include "kernel.h"

#include "block_sum.h"
#include "vectors_leaf.h"

FF_DEVICE void combine(const ff_vectors_args *args) {
    const ff_dots own =
        ff_vectors_run(&args->job, blockIdx.y, (int64_t)blockIdx.x * FF_BLOCK_THREADS + threadIdx.x,
                       args->job.length, (int64_t)gridDim.x * FF_BLOCK_THREADS);
    FF_UNROLL
    for (int k = 0; k < FF_MAX_DOTS; k++) {
        if (k >= args->job.dots) break;
        const double sum = ff_block_sum(own.of[k]);
        if (threadIdx.x == 0) args->parts[blockIdx.y * gridDim.x + blockIdx.x].of[k] = sum;
    }
}

FF_KERNEL(FF_CUDA_NAME(vectors), 8, ff_vectors_args, combine(args))

const ff_kernel FF_CUDA_NAME(ff_vectors_kernels)[] = {(ff_kernel)FF_CUDA_NAME(vectors)};

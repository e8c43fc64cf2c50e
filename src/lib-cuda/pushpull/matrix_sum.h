/* The sum of many matrices by one block, for d_affine. */
#ifndef FF_CUDA_PUSHPULL_MATRIX_SUM_H
#define FF_CUDA_PUSHPULL_MATRIX_SUM_H

#include "kernels/dispatch/pushpull_dispatch.h"
#include "lib-cuda/runtime/kernel.h"

#include "lib-cuda/runtime/block_sum.h" /* needs kernel.h first */

/* Adds up `count` matrices that are `stride` bytes apart, in a fixed order. All the threads of a
 * block call this, and each warp takes whole entries. */
FF_DEVICE void ff_sum_matrices(int ndim, const ff_matrix *first, int count, int stride,
                               ff_matrix *total) {
    const int lane = (int)threadIdx.x % FF_WARP_THREADS, warp = (int)threadIdx.x / FF_WARP_THREADS;
    for (int entry = warp; entry < ndim * (ndim + 1); entry += FF_BLOCK_WARPS) {
        const int d = entry / (ndim + 1), e = entry % (ndim + 1);
        double sum = 0;
        for (int i = lane; i < count; i += FF_WARP_THREADS)
            sum += ((const ff_matrix *)((const char *)first + i * stride))->at[d][e];
        sum = ff_warp_sum(sum);
        if (lane == 0) total->at[d][e] = sum;
    }
}

#endif

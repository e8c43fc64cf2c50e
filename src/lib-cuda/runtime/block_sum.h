/* The sum, in a fixed order, or the maximum of one number from each thread of a block. */
#ifndef FF_CUDA_RUNTIME_BLOCK_SUM_H
#define FF_CUDA_RUNTIME_BLOCK_SUM_H

#include "launch.h"

enum { FF_BLOCK_SUM_BYTES = FF_BLOCK_WARPS * sizeof(double) }; /* shared */

#ifdef FF_DEVICE_CODE
#include "kernel.h"

/* Lane 0 gets the total. */
FF_DEVICE double ff_warp_sum(double part) {
    for (int distance = FF_WARP_THREADS / 2; distance > 0; distance /= 2)
        part += __shfl_down_sync(0xffffffffU, part, distance);
    return part;
}

/* Every thread gets the total. */
FF_DEVICE double ff_block_sum(double part) {
    double *of_warp = (double *)ff_shared_memory(), total = 0;
    part = ff_warp_sum(part);
    if (threadIdx.x % FF_WARP_THREADS == 0) of_warp[threadIdx.x / FF_WARP_THREADS] = part;
    __syncthreads();
    for (int warp = 0; warp < FF_BLOCK_WARPS; warp++) total += of_warp[warp];
    __syncthreads();
    return total;
}

/* Thread 0 gets the maximum over the block. */
FF_DEVICE ff_real ff_block_max(ff_real own) {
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

#endif

#endif

/* Scratch for each thread, when it is too large for registers: in shared memory if a whole block's
 * fits, or else in the workspace. Consecutive threads have consecutive elements, so access
 * coalesces. */
#ifndef FF_CUDA_RUNTIME_THREAD_SCRATCH_H
#define FF_CUDA_RUNTIME_THREAD_SCRATCH_H

#include "launch.h"

/* Gives the grid its shared memory, or else cuts it down and returns its bytes of workspace. */
static inline int64_t ff_fit_thread_scratch(ff_grid *grid, int64_t thread_bytes) {
    const int64_t block_bytes = thread_bytes * FF_BLOCK_THREADS, wanted_bytes = 64 << 20;
    if (block_bytes <= FF_MAX_SHARED_BYTES) {
        grid->shared_bytes = (size_t)block_bytes;
        return 0;
    }
    const int64_t blocks = ff_max(wanted_bytes / block_bytes, 1);
    grid->columns = ff_min(grid->columns, blocks);
    grid->rows = ff_min(grid->rows, blocks / grid->columns);
    return grid->columns * grid->rows * block_bytes;
}

#ifdef FF_DEVICE_CODE
#include "kernel.h"

/* The thread's scratch, of `size` elements that are FF_BLOCK_THREADS apart. */
FF_DEVICE ff_real *ff_thread_scratch(void *workspace, int64_t size) {
    if (!workspace) return (ff_real *)ff_shared_memory() + threadIdx.x;
    const int64_t block = (int64_t)blockIdx.y * gridDim.x + blockIdx.x;
    return (ff_real *)workspace + block * size * FF_BLOCK_THREADS + threadIdx.x;
}

#endif

#endif

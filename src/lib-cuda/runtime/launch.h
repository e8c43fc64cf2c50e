/* The one way in which kernels are launched. */
#ifndef FF_CUDA_RUNTIME_LAUNCH_H
#define FF_CUDA_RUNTIME_LAUNCH_H

#include <cuda_runtime_api.h>

#include "kernels/common/base.h"
#include "lib/core/context.h"

enum {
    FF_WARP_THREADS = 32,
    FF_BLOCK_SHIFT = 8,
    FF_BLOCK_THREADS = 1 << FF_BLOCK_SHIFT, /* in every block, along x */
    FF_BLOCK_WARPS = FF_BLOCK_THREADS / FF_WARP_THREADS,
    FF_MAX_SHARED_BYTES = 48 * 1024, /* what a block gets on any GPU without asking */
    FF_MAX_GRID_ROWS = 65535
};

#ifndef FF_MAX_GRID_COLUMNS
#define FF_MAX_GRID_COLUMNS (1 << 24)
#endif

/* A function defined by FF_KERNEL. */
typedef const void *ff_kernel;

/* For a surface's list of variants: declares, or lists, the table that each of them defines. */
#define FF_DECLARE_TABLE(type, name, real, index) \
    extern const type name##_##real##_##index##_cuda[];
#define FF_LIST_TABLE(name, real, index) name##_##real##_##index##_cuda,

/* The blocks that there is work for. The grid is cut to the limits above, so a kernel that may be
 * given more steps through them by gridDim. */
typedef struct {
    int64_t columns, rows;
    size_t shared_bytes;
} ff_grid;

/* A thread for each of `count` items, which is above 0. */
static inline ff_grid ff_grid_for(int64_t count) {
    const ff_grid grid = {ff_ceil_div(count, FF_BLOCK_THREADS), 1, 0};
    return grid;
}

FF_BEGIN_C

/* Enqueues the kernel on the context's stream, with a copy of *args. */
ff_status ff_cuda_launch(const ff_context *ctx, ff_kernel kernel, ff_grid grid, const void *args);

/* Copies to the host, after all that is on the context's stream. */
ff_status ff_cuda_fetch(const ff_context *ctx, void *to, const void *from, size_t bytes);

/* Turns the result of a runtime call into a status, with a message that starts with `what`. */
ff_status ff_cuda_check(cudaError_t error, const char *what);

FF_END_C

#endif

/* The runtime of a back end: its device, memory and threads. Kernels are reached through each
 * surface's driver (kernels/dispatch/driver.h). */
#ifndef FF_LIB_CORE_BACKEND_H
#define FF_LIB_CORE_BACKEND_H

#include "context.h"
#include "kernels/dispatch/clear_dispatch.h"

FF_BEGIN_C

typedef struct {
    /* Fails if the device cannot run. Otherwise makes it current until leave(*previous). */
    ff_status (*enter)(int device, int *previous);
    void (*leave)(int previous);
    void (*release_workspace)(ff_context *ctx);

    /* Grows the context's scratch to at least this size. Its contents are not kept. */
    ff_status (*reserve_scratch)(ff_context *ctx, size_t bytes, void **memory);
    int64_t cached_bytes; /* about how much stays in cache from one job to the next */

    /* Calls `run` on ranges that cover [0, count), on several threads. NULL for a GPU. */
    void (*parallel_for)(int threads, int64_t count,
                         void (*run)(void *state, int64_t begin, int64_t end), void *state);

    ff_status (*clear)(ff_context *ctx, const ff_clear_job *job);

    /* Fails, naming the call, if the context's stream cannot be waited for. NULL for the CPU. */
    ff_status (*will_wait)(const ff_context *ctx, const char *name);

    /* Copies host memory to the current device, and waits. The copy can outlive the context, and
     * `discard` frees it. NULL for the CPU. */
    ff_status (*upload)(const ff_context *ctx, void **copy, const void *memory, size_t bytes);
    void (*discard)(int device, void *copy);
} ff_backend;

const ff_backend *ff_cpu_backend(void);
const ff_backend *ff_cuda_backend(void);

/* For kDLCPU or kDLCUDA; NULL if that back end is not built. */
const ff_backend *ff_backend_of(DLDeviceType kind);

FF_END_C

#endif

/* A context holds the resources that calls use: threads, CUDA stream, allocators, workspace and FFT
 * plans.
 *
 * Every operation takes a context as its first argument, or NULL for the defaults. Use a context
 * from one thread at a time, and with one stream. Its workspace grows to the largest size needed so
 * far. Once that is large enough, a CUDA call only enqueues work, so it can be captured in a graph.
 * The context must outlive such a graph. With NULL, each call allocates and frees its own
 * workspace.
 */
#ifndef FF_CORE_CONTEXT_H
#define FF_CORE_CONTEXT_H

#include <stdbool.h>

#include "status.h"
#include "tensor.h"

#define FF_MAX_THREADS 1024

FF_BEGIN_C

typedef struct ff_context ff_context;

FF_API ff_status ff_context_create(ff_context **ctx);

/* Releases the context and its workspace. NULL is allowed. */
FF_API void ff_context_destroy(ff_context *ctx);

/* The maximum number of CPU threads per call. The default, 0, follows OMP_NUM_THREADS. */
FF_API ff_status ff_context_set_threads(ff_context *ctx, int threads);

/* The effective number of threads; ctx may be NULL. It is 1 in a child of fork(), where OpenMP
 * would hang. */
FF_API int ff_context_get_threads(const ff_context *ctx);

/* The cudaStream_t that CUDA work is enqueued on. The default is the NULL stream. After a change,
 * the next use of the workspace waits for the device, unless it is being captured in a graph. */
FF_API ff_status ff_context_set_stream(ff_context *ctx, void *stream);

/* When on, CUDA scatters are bitwise reproducible. All other results always are, at any thread
 * count, for a given build and instruction set. The default is off. */
FF_API ff_status ff_context_set_deterministic(ff_context *ctx, bool on);

/* `allocate` returns memory aligned to 16 bytes, or NULL. Both functions run on the calling thread,
 * and for CUDA with the call's device current. When device memory is released, work that is already
 * enqueued on the context's stream may still be using it. */
typedef struct ff_allocator {
    uint64_t size;
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *memory);
    void *user;
    int64_t capturable; /* nonzero if it works during graph capture, as a memory pool does */
} ff_allocator;

static inline ff_allocator ff_allocator_make(void *(*allocate)(void *user, size_t bytes),
                                             void (*release)(void *user, void *memory),
                                             void *user) {
    ff_allocator allocator = {sizeof(ff_allocator), allocate, release, user, 0};
    return allocator;
}

/* Sets the allocator for one kind of memory, kDLCPU or kDLCUDA, and releases all workspace. With
 * kDLCUDA, FFT plans are kept. NULL restores malloc or cudaMalloc. */
FF_API ff_status ff_context_set_allocator(ff_context *ctx, DLDeviceType kind,
                                          const ff_allocator *allocator);

FF_END_C

#endif

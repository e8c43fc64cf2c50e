/* A context's members, and its host memory. All zeros is the default context. */
#ifndef FF_LIB_CORE_CONTEXT_H
#define FF_LIB_CORE_CONTEXT_H

#include <fastfields/core/context.h>

#include "fail.h"

FF_BEGIN_C

/* A context keeps two buffers on each device. Every job may overwrite the workspace. The scratch
 * holds a call's intermediate arrays, from one job to the next. */
struct ff_context {
    int threads;
    bool deterministic;
    void *stream;
    ff_allocator host_allocator, cuda_allocator; /* `allocate` is NULL for the default */
    void *host_workspace, *host_scratch;
    size_t host_workspace_bytes, host_scratch_bytes;
    struct ff_cuda_workspace *cuda_workspace, *cuda_scratch; /* the CUDA back end's own */
    struct ff_fft_plan *fft_plans;
};

ff_status ff_host_allocate(ff_context *ctx, void **memory, size_t bytes);
void ff_host_release(ff_context *ctx, void *memory);

/* Grows ctx->host_workspace to at least this size. Its contents are not kept. */
ff_status ff_host_reserve(ff_context *ctx, size_t bytes);

ff_status ff_host_reserve_scratch(ff_context *ctx, size_t bytes, void **memory);

/* Also releases the scratch and the FFT plans. */
void ff_context_release_workspace(ff_context *ctx);

FF_END_C

#endif

/* A context's device memory. */
#ifndef FF_CUDA_RUNTIME_WORKSPACE_H
#define FF_CUDA_RUNTIME_WORKSPACE_H

#include "lib/core/context.h"

FF_BEGIN_C

/* Grows the workspace to at least this size, on the current device. Its contents are not kept. */
ff_status ff_cuda_reserve(ff_context *ctx, size_t bytes);

/* The memory that the latest ff_cuda_reserve provided. */
void *ff_cuda_workspace_memory(const ff_context *ctx);

ff_status ff_cuda_reserve_scratch(ff_context *ctx, size_t bytes, void **memory);

void ff_cuda_release_workspace(ff_context *ctx);

FF_END_C

#endif

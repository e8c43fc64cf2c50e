/* The entries of CUDA's ff_backend that its drivers call too. */
#ifndef FF_CUDA_RUNTIME_BACKEND_H
#define FF_CUDA_RUNTIME_BACKEND_H

#include "lib/core/backend.h"

FF_BEGIN_C

ff_status ff_cuda_enter(int device, int *previous);
void ff_cuda_leave(int previous);
void ff_cuda_free(int device, void *memory);
ff_status ff_cuda_clear(ff_context *ctx, const ff_clear_job *job);

FF_END_C

#endif

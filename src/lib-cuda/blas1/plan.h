/* Vector arithmetic: what the host code and the kernels agree on. */
#ifndef FF_CUDA_BLAS1_PLAN_H
#define FF_CUDA_BLAS1_PLAN_H

#include "kernels/dispatch/blas1_dispatch.h"
#include "lib-cuda/runtime/launch.h"

/* The rows of the grid are items. */
typedef struct {
    ff_axpby_job job;
    ff_dots *parts; /* each block's */
} ff_axpby_args;

FF_BEGIN_C
FF_BLAS1_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_blas1_kernels)
FF_END_C

#endif

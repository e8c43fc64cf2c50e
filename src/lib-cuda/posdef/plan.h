/* posdef: how a job is tiled for the kernels, and their tables. */
#ifndef FF_CUDA_POSDEF_PLAN_H
#define FF_CUDA_POSDEF_PLAN_H

#include "kernels/dispatch/posdef_dispatch.h"
#include "lib-cuda/runtime/tiles.h"

/* The job's strides are in the order of the tiling's axes. */
typedef struct {
    ff_posdef_job job;
    ff_tiling tiling;
    void *thread_scratch;
} ff_posdef_args;

/* A table has a kernel for each unrolled number of channels, after the one for any number. */
FF_BEGIN_C
FF_POSDEF_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_posdef_kernels)
FF_END_C

#endif

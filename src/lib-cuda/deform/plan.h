/* Displacement field operations on CUDA. The volume is cut into tiles: blockIdx.x runs over them,
 * and blockIdx.y over the batch items. */
#ifndef FF_CUDA_DEFORM_PLAN_H
#define FF_CUDA_DEFORM_PLAN_H

#include "kernels/dispatch/deform_dispatch.h"
#include "lib-cuda/runtime/tiles.h"

typedef struct {
    ff_deform_job job;
    ff_tiling tiling;
    ff_invert_report *report; /* or NULL */
} ff_deform_args;

FF_BEGIN_C
FF_DEFORM_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_deform_leaves)
FF_END_C

#endif

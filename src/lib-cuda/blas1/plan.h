/* Level-1 BLAS on CUDA: how a job is cut up, and what a kernel is given. In both kernels, each row
 * of the grid is one item. */
#ifndef FF_CUDA_BLAS1_PLAN_H
#define FF_CUDA_BLAS1_PLAN_H

#include "kernels/blas1/element.h"
#include "lib-cuda/runtime/tiles.h"

typedef struct {
    ff_axpby_job job;
    ff_dots *partials; /* one for each block */
} ff_axpby_args;

typedef struct {
    ff_operand out, in; /* with their strides in the order of the tiling's axes */
    ff_tiling tiling;
} ff_copy_args;

enum { FF_AXPBY_KERNEL, FF_COPY_KERNEL };

FF_BEGIN_C
FF_BLAS1_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_blas1_kernels)
FF_END_C

#endif

/* The spectral inverse: what the host code and the kernels agree on. */
#ifndef FF_CUDA_SPECTRAL_PLAN_H
#define FF_CUDA_SPECTRAL_PLAN_H

#include "kernels/dispatch/spectral_dispatch.h"
#include "lib-cuda/runtime/launch.h"

/* Between `count` pairs of lines, from `first`, and a buffer of complex lines. */
typedef struct {
    ff_transform_job job;
    void *buffer;
    int64_t first, count, rows;
    int64_t pair_step, row_step; /* in the buffer; one of them is 1 */
    bool is_after;
} ff_mix_args;

enum { FF_MIX_KERNEL, FF_DIVIDE_KERNEL };

FF_BEGIN_C
FF_SPECTRAL_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_spectral_kernels)
FF_END_C

#endif

/* The spectral inverse on CUDA: how a job is cut up, and what a kernel is given. */
#ifndef FF_CUDA_SPECTRAL_PLAN_H
#define FF_CUDA_SPECTRAL_PLAN_H

#include "kernels/dispatch/spectral_dispatch.h"
#include "lib-cuda/runtime/launch.h"

/* A transform runs in chunks of `count` pairs of lines. The twiddle kernel moves the chunk that
 * starts at pair `first` to or from a buffer of complex lines, which cuFFT transforms in place. */
typedef struct {
    ff_transform_job job;
    void *buffer;
    int64_t first, count, rows;
    int64_t pair_step, row_step; /* in the buffer; one of them is 1 */
    bool is_after_fft;
} ff_twiddle_args;

enum { FF_TWIDDLE_KERNEL, FF_DIVIDE_KERNEL };

FF_BEGIN_C
FF_SPECTRAL_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_spectral_kernels)
FF_END_C

#endif

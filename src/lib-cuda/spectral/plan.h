/* The spectral inverse on CUDA: how a job is cut up, and what a kernel is given. */
#ifndef FF_CUDA_SPECTRAL_PLAN_H
#define FF_CUDA_SPECTRAL_PLAN_H

#include "kernels/spectral/divide.h"
#include "lib-cuda/runtime/launch.h"

/* A transform runs in chunks of `count` pairs of lines. The twiddle kernel moves the chunk that
 * starts at pair `first` to or from a buffer of complex lines, which cuFFT transforms in place.
 *
 * Consecutive threads follow the buffer's fast axis, which is its rows or its pairs. A block takes
 * a tile of 2^width_shift along that axis, and `height` along the slow one. */
typedef struct {
    ff_transform_job job;
    void *buffer;
    int64_t first, count, rows;
    int64_t pair_step, row_step; /* in the buffer; one of them is 1 */
    bool is_after_fft;
    int width_shift, height;
} ff_twiddle_args;

/* The divide kernel's shared memory: the job's float64 coefficients, converted once. */
typedef struct {
    ff_reg_terms terms[3];
    ff_item_terms items[FF_MAX_ITEMS];
} ff_divide_shared;

enum { FF_TWIDDLE_KERNEL, FF_DIVIDE_KERNEL };

FF_BEGIN_C
FF_SPECTRAL_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_spectral_kernels)
FF_END_C

#endif

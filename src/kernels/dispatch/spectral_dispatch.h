/* The spectral inverse of a regulariser: the jobs that src/lib hands to a back end. */
#ifndef FF_KERNELS_SPECTRAL_DISPATCH_H
#define FF_KERNELS_SPECTRAL_DISPATCH_H

#include "blas1_dispatch.h"
#include "driver.h"
#include "reg_dispatch.h"

/* X(..., real, index): one table each, from one compilation of a template. */
#define FF_SPECTRAL_VARIANTS(X, ...) FF_EACH_REAL(FF_WIDE_INDEX, X, __VA_ARGS__)

/* Replaces each line by its dot products with the eigenmodes of kernels/spectral/transform.h, or
 * applies the transpose of that.
 *
 * Three nested loops list the lines: over items, over an outer axis, and over the `count[2]` lines
 * that may be transformed together. */
typedef struct {
    void *data;
    int real_bits, bound;
    bool is_quadrature; /* with dft, the eigenmodes are shifted by a quarter of a period */
    bool is_transposed;
    int64_t size, step; /* of a line */
    int64_t count[3], stride[3];
} ff_transform_job;

/* Solves (scale L + shift) x = data in place, in the eigenbasis, for one channel of a field or for
 * all of a flow. Of `reg` only the axes, the penalties, and the strides of `out` are read, and
 * `out` is contiguous along axis 2. A field's shift is shift[item][0]. */
typedef struct {
    ff_reg_job reg;
    double elastic;  /* in place of reg's, which is 0 */
    bool is_coupled; /* the cross terms are exact; otherwise they are left out */
    double scale[FF_MAX_ITEMS], shift[FF_MAX_ITEMS][FF_MAX_DIM];
} ff_divide_job;

FF_INLINE int64_t ff_divide_rows(const ff_divide_job *job) {
    return job->reg.items * job->reg.axis[0].size * job->reg.axis[1].size;
}

typedef struct {
    /* All are NULL on the CPU without FFTW. Reserving for a transform also makes its FFT plan. */
    ff_status (*reserve_transform)(ff_context *ctx, const ff_transform_job *job);
    ff_status (*reserve_divide)(ff_context *ctx, const ff_divide_job *job); /* NULL on CUDA */
    ff_status (*transform)(ff_context *ctx, const ff_transform_job *job);
    ff_status (*divide)(ff_context *ctx, const ff_divide_job *job);
} ff_spectral_driver;

FF_DECLARE_DRIVERS(spectral)

#endif

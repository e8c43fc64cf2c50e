/* Level-1 BLAS for the solvers: axpby fused with dot products, and a strided copy. These are the
 * jobs that src/lib hands to a back end. */
#ifndef FF_KERNELS_BLAS1_DISPATCH_H
#define FF_KERNELS_BLAS1_DISPATCH_H

#include "driver.h"
#include "kernels/common/operand.h"
#include "leaves.h"

/* X(..., real, index): one table each, from one compilation of a template. */
#define FF_BLAS1_VARIANTS(X, ...) FF_EACH_REAL(FF_WIDE_INDEX, X, __VA_ARGS__)

/* A job is passed by value, with coefficients for each item, which limits its batch. */
enum { FF_MAX_ITEMS = 64, FF_MAX_DOTS = 2 };

/* Each item is a vector of `length` contiguous elements, `stride` after the one before.
 *
 * With an `out`, v = a x + b y is stored there, and a term whose coefficient is 0 is not read.
 * Otherwise v is x. Dot k is then v . with[k] in float64, or v's sum if with[k] is NULL. `out` may
 * alias any input. */
typedef struct {
    int real_bits, dots;
    int64_t items, length, stride;
    void *out;
    const void *x, *y, *with[FF_MAX_DOTS];
    double a[FF_MAX_ITEMS], b[FF_MAX_ITEMS];
} ff_axpby_job;

/* What a job with dots returns for one item. `min` and `max` are undefined if v has a NaN. */
typedef struct {
    double dot[FF_MAX_DOTS];
    double min, max;
} ff_dots;

/* A copy between two arrays that do not overlap. `planar` is contiguous along axis 2, and `strided`
 * has any strides. No count is 0. */
typedef struct {
    int real_bits;
    bool writes_strided;
    int64_t items, size[3];
    ff_operand planar, strided;
} ff_copy_job;

typedef struct {
    ff_status (*reserve)(ff_context *ctx, const ff_axpby_job *job); /* for any number of dots */

    /* `dots` is in host memory, so a job that has any waits for the device. */
    ff_status (*axpby)(ff_context *ctx, const ff_axpby_job *job, ff_dots *dots);
    ff_status (*copy)(ff_context *ctx, const ff_copy_job *job);
} ff_blas1_driver;

FF_DECLARE_DRIVERS(blas1)

#endif

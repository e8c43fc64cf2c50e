/* filter: the job that src/lib hands to a back end, and the variants that both back ends build. */
#ifndef FF_KERNELS_FILTER_DISPATCH_H
#define FF_KERNELS_FILTER_DISPATCH_H

#include <fastfields/api/filter.h>

#include "driver.h"
#include "kernels/common/element.h"
#include "leaves.h"

/* X(..., real, index): one table each, from one compilation of a template. */
#define FF_FILTER_VARIANTS(X, ...) FF_EACH_REAL(FF_WIDE_INDEX, X, __VA_ARGS__)

/* Consecutive taps of equal weight. A box is one run, unless it is folded onto a shorter axis. */
typedef struct {
    int64_t count;
    double weight;
} ff_filter_run;

enum { FF_FILTER_RUNS = 3 };

/* The matrix of one axis of n samples. Its row i is
 *
 *   the sum over t < count of weight(t) * (sample i + first + t, extended by the boundary)
 *
 * A tap of weight 0 is skipped, so that it does not spread a NaN. The taps include offset 0, and
 * long kernels are already folded: no offset is beyond half the boundary's period, or beyond n - 1
 * if it has none. kernels/filter/matrix.h reads this. */
typedef struct {
    int64_t n, in_stride, out_stride;
    int64_t first, count;
    int bound;
    /* The transpose of that matrix is applied. A transpose that is itself a correlation is given
     * as one, so this is never set with zero or dft, nor for a Gaussian with dct2. */
    bool transposes;
    const double *taps;                /* in host memory; NULL for a box */
    ff_filter_run run[FF_FILTER_RUNS]; /* a box's taps, in order; unused runs are last, and empty */
} ff_filter_axis;

/* Channels or batch items. */
typedef struct {
    int64_t size, in_stride, out_stride;
} ff_filter_loop;

/* No size is 0, and `out` does not overlap `in`. Axes and loops are each sorted by the strides of
 * `out`, the smallest last. Unused ones come first, with size 1. An axis that is not filtered, or
 * unused, is a box of one tap. The axes may be filtered in any order. */
typedef struct {
    const void *in;
    void *out;
    ff_type in_type, out_type; /* both float64, or each float32 or compact */
    int ndim, real_bits;
    ff_filter_axis axis[FF_MAX_DIM];
    ff_filter_loop loop[2];
} ff_filter_job;

/* After one `reserve`, `run` is called once or more, with jobs that differ only in `in` and `out`.
 * The taps last only until the last `run` returns. */
typedef struct {
    ff_status (*reserve)(ff_context *ctx, const ff_filter_job *job);
    ff_status (*run)(ff_context *ctx, const ff_filter_job *job);
} ff_filter_driver;

FF_DECLARE_DRIVERS(filter)

#endif

/* resize: the job that src/lib hands to a back end, and the leaves that both back ends build. */
#ifndef FF_KERNELS_RESIZE_DISPATCH_H
#define FF_KERNELS_RESIZE_DISPATCH_H

#include <fastfields/api/resize.h>

#include "driver.h"
#include "kernels/common/element.h"
#include "leaves.h"

/* X(..., real, index): one table of leaves each, from one compilation of a template. */
#define FF_RESIZE_VARIANTS(X, ...) FF_EACH_REAL(FF_EACH_INDEX, X, __VA_ARGS__)

/* X(ndim, order, bound): the leaves of one table. */
#define FF_RESIZE_LEAVES(X) FF_EACH_NDIM(FF_EACH_ORDER, FF_EACH_BOUND, X)

/* One axis of the resize from n samples to m; restrict reads m and writes n. Sample j lies at
 * x = (step j + start) / den, or at scale j + shift if den is 0. */
typedef struct {
    int64_t n, m;
    int64_t step, start, den;
    double scale, shift; /* always set; the shift is reduced to a small equivalent one */
    int order, bound;
    bool antialias; /* only where scale > 1 */
    int64_t in_stride, out_stride;
} ff_resize_axis;

/* Channels or batch items. */
typedef struct {
    int64_t size, in_stride, out_stride;
} ff_resize_loop;

/* No size is 0, and no element of `out` is written twice. Axes and loops are each sorted by the
 * strides of the larger array, the smallest last. Unused ones come first, with size 1 and order 0.
 */
typedef struct {
    const void *in;
    void *out;
    ff_type in_type, out_type; /* unless it copies: both float64, or each float32 or compact */
    int ndim, real_bits;
    int mode;          /* FF_MODE_SET, unless it transposes */
    bool transposes;   /* restrict */
    bool copies;       /* a resize within one type, whose every element is one of `in`, or 0 */
    bool fits_32_bits; /* all offsets fit in 32 bits, and all tap indices in 30 */
    ff_resize_axis axis[FF_MAX_DIM];
    ff_resize_loop loop[2];
    struct ff_indices *tables; /* host memory that the plan keeps for the CPU back end */
} ff_resize_job;

FF_INLINE int64_t ff_resize_in_size(const ff_resize_job *job, int d) {
    return job->transposes ? job->axis[d].m : job->axis[d].n;
}

FF_INLINE int64_t ff_resize_out_size(const ff_resize_job *job, int d) {
    return job->transposes ? job->axis[d].n : job->axis[d].m;
}

/* The job's position in FF_RESIZE_LEAVES, if it is run by the passes for `ndim` axes. */
static inline int ff_resize_slot(const ff_resize_job *job, int ndim) {
    int order[FF_MAX_DIM] = {0}, bound[FF_MAX_DIM] = {0};
    for (int d = 0; d < job->ndim; d++) {
        order[d] = job->axis[FF_MAX_DIM - 1 - d].order;
        bound[d] = job->axis[FF_MAX_DIM - 1 - d].bound;
    }
    return ff_leaf_slot(ndim, order, bound, job->ndim);
}

typedef struct {
    ff_status (*reserve)(ff_context *ctx, const ff_resize_job *job); /* for any shift */
    ff_status (*run)(ff_context *ctx, const ff_resize_job *job);
} ff_resize_driver;

FF_DECLARE_DRIVERS(resize)

#endif

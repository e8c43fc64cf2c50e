/* Sums of multiples of long vectors, and their dot products, for the solvers. */
#ifndef FF_KERNELS_BLAS1_DISPATCH_H
#define FF_KERNELS_BLAS1_DISPATCH_H

#include "driver.h"
#include "kernels/common/lanes.h"
#include "leaves.h"

/* X(..., real, index): one leaf each, from one compilation of a template. */
#define FF_BLAS1_VARIANTS(X, ...) FF_EACH_REAL(FF_WIDE_INDEX, X, __VA_ARGS__)

/* A job's coefficients travel by value, which limits its batch. */
enum { FF_MAX_ITEMS = 64, FF_MAX_DOTS = 2 };

/* Each item is `length` adjacent elements, `stride` after the one before.
 *
 * With an `out`, v = a x + b y is stored there, and a term whose coefficient is 0 is not read.
 * Otherwise v is x. Dot k is then v . with[k] in float64, or v's sum if that is NULL. `out` may be
 * any of the others. */
typedef struct {
    int real_bits, dots;
    int64_t items, length, stride;
    void *out;
    const void *x, *y, *with[FF_MAX_DOTS];
    double a[FF_MAX_ITEMS], b[FF_MAX_ITEMS];
} ff_axpby_job;

/* A job with dots also finds v's extremes, which mean nothing if it has a NaN. */
typedef struct {
    double dot[FF_MAX_DOTS];
    double min, max;
} ff_dots;

FF_INLINE ff_lanes ff_axpby_value(const ff_axpby_job *job, ff_real a, ff_real b, int64_t i) {
    const ff_real *x = (const ff_real *)job->x, *y = (const ff_real *)job->y;
    if (!job->out) return ff_lanes_load(x + i);
    const ff_lanes first = a != 0 ? a * ff_lanes_load(x + i) : ff_lanes_of(0);
    return b != 0 ? ff_lanes_madd(ff_lanes_of(b), ff_lanes_load(y + i), first) : first;
}

#ifndef FF_SIMD

/* Elements begin, begin + step, ... of one item. */
FF_INLINE ff_dots ff_axpby_elements(const ff_axpby_job *job, int64_t item, int64_t begin,
                                    int64_t end, int64_t step) {
    const ff_real a = (ff_real)job->a[item], b = (ff_real)job->b[item];
    ff_dots dots = {{0, 0}, 0, 0};
    ff_real min = INFINITY, max = -INFINITY;
    for (int64_t i = item * job->stride + begin; i < item * job->stride + end; i += step) {
        const ff_real v = ff_axpby_value(job, a, b, i);
        if (job->out) ((ff_real *)job->out)[i] = v;
        min = v < min ? v : min;
        max = v > max ? v : max;
        FF_UNROLL
        for (int k = 0; k < FF_MAX_DOTS; k++)
            if (k < job->dots)
                dots.dot[k] += (double)v * (job->with[k] ? ((const ff_real *)job->with[k])[i] : 1);
    }
    dots.min = min;
    dots.max = max;
    return dots;
}

#endif

static inline void ff_dots_merge(ff_dots *total, const ff_dots *part, int dots) {
    for (int k = 0; k < dots; k++) total->dot[k] += part->dot[k];
    if (part->min < total->min) total->min = part->min;
    if (part->max > total->max) total->max = part->max;
}

/* Adds up `count` parts for each of a job's items, in order. */
static inline void ff_dots_reduce(const ff_axpby_job *job, ff_dots *total, const ff_dots *part,
                                  int64_t count) {
    for (int64_t item = 0; job->dots && item < job->items; item++) {
        total[item] = part[item * count];
        for (int64_t i = 1; i < count; i++)
            ff_dots_merge(&total[item], &part[item * count + i], job->dots);
    }
}

typedef struct {
    /* With dots, which are in host memory, this waits for the device. */
    ff_status (*run)(ff_context *ctx, const ff_axpby_job *job, ff_dots *dots);
} ff_blas1_driver;

FF_DECLARE_DRIVERS(blas1)

#endif

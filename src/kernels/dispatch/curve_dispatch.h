/* Curves: the job that src/lib hands to a back end. */
#ifndef FF_KERNELS_CURVE_DISPATCH_H
#define FF_KERNELS_CURVE_DISPATCH_H

#include "driver.h"
#include "kernels/common/points.h"

enum { FF_CURVE_BLOCK = 16, FF_CURVE_STARTS = 4 };

/* Consecutive entries of the table, and the one after them. Between entry k and the next, the curve
 * stays within slack[k] of their chord. All of that is within `radius` of the middle entry. */
typedef struct {
    ff_xyz at[FF_CURVE_BLOCK + 1];
    double time[FF_CURVE_BLOCK + 1], deviation[FF_CURVE_BLOCK], radius;
} ff_curve_block;

/* The operands' stride[0] goes from one coefficient, or time, to the next. */
typedef struct {
    ff_points points;
    ff_curve_search search; /* its `times` is not for the device */
    ff_operand coefficients, times;
    int coefficient_bits, time_bits;
    int64_t count, entries; /* of coefficients, and of the table */
    ff_curve_block *table;
} ff_curve_job;

FF_INLINE int64_t ff_curve_blocks(const ff_curve_job *job) {
    return ff_ceil_div(job->entries, FF_CURVE_BLOCK);
}

typedef struct {
    ff_status (*run)(ff_context *ctx, const ff_curve_job *job);
} ff_curve_driver;

FF_DECLARE_DRIVERS(curve)

#endif

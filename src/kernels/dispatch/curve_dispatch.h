/* Distances to a spline curve: the job that src/lib hands to a back end. The curve's parameter is
 * called time, and the table holds points of the curve at a list of times. */
#ifndef FF_KERNELS_CURVE_DISPATCH_H
#define FF_KERNELS_CURVE_DISPATCH_H

#include <fastfields/api/distance.h>

#include "driver.h"
#include "kernels/common/points.h"

enum { FF_CURVE_BLOCK = 16, FF_CURVE_STARTS = 4 };

/* A block of consecutive table entries, and the one after them. Between entries k and k + 1, the
 * curve stays within deviation[k] of their chord. A sphere of `radius` about the middle entry
 * bounds the whole block. */
typedef struct {
    ff_xyz at[FF_CURVE_BLOCK + 1];
    double time[FF_CURVE_BLOCK + 1], deviation[FF_CURVE_BLOCK], radius;
} ff_curve_block;

/* The operands' stride[0] goes from one coefficient, or time, to the next. */
typedef struct {
    ff_points points;
    ff_curve_search search; /* its `times` is a host pointer; kernels read the operand below */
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

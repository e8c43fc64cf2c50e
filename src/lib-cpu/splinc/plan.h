/* splinc: the stages of a leaf, which filters a range of a job's lines. */
#ifndef FF_CPU_SPLINC_PLAN_H
#define FF_CPU_SPLINC_PLAN_H

#include "kernels/dispatch/splinc_dispatch.h"

/* Runs one sweep over some samples. Each template defines its own type for `segment`. */
typedef void ff_splinc_sweep(const void *segment);

/* Filters lines [begin, end). A line's result does not depend on the range that it is in. */
typedef void ff_splinc_filter(const ff_splinc_job *job, ff_splinc_sweep *sweep, int64_t begin,
                              int64_t end);

/* `filter` is built for an ndim, and the sweeps for a boundary. The one for radius 0 copies. */
typedef struct {
    ff_splinc_filter *filter;
    ff_splinc_sweep *by_radius[FF_SPLINC_MAX_RADIUS + 1];
} ff_splinc_leaf;

typedef struct {
    const ff_splinc_leaf *leaves;
} ff_splinc_table;

#endif

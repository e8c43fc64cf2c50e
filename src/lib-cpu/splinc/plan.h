/* splinc: what the loop over lines asks of a table of leaves. */
#ifndef FF_CPU_SPLINC_PLAN_H
#define FF_CPU_SPLINC_PLAN_H

#include "kernels/dispatch/splinc_dispatch.h"

/* Filters lines [begin, end). A line's result does not depend on the range that it is in. */
typedef void ff_splinc_leaf(const ff_splinc_job *job, int64_t begin, int64_t end);

typedef struct {
    ff_splinc_leaf *const *leaves;
} ff_splinc_table;

#endif

/* Vector arithmetic: what the loop over blocks asks of a table. */
#ifndef FF_CPU_BLAS1_PLAN_H
#define FF_CPU_BLAS1_PLAN_H

#include "kernels/dispatch/blas1_dispatch.h"

typedef ff_dots ff_axpby_leaf(const ff_axpby_job *job, int64_t item, int64_t begin, int64_t end);

typedef struct {
    ff_axpby_leaf *leaf;
    int lanes; /* it takes a multiple of this many elements */
} ff_blas1_table;

#endif

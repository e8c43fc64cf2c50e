/* resize: what the loop over a job's parts asks of a table of leaves. */
#ifndef FF_CPU_RESIZE_LEAF_H
#define FF_CPU_RESIZE_LEAF_H

#include "plan.h"

/* Computes parts [begin, end) of the output. No result depends on the range that it is in. */
typedef void ff_resize_leaf(const ff_resize_job *job, const ff_cpu_resize_plan *plan, void *scratch,
                            int64_t begin, int64_t end);

typedef struct {
    ff_resize_leaf *const *leaves;
} ff_resize_table;

/* The leaf of every job that copies. */
ff_resize_leaf ff_resize_copy;

#endif

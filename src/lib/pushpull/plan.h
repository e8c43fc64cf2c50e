/* pushpull: from the checked arrays of one step to its jobs. A step is one gather or scatter, on
 * arrays of any rank; a job has one batch axis and three point axes. */
#ifndef FF_LIB_PUSHPULL_PLAN_H
#define FF_LIB_PUSHPULL_PLAN_H

#include "kernels/dispatch/pushpull_dispatch.h"
#include "lib/core/call.h"
#include "lib/core/loops.h"

/* The roles of the arrays, named as in ff_pushpull_job. */
enum { FF_FIELD, FF_VALUES, FF_COORDS, FF_AFFINE, FF_D_COORDS, FF_D_AFFINE, FF_ROLES };

typedef struct {
    ff_pushpull_op op;
    const ff_array *array[FF_ROLES]; /* never NULL, but may be absent */
    const ff_coords *at;
    const ff_sampling *sampling;
    bool is_backward; /* `values` is a gradient: it may be summed, and takes no fill */
} ff_pushpull_step;

/* How the axes of a step's arrays line up. */
typedef struct {
    int ndim;
    int batch_rank, point_rank;
    int core_rank[FF_ROLES]; /* the axes after an array's batch axes */
} ff_pushpull_layout;

/* Finds the layout, and checks that the shapes and types fit together. */
ff_status ff_pushpull_check(const ff_pushpull_step *step, ff_pushpull_layout *layout);

/* The broadcast size of a batch axis or a point axis, counting back from the last, which is 1. */
int64_t ff_pushpull_batch_size(const ff_pushpull_step *step, const ff_pushpull_layout *layout,
                               int back);
int64_t ff_pushpull_point_size(const ff_pushpull_step *step, const ff_pushpull_layout *layout,
                               int back);

typedef struct {
    const ff_pushpull_step *step;
    bool is_empty;            /* no point or no channel, so no job */
    int64_t run;              /* after run 0, outputs other than d_coords are added to */
    char *accumulators;       /* scratch of ff_pushpull_accumulator_bytes */
    size_t accumulator_pitch; /* in bytes, from one set of fields to the next */
    ff_pushpull_job job;
    ff_loops outer; /* the job runs once for each iteration */
} ff_pushpull_plan;

/* Does all that can fail, and writes to no array. Declare the plan as
 * `FF_SCOPED(ff_pushpull_plan_release) ff_pushpull_plan plan = {0}`. */
ff_status ff_pushpull_prepare(ff_pushpull_plan *plan, const ff_call *call,
                              const ff_pushpull_step *step);

/* The size of the scratch that plan->accumulators must point to, for this many runs of at most the
 * prepared number of points each. */
size_t ff_pushpull_accumulator_bytes(ff_pushpull_plan *plan, const ff_call *call, int64_t runs);

ff_status ff_pushpull_run(ff_pushpull_plan *plan, const ff_call *call);

/* Runs the two steps of a backward pass. */
ff_status ff_pushpull_run_pair(ff_pushpull_plan *first, ff_pushpull_plan *second,
                               const ff_call *call);

void ff_pushpull_plan_release(ff_pushpull_plan *plan);

/* Limits later runs to `count` points along one axis, with indices from `first`; the arrays' data
 * must then point to the first of them. It cannot fail for a count that it has been given before.
 * The step must not have a grid. */
ff_status ff_pushpull_set_range(ff_pushpull_plan *plan, const ff_call *call, int component,
                                int64_t first, int64_t count);

#endif

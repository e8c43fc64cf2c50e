/* resize: from the checked arrays of one resize or restrict to its jobs. */
#ifndef FF_LIB_RESIZE_PLAN_H
#define FF_LIB_RESIZE_PLAN_H

#include "kernels/dispatch/resize_dispatch.h"
#include "lib/core/call.h"
#include "lib/core/indices.h"
#include "lib/core/loops.h"

/* The arguments of one call. Between runs, the arrays' `data`, and the mode and shifts in
 * `resizing`, may change. */
typedef struct {
    const ff_array *out, *in;
    const ff_resizing *resizing;
    bool transposes; /* restrict */
} ff_resize_step;

/* Checks the options, and that the shapes and types fit together. */
ff_status ff_resize_check(const ff_resize_step *step);

/* Spatial axis d of a step that has passed ff_resize_check. */
ff_resize_axis ff_resize_axis_of(const ff_resize_step *step, int d);

/* Whether every result is one element of the input, or 0. */
bool ff_resize_copies(const ff_resize_step *step);

typedef struct {
    const ff_resize_step *step;
    bool is_empty; /* no batch item or no channel, so no job */
    ff_resize_job job;
    int spatial_axis[FF_MAX_DIM]; /* of each axis of the job */
    ff_loops outer;               /* the job runs once for each iteration */
    int64_t terms;                /* successive iterations that sum into one output */
    ff_indices tables;
} ff_resize_plan;

/* Does all that can fail, and writes to no array. A plan can be prepared again, and then reuses its
 * memory. Declare it as
 * `FF_SCOPED(ff_resize_plan_release) ff_resize_plan plan = {0}`, after its call. */
ff_status ff_resize_prepare(ff_resize_plan *plan, const ff_call *call, const ff_resize_step *step);

/* The same without the workspace, for a plan that is only read. */
ff_status ff_resize_describe(ff_resize_plan *plan, const ff_call *call, const ff_resize_step *step);

/* Allocates nothing, and keeps nothing in the context's workspace. */
ff_status ff_resize_run(ff_resize_plan *plan, const ff_call *call);
void ff_resize_plan_release(ff_resize_plan *plan);

#endif

/* Regularisers: from the arguments of one call to its jobs. */
#ifndef FF_LIB_REG_PLAN_H
#define FF_LIB_REG_PLAN_H

#include "kernels/dispatch/reg_dispatch.h"
#include "lib/core/call.h"
#include "lib/core/loops.h"

/* The arrays of a call, as the operands of ff_reg_job. Any but the main field may be absent. */
enum { FF_REG_OUT, FF_REG_X, FF_REG_OTHER, FF_REG_HESSIAN, FF_REG_WEIGHT, FF_REG_ARRAYS };

/* The arguments of one call. */
typedef struct {
    ff_reg_operation operation;
    ff_regulariser reg;
    ff_array array[FF_REG_ARRAYS];
} ff_reg_step;

/* Copies and checks a regulariser, apart from what depends on the arrays. */
ff_status ff_reg_read(ff_regulariser *copy, const ff_regulariser *reg);

/* Checks that the regulariser fits this field's channels, and is finite in its type. */
ff_status ff_reg_check_field(const ff_regulariser *reg, const ff_array *field);

/* Checks that the stencil of every channel is finite in this type. */
ff_status ff_reg_check_stencil(const ff_reg_job *job, ff_type type);

/* Checks how the arrays fit together, and returns their device. */
ff_status ff_reg_check(const ff_reg_step *step, DLDevice *device);

/* The array that gives a step its channels and its order of axes: x, or else out. */
static inline const ff_array *ff_reg_main_field(const ff_reg_step *step) {
    return &step->array[step->array[FF_REG_X].tensor ? FF_REG_X : FF_REG_OUT];
}

/* A job with no arrays yet. Its axis d is the spatial axis order[d], of size shape[order[d]], where
 * ff_reg_has_axis. */
ff_reg_job ff_reg_job_make(const ff_regulariser *reg, int64_t channels, const int order[3],
                           const int64_t *shape);

/* The same, with the spatial axes in the caller's order. */
ff_reg_job ff_reg_job_unsorted(const ff_regulariser *reg, int64_t channels, const int64_t *shape);

/* Turns a list of ndim spatial axes into the job's three, with -1 for those that it lacks. */
static inline void ff_reg_job_order(int ndim, int order[3]) {
    order[2] = order[ndim - 1];
    for (int d = ndim - 1; d < 2; d++) order[d] = -1;
}

typedef struct {
    const ff_reg_step *step;
    ff_reg_job job;
    ff_loops outer; /* the job runs once for each iteration */
} ff_reg_plan;

/* For a step that has passed its checks and is not empty. Declare the plan as
 * `FF_SCOPED(ff_reg_plan_release) ff_reg_plan plan = {0}`, after its call. */
ff_status ff_reg_prepare(ff_reg_plan *plan, const ff_call *call, const ff_reg_step *step);
void ff_reg_plan_release(ff_reg_plan *plan);

/* Points the job at the arrays' elements for one iteration of `outer`. */
void ff_reg_plan_move(ff_reg_plan *plan, int64_t iteration);

#endif

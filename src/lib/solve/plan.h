/* solve: the plan for one system, which is its method, its jobs and all of its memory.
 *
 * The systems of one call differ only in their data, their number of items and their per-channel
 * penalties. One plan serves them in turn, and is made again when either of the last two changes.
 * Its memory only grows. */
#ifndef FF_LIB_SOLVE_PLAN_H
#define FF_LIB_SOLVE_PLAN_H

#include "check.h"
#include "flexible_cg.h"

/* (H + L) x = g for a few batch items, in the caller's memory. */
typedef struct {
    ff_regulariser reg;
    ff_field field[FF_SOLVE_ARRAYS];
} ff_problem;

/* It starts as all zeros but for `call` and `cg.solver`, and points into itself. Declare it with
 * FF_SCOPED(ff_solve_plan_release), after its call. */
typedef struct {
    const ff_call *call;
    ff_system system;
    ff_preconditioners preconditioners;
    ff_cg cg;
} ff_solve_plan;

/* Does all that can run out of memory, and writes to no array. */
ff_status ff_solve_prepare(ff_solve_plan *plan, const ff_problem *problem);
void ff_solve_plan_release(ff_solve_plan *plan);

/* Allocates nothing, if the plan has ever been prepared for a problem like this one. It iterates
 * on a copy of x, so that a failure of the device leaves x as it was. */
ff_status ff_solve_run(ff_solve_plan *plan, const ff_problem *problem, ff_cg_result *results);

#endif

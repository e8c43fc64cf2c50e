/* Flexible preconditioned conjugate gradients, the iteration that every method shares.
 *
 * Each iteration preconditions the residual, makes the result conjugate to the last direction if
 * the method is CG, and does an exact line search. The items of a batch iterate together, and one
 * that has stopped takes steps of 0. */
#ifndef FF_LIB_SOLVE_FLEXIBLE_CG_H
#define FF_LIB_SOLVE_FLEXIBLE_CG_H

#include <fastfields/api/solve.h>

#include "preconditioners.h"

typedef struct {
    const ff_system *system;
    const ff_solver *solver;
    ff_preconditioners *preconditioners;

    /* The iterate, the residual, the correction, the search direction, and (H + L) p. They are
     * planar, and a solve may exchange their memory. */
    ff_field x, r, z, p, q;
    bool is_cancelled; /* stays set, so that later solves stop at once */
} ff_cg;

typedef struct {
    ff_solve_report report;
    double g_norm; /* to which the residual is relative */
} ff_cg_result;

/* Starts from cg->x if the solver asks for a warm start, and leaves the solution there. g has any
 * strides. There is one result for each item. */
ff_status ff_cg_solve(ff_cg *cg, const ff_field *g, ff_cg_result *results);

#endif

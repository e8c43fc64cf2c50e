/* When the iteration of one batch item ends, and how. It sees only numbers.
 *
 * The iteration updates its residual by a recurrence, which drifts from the true one. So that only
 * says when to restart from the true residual, and an item converges only at a restart. Residuals
 * here are relative, and other sizes are of the largest element. */
#ifndef FF_LIB_SOLVE_STOPPING_H
#define FF_LIB_SOLVE_STOPPING_H

#include <stdbool.h>

#include <fastfields/api/solve.h>

#include "error_estimate.h"

typedef struct {
    const ff_solver *solver;
    double epsilon;   /* of x's type */
    int64_t patience; /* iterations without progress, before it has stalled */
    bool is_exact, has_referee;
    bool has_plateaus; /* the residual stays level while CG finds a region that is cut off */
} ff_criteria;

typedef struct {
    double residual, correction, travelled;
} ff_attainment;

typedef struct {
    const ff_criteria *criteria;
    ff_solve_report *report;
    bool is_active, needs_restart;
    bool has_restarted; /* and has not been judged since */
    bool is_stuck;      /* the next judgement is the last */

    /* Rounding x alone can put the true residual above the tolerance. The recurrence is free of
     * that, and gets below it unless there is no solution. */
    bool has_small_residual;
    double residual;         /* by the recurrence */
    double range, magnitude; /* of x */
    ff_error_estimate error;
    double error_bound; /* by the steps since the last restart, or infinite */
    double first_correction;
    ff_attainment best, best_at_restart;
    int best_iteration, idle_restarts;
} ff_verdict;

ff_verdict ff_verdict_make(const ff_criteria *criteria, ff_solve_report *report);

/* The outcome holds unless the true residual is not finite. */
void ff_verdict_stop(ff_verdict *v, ff_outcome outcome);

/* Each takes what has just been computed. */
void ff_verdict_note_x(ff_verdict *v, double min, double max);
void ff_verdict_note_true_residual(ff_verdict *v, double residual);
void ff_verdict_note_correction(ff_verdict *v, double size, double referee_size);
void ff_verdict_note_step(ff_verdict *v, double size, double residual);

/* Later corrections come from another approximation, which is damped. */
void ff_verdict_note_late_step(ff_verdict *v);

/* Whether its next correction may show that it has converged. Only then is the referee's read. */
static inline bool ff_verdict_is_due(const ff_verdict *v) {
    return v->is_active && v->has_restarted && v->has_small_residual;
}

/* No step can be taken from here. */
static inline void ff_verdict_note_dead_end(ff_verdict *v) {
    v->is_stuck = v->needs_restart = true;
}

#endif

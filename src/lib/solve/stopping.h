/* The stopping criteria. A monitor follows the norms of one batch item, and decides when its
 * iteration restarts, when it stops, and with what outcome.
 *
 * CG updates its residual by a recurrence, which drifts from the true residual g - (H + L) x. So
 * the recurrence only triggers a restart from the true residual, and an item converges only at a
 * restart. Residuals here are relative 2-norms, and all other sizes are maximum norms. */
#ifndef FF_LIB_SOLVE_STOPPING_H
#define FF_LIB_SOLVE_STOPPING_H

#include <fastfields/api/solve.h>

#include "error_estimate.h"
#include "method.h"

typedef struct {
    const ff_solver *solver;
    const ff_solve_method *method;
    double epsilon; /* of x's type */
} ff_criteria;

/* The smallest values so far, against which progress is measured. */
typedef struct {
    double residual, correction, path_length;
} ff_best_norms;

typedef struct {
    const ff_criteria *criteria;
    ff_solve_report *report;
    bool is_active, needs_restart;
    bool has_restarted; /* and has not had its convergence test since */
    bool has_stagnated; /* the next convergence test is the last */

    /* Rounding x alone can put the true residual above the tolerance. The recurrence does not have
     * that error, and falls below the tolerance unless there is no solution. */
    bool has_small_residual;
    double residual;         /* by the recurrence */
    double range, magnitude; /* of x */
    ff_error_estimate error;
    double error_bound;      /* of x at the last restart, from the steps since; or infinite */
    double first_correction; /* after the last restart */
    ff_best_norms best, best_at_restart;
    int best_iteration, restarts_without_progress;
} ff_monitor;

ff_monitor ff_monitor_make(const ff_criteria *criteria, ff_solve_report *report);

/* The outcome is final, unless the true residual then proves not to be finite. */
void ff_monitor_stop(ff_monitor *m, ff_outcome outcome);

/* Each records what has just been computed. */
void ff_monitor_record_x(ff_monitor *m, double min, double max);
void ff_monitor_record_true_residual(ff_monitor *m, double residual);
void ff_monitor_record_correction(ff_monitor *m, double size, double verifier_size);
void ff_monitor_record_step(ff_monitor *m, double size, double residual);

/* Later corrections come from the fallback preconditioner. */
void ff_monitor_record_fallback(ff_monitor *m);

/* The search direction is in the null space, so there is no step to take. */
static inline void ff_monitor_record_null_direction(ff_monitor *m) {
    /* After a step, a residual of exactly 0 is the updated one, and the true one may still fall. */
    m->has_stagnated = m->residual != 0 || m->report->residual == 0;
    m->needs_restart = true;
}

/* Whether the next correction can show convergence. The verifier's is read only then. */
static inline bool ff_monitor_may_converge(const ff_monitor *m) {
    return m->is_active && m->has_restarted && m->has_small_residual;
}

#endif

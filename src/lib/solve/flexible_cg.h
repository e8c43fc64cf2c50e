/* The iteration that every method shares. Each step takes an approximate solution for the residual,
 * makes it conjugate to the last step if asked, and goes to the lowest point along it. The items of
 * a batch keep in step, and one that has ended stands still. */
#ifndef FF_LIB_SOLVE_FLEXIBLE_CG_H
#define FF_LIB_SOLVE_FLEXIBLE_CG_H

#include "system.h"

/* Sets z to an approximate solution for r. */
typedef ff_status ff_approximation(void *state, const ff_field *z, const ff_field *r);

typedef struct {
    const ff_system *system;
    const ff_solver *solver;
    ff_approximation *step, *start; /* `start` may be NULL; it makes a cold start's first iterate */
    ff_approximation *referee;      /* or NULL: it measures the errors that `step` is blind to */
    ff_approximation *late_step;    /* or NULL: it replaces `step` in a solve that is slow */
    void *state;
    bool conjugates, starts_in_place;
    bool is_exact; /* whether the referee, or else the step, is the inverse but for rounding */
    double least_eigenvalue[FF_MAX_ITEMS]; /* a lower bound if `start` is exact, and otherwise 0 */
    int64_t patience;                      /* iterations without progress, before it has stalled */
    double hidden_gain[FF_MAX_ITEMS];      /* as in ff_error_estimate */

    ff_field g;
    ff_field x, r, z, p, q; /* from ff_field_make; x holds any first guess */
    bool is_cancelled;
    ff_solve_report report[FF_MAX_ITEMS];
    double length_of_g[FF_MAX_ITEMS]; /* to which the residuals are relative */
} ff_descent;

ff_status ff_descend(ff_descent *descent);

#endif

/* Inverts a displacement field by Newton's method, at one voxel or at a SIMD vector of them. */
#ifndef FF_KERNELS_DEFORM_INVERT_H
#define FF_KERNELS_DEFORM_INVERT_H

#include "interpolate.h"

FF_INLINE ff_lanes ff_squared_length(const ff_lanes v[3]) {
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

/* The Newton step, limited to 8 times the residual's length. Where the Jacobian is nearly singular
 * or its determinant is negative, the fixed-point step (minus the residual) is taken instead. */
FF_INLINE void ff_newton_step(const ff_jacobian *jacobian, const ff_lanes residual[3],
                              ff_lanes step[3]) {
    const ff_lanes determinant = ff_jacobian_determinant(jacobian), inverse = 1 / determinant;
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        step[d] = -ff_lanes_choose(determinant, ff_lanes_of(1e-3F),
                                   inverse * (ff_cofactor(jacobian, 0, d) * residual[0] +
                                              ff_cofactor(jacobian, 1, d) * residual[1] +
                                              ff_cofactor(jacobian, 2, d) * residual[2]),
                                   residual[d]);
    const ff_lanes allowed = 64 * ff_squared_length(residual), length = ff_squared_length(step);
    const ff_lanes factor =
        ff_lanes_choose(length, allowed, ff_lanes_sqrt(allowed / length), ff_lanes_of(1));
    FF_UNROLL
    for (int d = 0; d < 3; d++) step[d] *= factor;
}

/* The state of a damped Newton iteration that solves v + u(p + v) = 0 for v. An error is the
 * squared length of that residual. */
typedef struct {
    ff_lanes v[3], step[3], best[3];
    ff_lanes best_error, last_error, halvings;
    ff_lanes misses; /* iterates at which u was not finite */
} ff_newton;

FF_INLINE ff_newton ff_newton_start(void) {
    const ff_lanes zero = ff_lanes_of(0), nan_value = ff_lanes_of((ff_real)NAN),
                   infinity = ff_lanes_of((ff_real)INFINITY);
    const ff_newton state = {{zero, zero, zero},
                             {zero, zero, zero},
                             {nan_value, nan_value, nan_value},
                             infinity,
                             infinity,
                             zero,
                             zero};
    return state;
}

enum { FF_MAX_MISSES = 3 };

/* `sum` is that of u's components at v. After FF_MAX_MISSES iterates where u is not finite, the
 * solution is taken to lie there, and the result is NaN. */
FF_INLINE void ff_newton_count_miss(ff_newton *s, ff_lanes sum) {
    const ff_lanes limit = ff_lanes_of(FF_MAX_MISSES);
    s->misses = ff_if_finite(sum, s->misses, s->misses + 1);
    s->best_error =
        ff_lanes_choose(limit, s->misses, s->best_error, ff_lanes_of((ff_real)INFINITY));
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        s->best[c] = ff_lanes_choose(limit, s->misses, s->best[c], ff_lanes_of((ff_real)NAN));
}

/* One iteration, given u and the Jacobian at v. Returns 1 in lanes that are still active, and 0 in
 * those that have finished, whose v stays fixed. A step that does not lower the error is halved
 * three times and then accepted anyway, which gets past the kinks between cells. */
FF_INLINE ff_lanes ff_newton_advance(ff_newton *s, const ff_lanes u[3], const ff_jacobian *jacobian,
                                     ff_real squared_tolerance) {
    const ff_lanes residual[3] = {s->v[0] + u[0], s->v[1] + u[1], s->v[2] + u[2]};
    const ff_lanes error = ff_squared_length(residual), infinity = ff_lanes_of((ff_real)INFINITY);
    const ff_lanes threshold =
        ff_lanes_choose(s->halvings, ff_lanes_of(2), infinity, s->last_error);
    ff_lanes next_step[3];
    ff_newton_step(jacobian, residual, next_step);
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        s->best[c] = ff_lanes_choose(s->best_error, error, s->v[c], s->best[c]);
    s->best_error = ff_lanes_choose(s->best_error, error, error, s->best_error);
    s->last_error = ff_lanes_choose(threshold, error, error, s->last_error);
    s->halvings = ff_lanes_choose(threshold, error, ff_lanes_of(0), s->halvings + 1);
    const ff_lanes is_active =
        ff_lanes_if_greater(s->best_error, ff_lanes_of(squared_tolerance),
                            ff_lanes_if_greater(infinity, s->best_error, ff_lanes_of(1)));
    FF_UNROLL
    for (int c = 0; c < 3; c++) {
        s->step[c] = ff_lanes_choose(threshold, error, next_step[c], 0.5F * s->step[c]);
        s->v[c] += ff_lanes_if_greater(is_active, ff_lanes_of(0),
                                       ff_lanes_choose(threshold, error, s->step[c], -s->step[c]));
    }
    return is_active;
}

FF_INLINE ff_real ff_squared_tolerance(const ff_deform_job *job) {
    return (ff_real)(job->tolerance * job->tolerance);
}

FF_INLINE void ff_report_voxel(ff_invert_report *report, const ff_deform_job *job, ff_real error,
                               int iterations) {
    const ff_invert_report voxel = {error, iterations, error > ff_squared_tolerance(job), 0};
    ff_merge_reports(report, &voxel);
}

#endif

/* Estimates the error of an iterate from its correction z, the preconditioned residual. Every size
 * here is a maximum norm.
 *
 * The error is larger than z by an amplification, which is large where convergence is slow. That is
 * measured during the solve, as the distance that x has moved since an earlier iteration over the
 * size of that iteration's correction. */
#ifndef FF_LIB_SOLVE_ERROR_ESTIMATE_H
#define FF_LIB_SOLVE_ERROR_ESTIMATE_H

#include "system.h"

/* Without a limit, a weight of 0 would ask for infinite precision. */
#define FF_MAX_PRIOR_AMPLIFICATION 1e8

enum { FF_ERROR_CHECKPOINTS = 4 };

typedef struct {
    double amplification;       /* the largest that has been measured */
    double prior_amplification; /* of modes that may converge too slowly to be measured, or 0 */
    double first, smallest, last, before_last; /* corrections */
    double path_length;                        /* the sum of the steps since the last restart */
    struct {
        double correction, path_length;
    } checkpoint[FF_ERROR_CHECKPOINTS]; /* where the correction last halved, newest first */
} ff_error_estimate;

/* Finds it for each item, from the system's maps. It overwrites `scratch`, a planar field like x.
 */
ff_status ff_find_prior_amplification(double *prior, const ff_system *system,
                                      const ff_field *scratch);

void ff_error_restart(ff_error_estimate *e);
void ff_error_record_correction(ff_error_estimate *e, double size);
void ff_error_record_step(ff_error_estimate *e, double size);

/* The error of an iterate with this correction, by the measured amplification. */
double ff_error_measured(const ff_error_estimate *e, double correction);

/* The same by an assumed amplification, which needs no measurement of the preconditioner. */
double ff_error_a_priori(const ff_error_estimate *e, double correction);

/* Extrapolates the next correction from the last two. */
double ff_error_next_correction(const ff_error_estimate *e);

#endif

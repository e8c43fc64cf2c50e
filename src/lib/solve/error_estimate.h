/* How far an iterate is from the solution, judged by its correction: the approximate solution for
 * its residual. All sizes are of the largest element.
 *
 * A correction understates the error by a gain, which is large where convergence is slow. It is
 * measured on the way: x has since travelled so many times the size of an earlier correction. */
#ifndef FF_LIB_SOLVE_ERROR_ESTIMATE_H
#define FF_LIB_SOLVE_ERROR_ESTIMATE_H

/* Weights of 0 cut a region off, and would ask for endless precision. */
#define FF_LARGEST_HIDDEN_GAIN 1e8

enum { FF_ERROR_MARKS = 4 };

typedef struct {
    double gain;
    double hidden_gain; /* of modes that may be too slow to show on the way, or 0 */
    double first, least, last, before_last; /* corrections */
    double travelled;                       /* the sum of the steps since the restart */
    struct {
        double correction, travelled;
    } mark[FF_ERROR_MARKS]; /* the latest halvings of the correction, newest first */
} ff_error_estimate;

void ff_error_restart(ff_error_estimate *e);
void ff_error_note_correction(ff_error_estimate *e, double size);
void ff_error_note_step(ff_error_estimate *e, double size);

/* Of an iterate with this correction, by any approximation that has not been seen at work. */
double ff_error_unproven(const ff_error_estimate *e, double correction);

/* Of an iterate with this correction, by the measured gain. */
double ff_error_measured(const ff_error_estimate *e, double correction);

/* The next correction, if the trend holds. */
double ff_error_next_correction(const ff_error_estimate *e);

#endif

/* pushpull: estimates the Jacobian of a large job's transform from six points, to choose the order
 * of traversal and the prefetch offsets. A poor estimate costs speed, and changes no result except
 * through the order of a scatter's sums. */
#ifndef FF_CPU_PUSHPULL_JACOBIAN_H
#define FF_CPU_PUSHPULL_JACOBIAN_H

#include "plan.h"

/* Voxels moved along each axis of the field, for one step along each point axis. */
typedef struct {
    double along[3][FF_MAX_DIM];
} ff_point_jacobian;

ff_point_jacobian ff_estimate_jacobian(const ff_pushpull_job *job);

/* If the rows of points run across those of the field, as when only one is in Fortran order or the
 * points are rotated by 90 degrees, this moves the point axis that follows the field's rows to 2,
 * and axis 2 to 1. It returns whether it did. */
bool ff_align_rows_with_field(ff_pushpull_job *job, ff_point_jacobian *jacobian);

/* Sets the prefetch offsets for a large job. */
void ff_plan_lookahead(ff_lookahead *ahead, const ff_blocks *blocks,
                       const ff_point_jacobian *jacobian);

/* The same for a batch of small items, each of which prefetches the next. */
void ff_plan_batch_lookahead(ff_lookahead *ahead, const ff_blocks *blocks);

#endif

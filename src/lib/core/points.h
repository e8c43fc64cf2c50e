/* Checks and loops for the calls that compute a result for each query point independently. */
#ifndef FF_LIB_CORE_POINTS_H
#define FF_LIB_CORE_POINTS_H

#include "call.h"
#include "kernels/common/points.h"
#include "loops.h"

/* Checks that the points have ndim coordinates, like the array of this name, and that the outputs
 * have the points' other axes. */
ff_status ff_points_check(const ff_array array[FF_POINTS_ARRAYS], int64_t ndim, const char *name);

/* Gives the job its three innermost loops, and leaves the others in `loops`. */
ff_status ff_points_describe(ff_points *points, ff_loops *loops, ff_context *ctx,
                             const ff_array array[FF_POINTS_ARRAYS]);

/* Sets the job's pointers for one iteration of `loops`. */
void ff_points_move(ff_points *points, const ff_loops *loops, int64_t iteration,
                    const ff_array array[FF_POINTS_ARRAYS]);

#endif

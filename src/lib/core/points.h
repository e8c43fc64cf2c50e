/* The arrays of a call that answers each of its points on its own. */
#ifndef FF_LIB_CORE_POINTS_H
#define FF_LIB_CORE_POINTS_H

#include "call.h"
#include "kernels/common/points.h"
#include "loops.h"

/* That the points have ndim coordinates, and the outputs their other axes. */
ff_status ff_points_check(const ff_array array[FF_POINTS_ARRAYS], int64_t ndim, const char *model);

/* Gives the job its three innermost loops, and leaves the others in `loops`. */
ff_status ff_points_describe(ff_points *points, ff_loops *loops, ff_context *ctx,
                             const ff_array array[FF_POINTS_ARRAYS]);

/* Points it at one iteration of those. */
void ff_points_move(ff_points *points, const ff_loops *loops, int64_t iteration,
                    const ff_array array[FF_POINTS_ARRAYS]);

#endif

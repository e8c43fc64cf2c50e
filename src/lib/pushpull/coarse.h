/* pushpull with a coarse displacement: one that is given as the control points of a spline. */
#ifndef FF_LIB_PUSHPULL_COARSE_H
#define FF_LIB_PUSHPULL_COARSE_H

#include "plan.h"

/* Prepares and runs one or two steps whose FF_COORDS and FF_D_COORDS are control points.
 * `to_controls` is the displacement's own affine, which may be absent. */
ff_status ff_pushpull_run_coarse(const ff_call *call, const ff_pushpull_step *steps, int count,
                                 const ff_array *to_controls);

#endif

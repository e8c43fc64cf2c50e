/* warp: the least-squares affine of a field. */
#ifndef FF_LIB_WARP_TREND_H
#define FF_LIB_WARP_TREND_H

#include "matrix.h"
#include "view.h"

/* Fits a map from the field's voxels to its values, on a lattice of its finite voxels. Along an
 * axis that they do not span, the slope is 0. */
ff_status ff_fit_trend(ff_map *trend, const ff_call *call, ff_field field);

#endif

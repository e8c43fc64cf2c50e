/* reg_field: the regulariser of a field with any number of independent channels.
 *
 * With derivatives taken in the units of voxel_size, each channel u has
 *
 *   2 E = sum over voxels of weight * (absolute u^2 + membrane |grad u|^2 + bending |hess u|^2)
 *
 *   ff_regulariser reg = ff_reg_field_make(2, FF_BOUND_DCT2);
 *   reg.membrane = 0.1;
 *   ff_reg_matvec(ctx, &out, &x, NULL, NULL, &reg);
 *
 * reg.h has the operations. FF_BOUND_REPLICATE and FF_BOUND_SLIDING mean FF_BOUND_DCT2 here.
 */
#ifndef FF_API_REG_FIELD_H
#define FF_API_REG_FIELD_H

#include "reg.h"

static inline ff_regulariser ff_reg_field_make(int ndim, ff_bound bound) {
    return ff_regulariser_make(FF_REG_FIELD, ndim, bound);
}

#endif

/* reg_flow: the regulariser of a displacement, whose component d is in voxels along axis d.
 *
 * The energy is that of the displacement v in the units of voxel_size:
 *
 *   2 E = sum over voxels of weight * (absolute |v|^2 + (membrane + shears) |grad v|^2
 *                                      + bending |hess v|^2 + (shears + div) (div v)^2)
 *
 * shears and div are Lame's mu and lambda. With a constant weight, their terms are the strain
 * energy 2 mu |sym grad v|^2 + lambda (div v)^2 away from the faces, and everywhere with
 * FF_BOUND_DFT or FF_BOUND_SLIDING. This form is a sum of squares with any weight and boundary; its
 * price is that a rigid rotation is not free.
 *
 * reg.h has the operations. FF_BOUND_REPLICATE means FF_BOUND_DCT2 here.
 */
#ifndef FF_API_REG_FLOW_H
#define FF_API_REG_FLOW_H

#include "reg.h"

static inline ff_regulariser ff_reg_flow_make(int ndim, ff_bound bound) {
    return ff_regulariser_make(FF_REG_FLOW, ndim, bound);
}

#endif

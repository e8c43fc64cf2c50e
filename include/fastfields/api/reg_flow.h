/* reg_flow: the regulariser of a displacement, whose component d is in voxels along axis d.
 *
 * With v the displacement in the units of voxel_size,
 *
 *   2 E = sum over voxels of weight * (absolute |v|^2 + (membrane + shears) |grad v|^2
 *                                      + bending |hess v|^2 + (shears + div) (div v)^2)
 *
 * shears and div are the Lame parameters mu and lambda. With a constant weight, their terms are the
 * linear-elastic strain energy 2 mu |sym grad v|^2 + lambda (div v)^2 in the interior, and
 * everywhere with FF_BOUND_DFT or FF_BOUND_SLIDING. This form is a sum of squares for any weight
 * and boundary condition. Its drawback is that a rigid rotation has nonzero energy.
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

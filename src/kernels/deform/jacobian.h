/* The Jacobian of the map p -> p + u(p), at one voxel or at a SIMD vector of them.
 *
 * In this folder, vectors and matrices are indexed by the job's three axes. Along an unused axis,
 * the map is the identity. */
#ifndef FF_KERNELS_DEFORM_JACOBIAN_H
#define FF_KERNELS_DEFORM_JACOBIAN_H

#include "kernels/dispatch/deform_dispatch.h"

typedef struct {
    ff_lanes at[3][3]; /* [component][axis] */
} ff_jacobian;

FF_INLINE ff_jacobian ff_jacobian_identity(void) {
    const ff_lanes one = ff_lanes_of(1), zero = ff_lanes_of(0);
    const ff_jacobian identity = {{{one, zero, zero}, {zero, one, zero}, {zero, zero, one}}};
    return identity;
}

FF_INLINE ff_lanes ff_cofactor(const ff_jacobian *m, int c, int d) {
    const int c1 = (c + 1) % 3, c2 = (c + 2) % 3, d1 = (d + 1) % 3, d2 = (d + 2) % 3;
    return m->at[c1][d1] * m->at[c2][d2] - m->at[c1][d2] * m->at[c2][d1];
}

FF_INLINE ff_lanes ff_jacobian_determinant(const ff_jacobian *m) {
    return m->at[0][0] * ff_cofactor(m, 0, 0) + m->at[0][1] * ff_cofactor(m, 0, 1) +
           m->at[0][2] * ff_cofactor(m, 0, 2);
}

/* v, but 0 where x is. */
FF_INLINE ff_lanes ff_if_nonzero(ff_lanes x, ff_lanes v) {
#ifdef FF_SIMD
    return ff_where(x != 0, v);
#else
    return x != 0 ? v : 0;
#endif
}

FF_INLINE ff_index ff_component_offset(const ff_deform_job *job, const ff_operand *operand, int c) {
    return job->axis[c].component * (ff_index)operand->channel_stride;
}

#endif

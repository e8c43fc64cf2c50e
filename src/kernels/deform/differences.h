/* The Jacobian determinant by finite differences, and its backward pass, at one voxel or at a SIMD
 * vector of them. A difference is central, but one-sided at the ends of an axis that is not
 * periodic. */
#ifndef FF_KERNELS_DEFORM_DIFFERENCES_H
#define FF_KERNELS_DEFORM_DIFFERENCES_H

#include "jacobian.h"

/* From voxel i to the first (side 0) or second voxel of its difference. */
FF_INLINE ff_index ff_neighbour_step(const ff_deform_axis *axis, ff_index i, int side) {
    const ff_index last = (ff_index)axis->size - 1, wrap = axis->bound == FF_BOUND_DFT ? last : 0;
    if (side == 0) return i > 0 ? -1 : wrap;
    return i < last ? 1 : -wrap;
}

FF_INLINE ff_real ff_difference_factor(const ff_deform_axis *axis, ff_index i) {
    return axis->bound == FF_BOUND_DFT || (i > 0 && i < (ff_index)axis->size - 1) ? 0.5F : 1;
}

/* The same for i from -1 to the size. A one-sided difference takes its own voxel in place of a
 * neighbour, and so the transpose takes it with the opposite sign. */
FF_INLINE ff_real ff_padded_factor(const ff_deform_axis *axis, ff_index i) {
    const bool is_beyond = axis->bound != FF_BOUND_DFT && (i < 0 || i >= (ff_index)axis->size);
    return axis->size == 1 ? 0 : is_beyond ? -1 : ff_difference_factor(axis, i);
}

/* The voxels of u around one voxel, as offsets from `of`. */
typedef struct {
    const ff_real *of[3];
    ff_index centre, step[3][2];
    ff_lanes factor[3];
} ff_stencil;

FF_INLINE ff_lanes ff_stencil_load(const ff_stencil *s, int c, ff_index offset) {
    return ff_lanes_load(s->of[c] + (s->centre + offset));
}

/* Adds a difference of component c along axis d to a Jacobian. */
FF_INLINE void ff_add_difference(ff_jacobian *jacobian, const ff_stencil *s, int c, int d,
                                 ff_lanes before, ff_lanes after) {
    jacobian->at[c][d] = ff_lanes_madd(s->factor[d], after - before, jacobian->at[c][d]);
}

FF_INLINE ff_lanes ff_stencil_determinant(int ndim, const ff_stencil *s) {
    ff_jacobian jacobian = ff_jacobian_identity();
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++)
            ff_add_difference(&jacobian, s, c, d, ff_stencil_load(s, c, s->step[d][0]),
                              ff_stencil_load(s, c, s->step[d][1]));
    }
    return ff_jacobian_determinant(&jacobian);
}

/* The four voxels that are diagonal to the centre in the plane of axes d and e give column e of the
 * Jacobians at its neighbours along d, and column d at those along e. */
FF_INLINE void ff_add_diagonals(int ndim, const ff_stencil *s, int d, int e,
                                ff_jacobian beside[3][2]) {
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) {
        ff_lanes u[2][2];
        FF_UNROLL
        for (int k = 0; k < 4; k++)
            u[k / 2][k % 2] = ff_stencil_load(s, c, s->step[d][k / 2] + s->step[e][k % 2]);
        FF_UNROLL
        for (int side = 0; side < 2; side++) {
            ff_add_difference(&beside[d][side], s, c, e, u[side][0], u[side][1]);
            ff_add_difference(&beside[e][side], s, c, d, u[0][side], u[1][side]);
        }
    }
}

/* The centre enters column d of the Jacobian at its two neighbours along axis d. The derivative of
 * a determinant by a column is its cofactors, which depend only on the other columns. `weight` is
 * d_out times ff_padded_factor, at each neighbour. */
FF_INLINE void ff_stencil_backward(int ndim, const ff_stencil *s, ff_lanes weight[3][2],
                                   ff_lanes d_u[3]) {
    ff_jacobian beside[3][2];
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        beside[d][0] = beside[d][1] = ff_jacobian_identity();
        d_u[d] = ff_lanes_of(0);
    }
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        FF_UNROLL
        for (int e = d + 1; e < 3; e++) ff_add_diagonals(ndim, s, d, e, beside);
        FF_UNROLL
        for (int side = 0; side < 2; side++) {
            const ff_lanes w = weight[d][side];
            FF_UNROLL
            for (int c = 3 - ndim; c < 3; c++)
                d_u[c] = ff_lanes_madd(
                    side ? -w : w, ff_if_nonzero(w, ff_cofactor(&beside[d][side], c, d)), d_u[c]);
        }
    }
}

#endif

/* The steps of each operation at one voxel, for the scalar reference and CUDA. */
#ifndef FF_KERNELS_DEFORM_VOXEL_H
#define FF_KERNELS_DEFORM_VOXEL_H

#include "corners.h"
#include "differences.h"
#include "invert.h"

/* Sets u within a cell, and returns the Jacobian of the map there. */
FF_INLINE ff_jacobian ff_sample_cell(int ndim, const ff_cell *cell, const ff_real fraction[3],
                                     ff_real value[3]) {
    ff_jacobian jacobian = ff_interpolate_cell(ndim, false, cell, fraction, value);
    if (!isfinite(ff_component_sum(ndim, value)) && ff_weight_product(ndim, fraction) == 0)
        ff_interpolate_cell_masked(ndim, cell, fraction, value, &jacobian);
    return jacobian;
}

/* The gradient of a composition with respect to v. `g` is that of its result, times the scale. */
FF_INLINE void ff_voxel_d_v(int ndim, const ff_cell *cell, const ff_real fraction[3], ff_real scale,
                            const ff_real g[3], ff_real d_v[3]) {
    ff_real dots[8];
    ff_corner_dots(ndim, cell, g, dots);
    const ff_real sum = ff_cell_backward(ndim, dots, fraction, d_v);
    if (!isfinite(sum)) ff_cell_backward_masked(ndim, cell, fraction, g, sum, d_v);
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) d_v[c] = g[c] + scale * d_v[c];
}

FF_INLINE ff_stencil ff_stencil_at(int ndim, const ff_deform_job *job, const ff_components *u,
                                   const ff_index at[3]) {
    ff_stencil stencil = {{u->of[0], u->of[1], u->of[2]}, u->origin, {{0, 0}}, {0, 0, 0}};
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        const ff_index stride = (ff_index)job->u.stride[d];
        stencil.centre += at[d] * stride;
        stencil.step[d][0] = ff_neighbour_step(&job->axis[d], at[d], 0) * stride;
        stencil.step[d][1] = ff_neighbour_step(&job->axis[d], at[d], 1) * stride;
        stencil.factor[d] = ff_difference_factor(&job->axis[d], at[d]);
    }
    return stencil;
}

FF_INLINE ff_real ff_voxel_determinant(int ndim, const ff_deform_job *job, const ff_components *u,
                                       const ff_index at[3]) {
    const ff_stencil stencil = ff_stencil_at(ndim, job, u, at);
    return ff_stencil_determinant(ndim, &stencil);
}

/* Reads u only if d_out is not 0 at some neighbour. */
FF_INLINE void ff_voxel_determinant_backward(int ndim, const ff_deform_job *job,
                                             const ff_components *u, ff_index item,
                                             const ff_index at[3], ff_real d_u[3]) {
    const ff_real *d_out = ff_operand_at(&job->d_out, item, at);
    ff_real weight[3][2];
    bool is_zero = true;
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        const ff_deform_axis *axis = &job->axis[d];
        d_u[d] = 0;
        FF_UNROLL
        for (int side = 0; side < 2; side++) {
            const ff_index step = ff_neighbour_step(axis, at[d], side);
            weight[d][side] = ff_padded_factor(axis, at[d] + 2 * side - 1) *
                              d_out[step * (ff_index)job->d_out.stride[d]];
            is_zero &= weight[d][side] == 0;
        }
    }
    if (is_zero) return;
    const ff_stencil stencil = ff_stencil_at(ndim, job, u, at);
    ff_stencil_backward(ndim, &stencil, weight, d_u);
}

/* One iteration of an inversion, given the cell at state->v. Returns whether another is needed. */
FF_INLINE bool ff_invert_in_cell(int ndim, const ff_deform_job *job, ff_newton *state,
                                 const ff_cell *cell, const ff_real fraction[3]) {
    ff_real u[3] = {0, 0, 0};
    const ff_jacobian jacobian = ff_sample_cell(ndim, cell, fraction, u);
    const ff_real sum = ff_component_sum(ndim, u);
    if (!isfinite(sum)) ff_newton_count_miss(state, sum);
    return ff_newton_advance(state, u, &jacobian, ff_squared_tolerance(job)) != 0;
}

#endif

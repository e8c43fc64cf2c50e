/* The steps of composition, Jacobian determinant and inversion at one voxel, for the scalar
 * reference and CUDA. */
#ifndef FF_KERNELS_DEFORM_VOXEL_H
#define FF_KERNELS_DEFORM_VOXEL_H

#include "corners.h"
#include "invert.h"

FF_INLINE ff_real ff_real_floor(ff_real x) {
    return FF_REAL_BITS == 32 ? floorf((float)x) : (ff_real)floor((double)x);
}

/* Splits a displacement into whole voxels and a fraction. It is never added to an index in floating
 * point, so no precision is lost on a large grid. If it is not finite, the fraction is NaN. */
FF_INLINE void ff_split_shift(const ff_real v[3], ff_real whole[3], ff_real fraction[3]) {
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        whole[d] = ff_real_floor(v[d]);
        fraction[d] = v[d] - whole[d];
    }
}

/* Sets u within a cell, and returns the Jacobian of the map there. */
FF_INLINE ff_jacobian ff_sample_cell(int ndim, const ff_cell *cell, const ff_real fraction[3],
                                     ff_real value[3]) {
    ff_jacobian jacobian = ff_interpolate_cell(ndim, false, cell, fraction, value);
    if (!isfinite(ff_component_sum(ndim, value)) && ff_weight_product(ndim, fraction) == 0)
        ff_interpolate_cell_masked(ndim, cell, fraction, value, &jacobian);
    return jacobian;
}

FF_INLINE ff_real ff_voxel_determinant(int ndim, const ff_deform_job *job, const ff_components *u,
                                       const ff_index at[3]) {
    ff_index centre = u->origin;
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) centre += at[d] * (ff_index)job->u.stride[d];
    ff_jacobian jacobian = ff_jacobian_identity();
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        const ff_difference difference = ff_difference_at(&job->axis[d], at[d]);
        const ff_index stride = (ff_index)job->u.stride[d];
        const ff_index before = centre + difference.before * stride,
                       after = centre + difference.after * stride;
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++)
            jacobian.at[c][d] += difference.factor * (u->of[c][after] - u->of[c][before]);
    }
    return ff_jacobian_determinant(&jacobian);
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

/* Composition, Jacobian determinant and inversion at one voxel, for the scalar reference and
 * CUDA. */
#ifndef FF_KERNELS_DEFORM_VOXEL_H
#define FF_KERNELS_DEFORM_VOXEL_H

#include <string.h>

#include "interpolate.h"
#include "invert.h"

FF_INLINE ff_jacobian ff_sample_cell(int ndim, const ff_cell *cell, const ff_real fraction[3],
                                     ff_real value[3]) {
    ff_jacobian jacobian = ff_interpolate_cell(ndim, false, cell, fraction, value);
    if (!isfinite(ff_component_sum(ndim, value)) && ff_weight_product(ndim, fraction) == 0)
        ff_interpolate_cell_masked(ndim, cell, fraction, value, &jacobian);
    return jacobian;
}

/* Sets u at the point at + v, and returns the Jacobian of the map there. The index and the fraction
 * are kept separate, so no precision is lost on a large grid. */
FF_INLINE ff_jacobian ff_deform_sample(int ndim, const ff_deform_job *job, ff_index item,
                                       const ff_index at[3], const ff_real v[3], ff_real value[3]) {
    ff_real whole[3] = {0, 0, 0}, fraction[3] = {0, 0, 0};
    ff_index first[3] = {0, 0, 0};
    bool is_inside = true;
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        whole[d] = FF_REAL_BITS == 32 ? floorf((float)v[d]) : (ff_real)floor((double)v[d]);
        fraction[d] = v[d] - whole[d];
        is_inside &= v[d] > -FF_MAX_INTEGER_SHIFT && v[d] < FF_MAX_INTEGER_SHIFT;
        first[d] = at[d] + (is_inside ? (ff_index)whole[d] : 0);
        is_inside &= (ff_unsigned)first[d] < (ff_unsigned)job->axis[d].size - 1;
    }
    ff_cell cell;
    if (!is_inside) {
        if (isnan(ff_component_sum(ndim, fraction))) {
            value[0] = value[1] = value[2] = (ff_real)NAN;
            return ff_jacobian_identity();
        }
        const ff_scalar_cell boundary = ff_load_boundary_cell(
            job, (const ff_real *)job->u.data + item * (ff_index)job->u.item_stride, at[0], at[1],
            at[2], whole[0], whole[1], whole[2]);
        memcpy(&cell, &boundary, sizeof cell);
        return ff_sample_cell(ndim, &cell, fraction, value);
    }
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) {
        const ff_real *origin =
            ff_operand_at(&job->u, item, first) + ff_component_offset(job, &job->u, c);
        FF_UNROLL_FULLY
        for (int corner = 0; corner < 8; corner++)
            cell.corner[c][corner] = origin[ff_corner_offset(job, corner)];
    }
    return ff_sample_cell(ndim, &cell, fraction, value);
}

FF_INLINE void ff_deform_store(int ndim, const ff_deform_job *job, ff_index item,
                               const ff_index at[3], const ff_real v[3]) {
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++)
        ff_operand_at(&job->out, item, at)[ff_component_offset(job, &job->out, c)] = v[c];
}

FF_INLINE void ff_compose_voxel(int ndim, const ff_deform_job *job, ff_index item,
                                const ff_index at[3]) {
    const ff_real scale = (ff_real)job->scale;
    ff_real v[3] = {0, 0, 0}, u[3] = {0, 0, 0};
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++)
        v[c] = scale * ff_operand_at(&job->v, item, at)[ff_component_offset(job, &job->v, c)];
    if (job->u.data) ff_deform_sample(ndim, job, item, at, v, u);
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) v[c] += scale * u[c];
    ff_deform_store(ndim, job, item, at, v);
}

FF_INLINE ff_real ff_voxel_determinant(int ndim, const ff_deform_job *job, ff_index item,
                                       const ff_index at[3]) {
    ff_jacobian jacobian = ff_jacobian_identity();
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        const ff_difference difference = ff_difference_at(&job->axis[d], at[d]);
        const ff_index stride = (ff_index)job->u.stride[d];
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++) {
            const ff_real *u =
                ff_operand_at(&job->u, item, at) + ff_component_offset(job, &job->u, c);
            jacobian.at[c][d] +=
                difference.factor * (u[difference.after * stride] - u[difference.before * stride]);
        }
    }
    return ff_jacobian_determinant(&jacobian);
}

FF_INLINE void ff_invert_voxel(int ndim, const ff_deform_job *job, ff_index item,
                               const ff_index at[3], ff_invert_report *report) {
    ff_newton state = ff_newton_start();
    int iterations = 0;
    FF_NO_UNROLL
    for (;; iterations++) {
        ff_real u[3] = {0, 0, 0};
        const ff_jacobian jacobian = ff_deform_sample(ndim, job, item, at, state.v, u);
        const ff_real sum = ff_component_sum(ndim, u);
        if (!isfinite(sum)) ff_newton_count_miss(&state, sum);
        if (ff_newton_advance(&state, u, &jacobian, ff_squared_tolerance(job)) == 0 ||
            iterations == job->max_iterations)
            break;
    }
    ff_deform_store(ndim, job, item, at, state.best);
    ff_report_voxel(report, job, state.best_error, iterations,
                    ff_voxel_determinant(ndim, job, item, at));
}

FF_INLINE void ff_deform_voxel(int operation, int ndim, const ff_deform_job *job, ff_index item,
                               const ff_index at[3], ff_invert_report *report) {
    if (operation == FF_DEFORM_COMPOSE) ff_compose_voxel(ndim, job, item, at);
    if (operation == FF_DEFORM_JACOBIAN)
        *ff_operand_at(&job->out, item, at) = ff_voxel_determinant(ndim, job, item, at);
    if (operation == FF_DEFORM_INVERT) ff_invert_voxel(ndim, job, item, at, report);
}

#endif

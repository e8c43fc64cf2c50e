/* The Jacobian of a chain, accumulated one field at a time, and the turning of vectors by its polar
 * factor. */
#ifndef FF_KERNELS_WARP_TURN_H
#define FF_KERNELS_WARP_TURN_H

#include "field.h"

/* With scaling, the polar iteration reaches float64's precision in this many steps from any
 * condition number up to 1e8. */
enum { FF_POLAR_ITERATIONS = 8 };

FF_INLINE ff_jacobian ff_jacobian_of(const ff_affine *affine) {
    ff_jacobian matrix;
    for (int k = 0; k < 9; k++) matrix.at[k / 3][k % 3] = ff_lanes_of(affine->m[k / 3][k % 3]);
    return matrix;
}

FF_OUTLINED ff_jacobian ff_jacobian_product(ff_jacobian a, ff_jacobian b) {
    ff_jacobian product;
    for (int c = 0; c < 3; c++)
        for (int d = 0; d < 3; d++)
            product.at[c][d] =
                a.at[c][0] * b.at[0][d] + a.at[c][1] * b.at[1][d] + a.at[c][2] * b.at[2][d];
    return product;
}

FF_OUTLINED ff_jacobian ff_jacobian_inverse(ff_jacobian matrix) {
    const ff_lanes factor = 1 / ff_jacobian_determinant(&matrix);
    ff_jacobian inverse;
    FF_UNROLL
    for (int c = 0; c < 3; c++) {
        FF_UNROLL
        for (int d = 0; d < 3; d++) inverse.at[c][d] = factor * ff_cofactor(&matrix, d, c);
    }
    return inverse;
}

FF_OUTLINED ff_jacobian ff_load_jacobian(const ff_point_job *job, ff_point_run run) {
    ff_jacobian matrix = ff_jacobian_identity();
    if (job->is_first) return matrix;
    for (int k = 0; k < 9; k++) matrix.at[k / 3][k % 3] = ff_run_load(&job->jacobians, 64, run, k);
    return matrix;
}

/* Differences across one voxel, centred on the point and cut off at the end voxels. Unlike the
 * gradient within a cell, they are continuous, and central at a voxel. Outside, they are 0. */
FF_INLINE ff_jacobian ff_field_gradient(const ff_point_job *job, const ff_lanes point[3]) {
    const ff_lanes zero = ff_lanes_of(0), is_outside = ff_is_outside(job->field.size, point);
    ff_cell_cache cache;
    ff_cell_cache_clear(&cache);
    ff_lanes centre[3];
    for (int d = 0; d < 3; d++)
        centre[d] = ff_lanes_clamp(point[d], 0, (double)(job->field.size[d] - 1));
    ff_jacobian gradient = ff_jacobian_identity();
    /* Columns are shifted in, since indexing by d would put the matrix in a GPU's local memory. */
    FF_NO_UNROLL
    for (int d = 0; d < 3; d++) {
        ff_lanes difference[3] = {zero, zero, zero}, distance = zero;
        FF_NO_UNROLL
        for (int side = 0; side < 2; side++) {
            const ff_lanes own = d == 0 ? centre[0] : d == 1 ? centre[1] : centre[2];
            const ff_lanes end =
                ff_lanes_clamp(own + (side - 0.5), 0, (double)(job->field.size[d] - 1));
            const ff_lanes at[3] = {d == 0 ? end : centre[0], d == 1 ? end : centre[1],
                                    d == 2 ? end : centre[2]};
            ff_lanes value[3];
            (void)ff_field_interpolate(&job->field, job->ndim, NULL, &cache, at, value);
            distance = end - distance;
            for (int c = 0; c < 3; c++) difference[c] = value[c] - difference[c];
        }
        distance *= 1 - is_outside;
        for (int c = 0; c < 3; c++) {
            gradient.at[c][0] = gradient.at[c][1];
            gradient.at[c][1] = gradient.at[c][2];
            gradient.at[c][2] = ff_lanes_if_greater(distance, zero, difference[c] / distance);
        }
    }
    return gradient;
}

/* by_point follows an inverted field. A forward one's map already includes it. */
FF_INLINE void ff_differentiate_run(const ff_point_job *job, ff_point_run run) {
    ff_lanes point[3];
    ff_run_load_point(&job->points, 64, run, job->ndim, point);
    ff_jacobian step =
        ff_jacobian_product(ff_jacobian_of(&job->field.by_value), ff_field_gradient(job, point));
    for (int k = 0; k < 9; k++) step.at[k / 3][k % 3] += job->field.by_point.m[k / 3][k % 3];
    if (job->is_inverted)
        step = ff_jacobian_product(ff_jacobian_of(&job->by_point), ff_jacobian_inverse(step));
    const ff_jacobian total = ff_jacobian_product(step, ff_load_jacobian(job, run));
    for (int k = 0; k < 9; k++) ff_run_store(&job->jacobians, 64, run, k, total.at[k / 3][k % 3]);
}

FF_INLINE ff_lanes ff_squared_norm(const ff_jacobian *matrix) {
    ff_lanes sum = ff_lanes_of(0);
    for (int k = 0; k < 9; k++) sum += matrix->at[k / 3][k % 3] * matrix->at[k / 3][k % 3];
    return sum;
}

/* 0, or NaN if the determinant is within rounding of 0. Fused arithmetic seldom gives exactly 0. */
FF_INLINE ff_lanes ff_nan_if_singular(const ff_jacobian *matrix) {
    const ff_lanes determinant = ff_jacobian_determinant(matrix), norm = ff_squared_norm(matrix);
    return ff_lanes_choose(determinant * determinant, 1e-30 * norm * norm * norm, ff_lanes_of(0),
                           ff_lanes_of(NAN));
}

/* Higham's iteration, X <- (g X + X^-T / g) / 2. A NaN reaches every entry. */
FF_INLINE ff_jacobian ff_polar_factor(ff_jacobian matrix) {
    FF_NO_UNROLL
    for (int iteration = 0; iteration < FF_POLAR_ITERATIONS; iteration++) {
        const ff_jacobian inverse = ff_jacobian_inverse(matrix);
        const ff_lanes norm = ff_squared_norm(&matrix), inverse_norm = ff_squared_norm(&inverse);
        const ff_lanes scale = ff_lanes_sqrt(ff_lanes_sqrt(inverse_norm / norm));
        const ff_lanes own = 0.5 * scale, other = 0.5 / scale;
        for (int c = 0; c < 3; c++)
            for (int d = 0; d < 3; d++)
                matrix.at[c][d] = own * matrix.at[c][d] + other * inverse.at[d][c];
        /* The product exceeds 9 by about the square of the old error, which is the new error. */
        if (!ff_any_lane_exceeds(norm * inverse_norm, 9 + 1e-13)) break;
    }
    return matrix;
}

/* Points outside the image keep the fill value. */
FF_INLINE void ff_turn_run(const ff_point_job *job, ff_point_run run) {
    ff_lanes point[3];
    ff_run_load_point(&job->points, 64, run, job->ndim, point);
    const ff_jacobian matrix = ff_jacobian_product(
        ff_jacobian_of(&job->by_point),
        ff_jacobian_product(ff_load_jacobian(job, run), ff_jacobian_of(&job->by_index)));
    const ff_jacobian rotation = ff_polar_factor(matrix);
    const ff_lanes is_kept = ff_if_finite(rotation.at[0][0] + ff_nan_if_singular(&matrix),
                                          ff_is_outside(job->field.size, point), ff_lanes_of(1));
    ff_operand vectors = job->out;
    for (int64_t item = 0; item < job->items; item++) {
        vectors.data = (char *)job->out.data + item * vectors.item_stride * (job->out_bits / 8);
        ff_lanes v[3], turned[3];
        ff_run_load_point(&vectors, job->out_bits, run, job->ndim, v);
        for (int d = 0; d < 3; d++)
            turned[d] = ff_lanes_choose(is_kept, ff_lanes_of(0), v[d],
                                        rotation.at[0][d] * v[0] + rotation.at[1][d] * v[1] +
                                            rotation.at[2][d] * v[2]);
        ff_run_store_point(&vectors, job->out_bits, run, job->ndim, turned);
    }
}

#endif

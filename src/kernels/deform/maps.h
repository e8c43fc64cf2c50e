/* deform: the maths at one voxel, or at a vector of them. Vectors and matrices are indexed by the
 * job's axes, and are those of the identity on an axis that it lacks. */
#ifndef FF_KERNELS_DEFORM_MAPS_H
#define FF_KERNELS_DEFORM_MAPS_H

#include "kernels/common/bound.h"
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

/* A finite difference: the offsets of its two voxels, and its factor. It is central, but one-sided
 * at the ends of an axis that is not periodic. */
typedef struct {
    ff_index before, after;
    ff_real factor;
} ff_difference;

FF_INLINE ff_difference ff_difference_at(const ff_deform_axis *axis, ff_index i) {
    const ff_index last = (ff_index)axis->size - 1, wrap = axis->bound == FF_BOUND_DFT ? last : 0;
    const ff_difference found = {i > 0 ? -1 : wrap, i < last ? 1 : -wrap,
                                 wrap > 0 || (i > 0 && i < last) ? 0.5F : 1};
    return found;
}

FF_INLINE ff_index ff_component_offset(const ff_deform_job *job, const ff_operand *operand, int c) {
    return job->axis[c].component * (ff_index)operand->channel_stride;
}

/* The 2 x 2 x 2 voxels around a point, for each component. Axis 0 is the highest bit. */
typedef struct {
    ff_lanes corner[3][8];
} ff_cell;

typedef struct {
    ff_real corner[3][8];
} ff_scalar_cell;

FF_INLINE ff_index ff_corner_offset(const ff_deform_job *job, int corner) {
    return (corner >> 2) * (ff_index)job->u.stride[0] +
           (corner >> 1 & 1) * (ff_index)job->u.stride[1] +
           (corner & 1) * (ff_index)job->u.stride[2];
}

/* A larger displacement takes the boundary path, and is not converted to an integer. */
#define FF_MAX_INTEGER_SHIFT 0x1p22F

/* The cell that starts `whole` voxels from (i, j, k), with the boundary conditions applied. */
FF_RARE ff_scalar_cell ff_load_boundary_cell(const ff_deform_job *job, const ff_real *u, ff_index i,
                                             ff_index j, ff_index k, ff_real whole_i,
                                             ff_real whole_j, ff_real whole_k) {
    const ff_index at[3] = {i, j, k};
    const ff_real whole[3] = {whole_i, whole_j, whole_k};
    ff_index offset[3][2];
    int sign[3][2], own_sign[3][2];
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const ff_deform_axis *axis = &job->axis[d];
        const ff_index n = (ff_index)axis->size;
        const ff_index first =
            ff_bound_reduce(axis->bound, at[d], isfinite(whole[d]) ? whole[d] : 0, n);
        FF_UNROLL
        for (int side = 0; side < 2; side++) {
            const ff_folded folded = ff_fold(axis->own_bound, first + side, n);
            offset[d][side] = folded.index * (ff_index)job->u.stride[d];
            own_sign[d][side] = folded.sign;
            sign[d][side] = axis->bound == axis->own_bound ? folded.sign : 1;
        }
    }
    ff_scalar_cell cell;
    FF_UNROLL
    for (int c = 0; c < 3; c++) {
        FF_UNROLL_FULLY
        for (int corner = 0; corner < 8; corner++) {
            ff_index element = ff_component_offset(job, &job->u, c);
            int product = 1;
            FF_UNROLL
            for (int d = 0; d < 3; d++) {
                element += offset[d][corner >> (2 - d) & 1];
                product *= (d == c ? own_sign : sign)[d][corner >> (2 - d) & 1];
            }
            cell.corner[c][corner] = product ? (ff_real)product * u[element] : 0;
        }
    }
    return cell;
}

/* An end of weight 0 contributes nothing, even if it is not finite. */
FF_INLINE ff_lanes ff_masked_lerp(ff_lanes low, ff_lanes high, ff_lanes fraction) {
    const ff_lanes zero = ff_lanes_of(0), rest = 1 - fraction;
    return ff_lanes_madd(fraction, ff_lanes_if_greater(fraction, zero, high),
                         rest * ff_lanes_if_greater(rest, zero, low));
}

/* Multilinear interpolation: sets the displacement within a cell, and returns the Jacobian of the
 * map there. `masks` selects ff_masked_lerp. */
FF_INLINE ff_jacobian ff_interpolate_cell(int ndim, bool masks, const ff_cell *cell,
                                          const ff_lanes fraction[3], ff_lanes value[3]) {
    ff_jacobian jacobian = ff_jacobian_identity();
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) {
        ff_lanes x[8];
        FF_UNROLL_FULLY
        for (int corner = 0; corner < 8; corner++)
            x[corner] = cell->corner[c][corner & ((1 << ndim) - 1)];
        /* Each axis in turn replaces a pair of corners by a value and a derivative. */
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++) {
            const int bit = 4 >> d;
            FF_UNROLL_FULLY
            for (int corner = 0; corner < 8; corner++) {
                if (corner & bit) continue;
                const ff_lanes low = x[corner], high = x[corner | bit];
                x[corner | bit] = high - low;
                x[corner] = masks ? ff_masked_lerp(low, high, fraction[d])
                                  : ff_lanes_madd(fraction[d], high - low, low);
            }
        }
        value[c] = x[0];
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++) jacobian.at[c][d] += x[4 >> d];
    }
    return jacobian;
}

/* `yes` where x is finite, and `no` elsewhere. */
FF_INLINE ff_lanes ff_if_finite(ff_lanes x, ff_lanes yes, ff_lanes no) {
    return ff_lanes_choose(ff_lanes_of(1), x * 0, yes, no);
}

/* The sum is finite only if every component is. */
FF_INLINE ff_lanes ff_component_sum(int ndim, const ff_lanes v[3]) {
    return ndim == 1 ? v[2] : ndim == 2 ? v[1] + v[2] : v[0] + v[1] + v[2];
}

/* Is 0 where some corner has weight 0. */
FF_INLINE ff_lanes ff_weight_product(int ndim, const ff_lanes fraction[3]) {
    ff_lanes product = ff_lanes_of(1);
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) product *= fraction[d] * (1 - fraction[d]);
    return product;
}

/* Recomputes the results of ff_interpolate_cell that are not finite, without the corners of weight
 * 0. The derivative towards such a corner is taken as 0. */
FF_INLINE void ff_interpolate_cell_masked(int ndim, const ff_cell *cell, const ff_lanes fraction[3],
                                          ff_lanes value[3], ff_jacobian *jacobian) {
    ff_lanes masked[3];
    const ff_jacobian found = ff_interpolate_cell(ndim, true, cell, fraction, masked);
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) {
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++)
            jacobian->at[c][d] = ff_if_finite(
                value[c], jacobian->at[c][d],
                ff_if_finite(found.at[c][d], found.at[c][d], ff_lanes_of((ff_real)(c == d))));
        value[c] = ff_if_finite(value[c], value[c], masked[c]);
    }
}

FF_INLINE ff_lanes ff_squared_length(const ff_lanes v[3]) {
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

/* The Newton step, limited to 8 times the residual's length. Where the Jacobian is nearly singular
 * or its determinant is negative, the fixed-point step (minus the residual) is taken instead. */
FF_INLINE void ff_newton_step(const ff_jacobian *jacobian, const ff_lanes residual[3],
                              ff_lanes step[3]) {
    const ff_lanes determinant = ff_jacobian_determinant(jacobian), inverse = 1 / determinant;
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        step[d] = -ff_lanes_choose(determinant, ff_lanes_of(1e-3F),
                                   inverse * (ff_cofactor(jacobian, 0, d) * residual[0] +
                                              ff_cofactor(jacobian, 1, d) * residual[1] +
                                              ff_cofactor(jacobian, 2, d) * residual[2]),
                                   residual[d]);
    const ff_lanes allowed = 64 * ff_squared_length(residual), length = ff_squared_length(step);
    const ff_lanes factor =
        ff_lanes_choose(length, allowed, ff_lanes_sqrt(allowed / length), ff_lanes_of(1));
    FF_UNROLL
    for (int d = 0; d < 3; d++) step[d] *= factor;
}

/* The state of a damped Newton iteration that solves v + u(p + v) = 0 for v. An error is the
 * squared length of that residual. */
typedef struct {
    ff_lanes v[3], step[3], best[3];
    ff_lanes best_error, last_error, halvings;
    ff_lanes misses; /* iterates at which u was not finite */
} ff_newton;

FF_INLINE ff_newton ff_newton_start(void) {
    const ff_lanes zero = ff_lanes_of(0), nan_value = ff_lanes_of((ff_real)NAN),
                   infinity = ff_lanes_of((ff_real)INFINITY);
    const ff_newton state = {{zero, zero, zero},
                             {zero, zero, zero},
                             {nan_value, nan_value, nan_value},
                             infinity,
                             infinity,
                             zero,
                             zero};
    return state;
}

enum { FF_MAX_MISSES = 3 };

/* `sum` is that of u's components at v. After FF_MAX_MISSES iterates where u is not finite, the
 * solution is taken to lie there, and the result is NaN. */
FF_INLINE void ff_newton_count_miss(ff_newton *s, ff_lanes sum) {
    const ff_lanes limit = ff_lanes_of(FF_MAX_MISSES);
    s->misses = ff_if_finite(sum, s->misses, s->misses + 1);
    s->best_error =
        ff_lanes_choose(limit, s->misses, s->best_error, ff_lanes_of((ff_real)INFINITY));
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        s->best[c] = ff_lanes_choose(limit, s->misses, s->best[c], ff_lanes_of((ff_real)NAN));
}

/* One iteration, given u and the Jacobian at v. Returns 1 in lanes that are still active, and 0 in
 * those that have finished, whose v stays fixed. A step that does not lower the error is halved
 * three times and then accepted anyway, which gets past the kinks between cells. */
FF_INLINE ff_lanes ff_newton_advance(ff_newton *s, const ff_lanes u[3], const ff_jacobian *jacobian,
                                     ff_real squared_tolerance) {
    const ff_lanes residual[3] = {s->v[0] + u[0], s->v[1] + u[1], s->v[2] + u[2]};
    const ff_lanes error = ff_squared_length(residual), infinity = ff_lanes_of((ff_real)INFINITY);
    const ff_lanes threshold =
        ff_lanes_choose(s->halvings, ff_lanes_of(2), infinity, s->last_error);
    ff_lanes next_step[3];
    ff_newton_step(jacobian, residual, next_step);
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        s->best[c] = ff_lanes_choose(s->best_error, error, s->v[c], s->best[c]);
    s->best_error = ff_lanes_choose(s->best_error, error, error, s->best_error);
    s->last_error = ff_lanes_choose(threshold, error, error, s->last_error);
    s->halvings = ff_lanes_choose(threshold, error, ff_lanes_of(0), s->halvings + 1);
    const ff_lanes is_active =
        ff_lanes_if_greater(s->best_error, ff_lanes_of(squared_tolerance),
                            ff_lanes_if_greater(infinity, s->best_error, ff_lanes_of(1)));
    FF_UNROLL
    for (int c = 0; c < 3; c++) {
        s->step[c] = ff_lanes_choose(threshold, error, next_step[c], 0.5F * s->step[c]);
        s->v[c] += ff_lanes_if_greater(is_active, ff_lanes_of(0),
                                       ff_lanes_choose(threshold, error, s->step[c], -s->step[c]));
    }
    return is_active;
}

FF_INLINE ff_real ff_squared_tolerance(const ff_deform_job *job) {
    return (ff_real)(job->tolerance * job->tolerance);
}

FF_INLINE void ff_report_voxel(ff_invert_report *report, const ff_deform_job *job, ff_real error,
                               int iterations, ff_real determinant) {
    const ff_invert_report voxel = {error, iterations, error > ff_squared_tolerance(job),
                                    determinant <= 0};
    ff_merge_reports(report, &voxel);
}

#endif

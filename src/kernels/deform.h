/* deform: the maths at one voxel. Vectors and matrices are indexed by the job's axes, and are those
 * of the identity on an axis that it lacks. */
#ifndef FF_KERNELS_DEFORM_H
#define FF_KERNELS_DEFORM_H

#include "bound.h"
#include "deform_dispatch.h"

FF_INLINE bool ff_deform_has(int ndim, int d) {
    return d >= 3 - ndim;
}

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

FF_INLINE ff_lanes ff_determinant(const ff_jacobian *m) {
    return m->at[0][0] * ff_cofactor(m, 0, 0) + m->at[0][1] * ff_cofactor(m, 0, 1) +
           m->at[0][2] * ff_cofactor(m, 0, 2);
}

/* The two voxels that a difference takes, as offsets from its own, and its factor. */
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

#ifndef FF_CPU_VECTOR_H

FF_INLINE ff_index ff_component_offset(const ff_deform_job *job, const ff_operand *operand, int c) {
    return job->axis[c].component * (ff_index)operand->channel_stride;
}

/* The 2 x 2 x 2 voxels around a point, for each component. Axis 0 is the highest bit. */
typedef struct {
    ff_real corner[3][8];
} ff_cell;

FF_INLINE bool ff_cell_has(int ndim, int corner) {
    return corner < 1 << ndim;
}

/* The cell that starts `whole` voxels from `at`, through the boundaries. */
FF_RARE ff_cell ff_cell_at_a_face(const ff_deform_job *job, const ff_real *u, ff_index i,
                                  ff_index j, ff_index k, ff_real whole_i, ff_real whole_j,
                                  ff_real whole_k) {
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
    ff_cell cell;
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

/* u at the point at + v, and the Jacobian of the map there. Index and fraction are kept apart. */
FF_INLINE ff_jacobian ff_deform_sample(int ndim, const ff_deform_job *job, ff_index item,
                                       const ff_index at[3], const ff_real v[3], ff_real value[3]) {
    const ff_real *u = (const ff_real *)job->u.data + item * (ff_index)job->u.item_stride;
    ff_real whole[3] = {0, 0, 0};
    ff_index first[3] = {0, 0, 0};
    bool is_inside = true;
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        const bool is_near = v[d] > -0x1p22F && v[d] < 0x1p22F;
        const int32_t cut = is_near ? (int32_t)v[d] : 0, cell = cut - ((ff_real)cut > v[d]);
        whole[d] = is_near ? (ff_real)cell : (ff_real)floor((double)v[d]);
        first[d] = at[d] + cell;
        is_inside &= is_near && (ff_unsigned)first[d] < (ff_unsigned)job->axis[d].size - 1;
    }
    ff_cell cell;
    if (is_inside) {
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++) {
            const ff_real *origin =
                ff_operand_at(&job->u, item, first) + ff_component_offset(job, &job->u, c);
            FF_UNROLL_FULLY
            for (int corner = 0; corner < 8; corner++)
                if (ff_cell_has(ndim, corner))
                    cell.corner[c][corner] = origin[(corner >> 2) * (ff_index)job->u.stride[0] +
                                                    (corner >> 1 & 1) * (ff_index)job->u.stride[1] +
                                                    (corner & 1) * (ff_index)job->u.stride[2]];
        }
    } else {
        cell = ff_cell_at_a_face(job, u, at[0], at[1], at[2], whole[0], whole[1], whole[2]);
    }
    ff_jacobian jacobian = ff_jacobian_identity();
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) {
        /* Each axis in turn leaves a value and a slope in place of each pair of corners. */
        ff_real *x = cell.corner[c];
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++) {
            const int bit = 4 >> d;
            FF_UNROLL_FULLY
            for (int corner = 0; corner < 8; corner++) {
                if (!ff_cell_has(ndim, corner) || corner & bit) continue;
                x[corner + bit] -= x[corner];
                x[corner] += (v[d] - whole[d]) * x[corner + bit];
            }
        }
        value[c] = x[0];
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++) jacobian.at[c][d] += x[4 >> d];
    }
    return jacobian;
}

FF_INLINE void ff_deform_put(int ndim, const ff_deform_job *job, ff_index item,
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
    ff_deform_put(ndim, job, item, at, v);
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
    return ff_determinant(&jacobian);
}

FF_INLINE ff_real ff_squared_length(const ff_real v[3]) {
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

/* Newton's step against the residual, kept to a few times its length. Where the map is nearly flat
 * or folds, it is the plain fixed point's. */
FF_INLINE void ff_newton_step(const ff_jacobian *jacobian, const ff_real residual[3],
                              ff_real step[3]) {
    const ff_real determinant = ff_determinant(jacobian);
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        step[d] = determinant > 1e-3F ? -(ff_cofactor(jacobian, 0, d) * residual[0] +
                                          ff_cofactor(jacobian, 1, d) * residual[1] +
                                          ff_cofactor(jacobian, 2, d) * residual[2]) /
                                            determinant
                                      : -residual[d];
    const ff_real squared_ratio = 64 * ff_squared_length(residual) / ff_squared_length(step);
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        if (squared_ratio < 1) step[d] *= (ff_real)sqrt((double)squared_ratio);
}

/* Solves v + u(at + v) = 0. A step that does not lower the residual is halved a few times, and then
 * taken anyway, which gets past the kinks between cells. */
FF_INLINE ff_invert_report ff_invert_voxel(int ndim, const ff_deform_job *job, ff_index item,
                                           const ff_index at[3]) {
    const ff_real enough = (ff_real)(job->tolerance * job->tolerance);
    ff_real v[3] = {0, 0, 0}, step[3] = {0, 0, 0},
            best[3] = {(ff_real)NAN, (ff_real)NAN, (ff_real)NAN};
    ff_real lowest = (ff_real)INFINITY, previous = lowest;
    int iterations = 0, halvings = 0;
    FF_NO_UNROLL
    for (;; iterations++) {
        ff_real residual[3] = {0, 0, 0};
        const ff_jacobian jacobian = ff_deform_sample(ndim, job, item, at, v, residual);
        FF_UNROLL
        for (int c = 0; c < 3; c++) residual[c] += v[c];
        const ff_real error = ff_squared_length(residual);
        FF_UNROLL
        for (int c = 0; c < 3; c++)
            if (error < lowest) best[c] = v[c];
        if (error < lowest) lowest = error;
        if (error <= enough || iterations == job->max_iterations || lowest == (ff_real)INFINITY)
            break;
        const bool advances = error < previous || halvings == 3;
        if (advances) ff_newton_step(&jacobian, residual, step);
        if (advances) previous = error;
        halvings = advances ? 0 : halvings + 1;
        FF_UNROLL
        for (int c = 0; c < 3; c++) v[c] += advances ? step[c] : -(step[c] /= 2);
    }
    ff_deform_put(ndim, job, item, at, best);
    const ff_invert_report report = {lowest, iterations, !(lowest <= enough),
                                     ff_voxel_determinant(ndim, job, item, at) <= 0};
    return report;
}

/* An inversion adds the voxel to the report, with its residual squared. */
FF_INLINE void ff_deform_voxel(int operation, int ndim, const ff_deform_job *job, ff_index item,
                               const ff_index at[3], ff_invert_report *report) {
    if (operation == FF_DEFORM_COMPOSE) ff_compose_voxel(ndim, job, item, at);
    if (operation == FF_DEFORM_JACOBIAN)
        *ff_operand_at(&job->out, item, at) = ff_voxel_determinant(ndim, job, item, at);
    if (operation != FF_DEFORM_INVERT) return;
    const ff_invert_report part = ff_invert_voxel(ndim, job, item, at);
    ff_merge_reports(report, &part);
}

#endif

#endif

/* pushpull: a point's position in the field, from its grid, displacement or affine, and the
 * backward pass of that mapping. Components, and the rows and columns of the affine, are in the
 * order of the job's axes. */
#ifndef FF_KERNELS_PUSHPULL_COORDS_H
#define FF_KERNELS_PUSHPULL_COORDS_H

#include "kernels/common/bound.h"
#include "kernels/dispatch/pushpull_dispatch.h"

typedef struct {
    ff_index batch, at[3];
} ff_point;

FF_INLINE ff_index ff_point_offset(const ff_operand *operand, ff_point point) {
    return point.batch * (ff_index)operand->item_stride +
           point.at[0] * (ff_index)operand->stride[0] + point.at[1] * (ff_index)operand->stride[1] +
           point.at[2] * (ff_index)operand->stride[2];
}

/* The first voxel of a channel. `type` is the field's, as a constant where that is known. */
FF_INLINE void *ff_voxels(const ff_pushpull_job *job, ff_type type, ff_index batch,
                          ff_index channel) {
    const ff_index offset =
        batch * (ff_index)job->field.item_stride + channel * (ff_index)job->field.channel_stride;
    return (char *)job->field.data + (int64_t)offset * ff_type_bytes(type);
}

FF_INLINE ff_real *ff_field_channel(const ff_pushpull_job *job, ff_index batch, ff_index channel) {
    return (ff_real *)ff_voxels(job, FF_REAL, batch, channel);
}

/* The point's own index, to which a displacement is added or an affine alone is applied. It is 0
 * with a grid. */
FF_INLINE ff_index ff_point_origin(const ff_field_axis *axis, ff_point point) {
    const int a = axis->point_axis;
    return (ff_index)axis->origin + (a == 2   ? point.at[2]
                                     : a == 1 ? point.at[1]
                                     : a == 0 ? point.at[0]
                                              : 0);
}

FF_INLINE ff_index ff_matrix_offset(const ff_pushpull_job *job, const ff_operand *operand, int ndim,
                                    ff_index batch, int row, int column) {
    return batch * (ff_index)operand->item_stride +
           job->axis[row].component * (ff_index)operand->channel_stride +
           (column < ndim ? job->axis[column].component : ndim) * (ff_index)operand->term_stride;
}

/* Loads the affine of one batch item. If the job has none, `affine` is left uninitialised. */
FF_INLINE void ff_load_affine(const ff_pushpull_job *job, int ndim, ff_index batch,
                              ff_matrix *affine) {
    if (!job->affine.data) return;
    for (int d = 0; d < ndim; d++)
        for (int e = 0; e <= ndim; e++)
            affine->at[d][e] =
                ff_load_float(job->affine.data, job->affine_bits,
                              ff_matrix_offset(job, &job->affine, ndim, batch, d, e));
}

FF_INLINE void ff_add_to_d_affine(const ff_pushpull_job *job, int ndim, ff_index batch,
                                  const ff_matrix *sum) {
    for (int d = 0; d < ndim; d++)
        for (int e = 0; e <= ndim; e++)
            ff_store_float(job->d_affine.data, job->affine_bits,
                           ff_matrix_offset(job, &job->d_affine, ndim, batch, d, e), sum->at[d][e],
                           true);
}

/* A row of the affine is always summed as ((t + a0 x0) + a1 x1) + a2 x2, in the caller's order of
 * components and with no fused multiply-add. One ulp can move a point across a knot, so the
 * rounding must not depend on layout or back end. This holds that sum without one of its products,
 * for loops in which only that component changes. */
typedef struct {
    double before, after[FF_MAX_DIM - 1];
} ff_affine_partial;

FF_INLINE ff_affine_partial ff_affine_partial_sum(const ff_pushpull_job *job, int ndim,
                                                  const double *row, const double *affine_input,
                                                  int omitted) {
    ff_affine_partial partial = {row[ndim], {0, 0}};
    FF_UNROLL
    for (int c = 0; c < ndim; c++) {
        double product = 0;
        FF_UNROLL
        for (int e = 0; e < ndim; e++)
            if (job->axis[e].component == c) product = ff_product(row[e], affine_input[e]);
        if (c < job->axis[omitted].component) partial.before += product;
        if (c > 0 && c > job->axis[omitted].component) partial.after[c - 1] = product;
    }
    return partial;
}

FF_INLINE double ff_affine_finish(ff_affine_partial partial, double entry, double affine_input) {
    return ((partial.before + ff_product(entry, affine_input)) + partial.after[0]) +
           partial.after[1];
}

typedef enum { FF_POINT_KEPT, FF_POINT_DROPPED, FF_POINT_NOT_FINITE } ff_point_status;

/* A sample position. `first` and `u` are set only if the point is kept. */
typedef struct {
    ff_point_status status;
    double affine_input[FF_MAX_DIM]; /* the coordinates before the affine */
    ff_index first[FF_MAX_DIM];      /* the first tap's index, before the boundary folds it */
    ff_real u[FF_MAX_DIM];           /* the fractional offset from the knot below, 0 to 1 */
} ff_position;

FF_INLINE float ff_float_in_voxels(float g, float scale, float shift) {
    return ff_float_product(g + 1, scale) + shift;
}

/* Converts a normalised coordinate to voxels, in the precision of a float of this many bits. */
FF_INLINE double ff_in_voxels(const ff_field_axis *axis, int bits, double g) {
    return bits == 32 ? ff_float_in_voxels((float)g, (float)axis->scale, (float)axis->shift)
                      : ff_product(g + 1, axis->scale) + axis->shift;
}

/* Whether a point halfway between index `below` and the next rounds up, for the rules of ff_ties
 * that refer to the stored voxel rather than to its mirror image. */
FF_INLINE bool ff_tie_goes_up(int ties, int bound, ff_index below, ff_index n, bool is_positive) {
    const ff_index phase = ff_bound_phase(bound, below, n);
    const bool mirrored = ff_bound_repeats(bound) && bound != FF_BOUND_DFT && phase >= n - 1;
    if (ties == FF_TIES_HIGHER)
        return !mirrored || (bound == FF_BOUND_DCT1 && phase == n - 1 && is_positive);
    return (mirrored ? ff_bound_mirror(bound, n) - phase : phase) & 1;
}

/* Splits origin + x into a first tap and a fraction. The two are never added as floats, which would
 * round away a small x. */
FF_INLINE void ff_split_coordinate(int order, int bound, int ties, ff_index n, ff_index origin,
                                   double x, ff_index *first, ff_real *u) {
    const double cell = floor(x), fraction = x - cell;
    const ff_index below = ff_bound_reduce(bound, origin, cell, n);
    const bool even = order % 2 == 0; /* knots at half-integers */
    bool upper = even && fraction >= 0.5;
    if (order == 0 && ties != FF_TIES_UP && upper && x == cell + 0.5)
        upper = ff_tie_goes_up(ties, bound, below, n, (double)origin + x > 0);
    *first = below + (upper ? 1 : 0) - order / 2;
    *u = (ff_real)(upper ? fraction - 0.5 : even ? fraction + 0.5 : fraction);
}

/* FF_EXTRAPOLATE_WRAP, for an x outside [0, last]. */
FF_INLINE double ff_wrap(double x, double last) {
    return last == 0 ? 0 : ff_remainder(x, last) + (x < 0 ? last : 0);
}

/* Sets the position of the point at origin + x, except for affine_input, applying the extrapolation
 * rule. It may overwrite `origin` and x. */
FF_INLINE void ff_position_from_coords(ff_leaf leaf, const ff_pushpull_job *job, ff_index *origin,
                                       double *x, ff_position *pos) {
    bool finite = true, inside = true;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++) {
        const double coordinate = (double)origin[d] + x[d];
        finite &= fabs(coordinate) < (double)INFINITY;
        if (coordinate >= job->axis[d].low && coordinate <= job->axis[d].high) continue;
        inside = job->wraps;
        if (!finite || !job->wraps) continue;
        origin[d] = 0;
        x[d] = ff_wrap(coordinate, job->axis[d].high);
    }
    pos->status = !finite ? FF_POINT_NOT_FINITE : inside ? FF_POINT_KEPT : FF_POINT_DROPPED;
    if (pos->status != FF_POINT_KEPT) return;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++)
        ff_split_coordinate(
            ff_leaf_order(leaf, job->axis[d].order), ff_leaf_bound(leaf, job->axis[d].bound),
            job->ties, (ff_index)job->axis[d].size, origin[d], x[d], &pos->first[d], &pos->u[d]);
}

FF_INLINE void ff_locate(ff_leaf leaf, const ff_pushpull_job *job, const ff_matrix *affine,
                         ff_point point, ff_position *pos) {
    const ff_index offset = ff_point_offset(&job->coords, point);
    ff_index origin[FF_MAX_DIM] = {0};
    double x[FF_MAX_DIM] = {0};
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++) {
        origin[d] = ff_point_origin(&job->axis[d], point);
        if (job->coords.data)
            x[d] = ff_load_float(job->coords.data, job->coords_bits,
                                 offset +
                                     job->axis[d].component * (ff_index)job->coords.channel_stride);
        if (job->normalised) x[d] = ff_in_voxels(&job->axis[d], job->coords_bits, x[d]);
        pos->affine_input[d] = (double)origin[d] + x[d];
    }
    if (job->affine.data) {
        FF_UNROLL
        for (int d = 0; d < leaf.ndim; d++) {
            origin[d] = 0;
            x[d] = ff_affine_finish(
                ff_affine_partial_sum(job, leaf.ndim, affine->at[d], pos->affine_input, 0),
                affine->at[d][0], pos->affine_input[0]);
        }
    }
    ff_position_from_coords(leaf, job, origin, x, pos);
}

/* Propagates the gradient dx at one point back through the affine: to d_coords, and into a partial
 * sum for d_affine. */
FF_INLINE void ff_backward_to_coords(int ndim, const ff_pushpull_job *job, const ff_matrix *affine,
                                     ff_point point, const double *affine_input, const ff_real *dx,
                                     ff_matrix *sum) {
    const ff_index offset = ff_point_offset(&job->d_coords, point);
    FF_UNROLL
    for (int e = 0; e < ndim; e++) {
        if (job->d_affine.data) {
            for (int f = 0; f <= ndim; f++)
                sum->at[e][f] += (double)dx[e] * (f < ndim ? affine_input[f] : 1.0);
        }
        if (!job->d_coords.data) continue;
        double gradient = dx[e] * job->axis[e].scale;
        if (job->affine.data) {
            gradient = 0;
            for (int d = 0; d < ndim; d++) gradient += affine->at[d][e] * (double)dx[d];
        }
        ff_store_float(job->d_coords.data, job->coords_bits,
                       offset + job->axis[e].component * (ff_index)job->d_coords.channel_stride,
                       gradient, job->adds);
    }
}

#endif

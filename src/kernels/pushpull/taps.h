/* pushpull: the taps of one point, and what it gathers from or scatters to one channel.
 * Axes past ndim have one tap of weight 1, so the same three loops serve every ndim. */
#ifndef FF_KERNELS_PUSHPULL_TAPS_H
#define FF_KERNELS_PUSHPULL_TAPS_H

#include "coords.h"
#include "kernels/common/spline.h"

typedef struct {
    ff_index index[FF_MAX_DIM][FF_MAX_TAPS];    /* folded; -1 where the boundary gives 0 */
    ff_real weight[FF_MAX_DIM][3][FF_MAX_TAPS]; /* by derivative, with the boundary's sign */
} ff_taps;

FF_INLINE int ff_tap_count(ff_leaf leaf, const ff_pushpull_job *job, int d) {
    return d < leaf.ndim ? ff_leaf_order(leaf, job->axis[d].order) + 1 : 1;
}

/* Whether the boundary sets tap (i, j, k) to 0, so that it has no voxel. */
FF_INLINE bool ff_tap_is_outside(ff_leaf leaf, const ff_taps *taps, int i, int j, int k) {
    return (leaf.bound == FF_BOUND_ANY || ff_bound_has_zeros(leaf.bound)) &&
           (taps->index[0][i] | taps->index[1][j] | taps->index[2][k]) < 0;
}

FF_INLINE void ff_find_axis_taps(ff_leaf leaf, const ff_pushpull_job *job, int derivative,
                                 const ff_position *pos, int d, ff_taps *taps) {
    const int count = ff_tap_count(leaf, job, d);
    for (int r = 0; r <= derivative; r++)
        ff_spline_weights(count - 1, r, pos->u[d], taps->weight[d][r]);
    const bool folds = leaf.bound != FF_BOUND_NONE;
    const int bound = ff_leaf_bound(leaf, job->axis[d].bound);
    const ff_index n = (ff_index)job->axis[d].size;
    ff_index phase = folds ? ff_bound_phase(bound, pos->first[d], n) : pos->first[d];
    for (int k = 0; k < count; k++) {
        const ff_folded inside = {phase, 1};
        const ff_folded tap = folds ? ff_fold_phase(bound, phase, n) : inside;
        phase = folds ? ff_bound_next_phase(bound, phase, n) : phase + 1;
        taps->index[d][k] = tap.sign ? tap.index : -1;
        for (int r = 0; r <= derivative; r++) {
            ff_real *weight = &taps->weight[d][r][k];
            if (derivative > 0 && job->absolute ? *weight < 0 : tap.sign < 0) *weight = -*weight;
        }
    }
}

/* The taps of a kept point, with weights up to the given derivative. Only those of a static order
 * can stay in registers, so only they gain from unrolling. */
FF_INLINE void ff_find_taps(ff_leaf leaf, const ff_pushpull_job *job, int derivative,
                            const ff_position *pos, ff_taps *taps) {
    if (leaf.order == FF_ORDER_ANY) { /* NOLINT(bugprone-branch-clone) */
        FF_NO_UNROLL
        for (int d = 0; d < leaf.ndim; d++) ff_find_axis_taps(leaf, job, derivative, pos, d, taps);
    } else {
        FF_UNROLL
        for (int d = 0; d < leaf.ndim; d++) ff_find_axis_taps(leaf, job, derivative, pos, d, taps);
    }
    for (int d = leaf.ndim; d < FF_MAX_DIM; d++) {
        taps->index[d][0] = 0;
        for (int r = 0; r <= derivative; r++) ff_spline_weights(0, r, 0, taps->weight[d][r]);
    }
}

/* The sum is unsigned, or nvcc widens each term to 64 bits and takes five instructions a tap. */
FF_INLINE ff_index ff_tap_offset(const ff_pushpull_job *job, const ff_taps *taps, int i, int j,
                                 int k) {
    return (ff_index)((ff_unsigned)taps->index[0][i] * (ff_unsigned)job->field.stride[0] +
                      (ff_unsigned)taps->index[1][j] * (ff_unsigned)job->field.stride[1] +
                      (ff_unsigned)taps->index[2][k] * (ff_unsigned)job->field.stride[2]);
}

FF_INLINE ff_real ff_read_voxel(ff_type type, const void *field, ff_index offset) {
    return FF_REAL_BITS == 64 ? ((const ff_real *)field)[offset]
                              : ff_load_element(type, field, offset);
}

/* A weight of 0 contributes nothing, even if the value is NaN. On a GPU the test is only a
 * predicate. */
FF_INLINE void ff_add_weighted(ff_real *sum, ff_real weight, ff_real value) {
    if (weight != 0) *sum += weight * value;
}

/* At a knot of order 1, the derivative reads a voxel that the value does not. If that voxel is not
 * finite, a backward pass sets the derivative to 0, so that a finite result has a finite
 * gradient. */
FF_INLINE void ff_fix_gradient_at_knots(ff_leaf leaf, const ff_pushpull_job *job,
                                        const ff_taps *taps, ff_real *gradient) {
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++)
        if (ff_tap_count(leaf, job, d) == 2 && gradient[d] * 0 != 0 &&
            job->op == FF_OP_PULL_TO_COORDS && taps->weight[d][0][0] * taps->weight[d][0][1] == 0)
            gradient[d] = 0;
}

/* Evaluates the terms of one derivative of one channel. Each row and plane is reduced once for all
 * terms. Sums for the value start from -0, so that a single tap is copied bit for bit. */
FF_INLINE void ff_gather(ff_leaf leaf, const ff_pushpull_job *job, int derivative,
                         const ff_taps *taps, ff_type type, const void *field, ff_real *terms) {
    const int ndim = leaf.ndim, term_count = ff_term_count(ndim, derivative);
    for (int t = 0; t < term_count; t++) terms[t] = derivative == 0 ? -0.0F : 0;
    for (int i = 0; i < ff_tap_count(leaf, job, 0); i++) {
        ff_real plane[FF_MAX_TERMS] = {-0.0F};
        for (int j = 0; j < ff_tap_count(leaf, job, 1); j++) {
            ff_real row[3] = {-0.0F};
            for (int k = 0; k < ff_tap_count(leaf, job, 2); k++) {
                const ff_real value =
                    ff_tap_is_outside(leaf, taps, i, j, k)
                        ? 0
                        : ff_read_voxel(type, field, ff_tap_offset(job, taps, i, j, k));
                for (int r = 0; r <= derivative; r++)
                    ff_add_weighted(&row[r], taps->weight[2][r][k], value);
            }
            for (int t = 0; t < term_count; t++)
                ff_add_weighted(&plane[t],
                                taps->weight[1][ff_term_derivative(ndim, derivative, t, 1)][j],
                                row[ff_term_derivative(ndim, derivative, t, 2)]);
        }
        for (int t = 0; t < term_count; t++)
            ff_add_weighted(&terms[t],
                            taps->weight[0][ff_term_derivative(ndim, derivative, t, 0)][i],
                            plane[t]);
    }
    if (derivative == 1) ff_fix_gradient_at_knots(leaf, job, taps, terms);
}

/* The transpose of ff_gather, for derivative 0 or 1: what tap (i, j, k) receives. */
FF_INLINE ff_real ff_tap_contribution(int ndim, int derivative, const ff_taps *taps,
                                      const ff_real *terms, int i, int j, int k) {
    ff_real contribution = -0.0F;
    FF_UNROLL
    for (int t = 0; t < ff_term_count(ndim, derivative); t++)
        ff_add_weighted(&contribution,
                        taps->weight[0][derivative && t == 0][i] * taps->weight[1][t == 1][j] *
                            taps->weight[2][t == 2][k],
                        terms[t]);
    return contribution;
}

/* The result of a gather at a point that is not kept, in every term. */
FF_INLINE ff_real ff_fill_value(const ff_pushpull_job *job, ff_point_status status) {
    return status == FF_POINT_DROPPED ? (ff_real)job->fill : (ff_real)NAN;
}

FF_INLINE ff_index ff_value_offset(const ff_pushpull_job *job, int ndim, int derivative,
                                   ff_point point, ff_index channel, int term) {
    return ff_point_offset(&job->values, point) + channel * (ff_index)job->values.channel_stride +
           ff_caller_term(job, ndim, derivative, term) * (ff_index)job->values.term_stride;
}

/* The terms that `values` holds for one point and channel, negated if the job subtracts. */
FF_INLINE void ff_load_values(const ff_pushpull_job *job, int ndim, int derivative, ff_point point,
                              ff_index channel, ff_real *terms) {
    const ff_real *values = (const ff_real *)job->values.data;
    FF_UNROLL
    for (int t = 0; t < ff_term_count(ndim, derivative); t++) {
        terms[t] = values ? values[ff_value_offset(job, ndim, derivative, point, channel, t)] : 1;
        if (job->negate) terms[t] = -terms[t];
    }
}

FF_INLINE void ff_store_values(const ff_pushpull_job *job, int ndim, int derivative, ff_point point,
                               ff_index channel, const ff_real *terms) {
    FF_UNROLL
    for (int t = 0; t < ff_term_count(ndim, derivative); t++) {
        ff_real *value =
            (ff_real *)job->values.data + ff_value_offset(job, ndim, derivative, point, channel, t);
        *value = job->adds ? *value + terms[t] : terms[t];
    }
}

/* ff_store_values for a pull, whose result may be compact. */
FF_INLINE void ff_store_pulled(const ff_pushpull_job *job, ff_point point, ff_index channel,
                               ff_real value) {
    if (FF_REAL_BITS == 64 || job->values_type == FF_FLOAT32) {
        ff_store_values(job, 1, 0, point, channel, &value);
    } else {
        ff_store_element(job->values_type, job->values.data,
                         ff_value_offset(job, 1, 0, point, channel, 0), (float)value);
    }
}

/* Adds one channel's contribution to dx, the gradient with respect to the point. `terms` are the
 * field's first or second derivatives, and `values` is the incoming gradient, with respect to the
 * derivative one order lower. */
FF_INLINE void ff_backward_to_point(int ndim, int derivative, const ff_real *terms,
                                    const ff_real *values, ff_real *dx) {
    FF_UNROLL
    for (int e = 0; e < ndim; e++)
        for (int d = 0; d < ff_term_count(ndim, derivative - 1); d++)
            ff_add_weighted(&dx[e], values[d],
                            terms[derivative == 1 ? e : ff_hessian_term(ndim, d, e)]);
}

#endif

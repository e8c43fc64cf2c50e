/* pushpull: a point's position in the field, in float32. Only a point that is far away, or too near
 * a discontinuity for float32 to tell its side, is located in float64. */
#ifndef FF_CUDA_PUSHPULL_LOCATE_H
#define FF_CUDA_PUSHPULL_LOCATE_H

#include "iterator.h"

/* Like ff_position, in fewer registers. */
typedef struct {
    ff_point_status status;
    int first[FF_MAX_DIM];
    float u[FF_MAX_DIM];
} ff_sample;

/* A position before the field of view is applied. */
typedef struct {
    ff_sample sample;
    ff_split at[FF_MAX_DIM]; /* for a point that is far away, a cell or a fraction is huge */
    bool is_accurate;        /* for the side of each knot too, where that matters */
} ff_estimate;

/* It leaves x in voxels. */
FF_DEVICE void ff_split_dense(ff_leaf leaf, const ff_pushpull_args *args,
                              const ff_point_iterator *it, float *x, ff_estimate *estimate) {
    const int ndim = leaf.ndim;
    /* A loop, because nvcc would turn an `if` into predicates, which cost as much when false. */
    FF_NO_UNROLL
    for (int once = leaf.bound == FF_BOUND_ANY ? args->fast.normalises : 0; once > 0; once--) {
        FF_UNROLL
        for (int d = 0; d < ndim; d++)
            x[d] = ff_float_in_voxels(x[d], args->fast.units[d].scale, args->fast.units[d].shift);
    }
    FF_UNROLL
    for (int d = 0; d < ndim; d++) estimate->at[d] = ff_split_float(it->origin[d], x[d]);
}

/* Float64 coordinates go through the affine or the units as in ff_locate. */
FF_DEVICE void ff_split_float64(int ndim, const ff_pushpull_args *args,
                                const ff_affine_shared *shared, const ff_point_iterator *it,
                                ff_estimate *estimate) {
    const ff_pushpull_job *job = &args->job;
    double x[FF_MAX_DIM] = {0};
    FF_UNROLL
    for (int d = 0; d < ndim; d++)
        x[d] = ((const double *)it->coords)[ff_component(args->fast.coords_offset, d)];
    if (job->affine.data) {
        FF_UNROLL
        for (int d = 0; d < ndim; d++) x[d] += it->origin[d];
        FF_NO_UNROLL
        for (int d = 0; d < ndim; d++) {
            const double *row = shared->affine.at[d];
            estimate->at[0] = ff_split_double(
                0, ff_affine_finish(ff_affine_partial_sum(job, ndim, row, x, 0), row[0], x[0]));
            FF_ROTATE(ff_split, estimate->at, ndim);
        }
        return;
    }
    FF_NO_UNROLL
    for (int once = args->fast.normalises; once > 0; once--) { /* as in ff_split_dense */
        FF_UNROLL
        for (int d = 0; d < ndim; d++) x[d] = ff_in_voxels(&job->axis[d], 64, x[d]);
    }
    FF_UNROLL
    for (int d = 0; d < ndim; d++) estimate->at[d] = ff_split_double(it->origin[d], x[d]);
}

FF_DEVICE void ff_split_affine_of_dense(int ndim, const ff_affine_shared *shared,
                                        const ff_point_iterator *it, ff_dense_point dense,
                                        ff_estimate *estimate) {
    ff_split *at = estimate->at;
    FF_UNROLL
    for (int d = 0; d < ndim; d++) at[d] = ff_split_fixed(it->fixed[d]);
    const float largest = fmaxf(fmaxf(fabsf(dense.x[0]), fabsf(dense.x[1])), fabsf(dense.x[2]));
    if (largest > FF_SMALL_AFFINE_INPUT) {
        int cells[FF_MAX_DIM] = {0};
        FF_UNROLL
        for (int d = 0; d < ndim; d++) {
            const ff_split split = ff_split_float(0, dense.x[d]);
            cells[d] = split.cell;
            dense.x[d] = largest < FF_MAX_AFFINE_INPUT ? split.fraction : 0;
        }
        FF_UNROLL
        for (int d = 0; d < ndim; d++)
            at[d] = ff_split_fixed(ff_add_cells(ndim, &shared->row[d], it->fixed[d], cells));
        if (largest >= FF_MAX_AFFINE_INPUT) at[0].cell = -2 * FF_MAX_FAST_INDEX;
    }
    FF_UNROLL
    for (int d = 0; d < ndim; d++) at[d] = ff_add_small(ndim, &shared->row[d], at[d], dense.x);
}

FF_DEVICE_CALLED bool ff_tie_goes_down(int ties, int bound, int cell, int n) {
    return !ff_tie_goes_up(ties, bound, cell, n, cell >= 0);
}

/* At order 0, rounds a position that is halfway between two voxels by the job's rule. */
FF_DEVICE void ff_break_ties(int ndim, const ff_pushpull_job *job, int bytes, const float *x,
                             ff_estimate *estimate) {
    const float past_minus_half =
        -0x1.fffffep-2F; /* the one float whose fraction rounds to a half */
    if (bytes == sizeof(double)) estimate->is_accurate = false;
    if (job->ties == FF_TIES_UP || !estimate->is_accurate) return;
    FF_UNROLL
    for (int d = 0; d < ndim; d++)
        if (estimate->sample.u[d] == 0 && x[d] != past_minus_half &&
            ff_tie_goes_down(job->ties, job->axis[d].bound, estimate->at[d].cell,
                             (int)job->axis[d].size))
            estimate->sample.first[d] = estimate->at[d].cell;
}

/* `dense` is what ff_load_dense gives for the iterator's point. */
FF_DEVICE ff_estimate ff_estimate_position(ff_kernel_spec spec, const ff_pushpull_args *args,
                                           const ff_affine_shared *shared,
                                           const ff_point_iterator *it, ff_dense_point dense) {
    const ff_pushpull_job *job = &args->job;
    const int ndim = spec.leaf.ndim, order = spec.leaf.order,
              bytes = ff_coordinate_bytes(spec, args);
    ff_estimate estimate = {{FF_POINT_KEPT, {0}, {0}}, {{0, 0}}, it->is_in_range};
    if (bytes == 0) {
        FF_UNROLL
        for (int d = 0; d < ndim; d++) estimate.at[d] = ff_split_fixed(it->fixed[d]);
    } else if (bytes == sizeof(double)) {
        ff_split_float64(ndim, args, shared, it, &estimate);
    } else if (ff_has_affine(spec, job)) {
        ff_split_affine_of_dense(ndim, shared, it, dense, &estimate);
    } else {
        ff_split_dense(spec.leaf, args, it, dense.x, &estimate);
    }
    bool has_tie = false;
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        const ff_split at = estimate.at[d];
        const bool even = order % 2 == 0, upper = even && at.fraction >= 0.5F;
        const float u = even ? at.fraction + (upper ? -0.5F : 0.5F) : at.fraction;
        estimate.sample.first[d] = (int)((unsigned)at.cell + upper - order / 2);
        estimate.sample.u[d] = u;
        has_tie |= order == 0 && u == 0;
        if (!ff_has_affine(spec, job) || bytes == sizeof(double)) continue;
        const bool has_input = dense.x[0] != 0 || dense.x[1] != 0 || dense.x[2] != 0;
        const float error = shared->row[d].error + (has_input ? shared->row[d].input_error : 0);
        if (order <= spec.derivative) /* the result jumps at knots */
            estimate.is_accurate &= fabsf(u - 0.5F) <= 0.5F - error;
        /* A vote jumps at halves, and a float32 product's error can exceed its tolerance. */
        if (spec.kind == FF_KIND_LABELS && order == 1 && has_input)
            estimate.is_accurate &= fabsf(u - 0.5F) > FF_VOTE_TOLERANCE + error;
    }
    if (has_tie) ff_break_ties(ndim, job, bytes, dense.x, &estimate);
    return estimate;
}

/* Whether the position is right, is in any field of view, has all its taps in the field, and gives
 * the first of them some weight. A cell that has overflowed is not in the field. */
FF_DEVICE bool ff_is_interior(ff_kernel_spec spec, const ff_pushpull_args *args,
                              const ff_estimate *estimate) {
    const int spare = ff_interior_spare(spec.source, spec.leaf.order);
    bool is_interior = estimate->is_accurate;
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++)
        is_interior &= (unsigned)estimate->sample.first[d] - spare < args->fast.interior[d];
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++)
        is_interior &= spec.source == FF_SOURCE_AFFINE || estimate->at[d].fraction < 1;
    return is_interior;
}

/* Sets the status by the field of view, and returns whether the sample is then certain. */
FF_DEVICE bool ff_apply_view(int ndim, const ff_pushpull_args *args, ff_estimate *estimate) {
    unsigned cell_bits = 0;
    float fractions = -0.0F; /* which takes no addition, unlike +0 */
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        cell_bits |= (unsigned)estimate->at[d].cell + FF_MAX_FAST_INDEX;
        fractions += estimate->at[d].fraction;
    }
    const bool is_certain =
        estimate->is_accurate && cell_bits < 2 * FF_MAX_FAST_INDEX && fractions <= FF_MAX_DIM;
    if (!args->job.drops) return is_certain;
    bool is_kept = true, is_dropped = false;
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        const ff_split at = estimate->at[d];
        const float distance = fabsf((float)at.cell - args->fast.view[d].centre + at.fraction);
        is_kept &= distance < args->fast.view[d].kept;
        is_dropped |= distance > args->fast.view[d].dropped;
    }
    estimate->sample.status = is_kept ? FF_POINT_KEPT : FF_POINT_DROPPED;
    return is_certain && (is_kept || is_dropped);
}

FF_DEVICE ff_sample ff_locate_in_float64(int ndim, const ff_pushpull_job *job, ff_point point) {
    const ff_affine_shared *shared = (const ff_affine_shared *)ff_shared_memory();
    ff_position pos = {FF_POINT_KEPT, {0}, {0}, {0}};
    ff_locate(ff_leaf_make(ndim, FF_ORDER_ANY, FF_BOUND_ANY), job, &shared->affine, point, &pos);
    const ff_sample sample = {pos.status,
                              {(int)pos.first[0], (int)pos.first[1], (int)pos.first[2]},
                              {(float)pos.u[0], (float)pos.u[1], (float)pos.u[2]}};
    return sample;
}

#define FF_DEFINE_LOCATE(name, ndim)                                                          \
    FF_DEVICE_CALLED ff_sample name##_##ndim##d(const ff_pushpull_job *job, ff_point point) { \
        return ff_locate_in_float64(ndim, job, point);                                        \
    }
FF_EACH_NDIM(FF_DEFINE_LOCATE, ff_locate_exactly)

/* The position of a point that is not interior. */
FF_DEVICE ff_sample ff_settle_position(int ndim, const ff_pushpull_args *args, ff_point point,
                                       ff_estimate estimate) {
    if (ff_apply_view(ndim, args, &estimate)) return estimate.sample;
    estimate.sample.status = FF_POINT_NOT_FINITE;
    FF_UNROLL
    for (int d = 0; d < ndim; d++)
        if (estimate.is_accurate && isnan(estimate.at[d].fraction)) return estimate.sample;
    return ndim == 1   ? ff_locate_exactly_1d(&args->job, point)
           : ndim == 2 ? ff_locate_exactly_2d(&args->job, point)
                       : ff_locate_exactly_3d(&args->job, point);
}

#endif

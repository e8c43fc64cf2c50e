/* pushpull: a fast kernel's loop over the points that one thread gathers at. */
#ifndef FF_CUDA_PUSHPULL_GATHER_H
#define FF_CUDA_PUSHPULL_GATHER_H

#include "results.h"
#include "stencil_sum.h"

FF_DEVICE ff_sum_spec ff_sum_spec_make(ff_kernel_spec spec, ff_type type, ff_rows rows,
                                       ff_zeros in_row, ff_zeros across_rows) {
    const ff_sum_spec sum = {spec.leaf, spec.derivative, type, rows, in_row, across_rows};
    return sum;
}

/* Orders 0 and 1 put a tap with some weight first on each axis, which then needs no test. Returns
 * false if an axis has none. */
FF_DEVICE bool ff_put_weight_first(ff_leaf leaf, ff_stencil *stencil) {
    bool has_weight = true;
    FF_UNROLL
    for (int a = FF_MAX_DIM - leaf.ndim; a < FF_MAX_DIM; a++)
        has_weight &= stencil->tap[a][0].weight[0] != 0;
    if (has_weight || leaf.order == 0) return has_weight;
    has_weight = true;
    FF_UNROLL
    for (int a = FF_MAX_DIM - leaf.ndim; a < FF_MAX_DIM; a++) {
        ff_tap *tap = stencil->tap[a];
        if (tap[0].weight[0] == 0) {
            stencil->corner += tap[1].offset;
            tap[0].weight[0] = tap[1].weight[0];
            tap[1].offset = 0;
            tap[1].weight[0] = 0;
        }
        has_weight &= tap[0].weight[0] != 0;
    }
    return has_weight;
}

FF_DEVICE void ff_sum_few_taps(ff_kernel_spec spec, ff_type type, const char *corner,
                               ff_stencil *stencil, float *terms) {
    const ff_sum_spec sum =
        ff_sum_spec_make(spec, type, FF_ROWS_STRIDED, FF_ZEROS_LAST, FF_ZEROS_LAST);
    ff_stencil_sum(sum, corner, stencil, terms);
}

FF_DEVICE void ff_sum_linear_gradient(ff_kernel_spec spec, const ff_pushpull_job *job,
                                      const ff_sample *sample, const char *corner,
                                      ff_stencil *stencil, float *terms) {
    ff_sum_spec sum =
        ff_sum_spec_make(spec, FF_FLOAT32, FF_ROWS_STRIDED, FF_ZEROS_IGNORED, FF_ZEROS_IGNORED);
    ff_stencil_sum(sum, corner, stencil, terms);
    if (fabsf(terms[0] + terms[1] + terms[2]) < INFINITY) return;
    sum.in_row = sum.across_rows = FF_ZEROS_ANY;
    ff_stencil_sum(sum, corner, stencil, terms);
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++) /* as in ff_fix_gradient_at_knots */
        if (ff_is_to_coords(spec, job) && !(fabsf(terms[d]) < INFINITY) &&
            (sample->u[d] == 0 || sample->u[d] == 1))
            terms[d] = 0;
}

/* The two paths give the same bits. A warp takes only one. */
FF_DEVICE void ff_sum_many_taps(ff_kernel_spec spec, bool has_contiguous_rows, const char *corner,
                                ff_stencil *stencil, float *terms) {
    const bool has_zeros =
        spec.derivative || spec.leaf.bound == FF_BOUND_ANY || ff_bound_has_zeros(spec.leaf.bound);
    const ff_zeros anywhere = has_zeros ? FF_ZEROS_ANY : FF_ZEROS_LAST;
    const ff_zeros inside = spec.derivative ? FF_ZEROS_ANY : FF_ZEROS_LAST;
    if (__all_sync(__activemask(), has_contiguous_rows)) {
        ff_stencil_sum(ff_sum_spec_make(spec, FF_FLOAT32, FF_ROWS_CONTIGUOUS, inside, anywhere),
                       corner, stencil, terms);
    } else {
        ff_stencil_sum(ff_sum_spec_make(spec, FF_FLOAT32, FF_ROWS_STRIDED, anywhere, anywhere),
                       corner, stencil, terms);
    }
}

FF_DEVICE void ff_sum_channel(ff_kernel_spec spec, const ff_pushpull_job *job,
                              const ff_sample *sample, const char *corner, ff_stencil *stencil,
                              float *terms) {
    const int last = spec.leaf.ndim - 1, order = spec.leaf.order;
    if (order > 1) {
        const bool has_contiguous_rows = (ff_index)job->field.stride[last] == 1 &&
                                         sample->first[last] >= 0 &&
                                         sample->first[last] < (int)job->axis[last].size - order;
        ff_sum_many_taps(spec, has_contiguous_rows, corner, stencil, terms);
    } else if (spec.derivative) {
        if (order == 1) ff_sum_linear_gradient(spec, job, sample, corner, stencil, terms);
    } else if (spec.kind != FF_KIND_COMPACT) {
        ff_sum_few_taps(spec, FF_FLOAT32, corner, stencil, terms);
    } else {
#define FF_SUM_TYPE(unused, type) \
    if (job->field_type == (type)) ff_sum_few_taps(spec, type, corner, stencil, terms);
        FF_EACH_COMPACT(FF_SUM_TYPE, ~)
#undef FF_SUM_TYPE
    }
}

FF_DEVICE int ff_field_bytes(ff_kernel_spec spec, const ff_pushpull_args *args) {
    return spec.kind == FF_KIND_COMPACT ? args->fast.field_bytes : (int)sizeof(float);
}

/* The field of the block's batch item. */
typedef struct {
    const char *voxels;
    ff_index stride[FF_MAX_DIM];
} ff_item_field;

FF_DEVICE void ff_gather_point(ff_kernel_spec spec, const ff_pushpull_args *args,
                               const ff_item_field *field, const ff_point_iterator *it,
                               const ff_estimate *estimate, ff_point_gradient *dx) {
    const ff_pushpull_job *job = &args->job;
    ff_sample sample = estimate->sample;
    ff_stencil stencil;
    if (ff_is_interior(spec, args, estimate)) {
        ff_stencil_make(spec.leaf, spec.derivative, &sample, field->stride, &stencil);
    } else {
        sample = ff_settle_position(spec.leaf.ndim, args, ff_iterator_point(it), *estimate);
        float fill = sample.status == FF_POINT_DROPPED ? args->fast.fill : NAN;
        ff_stencil_make(spec.leaf, spec.derivative, &sample, field->stride, &stencil);
        bool is_filled = sample.status != FF_POINT_KEPT;
        if (!is_filled) {
            ff_stencil_fold(spec.leaf, spec.derivative, job, field->stride, &sample, &stencil);
            fill = 0;
            is_filled = spec.leaf.order <= 1 && !spec.derivative &&
                        !ff_put_weight_first(spec.leaf, &stencil);
        }
        if (is_filled) {
            ff_use_fill(spec, args, it->values, fill, dx);
            return;
        }
    }
    ff_index channel = 0;
    FF_NO_UNROLL
    do {
        const ff_index offset = stencil.corner + channel * (ff_index)job->field.channel_stride;
        const char *corner = ff_skip(field->voxels, offset, ff_field_bytes(spec, args));
        float terms[FF_MAX_DIM] = {0};
        FF_HIDE_GLOBAL(corner);
        ff_sum_channel(spec, job, &sample, corner, &stencil, terms);
        ff_use_terms(spec, args, it->values, channel, terms, dx);
    } while (++channel < (ff_index)job->field.channels);
}

/* All the threads of a warp must call this. */
FF_DEVICE void ff_gather_points(ff_kernel_spec spec, const ff_pushpull_args *args,
                                ff_affine_shared *shared, ff_point_iterator it) {
    const ff_pushpull_job *job = &args->job;
    ff_item_field field = {ff_step(job->field.data,
                                   (ff_index)blockIdx.y * (ff_index)job->field.item_stride,
                                   ff_field_bytes(spec, args)),
                           {0}};
    FF_HIDE_GLOBAL(field.voxels);
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++)
        field.stride[d] = ff_in_register(true, job->field.stride[d]);
    ff_affine_gradient d_affine = {{{0}}};
    ff_dense_point ahead = {{0}};
    ff_load_dense(spec, args, &it, &ahead);
    FF_NO_UNROLL
    while (ff_iterator_has_point(&it)) {
        const ff_dense_point dense = ahead;
        const ff_estimate estimate = ff_estimate_position(spec, args, shared, &it, dense);
        ff_advance_coords(spec, args, &it);
        if (it.at[0] + args->fast.step < it.end) ff_load_dense(spec, args, &it, &ahead);
        ff_point_gradient dx = {{0}};
        ff_gather_point(spec, args, &field, &it, &estimate, &dx);
        if (ff_is_to_coords(spec, job))
            ff_use_point_gradient(spec, args, shared, &it, dense, dx, &d_affine);
        ff_advance_rest(spec, args, &it);
    }
    ff_add_affine_gradient(spec, args, shared, &d_affine);
}

#endif

/* pushpull: a fast kernel's loop over the points that one thread gathers at. */
#ifndef FF_CUDA_PUSHPULL_GATHER_H
#define FF_CUDA_PUSHPULL_GATHER_H

#include "channel_sum.h"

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

#include <fastfields/api/splinc.h>

#include "image.h"

#include "kernels/dispatch/warp_dispatch.h"

enum { OUT, IN, MASK, POSITION, NO_AXIS = -1 };

static const ff_field absent;

/* Sorts the loops by the strides of `in`. Lines run along spatial axis `axis`. */
static ff_status describe_job(ff_voxel_job *job, const ff_call *call, const ff_field *out,
                              const ff_field *in, const ff_field *mask, int axis) {
    const ff_field *const fields[] = {out, in, mask};
    ff_voxel_array *const arrays[] = {&job->out, &job->in, &job->mask};
    FF_SCOPED(ff_loops_release) ff_loops loops = {0};
    FF_TRY(ff_loops_reserve(&loops, call->ctx, FF_VOXEL_LOOPS));
    for (int a = 0; a < in->ndim + 2; a++) {
        const bool is_line = axis != NO_AXIS && a == 1 + axis;
        const ff_loop loop = {in->shape[a],
                              {out->strides[a], in->strides[a], mask->strides[a], is_line},
                              ff_abs(in->strides[a])};
        if (!is_line || job->operation != FF_VOXELS_BRIDGE) ff_loops_add(&loops, &loop);
    }
    ff_loops_join_all(&loops);
    job->length = in->shape[1 + axis];
    for (int role = OUT; role <= MASK; role++)
        *arrays[role] = (ff_voxel_array){fields[role]->data, fields[role]->type,
                                         .step = fields[role]->strides[1 + axis]};
    for (int a = FF_VOXEL_LOOPS - 1; a >= 0; a--) {
        const ff_loop loop = ff_loops_take(&loops, loops.count - 1);
        job->size[a] = loop.size;
        job->position[a] = loop.stride[POSITION];
        for (int role = OUT; role <= MASK; role++) arrays[role]->stride[a] = loop.stride[role];
    }
    return FF_OK;
}

/* The weights are scaled by a power of 2 to total under 1, so that float32 sums cannot overflow. */
static void set_triangle(ff_voxel_job *job, double half_width) {
    half_width = fmin(half_width, 0x1p100); /* wider ones are as flat, and may be infinite */
    job->radius = (int64_t)fmin(half_width, (double)job->length);
    job->slope = ldexp(0.25, -ilogb(half_width) - ilogb(2 * (double)job->radius + 1));
    job->peak = job->slope * half_width;
}

static ff_status run_job(ff_voxel_operation operation, const ff_image *image, const ff_call *call,
                         const ff_field *out, const ff_field *in, const ff_field *mask, int axis) {
    ff_voxel_job job = {.operation = operation, .renormalises = mask->data && !image->prefilters};
    FF_TRY(describe_job(&job, call, out, in, mask, axis));
    if (operation == FF_VOXELS_SMOOTH) set_triangle(&job, image->smoothing[axis]);
    return FF_DRIVER(call, warp)->run_voxels(call->ctx, &job);
}

ff_status ff_image_inspect(ff_image *image, const ff_call *call, bool blends) {
    if (ff_view_elements(&image->source) == 0) return FF_OK;
    for (int d = 0; d < image->source.ndim; d++) {
        image->prefilters |= image->prefilter_order[d] > 1;
        image->smooths |= image->smoothing[d] > 0;
    }
    if (ff_is_integer(image->source.type) || !(blends || image->smooths)) return FF_OK;
    ff_voxel_job job = {0};
    FF_TRY(describe_job(&job, call, &absent, &image->source, &absent, NO_AXIS));
    return FF_DRIVER(call, warp)->find_nonfinite(call->ctx, &job, &image->has_mask);
}

void ff_image_allocate(ff_image *image, ff_arena *arena) {
    const ff_field source = image->source;
    const int bits = ff_view_real_bits(&source);
    const bool is_copied = image->prefilters || image->smooths || image->has_mask;
    image->values = is_copied ? ff_view_like(arena, source, bits) : source;
    if (image->has_mask) image->mask = ff_view_like(arena, source, bits);
    if (image->smooths) image->spare = ff_view_like(arena, source, bits);
}

/* Smooths `from` into *field, which may then have exchanged its memory with the spare. */
static ff_status smooth(ff_image *image, const ff_call *call, ff_field *field, ff_field from) {
    for (int d = 0; d < from.ndim; d++) {
        if (image->smoothing[d] == 0) continue;
        FF_SWAP(*field, image->spare);
        FF_TRY(run_job(FF_VOXELS_SMOOTH, image, call, field, &from, &absent, d));
        from = *field;
    }
    return FF_OK;
}

ff_status ff_image_prepare(ff_image *image, const ff_call *call) {
    const ff_field *from = &image->source, *values = &image->values;
    if (image->has_mask || (image->prefilters && !image->smooths && from->type != values->type)) {
        FF_TRY(run_job(FF_VOXELS_SPLIT, image, call, values, from, &image->mask, NO_AXIS));
        from = values;
    }
    for (int d = 0; image->has_mask && image->prefilters && d < values->ndim; d++)
        FF_TRY(run_job(FF_VOXELS_BRIDGE, image, call, values, values, &absent, d));
    if (image->smooths) {
        FF_TRY(smooth(image, call, &image->values, *from));
        if (image->has_mask) FF_TRY(smooth(image, call, &image->mask, image->mask));
        from = values;
    }
    if (!image->prefilters) return FF_OK;
    ff_prefilter prefilter = ff_prefilter_make(values->ndim, 0, FF_BOUND_ZERO);
    for (int d = 0; d < values->ndim; d++) {
        prefilter.order[d] = image->prefilter_order[d];
        prefilter.bound[d] = image->bound[d];
    }
    return ff_spline_coeff(call->ctx, FF_TENSOR(values), FF_TENSOR(from), &prefilter);
}

/* A weight is not negated at a boundary. */
void ff_image_mask_spline(const ff_image *image, int32_t order[FF_MAX_DIM],
                          int32_t bound[FF_MAX_DIM]) {
    for (int d = 0; d < FF_MAX_DIM; d++) {
        if (image->prefilters && order[d] > 1) order[d] = 1;
        if (bound[d] == FF_BOUND_DST1) bound[d] = FF_BOUND_ZERO;
        if (bound[d] == FF_BOUND_DST2) bound[d] = FF_BOUND_DCT2;
    }
}

ff_status ff_image_restore(const ff_image *image, const ff_call *call, const ff_field *out,
                           const ff_field *values, const ff_field *mask) {
    return run_job(FF_VOXELS_RESTORE, image, call, out, values, mask, NO_AXIS);
}

ff_status ff_image_weigh(const ff_image *image, const ff_call *call, const ff_field *values,
                         const ff_field *weights) {
    return run_job(FF_VOXELS_WEIGH, image, call, values, &image->source, weights, NO_AXIS);
}

ff_status ff_image_normalise(const ff_image *image, const ff_call *call, const ff_field *out,
                             const ff_field *sums, const ff_field *totals) {
    FF_TRY(run_job(FF_VOXELS_NORMALISE, image, call, sums, &image->source, totals, NO_AXIS));
    return run_job(FF_VOXELS_SPLIT, image, call, out, sums, &absent, NO_AXIS);
}

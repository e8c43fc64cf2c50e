#include "blas1.h"

ff_status ff_field_reserve_dots(const ff_call *call, const ff_field *field) {
    const ff_axpby_job job = ff_axpby_make(NULL, field, NULL);
    return FF_DRIVER(call, blas1)->reserve(call->ctx, &job);
}

ff_axpby_job ff_axpby_make(const ff_field *out, const ff_field *x, const ff_field *y) {
    ff_axpby_job job = {.real_bits = x->bits,
                        .items = x->shape[0],
                        .length = ff_field_voxels(x) * ff_field_channels(x),
                        .stride = x->strides[0],
                        .out = out ? out->data : NULL,
                        .x = x->data,
                        .y = y ? y->data : NULL};
    for (int64_t i = 0; i < job.items; i++) {
        job.a[i] = 1;
        job.b[i] = y != NULL;
    }
    return job;
}

ff_status ff_field_dots(const ff_call *call, ff_dots *dots, const ff_field *a, const ff_field *b,
                        const ff_field *c) {
    ff_axpby_job job = ff_axpby_make(NULL, a, NULL);
    job.with[job.dots++] = b ? b->data : NULL;
    if (c) job.with[job.dots++] = c->data;
    return ff_axpby_run(call, &job, dots);
}

ff_status ff_field_statistics(const ff_call *call, ff_dots *dots, const ff_field *map,
                              int64_t channel, const ff_field *scratch) {
    ff_arena arena = {scratch->data, 0};
    const ff_field slice = ff_field_slice(map, channel, 1),
                   copy = ff_field_make(&arena, scratch, map->shape + 1, 1);
    FF_TRY(ff_field_load(call, &copy, &slice));
    FF_TRY(ff_field_dots(call, dots, &copy, NULL, NULL));
    for (int64_t i = 0; i < map->shape[0]; i++) dots[i].dot[0] /= (double)ff_field_voxels(map);
    return FF_OK;
}

ff_status ff_field_scale(const ff_call *call, const ff_field *field, double factor) {
    if (factor == 1) return FF_OK;
    ff_axpby_job job = ff_axpby_make(field, field, NULL);
    for (int64_t i = 0; i < job.items; i++) job.a[i] = factor;
    return ff_axpby_run(call, &job, NULL);
}

static ff_status copy(const ff_call *call, const ff_field *planar, const ff_field *strided,
                      bool writes_strided) {
    const int no_axes[3] = {-1, -1, -1};
    ff_copy_job job = {.real_bits = planar->bits,
                       .writes_strided = writes_strided,
                       .items = planar->shape[0],
                       .planar = ff_field_operand(planar, no_axes),
                       .strided = ff_field_operand(strided, no_axes)};
    ff_loop storage[FF_MAX_DIM];
    ff_loops loops = {.at = storage};
    for (int d = 1; d <= planar->ndim; d++) {
        const int64_t stride = planar->strides[d];
        ff_loops_add(&loops, &(ff_loop){planar->shape[d], {stride, strided->strides[d]}, stride});
    }
    ff_loops_give(&loops, job.size, (ff_operand *const[]){&job.planar, &job.strided}, 2);
    return FF_DRIVER(call, blas1)->copy(call->ctx, &job);
}

ff_status ff_field_load(const ff_call *call, const ff_field *out, const ff_field *strided) {
    return copy(call, out, strided, false);
}

ff_status ff_field_store(const ff_call *call, const ff_field *strided, const ff_field *in) {
    return copy(call, in, strided, true);
}

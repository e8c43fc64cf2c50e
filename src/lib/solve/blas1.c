#include "blas1.h"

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
    return FF_DRIVER(call, blas1)->run(call->ctx, &job, dots);
}

ff_status ff_field_summarise(const ff_call *call, ff_dots *dots, const ff_field *map,
                             int64_t channel, const ff_field *spare) {
    ff_arena arena = {spare->data, 0};
    const ff_field one = ff_field_slice(map, channel, 1),
                   copy = ff_field_make(&arena, spare, map->shape + 1, 1);
    FF_TRY(ff_field_copy(call, &copy, &one));
    FF_TRY(ff_field_dots(call, dots, &copy, NULL, NULL));
    for (int64_t i = 0; i < map->shape[0]; i++) dots[i].dot[0] /= (double)ff_field_voxels(map);
    return FF_OK;
}

ff_status ff_field_scale(const ff_call *call, const ff_field *field, double factor) {
    ff_axpby_job job = ff_axpby_make(field, field, NULL);
    for (int64_t i = 0; i < job.items; i++) job.a[i] = factor;
    return factor == 1 ? FF_OK : FF_DRIVER(call, blas1)->run(call->ctx, &job, NULL);
}

/* The identity is a regulariser, whose kernels already take any pair of layouts. */
ff_status ff_field_copy(const ff_call *call, const ff_field *out, const ff_field *in) {
    ff_regulariser identity = ff_reg_field_make(out->ndim, FF_BOUND_DCT2);
    identity.absolute = 1;
    return ff_reg_matvec(call->ctx, FF_TENSOR(out), FF_TENSOR(in), NULL, NULL, &identity);
}

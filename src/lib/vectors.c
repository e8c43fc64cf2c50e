#include "vectors.h"

ff_vectors_job ff_vectors_make(const ff_field *out, const ff_field *x, const ff_field *y) {
    ff_vectors_job job = {.real_bits = x->bits,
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
    ff_vectors_job job = ff_vectors_make(NULL, a, NULL);
    job.with[job.dots++] = b ? b->data : NULL;
    if (c) job.with[job.dots++] = c->data;
    return call->backend->vectors(call->ctx, &job, dots);
}

ff_status ff_field_scale(const ff_call *call, const ff_field *field, double factor) {
    ff_vectors_job job = ff_vectors_make(field, field, NULL);
    for (int64_t i = 0; i < job.items; i++) job.a[i] = factor;
    return factor == 1 ? FF_OK : call->backend->vectors(call->ctx, &job, NULL);
}

/* The identity is a regulariser, whose kernels already take any pair of layouts. */
ff_status ff_field_copy(const ff_call *call, const ff_field *out, const ff_field *in) {
    ff_regulariser identity = ff_reg_field_make(out->ndim, FF_BOUND_DCT2);
    identity.absolute = 1;
    return ff_reg_matvec(call->ctx, FF_TENSOR(out), FF_TENSOR(in), NULL, NULL, &identity);
}

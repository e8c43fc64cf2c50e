/* deform: the public functions. */
#include "kernels/dispatch/deform_dispatch.h"
#include "lib/core/field.h"
#include "lib/core/options.h"

enum { OUT, U, V, ARRAYS };

typedef struct {
    ff_deform_operation operation;
    bool is_exp;
    ff_deforming options;
    ff_array array[ARRAYS];
} request;

static ff_status read_options(ff_deforming *copy, const ff_deforming *deforming) {
    FF_TRY(FF_COPY_OPTIONS(copy, deforming, tolerance));
    FF_TRY(ff_check_ndim("deforming.ndim", copy->ndim));
    for (int d = 0; d < copy->ndim; d++)
        FF_TRY(ff_check_flow_bound("deforming", d, copy->bound[d]));
    FF_TRY(ff_check_range("deforming.steps", copy->steps, FF_MAX_EXP_STEPS));
    FF_TRY(ff_check_range("deforming.max_iterations", copy->max_iterations, INT32_MAX));
    return ff_check_tolerance("deforming.tolerance", copy->tolerance);
}

static ff_status check_arrays(const request *r, DLDevice *device) {
    const int ndim = r->options.ndim;
    for (int next = U; next < U + ARRAYS; next++) { /* the inputs first */
        const int a = next % ARRAYS;
        const ff_array *array = &r->array[a];
        if (!array->tensor) continue;
        const int channels = a == OUT && r->operation == FF_DEFORM_JACOBIAN ? 1 : ndim;
        FF_TRY(ff_check_spatial(array, ndim));
        if (ff_size(array, 1) != channels)
            return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected a last axis of %d",
                           array->name, ff_shape_of(array).text, channels);
        FF_TRY(ff_check_same_grid(array, &r->array[U], ndim));
        FF_TRY(ff_check_same_type(array, &r->array[U]));
    }
    for (int a = U; a < ARRAYS; a++) FF_TRY(ff_check_broadcast(&r->array[a], &r->array[OUT], 2));
    return ff_check_placement(r->array, ARRAYS, device);
}

/* Either input may be absent. */
static ff_deform_job job_of(const request *r, const ff_field *out, const ff_field *u,
                            const ff_field *v) {
    const int ndim = out->ndim;
    int sorted[FF_MAX_DIM], order[3];
    ff_field_order(out, sorted);
    ff_deform_job job = {.operation = r->operation,
                         .ndim = ndim,
                         .real_bits = out->bits,
                         .max_iterations = r->options.max_iterations,
                         .fits_32_bits = true,
                         .items = out->shape[0],
                         .scale = 1,
                         .tolerance = r->options.tolerance};
    for (int d = 0; d < 3; d++) {
        order[d] = d < 3 - ndim ? -1 : sorted[d - (3 - ndim)];
        job.axis[d] = (ff_deform_axis){1, FF_BOUND_REPLICATE, FF_BOUND_REPLICATE, 0};
        if (order[d] < 0) continue;
        const int bound = r->options.bound[order[d]];
        const bool slides = bound == FF_BOUND_SLIDING;
        job.axis[d] = (ff_deform_axis){out->shape[1 + order[d]], slides ? FF_BOUND_DCT2 : bound,
                                       slides ? FF_BOUND_DST2 : bound, order[d]};
    }
    for (int a = 0; a < ARRAYS; a++)
        job.fits_32_bits &= !r->array[a].tensor || r->array[a].fits_32_bits;
    job.out = ff_field_operand(out, order);
    job.u = ff_field_operand(u, order);
    job.v = ff_field_operand(v, order);
    return job;
}

/* The squarings alternate between `out` and a spare field, so that the last one lands in `out`. */
static ff_status exponentiate(const ff_call *call, const request *r, const ff_field *out,
                              const ff_field *velocity) {
    const int steps = r->options.steps;
    ff_arena arena = {0};
    ff_field_make(&arena, out, out->shape + 1, out->ndim);
    if (steps > 1) FF_TRY(ff_arena_reserve(&arena, call));
    const ff_field spare = ff_field_make(&arena, out, out->shape + 1, out->ndim), absent = {0};
    const ff_field *from = velocity;
    for (int left = (int)ff_max(steps, 1); left > 0; left--) {
        const ff_field *to = left % 2 ? out : &spare;
        ff_deform_job job = job_of(r, to, steps > 0 ? from : &absent, from);
        if (from == velocity) job.scale = ldexp(1, -steps);
        FF_TRY(FF_DRIVER(call, deform)->run(call->ctx, &job, NULL));
        from = to;
    }
    return FF_OK;
}

static ff_status run(ff_context *ctx, request *r, const DLTensor *out, const DLTensor *u,
                     const ff_deforming *deforming, ff_invert_report *report) {
    DLDevice device;
    FF_TRY(ff_array_from(&r->array[OUT], out, "out", FF_OUTPUT));
    FF_TRY(ff_array_from(&r->array[U], u, r->is_exp ? "velocity" : "u", FF_INPUT));
    FF_TRY(read_options(&r->options, deforming));
    FF_TRY(check_arrays(r, &device));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    if (report) FF_TRY(ff_call_will_wait(&call, "ff_invert with a report"));
    FF_SCOPED(ff_batch_release) ff_batch batch = {0};
    if (r->array[OUT].count > 0)
        FF_TRY(ff_batch_open(&batch, &call, r->array, ARRAYS, r->options.ndim, INT64_MAX));
    ff_invert_report total = {0};
    for (int64_t part = 0; part < batch.parts; part++) {
        ff_field field[ARRAYS];
        ff_batch_part(&batch, part, field);
        const ff_deform_job job = job_of(r, &field[OUT], &field[U], &field[V]);
        FF_TRY(r->is_exp ? exponentiate(&call, r, &field[OUT], &field[U])
                         : FF_DRIVER(&call, deform)->run(call.ctx, &job, report ? &total : NULL));
    }
    total.residual = sqrt(total.residual);
    if (report) *report = total;
    return FF_OK;
}

ff_status ff_compose(ff_context *ctx, const DLTensor *out, const DLTensor *u, const DLTensor *v,
                     const ff_deforming *deforming) {
    request r = {.operation = FF_DEFORM_COMPOSE};
    FF_TRY(ff_array_from(&r.array[V], v, "v", FF_INPUT));
    return run(ctx, &r, out, u, deforming, NULL);
}

ff_status ff_exp(ff_context *ctx, const DLTensor *out, const DLTensor *velocity,
                 const ff_deforming *deforming) {
    return run(ctx, &(request){.operation = FF_DEFORM_COMPOSE, .is_exp = true}, out, velocity,
               deforming, NULL);
}

ff_status ff_jacobian_det(ff_context *ctx, const DLTensor *out, const DLTensor *u,
                          const ff_deforming *deforming) {
    return run(ctx, &(request){.operation = FF_DEFORM_JACOBIAN}, out, u, deforming, NULL);
}

ff_status ff_invert(ff_context *ctx, const DLTensor *out, const DLTensor *u,
                    const ff_deforming *deforming, ff_invert_report *report) {
    return run(ctx, &(request){.operation = FF_DEFORM_INVERT}, out, u, deforming, report);
}

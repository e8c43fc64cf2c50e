/* deform: the public functions. */
#include "lib/core/field.h"
#include "request.h"

/* A call's fields for one part of its batch, and its scratch. */
typedef struct {
    const ff_call *call;
    const ff_deform_request *request;
    ff_field field[FF_DEFORM_ROLES], spare;
    void *sums;
} part;

/* The fields of one job, any of which may be NULL. */
typedef struct {
    const ff_field *out, *u, *v, *d_out, *d_u;
} job_fields;

static ff_operand operand_of(ff_deform_job *job, const ff_field *field, const int order[3]) {
    if (!field || !field->data) return (ff_operand){0};
    job->fits_32_bits &= ff_field_fits_32_bits(field);
    return ff_field_operand(field, order);
}

static int64_t count_sums(const ff_field *field) {
    return field->shape[0] * ff_field_voxels(field) * ff_deform_sum_width(field->ndim);
}

static ff_status run_job(const part *p, ff_deform_operation operation, job_fields fields,
                         double scale, ff_invert_report *report) {
    const ff_deforming *options = &p->request->options;
    const ff_field *first = &p->field[FF_FIRST];
    const int ndim = first->ndim;
    int sorted[FF_MAX_DIM], order[3];
    ff_field_order(first, sorted);
    ff_deform_job job = {.operation = operation,
                         .ndim = ndim,
                         .real_bits = first->bits,
                         .max_iterations = options->max_iterations,
                         .fits_32_bits = !p->sums || count_sums(first) < INT32_MAX,
                         .items = first->shape[0],
                         .scale = scale,
                         .tolerance = options->tolerance,
                         .sums = p->sums,
                         .sum_bits = 64};
    for (int d = 0; d < 3; d++) {
        order[d] = d < 3 - ndim ? -1 : sorted[d - (3 - ndim)];
        job.axis[d] = (ff_deform_axis){1, FF_BOUND_REPLICATE, FF_BOUND_REPLICATE, 0};
        if (order[d] < 0) continue;
        const int bound = options->bound[order[d]];
        const bool slides = bound == FF_BOUND_SLIDING;
        job.axis[d] = (ff_deform_axis){first->shape[1 + order[d]], slides ? FF_BOUND_DCT2 : bound,
                                       slides ? FF_BOUND_DST2 : bound, order[d]};
    }
    job.out = operand_of(&job, fields.out, order);
    job.u = operand_of(&job, fields.u, order);
    job.v = operand_of(&job, fields.v, order);
    job.d_out = operand_of(&job, fields.d_out, order);
    job.d_u = operand_of(&job, fields.d_u, order);
    return FF_DRIVER(p->call, deform)->run(p->call->ctx, &job, report);
}

/* What squaring k takes: the velocity, which is yet to be scaled, or the result of the last. */
static ff_field squared(const part *p, int k) {
    if (k == 0) return p->field[FF_U];
    ff_field field = p->field[FF_HISTORY];
    field.data += (k - 1) * p->request->squaring_stride * (field.bits / 8);
    return field;
}

static double scale_of(const part *p, int k) {
    return k == 0 ? ldexp(1, -p->request->options.steps) : 1;
}

static ff_status square(const part *p, int k, const ff_field *to, const ff_field *from) {
    return run_job(p, FF_DEFORM_COMPOSE, (job_fields){.out = to, .u = from, .v = from},
                   scale_of(p, k), NULL);
}

static ff_status record_history(const part *p) {
    for (int k = 0; k < p->request->squarings; k++) {
        const ff_field from = squared(p, k), to = squared(p, k + 1);
        FF_TRY(square(p, k, &to, &from));
    }
    return FF_OK;
}

/* In either direction, the steps alternate between the output and the spare field, so that the last
 * one lands in the output. */
static ff_status exponentiate(const part *p) {
    const int steps = p->request->options.steps;
    const bool is_backward = p->request->operation == FF_DEFORM_COMPOSE_BACKWARD;
    const ff_field *out = &p->field[FF_OUT], *from = &p->field[is_backward ? FF_D_OUT : FF_U];
    if (steps == 0)
        return run_job(p, FF_DEFORM_COMPOSE, (job_fields){.out = out, .v = from}, 1, NULL);
    for (int left = steps; left > 0; left--) {
        const ff_field *to = left % 2 ? out : &p->spare;
        if (is_backward) {
            const ff_field u = squared(p, left - 1);
            FF_TRY(run_job(p, FF_DEFORM_COMPOSE_BACKWARD, (job_fields){to, &u, &u, from, to},
                           scale_of(p, left - 1), NULL));
        } else {
            FF_TRY(square(p, steps - left, to, from));
        }
        from = to;
    }
    return FF_OK;
}

static ff_status run_part(const part *p, ff_invert_report *report) {
    const ff_field *f = p->field;
    if (p->request->is_exp) return f[FF_OUT].data ? exponentiate(p) : record_history(p);
    const job_fields fields = {&f[FF_OUT], &f[FF_U], &f[FF_V], &f[FF_D_OUT], &f[FF_D_U]};
    return run_job(p, p->request->operation, fields, 1, report);
}

static bool scatters(const ff_deform_request *r) {
    return r->operation == FF_DEFORM_COMPOSE_BACKWARD &&
           (r->is_exp ? r->options.steps > 0 : r->array[FF_D_U].tensor != NULL);
}

static void lay_out_scratch(part *p, ff_arena *arena) {
    const ff_deform_request *r = p->request;
    ff_field like = p->field[FF_FIRST];
    if (r->is_exp && r->array[FF_OUT].tensor && r->options.steps > 1)
        p->spare = ff_field_make(arena, &like, like.shape + 1, like.ndim);
    like.bits = 64;
    if (scatters(r))
        p->sums = ff_field_make(arena, &like, like.shape + 1, ff_deform_sum_width(like.ndim)).data;
}

/* For the first part, which is the largest. */
static ff_status reserve_scratch(part *p) {
    ff_arena arena = {0};
    lay_out_scratch(p, &arena);
    if (arena.used == 0) return FF_OK;
    FF_TRY(ff_arena_reserve(&arena, p->call));
    lay_out_scratch(p, &arena);
    if (!p->sums) return FF_OK;
    const ff_clear_job sums = {p->sums, 8, {1, 1, count_sums(&p->field[FF_FIRST])}, {0, 0, 1}};
    return p->call->backend->clear(p->call->ctx, &sums);
}

/* A scatter takes a few items at a time, to limit its sums. */
static int64_t items_per_part(const ff_call *call, const ff_deform_request *r) {
    if (!scatters(r)) return INT64_MAX;
    ff_field item = ff_field_of(&r->array[FF_FIRST], r->options.ndim);
    item.shape[0] = 1;
    return 8 * call->backend->cached_bytes / (count_sums(&item) * (int64_t)sizeof(double));
}

static ff_status run(ff_context *ctx, ff_deform_request *r, const ff_deforming *deforming,
                     ff_invert_report *report) {
    DLDevice device;
    FF_TRY(ff_deform_check(r, deforming, &device));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    if (report) FF_TRY(ff_call_will_wait(&call, "ff_invert with a report"));
    FF_SCOPED(ff_batch_release) ff_batch batch = {0};
    if (r->array[FF_FIRST].count > 0)
        FF_TRY(ff_batch_open(&batch, &call, r->array, FF_DEFORM_ROLES, r->options.ndim,
                             items_per_part(&call, r)));
    ff_invert_report total = {0};
    part p = {.call = &call, .request = r};
    for (int64_t number = 0; number < batch.parts; number++) {
        ff_batch_part(&batch, number, p.field);
        if (number == 0) FF_TRY(reserve_scratch(&p));
        FF_TRY(run_part(&p, report ? &total : NULL));
    }
    total.residual = sqrt(total.residual);
    if (report) *report = total;
    return FF_OK;
}

static ff_status run_on_u(ff_context *ctx, ff_deform_request *r, const DLTensor *out,
                          const char *out_name, const DLTensor *u, const ff_deforming *deforming,
                          ff_invert_report *report) {
    FF_TRY(ff_array_from(&r->array[FF_OUT], out, out_name, FF_OUTPUT));
    FF_TRY(ff_array_from(&r->array[FF_U], u, r->is_exp ? "velocity" : "u", FF_INPUT));
    return run(ctx, r, deforming, report);
}

ff_status ff_compose(ff_context *ctx, const DLTensor *out, const DLTensor *u, const DLTensor *v,
                     const ff_deforming *deforming) {
    ff_deform_request r = {.operation = FF_DEFORM_COMPOSE};
    FF_TRY(ff_array_from(&r.array[FF_V], v, "v", FF_INPUT));
    return run_on_u(ctx, &r, out, "out", u, deforming, NULL);
}

ff_status ff_exp(ff_context *ctx, const DLTensor *out, const DLTensor *velocity,
                 const ff_deforming *deforming) {
    ff_deform_request r = {.operation = FF_DEFORM_COMPOSE, .is_exp = true};
    return run_on_u(ctx, &r, out, "out", velocity, deforming, NULL);
}

ff_status ff_jacobian_det(ff_context *ctx, const DLTensor *out, const DLTensor *u,
                          const ff_deforming *deforming) {
    ff_deform_request r = {.operation = FF_DEFORM_JACOBIAN};
    return run_on_u(ctx, &r, out, "out", u, deforming, NULL);
}

ff_status ff_invert(ff_context *ctx, const DLTensor *out, const DLTensor *u,
                    const ff_deforming *deforming, ff_invert_report *report) {
    ff_deform_request r = {.operation = FF_DEFORM_INVERT};
    return run_on_u(ctx, &r, out, "out", u, deforming, report);
}

ff_status ff_compose_backward(ff_context *ctx, const DLTensor *d_u, const DLTensor *d_v,
                              const DLTensor *d_out, const DLTensor *u, const DLTensor *v,
                              const ff_deforming *deforming) {
    ff_deform_request r = {.operation = FF_DEFORM_COMPOSE_BACKWARD};
    FF_TRY(ff_array_from(&r.array[FF_D_U], d_u, "d_u", FF_OUTPUT | FF_OPTIONAL));
    FF_TRY(ff_array_from(&r.array[FF_OUT], d_v, "d_v", FF_OUTPUT | FF_OPTIONAL));
    FF_TRY(ff_array_from(&r.array[FF_D_OUT], d_out, "d_out", FF_INPUT));
    FF_TRY(ff_array_from(&r.array[FF_U], u, "u", FF_INPUT));
    FF_TRY(ff_array_from(&r.array[FF_V], v, "v", FF_INPUT));
    return run(ctx, &r, deforming, NULL);
}

ff_status ff_exp_history(ff_context *ctx, const DLTensor *history, const DLTensor *velocity,
                         const ff_deforming *deforming) {
    ff_deform_request r = {.operation = FF_DEFORM_COMPOSE, .is_exp = true};
    FF_TRY(ff_array_from(&r.array[FF_HISTORY], history, "history", FF_OUTPUT));
    FF_TRY(ff_array_from(&r.array[FF_U], velocity, "velocity", FF_INPUT));
    return run(ctx, &r, deforming, NULL);
}

ff_status ff_exp_backward(ff_context *ctx, const DLTensor *d_velocity, const DLTensor *d_out,
                          const DLTensor *velocity, const DLTensor *history,
                          const ff_deforming *deforming) {
    ff_deform_request r = {.operation = FF_DEFORM_COMPOSE_BACKWARD, .is_exp = true};
    FF_TRY(ff_array_from(&r.array[FF_D_OUT], d_out, "d_out", FF_INPUT));
    FF_TRY(ff_array_from(&r.array[FF_HISTORY], history, "history", FF_INPUT));
    return run_on_u(ctx, &r, d_velocity, "d_velocity", velocity, deforming, NULL);
}

ff_status ff_jacobian_det_backward(ff_context *ctx, const DLTensor *d_u, const DLTensor *d_out,
                                   const DLTensor *u, const ff_deforming *deforming) {
    ff_deform_request r = {.operation = FF_DEFORM_JACOBIAN_BACKWARD};
    FF_TRY(ff_array_from(&r.array[FF_D_OUT], d_out, "d_out", FF_INPUT));
    return run_on_u(ctx, &r, d_u, "d_u", u, deforming, NULL);
}

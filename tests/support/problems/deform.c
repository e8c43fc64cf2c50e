#include "deform.h"

static ff_status call(ff_context *ctx, const subject *s) {
    deform_request *r = (deform_request *)s->options;
    const DLTensor *out = tensor_of(s->array[OUT]), *u = tensor_of(s->array[U]);
    if (r->operation == COMPOSE)
        return ff_compose(ctx, out, u, tensor_of(s->array[V]), &r->options);
    if (r->operation == EXP) return ff_exp(ctx, out, u, &r->options);
    if (r->operation == JACOBIAN) return ff_jacobian_det(ctx, out, u, &r->options);
    return ff_invert(ctx, out, u, &r->options, &r->report);
}

subject deform_subject(deform_request *r, array *u, array *v, layout how) {
    shape out = u->shape;
    if (v) out = v->shape;
    if (r->operation == JACOBIAN) out.size[out.rank - 1] = 1;
    return (subject){call,
                     r,
                     {u, v, random_array(out, u->bits, how)},
                     {r->operation == EXP ? "velocity" : "u", "v", "out"},
                     OUT};
}

layout random_flow_layout(void) {
    return (layout){one_in(2) ? C_ORDER : random_layout().arrangement, false, 0};
}

array *run_deform(deform_request *r, deform_operation op, array *u, array *v) {
    r->operation = op;
    const subject s =
        deform_subject(r, u, v, r->keeps_c_order ? (layout){0} : random_flow_layout());
    EXPECT_OK(s.call(target.ctx, &s));
    expect_untouched(u);
    array_load(s.array[OUT]);
    array_store(s.array[OUT]); /* so that it can be an input */
    return s.array[OUT];
}

static ff_status call_backward(ff_context *ctx, const subject *s) {
    const deform_request *r = s->options;
    const DLTensor *u = tensor_of(s->array[U]), *v = tensor_of(s->array[V]),
                   *d_out = tensor_of(s->array[D_OUT]), *d_u = tensor_of(s->array[D_U]);
    if (r->operation == COMPOSE)
        return ff_compose_backward(ctx, d_u, tensor_of(s->array[D_V]), d_out, u, v, &r->options);
    if (r->operation == EXP) return ff_exp_backward(ctx, d_u, d_out, u, v, &r->options);
    return ff_jacobian_det_backward(ctx, d_u, d_out, u, &r->options);
}

subject backward_subject(deform_request *r, array *d_out, array *u, array *v, layout how) {
    const bool is_exp = r->operation == EXP;
    subject s = {call_backward,
                 r,
                 {u, v, d_out},
                 {is_exp ? "velocity" : "u", is_exp ? "history" : "v", "d_out",
                  is_exp ? "d_velocity" : "d_u", "d_v"},
                 D_U};
    shape gradient = d_out->shape;
    gradient.size[gradient.rank - 1] = r->options.ndim;
    for (int a = D_U; a <= (r->operation == COMPOSE ? D_V : D_U); a++)
        if (a != r->omitted) s.array[a] = random_array(gradient, u->bits, how);
    return s;
}

subject run_backward(deform_request *r, deform_operation op, array *d_out, array *u, array *v) {
    r->operation = op;
    const subject s = backward_subject(r, d_out, u, v, random_flow_layout());
    EXPECT_OK(s.call(target.ctx, &s));
    for (int a = 0; a <= D_V; a++)
        if (s.array[a] && a < D_U) {
            expect_untouched(s.array[a]);
        } else if (s.array[a]) {
            array_load(s.array[a]);
        }
    return s;
}

array *history_of(const deform_request *r, const array *velocity, int count) {
    array *history = random_array(join(SHAPE(count), velocity->shape), velocity->bits,
                                  r->keeps_c_order ? (layout){0} : random_flow_layout());
    EXPECT_OK(ff_exp_history(target.ctx, &history->tensor, &velocity->tensor, &r->options));
    array_load(history);
    array_store(history); /* so that it can be an input */
    return history;
}

ff_sampling sampling_of_component(const ff_deforming *options, int c) {
    ff_sampling linear = ff_sampling_make(1, FF_BOUND_ZERO);
    for (int d = 0; d < options->ndim; d++)
        linear.bound[d] = options->bound[d] != FF_BOUND_SLIDING ? options->bound[d]
                          : d == c                              ? FF_BOUND_DST2
                                                                : FF_BOUND_DCT2;
    return linear;
}

void expect_close_or_not_finite(const array *a, const double *expected, double roundings) {
    for (int64_t i = 0; i < a->count; i++)
        EXPECT(isfinite(expected[i]) ? fabs(a->value[i] - expected[i]) <=
                                           epsilon(a->bits) * (roundings + fabs(expected[i]))
                                     : !isfinite(a->value[i]),
               "element %ld is %.17g, not %.17g", (long)i, a->value[i], expected[i]);
}

deform_request random_deform_request(int ndim) {
    deform_request r = {.options = ff_deforming_make(ndim, FF_BOUND_ZERO)};
    for (int d = 0; d < ndim; d++) r.options.bound[d] = random_int(0, FF_BOUND_SLIDING);
    return r;
}

shape random_flow_shape(int ndim) {
    shape s = {.rank = ndim};
    for (int d = 0; d < ndim; d++) s.size[d] = random_int(1, 5);
    s.size[random_int(0, ndim - 1)] = random_int(1, one_in(8) && ndim < 3 ? 600 : 40);
    return join(s, SHAPE(ndim));
}

array *scale_array(array *a, double factor) {
    for (int64_t i = 0; i < a->count; i++) a->value[i] *= factor;
    array_store(a);
    return a;
}

array *with_nonfinite(array *a) {
    for (int64_t i = 0; i < a->count; i++)
        if (one_in(8)) a->value[i] = one_in(4) ? INFINITY : NAN;
    array_store(a);
    return a;
}

array *smooth_flow(shape s, int bits, double amplitude) {
    array *u = array_new(s, bits, random_flow_layout());
    const int ndim = (int)s.size[s.rank - 1];
    for (int64_t i = 0; i < u->count; i++)
        for (int a = s.rank - 1 - ndim; a < s.rank - 1; a++)
            u->value[i] += amplitude / ndim *
                           sin(2 * M_PI * (double)index_along(&s, a, i) / (double)s.size[a] +
                               (double)(i % ndim * (a + 1)));
    array_store(u);
    return u;
}

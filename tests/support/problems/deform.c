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

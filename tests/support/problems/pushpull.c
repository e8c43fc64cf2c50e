#include "pushpull.h"

#define TO_COORDS [TO_POINTS] = "d_points", [TO_AFFINE] = "d_affine"
#define AT [POINTS] = "grid", [AFFINE] = "affine"

const operation_traits traits[OPERATIONS] = {
    {"pull", 0, {AT, [FIELD] = "field", [TO_VALUES] = "out"}},
    {"grad", 1, {AT, [FIELD] = "field", [TO_VALUES] = "out"}},
    {"hess", 2, {AT, [FIELD] = "field", [TO_VALUES] = "out"}},
    {"push", 0, {AT, [VALUES] = "values", [TO_FIELD] = "out"}},
    {"count", 0, {AT, [TO_FIELD] = "out"}},
    {"pull_backward",
     0,
     {AT, TO_COORDS, [FIELD] = "field", [VALUES] = "d_out", [TO_FIELD] = "d_field"}},
    {"grad_backward",
     1,
     {AT, TO_COORDS, [FIELD] = "field", [VALUES] = "d_out", [TO_FIELD] = "d_field"}},
    {"push_backward",
     0,
     {AT, TO_COORDS, [FIELD] = "d_out", [VALUES] = "values", [TO_VALUES] = "d_values"}},
    {"count_backward", 0, {AT, TO_COORDS, [FIELD] = "d_out"}},
};

ff_status call_in(ff_context *ctx, const problem *p) {
    const DLTensor *t[ROLES];
    for (int r = 0; r < ROLES; r++) t[r] = p->array[r] ? &p->array[r]->tensor : NULL;
    const ff_coords *at = &p->at;
    const ff_sampling *how = &p->sampling;
    switch (p->op) {
    case PULL: return ff_pull(ctx, t[TO_VALUES], t[FIELD], at, how);
    case GRAD: return ff_grad(ctx, t[TO_VALUES], t[FIELD], at, how);
    case HESS: return ff_hess(ctx, t[TO_VALUES], t[FIELD], at, how);
    case PUSH: return ff_push(ctx, t[TO_FIELD], t[VALUES], at, how);
    case COUNT: return ff_count(ctx, t[TO_FIELD], at, how);
    case PULL_BACKWARD:
        return ff_pull_backward(ctx, t[TO_FIELD], t[TO_POINTS], t[TO_AFFINE], t[VALUES], t[FIELD],
                                at, how);
    case GRAD_BACKWARD:
        return ff_grad_backward(ctx, t[TO_FIELD], t[TO_POINTS], t[TO_AFFINE], t[VALUES], t[FIELD],
                                at, how);
    case PUSH_BACKWARD:
        return ff_push_backward(ctx, t[TO_VALUES], t[TO_POINTS], t[TO_AFFINE], t[FIELD], t[VALUES],
                                at, how);
    default: return ff_count_backward(ctx, t[TO_POINTS], t[TO_AFFINE], t[FIELD], at, how);
    }
}

void run(const problem *p) {
    EXPECT_OK(call_in(target.ctx, p));
    for (int r = TO_FIELD; r < ROLES; r++)
        if (p->array[r]) array_load(p->array[r]);
}

static ff_status call_subject(ff_context *ctx, const subject *s) {
    return call_in(ctx, s->options);
}

subject subject_of(const problem *p) {
    subject s = {.call = call_subject, .options = p, .first_output = TO_FIELD};
    for (int r = 0; r < ROLES; r++) {
        s.array[r] = p->array[r];
        s.name[r] = r == POINTS && p->at.displacement ? "displacement" : traits[p->op].argument[r];
    }
    return s;
}

/* Small pushpull problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/problems/pushpull_builder.h"

static void check_typed_kernels(pushpull_params r) {
    r.op = PULL;
    r.far_role = FIELD;
    r.result_bits = UINT8;
    check_pushpull(&r);
    r.bits = UINT8;
    check_pushpull(&r);
    /* Labels take orders 0 and 1. Where both are static, only a mixture reaches the run-time leaf.
     */
    const int order = r.sampling.order[0];
    for (int d = 0; d < FF_MAX_DIM; d++) r.sampling.order[d] = order < 4 ? order % 2 : d % 2;
    const problem p = build_problem(&r);
    array *labels = p.array[FIELD], *out = p.array[TO_VALUES];
    array_fill(labels, 7);
    EXPECT_OK(ff_pull_labels(target.ctx, &out->tensor, &labels->tensor, &p.at, &p.sampling));
    expect_values(out, labels->value, 0);
}

static pushpull_params tiny_params(int ndim, int order, int bits, int64_t span) {
    const shape field = {ndim, {5, 5, 5}}, points = {ndim, {2, 1, 1}};
    pushpull_params r = plain_params(PULL, field, points, order, FF_BOUND_DCT2);
    r.bits = bits;
    r.points_bits = 32;
    r.span = span;
    r.far_role = FIELD;
    return r;
}

/* A static boundary specialises the kernels of a pull and of its backward pass. */
static void check_bound_kernels(int ndim, int order, ff_bound bound, int bits, int64_t span) {
    static const source sources[] = {GRID, AFFINE_GRID, AFFINE_ALONE};
    pushpull_params r = tiny_params(ndim, order, bits, span);
    r.sampling = ff_sampling_make(order, bound);
    for (int i = 0; i < 2 * LENGTH(sources); i++) {
        r.op = i % 2 ? PULL_BACKWARD : PULL;
        r.source = sources[i / 2];
        r.far_role = is_backward(r.op) ? VALUES : FIELD;
        check_pushpull(&r);
    }
}

/* Mixed orders take the general kernels. */
static void check_order_kernels(int ndim, int order, bool mixes, int bits, int64_t span) {
    static const operation ops[] = {PULL, GRAD, HESS, PUSH, GRAD_BACKWARD};
    pushpull_params r = tiny_params(ndim, order, bits, span);
    if (mixes) r.sampling.order[0] = 2;
    for (int i = 0; i < 2 * LENGTH(ops); i++) {
        r.op = ops[i / 2];
        r.points_bits = i % 2 ? 64 : 32;
        r.sampling.abs = mixes && r.op == GRAD;
        r.far_role = r.op == PUSH ? TO_FIELD : is_backward(r.op) ? VALUES : FIELD;
        check_pushpull(&r);
    }
    if (bits == 32) check_typed_kernels(r);
}

KERNEL_TEST(pushpull) {
    if (!target.is_deterministic) for_each_leaf(check_bound_kernels, bits, span);
    const int orders = target.is_deterministic ? 2 : FF_MAX_ORDER + 1;
    for (int ndim = 1; ndim <= FF_MAX_DIM; ndim++) {
        for (int order = 0; order < orders; order++)
            check_order_kernels(ndim, order, false, bits, span);
        check_order_kernels(ndim, 4, true, bits, span);
    }
}

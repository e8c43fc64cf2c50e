/* Small pushpull problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/problems/pushpull_builder.h"

static void check_typed_kernels(pushpull_params r) {
    r.op = PULL;
    r.far_role = FIELD;
    r.result_bits = UINT8;
    check_pushpull(&r);
    r.bits = UINT8;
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

static void check_kernels_of(int ndim, int order, int bits, int64_t span) {
    const shape field = {ndim, {5, 5, 5}}, points = {ndim, {2, 2, 2}};
    const operation ops[] = {PULL, HESS, PULL_BACKWARD, GRAD_BACKWARD};
    const source sources[] = {GRID, AFFINE_GRID, AFFINE_ALONE};
    pushpull_params r = plain_params(PULL, field, points, order, FF_BOUND_DCT2);
    r.bits = bits;
    r.points_bits = 32;
    r.span = span;
    r.far_role = FIELD;
    for (int bound = 0; bound < BOUNDS; bound++) {
        r.sampling = ff_sampling_make(order, bound);
        check_pushpull(&r);
    }
    for (int i = 0; i < LENGTH(ops) * LENGTH(sources); i++) {
        r.op = ops[i / LENGTH(sources)];
        r.source = sources[i % LENGTH(sources)];
        r.far_role = is_backward(r.op) ? VALUES : FIELD;
        check_pushpull(&r);
    }
    for (int i = 0; bits == 32 && i < LENGTH(sources); i++) {
        r.source = sources[i];
        check_typed_kernels(r);
    }
}

KERNEL_TEST(pushpull) {
    const int orders = target.is_deterministic ? 2 : FF_MAX_ORDER + 1;
    for (int ndim = 1; ndim <= FF_MAX_DIM; ndim++)
        for (int order = 0; order < orders; order++) check_kernels_of(ndim, order, bits, span);
}

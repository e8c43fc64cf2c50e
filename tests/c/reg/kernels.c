/* Small reg problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/problems/reg.h"

static reg_params tuned_params(reg_operation operation, ff_reg_kind kind, int ndim, int radius) {
    reg_params r = plain_reg_params(operation, kind, ndim == 2 ? SHAPE(3, 6) : SHAPE(3, 2, 6), 32);
    if (radius == 1) r.reg.bending = 0;
    return r;
}

/* float32 has kernels for each radius, with and without a Hessian or weights. */
static void check_tuned_kernels(ff_reg_kind kind, int ndim, int radius) {
    static const reg_operation operations[] = {MATVEC, ENERGY, PRECOND, RELAX};
    for (int i = 0; i < LENGTH(operations); i++) {
        for (int extras = 0; extras < 3; extras++) {
            reg_params r = tuned_params(operations[i], kind, ndim, radius);
            r.hessian = extras == 1 ? PACKED : NO_MATRIX;
            r.weighting = extras == 2 ? SHARED_WEIGHT : UNWEIGHTED;
            check_reg(&r);
        }
    }
}

/* In 3-D, it also has some for each bound. Those of a field take a flow that is not elastic. */
static void check_kernels_by_bound(int bound, int radius) {
    for (int call = 0; call < 3; call++) {
        reg_params r = tuned_params(call == 0 ? RELAX : MATVEC, FF_REG_FLOW, 3, radius);
        if (call == 2) r.reg.shears = r.reg.div = 0;
        for (int d = 0; d < 3; d++) r.reg.bound[d] = bound;
        check_reg(&r);
    }
}

KERNEL_TEST(reg) {
    check_reg_leaves(bits, span);
    for (int radius = 1; bits == 32 && !span && radius <= 2; radius++) {
        for (int ndim = 2; ndim <= 3; ndim++) {
            check_tuned_kernels(FF_REG_FIELD, ndim, radius);
            check_tuned_kernels(FF_REG_FLOW, ndim, radius);
        }
        for (int bound = 0; bound <= FF_BOUND_SLIDING; bound++)
            check_kernels_by_bound(bound, radius);
    }
    reg_params many_terms = plain_reg_params(MATVEC, FF_REG_FIELD, SHAPE(5), bits);
    many_terms.layout.span = span;
    many_terms.channels = 17;
    vary_penalties(&many_terms);
    check_reg(&many_terms);
    const ff_regulariser reg = plain_reg_params(MATVEC, FF_REG_FIELD, SHAPE(5), bits).reg;
    EXPECT_OK(
        ff_reg_kernel(target.ctx, &random_array(SHAPE(5, 1), bits, (layout){0})->tensor, &reg));
}

/* Small reg problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/problems/reg.h"

KERNEL_TEST(reg) {
    check_reg_leaves(bits, span);
    reg_params many_terms = plain_reg_params(MATVEC, FF_REG_FIELD, SHAPE(5), bits);
    many_terms.layout.span = span;
    many_terms.channels = 17;
    vary_penalties(&many_terms);
    check_reg(&many_terms);
    const ff_regulariser reg = plain_reg_params(MATVEC, FF_REG_FIELD, SHAPE(5), bits).reg;
    EXPECT_OK(
        ff_reg_kernel(target.ctx, &random_array(SHAPE(5, 1), bits, (layout){0})->tensor, &reg));
}

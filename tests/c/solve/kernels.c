/* Small solve problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/problems/solve.h"

KERNEL_TEST(solve) {
    if (span) return; /* a solve works on dense copies */
    solving p = {plain_reg_params(RELAX, FF_REG_FIELD, SHAPE(5), bits),
                 .solver = solver_of(SPECTRAL_METHOD, 1e-4)};
    const subject s = solve_subject(&p);
    expect_solved(&s, FF_CONVERGED);
}

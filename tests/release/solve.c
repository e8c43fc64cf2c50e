#include "expect.h"

int main(void) {
    ff_context *ctx = NULL;
    if (ff_context_create(&ctx) != FF_OK || ff_context_set_threads(ctx, 2) != FF_OK) return 1;
    ff_regulariser reg = ff_reg_field_make(1, FF_BOUND_DCT2);
    reg.absolute = reg.membrane = 1;
    ff_solver solver = ff_solver_make(1e-10);
    solver.method = FF_METHOD_CG;
    solver.preconditioner = FF_PRECONDITIONER_MULTIGRID;
    ff_solve_report report;
    double x[3];
    EXPECT(ff_solve(ctx, TENSOR(x, 3, 1), TENSOR(VALUES(0, 1, 6), 3, 1), NULL, NULL, &reg, &solver,
                    &report),
           x, 1, 2, 4);
    EXPECT(FF_OK, VALUES(report.outcome, report.residual), FF_CONVERGED, 0);
    ff_context_destroy(ctx);
    return 0;
}

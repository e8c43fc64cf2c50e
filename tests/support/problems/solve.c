#include "solve.h"

int method_count(void) {
    return FF_FFTW || target.is_cuda ? ALL_METHODS : SPECTRAL_METHOD;
}

ff_solver solver_of(int method, double tolerance) {
    static const ff_method methods[] = {FF_METHOD_AUTO,      FF_METHOD_RELAX, FF_METHOD_CG,
                                        FF_METHOD_MULTIGRID, FF_METHOD_CG,    FF_METHOD_SPECTRAL,
                                        FF_METHOD_CG};
    ff_solver solver = ff_solver_make(tolerance);
    solver.method = methods[method];
    if (method == MULTIGRID_CG) solver.preconditioner = FF_PRECONDITIONER_MULTIGRID;
    if (method == SPECTRAL_CG) solver.preconditioner = FF_PRECONDITIONER_SPECTRAL;
    return solver;
}

solving plain_solve(int method, int bits) {
    const shape grid = target.is_emulated ? SHAPE(2, 3) : SHAPE(9, 14);
    return (solving){plain_reg_params(RELAX, FF_REG_FLOW, grid, bits),
                     .solver = solver_of(method, 1e-4)};
}

static ff_status call(ff_context *ctx, const subject *s) {
    solving *problem = (solving *)s->options;
    return ff_solve(ctx, tensor_of(s->array[REG_OUT]), tensor_of(s->array[REG_OTHER]),
                    tensor_of(s->array[REG_HESSIAN]), tensor_of(s->array[REG_WEIGHT]),
                    &problem->params.reg, &problem->solver, problem->reports);
}

subject solve_subject(solving *problem) {
    subject s = reg_subject(&problem->params);
    s.call = call;
    return s;
}

void expect_solved(const subject *s, ff_outcome expected) {
    const solving *problem = s->options;
    array *x = s->array[REG_OUT];
    EXPECT_OK(s->call(target.ctx, s));
    for (int i = 0; i < REG_OUT; i++)
        if (s->array[i]) expect_untouched(s->array[i]);
    array_load(x);
    const estimate *product = refer_to_product(s, x->value);
    const double *g = broadcast_values(s->array[REG_OTHER], x->shape), eps = epsilon(x->bits);
    const int64_t items = volume(&problem->params.batch), each = x->count / items;
    for (int64_t item = 0; item < items; item++) {
        double residual = 0, rounding = 0, norm = 0;
        for (int64_t i = item * each; i < (item + 1) * each; i++) {
            residual = hypot(residual, g[i] - product[i].value);
            rounding = hypot(rounding, tolerance_of(&product[i], eps) + eps * fabs(g[i]));
            norm = hypot(norm, g[i]);
        }
        const ff_solve_report report = problem->reports[item];
        EXPECT(report.outcome == (int)expected, "item %ld ended in %d after %d iterations, at %g",
               (long)item, report.outcome, report.iterations, report.residual);
        for (int64_t i = item * each; i < (item + 1) * each; i++)
            EXPECT(!isnan(x->value[i]) == (expected != FF_BROKE_DOWN), "x is %g", x->value[i]);
        if (expected == FF_BROKE_DOWN) continue;
        EXPECT(fabs(report.residual * norm - residual) <= rounding + 1e-12 * residual,
               "item %ld reports %g for %g", (long)item, report.residual, residual / norm);
        EXPECT(expected != FF_CONVERGED || residual <= problem->solver.tolerance * norm + rounding,
               "it converged at %g", report.residual);
    }
}

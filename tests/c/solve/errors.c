/* The error estimate: a solve converges if, and only if, x is near the true solution. */
#include "support/problems/solve.h"

static solving scalar_problem(int method, int bits, ff_penalties penalties) {
    const shape grid = target.is_emulated ? SHAPE(7) : SHAPE(11, 13);
    solving p = {plain_reg_params(RELAX, FF_REG_FIELD, grid, bits),
                 .solver = solver_of(method, 1e-3)};
    p.params.channels = 1;
    p.params.reg.absolute = penalties.absolute;
    p.params.reg.membrane = penalties.membrane;
    p.params.reg.bending = penalties.bending;
    return p;
}

static array *new_map(const subject *s) {
    return array_new(s->array[REG_OUT]->shape, s->array[REG_OUT]->bits, (layout){0});
}

/* Sets g so that the solution is x, whose range is about 2. */
static double *set_g_for_solution(subject *s, double offset) {
    array *g = s->array[REG_OTHER] = new_map(s);
    double *x = scratch(g->count, sizeof *x);
    for (int64_t i = 0; i < g->count; i++) x[i] = offset + sin(0.9 * (double)i);
    const estimate *product = refer_to_product(s, x);
    for (int64_t i = 0; i < g->count; i++) g->value[i] = product[i].value;
    array_store(g);
    return x;
}

/* The known voxels make up nearly all of g, so the residual is small after one iteration. */
TARGET_TEST(inpainting_with_a_small_penalty) {
    for (int i = 0; i < 2 * method_count(); i++) {
        note("method %d, warm %d", i / 2, i % 2);
        solving p = scalar_problem(i / 2, 32, (ff_penalties){0, 1e-4, 1e-5});
        p.solver.warm_start = i % 2;
        subject s = solve_subject(&p);
        array *known = s.array[REG_HESSIAN] = new_map(&s), *x = s.array[REG_OUT];
        for (int64_t k = 0; k < known->count; k++) known->value[k] = k % 5 == 0;
        array_store(known);
        const double *solution = set_g_for_solution(&s, 0);
        for (int64_t k = 0; k < x->count; k++) x->value[k] = known->value[k] * solution[k];
        array_store(x);
        expect_solved(&s, FF_CONVERGED);
        expect_values(x, solution, 2e-3);
        release_arrays();
    }
}

/* The constant mode is nearly in the null space, so it adds almost nothing to the residual. */
CPU_TEST(an_error_that_the_residual_hides) {
    for (int method = 0; method < method_count(); method++) {
        note("method %d", method);
        solving p = scalar_problem(method, 64, (ff_penalties){1e-7, 1, 0});
        p.solver.max_iterations = 300;
        subject s = solve_subject(&p);
        const double *solution = set_g_for_solution(&s, 1);
        EXPECT_OK(s.call(target.ctx, &s));
        if (method == RELAX_METHOD && p.reports[0].outcome != FF_CONVERGED) continue;
        ck_assert_int_eq(p.reports[0].outcome, FF_CONVERGED);
        expect_values(s.array[REG_OUT], solution, 2e-3);
    }
}

/* A thin barrier, which the coarse grids do not resolve, isolates a region where H is 0. */
CPU_TEST(a_region_isolated_by_small_weights) {
    enum { ROWS = 48, COLUMNS = 20, BARRIER = 20 };
    solving p = scalar_problem(AUTO_METHOD, 64, (ff_penalties){0, 1e-2, 0});
    p.params.spatial = SHAPE(ROWS, COLUMNS);
    p.params.reg.bound[0] = p.params.reg.bound[1] = FF_BOUND_DCT2;
    p.solver.max_iterations = 100;
    subject s = solve_subject(&p);
    array *known = s.array[REG_HESSIAN] = new_map(&s), *weight = s.array[REG_WEIGHT] = new_map(&s);
    for (int64_t k = 0; k < known->count; k++) {
        const int64_t row = k / COLUMNS;
        known->value[k] = row < BARRIER && k % 7 == 0;
        weight->value[k] = row >= BARRIER && row < BARRIER + 3 ? 1e-6 : 1;
    }
    array_store(known);
    array_store(weight);
    const double *solution = set_g_for_solution(&s, 1);
    expect_solved(&s, FF_CONVERGED);
    expect_values(s.array[REG_OUT], solution, 2e-3);
}

/* No float32 x has a small residual here. */
TARGET_TEST(an_x_that_is_right_to_rounding_has_converged) {
    for (int method = MULTIGRID_METHOD; method < method_count(); method++) {
        note("method %d", method);
        const double *solution = NULL;
        for (int bits = 64; bits >= 32; bits -= 32) {
            solving p = scalar_problem(method, bits, (ff_penalties){1, 0, 1e6});
            p.solver.tolerance = bits == 64 ? 1e-7 : 1e-3;
            subject s = solve_subject(&p);
            array *g = s.array[REG_OTHER] = new_map(&s);
            for (int64_t i = 0; i < g->count; i++) g->value[i] = (double)(1 + i) / 4;
            array_store(g);
            expect_solved(&s, FF_CONVERGED);
            if (bits == 64) solution = copy_values(s.array[REG_OUT]);
            if (bits == 32) expect_values(s.array[REG_OUT], solution, 1e-5 * solution[0]);
            if (bits == 32) ck_assert_double_gt(p.reports[0].residual, 1e-3);
        }
    }
}

TARGET_TEST(the_size_of_g_does_not_matter) {
    static const int exponents[] = {-120, 100, -1000, -500, 1000};
    for (int i = 0; i < LENGTH(exponents) * (target.is_emulated ? 1 : method_count()); i++) {
        const int method = i / LENGTH(exponents), exponent = exponents[i % LENGTH(exponents)];
        note("method %d, 2^%d", method, exponent);
        solving p =
            scalar_problem(method, i % LENGTH(exponents) < 2 ? 32 : 64, (ff_penalties){1, 1, 0});
        subject s = solve_subject(&p);
        double *solution = set_g_for_solution(&s, 0);
        array *g = s.array[REG_OTHER];
        for (int64_t k = 0; k < g->count; k++) {
            g->value[k] = ldexp(g->value[k], exponent);
            solution[k] = ldexp(solution[k], exponent);
        }
        array_store(g);
        EXPECT_OK(s.call(target.ctx, &s));
        ck_assert_int_eq(p.reports[0].outcome, FF_CONVERGED);
        expect_values(s.array[REG_OUT], solution, ldexp(2e-3, exponent));
        release_arrays();
    }
}

/* The scale of g comes from its largest element, which any lane, block or thread may hold. Were it
 * missed, its square would overflow. */
TARGET_TEST(one_huge_element_is_found_anywhere) {
    enum { LONG = 16384 + 37 };
    const int64_t length = target.is_emulated ? 300 : LONG;
    for (int trial = 0; trial < 12; trial++) {
        solving p = scalar_problem(JACOBI_CG, 64, (ff_penalties){1, 0, 0});
        p.params.reg.ndim = 1;
        p.params.spatial = SHAPE(length);
        subject s = solve_subject(&p);
        array *g = s.array[REG_OTHER] = new_map(&s);
        const int64_t at = trial < 2 ? length - 1 : random_int(0, (int)length - 1);
        note("at %ld", (long)at);
        g->value[at] = trial % 2 ? 0x1p900 : -0x1p900;
        array_store(g);
        EXPECT_OK(s.call(target.ctx, &s));
        ck_assert_int_eq(p.reports[0].outcome, FF_CONVERGED);
        expect_values(s.array[REG_OUT], g->value, 0x1p860);
        release_arrays();
    }
}

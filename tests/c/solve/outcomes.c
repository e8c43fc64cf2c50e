/* The outcomes other than plain convergence, and the arguments that are refused. */
#include "support/problems/solve.h"

TARGET_TEST(a_zero_right_hand_side_gives_zero) {
    for (int i = 0; i < 2 * method_count(); i++) {
        solving p = plain_solve(i / 2, 32);
        p.solver.warm_start = i % 2;
        const subject s = solve_subject(&p);
        array_fill(s.array[REG_OTHER], 0);
        expect_solved(&s, FF_CONVERGED);
        expect_values(s.array[REG_OUT], s.array[REG_OTHER]->value, 0);
        ck_assert_int_eq(p.reports[0].iterations, 0);
    }
}

TARGET_TEST(a_nan_breaks_down_its_own_item_at_once) {
    for (int i = 0; i < 4 * method_count(); i++) {
        static const int corrupted[] = {REG_OUT, REG_OTHER, REG_HESSIAN, REG_WEIGHT};
        release_arrays();
        note("method %d, array %d", i / 4, corrupted[i % 4]);
        solving p = plain_solve(i / 4, 64);
        p.solver.warm_start = i % 4 == 0;
        p.solver.tolerance = 1e-2;
        p.params.batch = SHAPE(2);
        subject s = solve_subject(&p);
        array *a = s.array[corrupted[i % 4]] = array_new(
            join(join(SHAPE(2), p.params.spatial), SHAPE(i % 4 < 2 ? 2 : 1)), 64, (layout){0});
        array_fill(a, 1);
        a->value[3] = one_in(2) ? NAN : INFINITY;
        array_store(a);
        EXPECT_OK(s.call(target.ctx, &s));
        ck_assert_int_eq(p.reports[0].outcome, FF_BROKE_DOWN);
        ck_assert_int_le(p.reports[0].iterations, 1);
        ck_assert_int_eq(p.reports[1].outcome, FF_CONVERGED);
        array *x = s.array[REG_OUT];
        array_load(x);
        for (int64_t k = 0; k < x->count; k++)
            EXPECT(!isnan(x->value[k]) == (k >= x->count / 2), "x is %g", x->value[k]);
    }
}

TARGET_TEST(a_negative_matrix_breaks_down) {
    solving p = plain_solve(MULTIGRID_CG, 64);
    subject s = solve_subject(&p);
    s.array[REG_HESSIAN] = array_of(SHAPE(1), 64, LIST(-2));
    expect_solved(&s, FF_BROKE_DOWN);
}

/* Without `absolute`, constants are in the null space. There is a solution only if g sums to 0. */
TARGET_TEST(a_singular_matrix) {
    for (int method = 0; method < method_count(); method++) {
        note("method %d", method);
        solving p = plain_solve(method, 64);
        p.params.reg.absolute = 0;
        p.solver.max_iterations = 5000;
        const subject s = solve_subject(&p);
        array *g = s.array[REG_OTHER];
        for (int64_t i = 0; i < g->count / 2; i++) g->value[g->count / 2 + i] = -g->value[i];
        array_store(g);
        expect_solved(&s, FF_CONVERGED);
        if (target.is_emulated && method != AUTO_METHOD) continue;
        g->value[0] += 10;
        array_store(g);
        EXPECT_OK(s.call(target.ctx, &s));
        EXPECT(p.reports[0].outcome == FF_STALLED || p.reports[0].outcome == FF_BROKE_DOWN,
               "it ended in %d", p.reports[0].outcome);
    }
}

TARGET_TEST(a_tolerance_below_the_rounding_errors_stalls) {
    for (int method = 0; method < (target.is_emulated ? 1 : method_count()); method++) {
        note("method %d", method);
        solving p = plain_solve(method, 32);
        p.solver.tolerance = 0;
        p.solver.max_iterations = 5000;
        const subject s = solve_subject(&p);
        expect_solved(&s, FF_STALLED);
        ck_assert_double_lt(p.reports[0].residual, 1e-5);
    }
}

static int cancel_at_2(void *calls, int iterations, double residual) {
    EXPECT(iterations == (*(int *)calls)++ && residual > 0, "%d iterations, at %g", iterations,
           residual);
    return iterations == 2;
}

TARGET_TEST(limits_and_cancelling) {
    solving p = plain_solve(JACOBI_CG, 64);
    const subject s = solve_subject(&p);
    for (p.solver.max_iterations = 0; p.solver.max_iterations < 3; p.solver.max_iterations++) {
        expect_solved(&s, FF_OUT_OF_ITERATIONS);
        ck_assert_int_eq(p.reports[0].iterations, p.solver.max_iterations);
    }
    int calls = 0;
    p.solver.progress = cancel_at_2;
    p.solver.user = &calls;
    p.params.batch = SHAPE(70);
    const subject batch = solve_subject(&p);
    expect_solved(&batch, FF_CANCELLED);
    ck_assert_int_eq(calls, 3);
    ck_assert_int_eq(p.reports[0].iterations, 2);
    ck_assert_int_eq(p.reports[69].iterations, 0);
}

/* A flow's absolute penalty grows with the square of the voxel size, which doubles at each level.
 */
TARGET_TEST(a_stencil_that_overflows_on_a_coarse_grid_is_refused) {
    solving p = plain_solve(MULTIGRID_CG, 32);
    p.params.reg.absolute = 1e38;
    for (int d = 0; d < 2; d++) p.params.reg.voxel_size[d] = 1;
    const subject s = solve_subject(&p);
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "overflows float32");
}

TARGET_TEST(bad_arguments) {
    solving p = plain_solve(AUTO_METHOD, 64);
    p.params.layout.arrangement = FORTRAN_ORDER;
    const ff_solver valid = p.solver;
    subject s = solve_subject(&p);
    expect_malformed_tensors_are_refused(&s);
    expect_overlaps_are_refused(&s);
    const struct {
        int32_t *option, value;
        const char *words;
    } bad_options[] = {{&p.solver.method, 5, "solver.method is 5"},
                       {&p.solver.preconditioner, -1, "solver.preconditioner is -1"},
                       {&p.solver.max_iterations, -1, "solver.max_iterations is -1"}};
    for (int i = 0; i < LENGTH(bad_options); i++, p.solver = valid) {
        *bad_options[i].option = bad_options[i].value;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, bad_options[i].words);
    }
    p.solver.tolerance = NAN;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "solver.tolerance is nan");
    p.solver = valid;
    s.array[REG_OTHER] = random_array(SHAPE(4, 4, 2), 64, (layout){0});
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "g: shape is (4, 4, 2)");
}

/* One step makes the updated residual exactly 0, while the true one keeps the rounding of x. */
TARGET_TEST(one_unknown_converges_from_a_distant_start) {
    for (int trial = 0; trial < (target.is_emulated ? 2 : 12) * method_count(); trial++) {
        release_arrays();
        note("method %d", trial % method_count());
        solving p = {plain_reg_params(RELAX, FF_REG_FLOW, SHAPE(1), 32),
                     .solver = solver_of(trial % method_count(), 1e-2)};
        p.solver.warm_start = true;
        const subject s = solve_subject(&p);
        array_fill(s.array[REG_OUT], random_real(100, 10000));
        expect_solved(&s, FF_CONVERGED);
    }
}

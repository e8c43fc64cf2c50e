/* The threads and the memory that a solve uses. */
#include <omp.h>
#include <pthread.h>

#include "support/allocations.h"
#include "support/problems/solve.h"

TARGET_TEST(the_same_bits_on_any_threads) {
    for (int method = 0; method < method_count(); method++) {
        release_arrays();
        solving p = plain_solve(method, 32);
        if (!target.is_emulated)
            p.params = plain_reg_params(RELAX, FF_REG_FLOW, SHAPE(41, 38, 45), 32);
        p.solver.max_iterations = 2;
        const subject s = solve_subject(&p);
        expect_same_bits_on_any_threads(&s);
    }
}

CPU_TEST(the_workspace_is_under_8_copies_of_x) {
    solving p = {plain_reg_params(RELAX, FF_REG_FLOW, SHAPE(64, 64, 64), 32),
                 .solver = solver_of(MULTIGRID_CG, 0)};
    p.params.hessian = PACKED;
    p.solver.max_iterations = 1;
    const subject s = solve_subject(&p);
    EXPECT_OK(ff_context_set_threads(target.ctx, 2));
    track_allocations(NO_FAILURE);
    EXPECT_OK(s.call(target.ctx, &s));
    expect_all_released();
    ck_assert_uint_lt(allocations.peak_bytes, 8 * s.array[REG_OUT]->count * sizeof(float));
}

TARGET_TEST(each_allocation_can_fail) {
    for (int method = MULTIGRID_CG; method < method_count(); method++) {
        solving p = plain_solve(method, 64);
        p.params.hessian = PACKED;
        p.solver.max_iterations = 1;
        const subject s = solve_subject(&p);
        expect_allocation_failures_are_clean(&s);
    }
}

/* The second part of the batch is smaller than the first. The first channel needs only Jacobi, and
 * the others need multigrid, with linear and then quadratic transfers. */
TARGET_TEST(no_part_or_channel_is_written_before_the_last_allocation) {
    static const ff_penalties each[] = {{1, 1, 0}, {0, 1, 0}, {0, 0, 1}};
    solving p = {plain_reg_params(RELAX, FF_REG_FIELD, SHAPE(3), 64),
                 .solver = solver_of(AUTO_METHOD, 0)};
    p.params.batch = target.is_emulated ? SHAPE(1) : SHAPE(65);
    p.params.reg.per_channel = each;
    p.params.reg.channels = p.params.channels = LENGTH(each);
    p.params.weighting = SHARED_WEIGHT;
    p.solver.max_iterations = 1;
    const subject s = solve_subject(&p);
    expect_allocation_failures_are_clean(&s);
}

static int count_allocations(void *first, int iterations, double residual) {
    (void)residual;
    if (iterations == 0) *(int *)first = allocations.requests;
    return 0;
}

TARGET_TEST(the_iterations_allocate_nothing) {
    for (int method = 0; method < method_count(); method++) {
        note("method %d", method);
        int before = -1;
        solving p = plain_solve(method, 32);
        p.params.hessian = PACKED;
        p.solver.max_iterations = 2;
        p.solver.progress = count_allocations;
        p.solver.user = &before;
        const subject s = solve_subject(&p);
        track_allocations(NO_FAILURE);
        EXPECT_OK(s.call(target.ctx, &s));
        expect_all_released();
        ck_assert_int_eq(allocations.requests, before);
    }
}

static int ask_for_threads(void *seen, int iterations, double residual) {
    (void)iterations, (void)residual;
    omp_set_num_threads(4);
    *(int *)seen = ff_context_get_threads(target.ctx);
    return 0;
}

/* More threads would overrun the workspace. */
TEST(a_callback_cannot_change_the_threads_of_its_solve) {
    const int threads = omp_get_max_threads();
    int seen = 0;
    solving p = plain_solve(JACOBI_CG, 32);
    p.solver.progress = ask_for_threads;
    p.solver.user = &seen;
    const subject s = solve_subject(&p);
    EXPECT_OK(ff_context_set_threads(target.ctx, 0));
    omp_set_num_threads(1);
    const ff_status status = s.call(target.ctx, &s);
    const int after = ff_context_get_threads(target.ctx);
    omp_set_num_threads(threads);
    EXPECT_OK(status);
    ck_assert_int_eq(seen, 1);
    ck_assert_int_eq(after, 4);
}

/* Uses more FFT lengths than one context caches plans for. */
static void *solve_many_lengths(void *failures) {
    ff_context *ctx = NULL;
    ff_regulariser reg = ff_reg_field_make(1, FF_BOUND_DST2);
    reg.membrane = 1;
    ff_solver solver = ff_solver_make(1e-10);
    double x[100], g[100] = {1};
    *(int *)failures = ff_context_create(&ctx) != FF_OK;
    for (int i = 0; i < 200; i++) {
        int64_t size[] = {2 + i % 98, 1};
        const DLTensor out = ff_tensor_make(x, ff_float64(), 2, size),
                       in = ff_tensor_make(g, ff_float64(), 2, size);
        ff_solve_report report;
        *(int *)failures += ff_solve(ctx, &out, &in, NULL, NULL, &reg, &solver, &report) != FF_OK ||
                            report.outcome != FF_CONVERGED || (FF_FFTW && report.iterations != 1);
    }
    ff_context_destroy(ctx);
    return NULL;
}

TEST(threads_may_plan_at_once) {
    pthread_t threads[4];
    int failures[LENGTH(threads)];
    for (int i = 0; i < LENGTH(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, solve_many_lengths, &failures[i]), 0);
    for (int i = 0; i < LENGTH(threads); i++) {
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
        ck_assert_int_eq(failures[i], 0);
    }
}

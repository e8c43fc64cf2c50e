/* The regularisers' use of threads and memory. */
#include "support/allocations.h"
#include "support/problems/reg.h"

TARGET_TEST(the_same_bits_on_any_threads) {
    const shape grids[] = {SHAPE(37, 35, 41), SHAPE(71, 1103)};
    for (int trial = 0; trial < 2 * REG_OPERATIONS; trial++) {
        release_arrays();
        const shape grid = target.is_emulated ? SHAPE(5, 7, 41) : grids[trial % 2];
        reg_params r = random_reg_params(trial / 2, FF_REG_FLOW, grid);
        r.reg.bending = r.reg.div = 0.5;
        for (int d = 0; r.operation == RELAX && d < grid.rank; d++) r.reg.bound[d] = FF_BOUND_DFT;
        const subject s = reg_subject(&r);
        expect_same_bits_on_any_threads(&s);
    }
}

TARGET_TEST(scratch_does_not_grow_with_the_field) {
    EXPECT_OK(ff_context_set_threads(target.ctx, 2));
    for (reg_operation operation = 0; operation < REG_OPERATIONS; operation++) {
        release_arrays();
        const shape grid = target.is_emulated ? SHAPE(9, 9, 9) : SHAPE(90, 80, 70);
        const reg_params r = plain_reg_params(operation, FF_REG_FLOW, grid, 32);
        const subject s = reg_subject(&r);
        track_allocations(NO_FAILURE);
        EXPECT_OK(s.call(target.ctx, &s));
        expect_all_released();
        ck_assert_uint_lt(allocations.peak_bytes, volume(&grid) * 3 * sizeof(float) / 4);
    }
}

TEST(one_flow_is_shared_between_threads) {
    for (reg_operation operation = 0; operation < REG_OPERATIONS; operation++) {
        release_arrays();
        const reg_params r = plain_reg_params(operation, FF_REG_FLOW, SHAPE(50, 50, 50), 32);
        const subject s = reg_subject(&r);
        expect_threads_are_used(&s);
    }
}

TARGET_TEST(each_allocation_can_fail) {
    for (reg_operation operation = 0; operation < REG_OPERATIONS; operation++) {
        reg_params r = plain_reg_params(operation, FF_REG_FIELD, SHAPE(3, 20), 32);
        r.batch = SHAPE(2, 1, 1, 1, 1, 1, 2);
        r.channels = 20;
        vary_penalties(&r);
        const subject s = reg_subject(&r);
        expect_allocation_failures_are_clean(&s);
    }
}

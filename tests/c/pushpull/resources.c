/* pushpull's use of threads and memory. */
#include "support/allocations.h"
#include "support/problems/pushpull_builder.h"

/* Enough points for 16 threads. */
static pushpull_params large_params(operation op, int ndim) {
    const shape many[] = {SHAPE(190000), SHAPE(340, 301), SHAPE(37, 41, 45)};
    const shape few[] = {SHAPE(1500), SHAPE(35, 41), SHAPE(9, 11, 15)};
    pushpull_params r = random_params(op, ndim);
    r.points = target.is_emulated ? few[ndim - 1] : many[ndim - 1];
    for (int d = 0; d < ndim; d++) {
        r.field.size[d] = random_int(1, 5) + r.points.size[d] * random_int(0, 3) / 4;
        r.sampling.order[d] = r.sampling.order[d] % (ndim == 3 ? 3 : 4);
    }
    r.batch.rank = 0;
    r.channels = 1;
    r.spread = STRETCHED;
    return r;
}

static void expect_same_bits(const problem *p) {
    const subject s = subject_of(p);
    expect_same_bits_on_any_threads(&s);
}

TARGET_TEST(scatters_give_the_same_bits_on_any_threads) {
    for (int trial = 0; trial < 3 * BOUNDS; trial++) {
        pushpull_params r = large_params(one_in(4) ? COUNT : PUSH, random_int(2, 3));
        for (int d = 0; d < r.field.rank; d++) r.sampling.bound[d] = trial % BOUNDS;
        r.sampling.extrapolate = FF_EXTRAPOLATE_ALWAYS;
        if (trial % 3 == 0) r.spread = one_in(2) ? WILD : FAR;
        if (trial % 3 == 1) r.shift = random_real(-3, 3) * (double)r.field.size[0];
        if (trial % 3 == 2) r.shift = one_in(2) ? random_real(-1e6, 1e6) : 0;
        const problem p = build_problem(&r);
        if (one_in(2)) array_fill(p.array[TO_FIELD], -0.0); /* which adding 0 would change */
        expect_same_bits(&p);
    }
}

TARGET_TEST(every_operation_gives_the_same_bits_on_any_threads) {
    for (operation op = 0; op < OPERATIONS; op++) {
        pushpull_params r = large_params(op, op == PUSH || op == COUNT_BACKWARD ? 1 : 2);
        if (is_backward(op)) r.source = AFFINE_DISPLACEMENT;
        r.omits = false;
        r.sampling.abs = 0;
        r.affine_bits = 64; /* which shows the order of a sum */
        r.batch = SHAPE(1 + op % 3);
        r.points.size[0] /= r.batch.size[0];
        const problem p = build_problem(&r);
        expect_same_bits(&p);
    }
}

TARGET_TEST(cancelling_values_on_one_voxel_give_the_same_bits) {
    pushpull_params r =
        plain_params(PUSH, SHAPE(64), large_params(PUSH, 1).points, 1, FF_BOUND_DCT2);
    r.bits = r.points_bits = 32;
    const problem p = build_problem(&r);
    array *values = p.array[VALUES];
    for (int64_t i = 0; i < values->count; i++) values->value[i] = LIST(1e8, 1, -1e8)[i % 3];
    array_store(values);
    array_fill(p.array[POINTS], 31);
    expect_same_bits(&p);
}

TARGET_TEST(large_problems_match_the_reference_on_several_threads) {
    for (operation op = 0; op < OPERATIONS; op++) {
        pushpull_params r = large_params(op, random_int(2, 3));
        r.batch = SHAPE(random_int(1, 2));
        r.points.size[0] /= 6;
        r.bits = 64;
        EXPECT_OK(ff_context_set_threads(target.ctx, 3));
        check_pushpull(&r);
    }
}

TARGET_TEST(many_small_batch_items_match_the_reference) {
    for (operation op = 0; op < OPERATIONS; op++) {
        pushpull_params r = plain_params(op, SHAPE(3, 4), SHAPE(2, 9), 1, FF_BOUND_DCT2);
        r.source = one_in(2) ? AFFINE_GRID : AFFINE_DISPLACEMENT;
        r.batch = SHAPE(scaled_size(900));
        check_pushpull(&r);
    }
}

TEST(one_batch_item_runs_on_several_threads) {
    for (operation op = 0; op < OPERATIONS; op++) {
        const pushpull_params r =
            plain_params(op, SHAPE(200, 200), SHAPE(200, 200), 1, FF_BOUND_DCT2);
        const problem p = build_problem(&r);
        const subject s = subject_of(&p);
        expect_threads_are_used(&s);
    }
}

static void call_tracked(const problem *p) {
    EXPECT_OK(ff_context_set_threads(target.ctx, 16));
    track_allocations(NO_FAILURE);
    EXPECT_OK(call_in(target.ctx, p));
    const int first_requests = allocations.requests;
    EXPECT_OK(call_in(target.ctx, p));
    EXPECT(allocations.requests == first_requests, "a warm context allocates");
    expect_all_released();
}

TARGET_TEST(gathers_take_no_memory) {
    static const operation gathers[] = {PULL, GRAD, HESS, PUSH_BACKWARD, COUNT_BACKWARD};
    for (int i = 0; i < LENGTH(gathers); i++) {
        pushpull_params r = large_params(gathers[i], 2);
        if (is_backward(r.op)) r.source = DISPLACEMENT;
        r.points.size[0] /= 4;
        const problem p = build_problem(&r);
        call_tracked(&p);
        ck_assert_int_eq(allocations.requests, 0);
    }
}

/* 8 bytes are for the float64 accumulators, and the rest for hit counters and for dividing the work
 * among threads. */
TARGET_TEST(scatters_reserve_at_most_14_bytes_an_output_element_and_2_kb) {
    static const operation scatters[] = {PUSH, COUNT, PULL_BACKWARD, GRAD_BACKWARD};
    for (int i = 0; i < 2 * LENGTH(scatters); i++) {
        pushpull_params r = large_params(scatters[i / 2], 2);
        r.source = GRID;
        r.omits = false;
        r.points.size[0] /= 2;
        if (i % 2) r.field = SHAPE(3, 2);
        const problem p = build_problem(&r);
        call_tracked(&p);
        ck_assert_int_le(allocations.peak_bytes, 14 * p.array[TO_FIELD]->count + 2048);
    }
}

static void expect_clean_failures(const pushpull_params *r) {
    const problem p = build_problem(r);
    const subject s = subject_of(&p);
    expect_allocation_failures_are_clean(&s);
}

/* Above rank 6, index arrays are on the heap. */
TARGET_TEST(each_allocation_of_a_high_rank_can_fail) {
    for (operation op = 0; op < OPERATIONS; op++) {
        pushpull_params r = plain_params(op, SHAPE(3, 4), SHAPE(2, 3), 1, FF_BOUND_DCT2);
        r.source = AFFINE_DISPLACEMENT;
        r.batch = SHAPE(2, 1, 2, 1, 1, 2);
        expect_clean_failures(&r);
    }
}

TARGET_TEST(a_context_works_after_its_workspace_failed) {
    pushpull_params r =
        plain_params(PULL_BACKWARD, SHAPE(40, 30), SHAPE(scaled_size(200), 150), 1, FF_BOUND_DCT2);
    r.source = AFFINE_DISPLACEMENT;
    r.batch = SHAPE(1, 1, 1, 1, 1);
    EXPECT_OK(ff_context_set_threads(target.ctx, 3));
    expect_clean_failures(&r);

    const problem p = build_problem(&r);
    track_allocations(NO_FAILURE);
    run(&p);
    for (int request = allocations.requests; request-- > 0;) {
        track_allocations(request);
        EXPECT_FAILURE(call_in(target.ctx, &p), FF_ERROR_MEMORY, "memory");
        EXPECT_OK(call_in(target.ctx, &p));
        expect_all_released();
    }
}

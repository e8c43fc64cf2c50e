/* resize's use of threads and memory. */
#include "support/allocations.h"
#include "support/reference/resize.h"

static subject between(direction way, shape out, shape in, int bits, const ff_resizing *r) {
    const layout how = random_layout();
    array *result = random_array(out, bits, how);
    return resize_subject(way, result, random_array(in, bits, how), r);
}

TARGET_TEST(the_same_bits_on_any_threads) {
    const shape pairs[][2] = {{SHAPE(61, 67, 65, 1), SHAPE(23, 30, 41, 1)},
                              {SHAPE(330, 310, 3), SHAPE(170, 400, 3)}};
    for (int trial = 0; trial < (target.is_emulated ? 1 : 8); trial++) {
        release_arrays();
        const shape *pair = pairs[trial / 4];
        ff_resizing r = random_resizing(pair->rank - 1);
        for (int d = 0; d < r.ndim; d++) r.order[d] %= 2;
        const int first = trial / 2 % 2;
        const subject s = between(trial % 2, pair[first], pair[1 - first], 32, &r);
        expect_same_bits_on_any_threads(&s);
    }
}

TARGET_TEST(scratch_stays_below_the_larger_array) {
    const shape pairs[][2] = {{SHAPE(64, 64, 64, 1), SHAPE(9, 8, 7, 1)},
                              {SHAPE(600, 500, 1), SHAPE(1, 1, 1)},
                              {SHAPE(2, 150000, 1), SHAPE(3, 1000, 1)},
                              {SHAPE(300000, 1), SHAPE(200000, 1)},
                              {SHAPE(300000, 1), SHAPE(1, 1)}};
    EXPECT_OK(ff_context_set_threads(target.ctx, 16));
    for (int trial = 0; trial < (target.is_emulated ? 2 : 2 * LENGTH(pairs)); trial++) {
        release_arrays();
        const shape *pair = pairs[trial / 2];
        ff_resizing r = ff_resizing_make(pair->rank - 1, 1, FF_BOUND_DCT2);
        for (int d = 0; d < r.ndim; d++) r.antialias[d] = true;
        const subject s = between(trial % 2, pair[1 - trial % 2], pair[trial % 2], 32, &r);
        track_allocations(NO_FAILURE);
        EXPECT_OK(s.call(target.ctx, &s));
        expect_all_released();
        ck_assert_uint_lt(allocations.peak_bytes, volume(pair) * sizeof(float));
    }
}

TEST(one_volume_is_resized_on_several_threads) {
    const ff_resizing r = ff_resizing_make(3, 3, FF_BOUND_DCT2);
    const subject s = between(RESIZE, SHAPE(80, 80, 80, 1), SHAPE(40, 40, 40, 1), 32, &r);
    expect_threads_are_used(&s);
}

TARGET_TEST(each_allocation_can_fail) {
    const ff_resizing r = ff_resizing_make(2, 3, FF_BOUND_DCT2);
    const shape batch = SHAPE(2, 1, 1, 1, 1, 1, 2);
    for (direction way = RESIZE; way <= RESTRICT; way++) {
        const subject s =
            between(way, join(batch, SHAPE(3, 200, 2)), join(batch, SHAPE(4, 150, 2)), 32, &r);
        expect_allocation_failures_are_clean(&s);
    }
}

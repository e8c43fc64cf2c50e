/* splinc's use of threads and memory. */
#include "support/allocations.h"
#include "support/reference/splinc.h"

/* Enough for 16 threads at order 7. */
static array *large_array(int bits) {
    return random_array(target.is_emulated ? SHAPE(9, 35, 11, 1) : SHAPE(61, 67, 65, 1), bits,
                        random_layout());
}

TARGET_TEST(the_same_bits_on_any_threads) {
    for (int b = 0; b < BOUNDS; b++) {
        release_arrays();
        const int bits = one_in(2) ? 32 : 64;
        ff_prefilter prefilter = ff_prefilter_make(1, b % 2 ? 3 : 7, b);
        prefilter.axis[0] = b % 3;
        array *field = large_array(bits), *out = one_in(2) ? field : large_array(bits);
        const subject s = prefilter_subject(out, field, &prefilter);
        expect_same_bits_on_any_threads(&s);
    }
}

TARGET_TEST(a_large_volume_is_right_and_takes_no_memory) {
    const ff_prefilter prefilter = ff_prefilter_make(3, 3, FF_BOUND_DCT1);
    array *out = large_array(32);
    EXPECT_OK(ff_context_set_threads(target.ctx, 3));
    track_allocations(NO_FAILURE);
    expect_prefilter(out, large_array(32), &prefilter);
    expect_all_released();
    ck_assert_int_eq(allocations.requests, 0);
}

TEST(one_volume_runs_on_several_threads) {
    const ff_prefilter prefilter = ff_prefilter_make(3, 3, FF_BOUND_DCT2);
    array *volume = large_array(32);
    const subject s = prefilter_subject(volume, volume, &prefilter);
    expect_threads_are_used(&s);
}

TARGET_TEST(each_allocation_of_a_high_rank_can_fail) {
    const shape s = SHAPE(2, 2, 2, 2, 2, 3, 4, 2);
    const ff_prefilter prefilter = ff_prefilter_make(2, 3, FF_BOUND_DCT2);
    array *out = random_array(s, 32, random_layout());
    const subject call = prefilter_subject(out, random_array(s, 32, random_layout()), &prefilter);
    expect_allocation_failures_are_clean(&call);
}

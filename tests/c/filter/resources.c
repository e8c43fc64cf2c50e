/* The filters' use of threads and memory. */
#include "support/allocations.h"
#include "support/reference/filter.h"

static subject on_random_field(filter_kind kind, shape s, int bits, const ff_filter_options *f) {
    const layout how = random_layout();
    array *out = random_array(s, bits, how);
    return filter_subject(kind, out, random_array(s, bits, how), f);
}

TARGET_TEST(the_same_bits_on_any_threads) {
    const shape shapes[] = {SHAPE(61, 67, 65, 1), SHAPE(330, 310, 3), SHAPE(300000, 1),
                            SHAPE(2100, 9, 17, 1)};
    for (int trial = 0; trial < (target.is_emulated ? 1 : FILTERS * LENGTH(shapes)); trial++) {
        release_arrays();
        const shape s = shapes[trial / FILTERS];
        const filter_kind kind = trial % FILTERS;
        const ff_filter_options filter = random_filter(kind, s.rank - 1, kind == BOX ? 30 : 7);
        const subject call = on_random_field(kind, s, 32, &filter);
        expect_same_bits_on_any_threads(&call);
    }
}

TEST(one_volume_is_filtered_on_several_threads) {
    ff_filter_options filter = ff_filter_options_make(3, FF_BOUND_DCT2);
    for (int d = 0; d < 3; d++) filter.sigma[d] = 1;
    const subject s = on_random_field(GAUSSIAN, SHAPE(64, 64, 64, 1), 32, &filter);
    expect_threads_are_used(&s);
}

TEST(a_compact_volume_is_not_converted_whole) {
    ff_filter_options filter = ff_filter_options_make(3, FF_BOUND_DCT2);
    for (int d = 0; d < 3; d++) filter.sigma[d] = 1;
    const shape volume_shape = SHAPE(256, 64, 64, 1);
    const subject s = on_random_field(GAUSSIAN, volume_shape, FLOAT16, &filter);
    EXPECT_OK(ff_context_set_threads(target.ctx, 2));
    track_allocations(NO_FAILURE);
    EXPECT_OK(s.call(target.ctx, &s));
    expect_all_released();
    ck_assert_uint_lt(allocations.peak_bytes, volume(&volume_shape) * sizeof(float) / 2);
}

TARGET_TEST(each_allocation_can_fail) {
    ff_filter_options filter = ff_filter_options_make(2, FF_BOUND_DCT1);
    set_kernel(&filter, CORRELATE, 0, 2);
    set_kernel(&filter, CORRELATE, 1, 600);
    const subject s =
        on_random_field(CORRELATE, SHAPE(2, 1, 1, 1, 1, 1, 2, 2, 310, 1), 32, &filter);
    expect_allocation_failures_are_clean(&s);
}

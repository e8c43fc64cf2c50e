/* LNCC's use of threads and memory. */
#include "support/reference/lncc.h"

static subject on_pair(shape s, pair_outputs outputs, const ff_similarity_options *options) {
    array *a, *b, *weight = array_new(s, 32, (layout){0});
    random_pair(s, 32, (layout){0}, &a, &b);
    for (int64_t i = 0; i < weight->count; i++) weight->value[i] = random_real(0, 1);
    array_store(weight);
    return lncc_subject(outputs, a, b, weight, options);
}

CPU_TEST(the_same_bits_on_any_threads) {
    const ff_similarity_options volume = lncc_options(3, 3, FF_BOUND_DFT);
    const ff_similarity_options plane = lncc_options(2, 5, FF_BOUND_DCT2);
    const subject subjects[] = {on_pair(SHAPE(50, 60, 20, 1), WITH_BOTH, &volume),
                                on_pair(SHAPE(100, 200, 3), WITH_SYSTEM, &plane),
                                on_pair(SHAPE(1500, 5, 6, 1), WITH_D_B, &plane)};
    for (int i = 0; i < LENGTH(subjects); i++) expect_same_bits_on_any_threads(&subjects[i]);
}

/* The threads cut axes 0 and 1, mostly within a block of windows. Float64 shows any change in the
 * order of the value's sums. */
CPU_TEST(the_same_bits_in_any_tiles) {
    for (int bound = 0; bound < BOUNDS; bound++) {
        release_arrays();
        ff_similarity_options options = lncc_options(3, 3, bound);
        for (int d = 0; d < 2; d++) options.window[d] = 2 * random_int(1, 4) + 1;
        array *a, *b;
        random_pair(SHAPE(random_int(48, 65), random_int(48, 65), 12, 1), bound % 2 ? 64 : 32,
                    (layout){0}, &a, &b);
        const subject s = lncc_subject(one_in(4) ? WITH_SYSTEM : WITH_D_B, a, b,
                                       random_weight(a, b, 3), &options);
        note("bound %d, windows %d %d", bound, options.window[0], options.window[1]);
        expect_same_bits_on_any_threads(&s);
    }
}

TEST(threads_are_used) {
    const ff_similarity_options options = lncc_options(3, 3, FF_BOUND_DCT2);
    const subject s = on_pair(SHAPE(3, 20, 30, 30, 1), WITH_D_B, &options);
    expect_threads_are_used(&s);
}

TEST(one_small_volume_uses_16_threads) {
    const ff_similarity_options options = ff_similarity_options_make(3);
    const subject s = on_pair(SHAPE(112, 128, 12, 1), VALUE_ONLY, &options);
    expect_this_many_threads_are_used(&s, 16);
}

TARGET_TEST(a_failed_allocation_writes_nothing) {
    const ff_similarity_options options = lncc_options(2, 3, FF_BOUND_DCT2);
    const subject s = on_pair(SHAPE(2, 3, 6, 7, 2), WITH_BOTH, &options);
    expect_allocation_failures_are_clean(&s);
}

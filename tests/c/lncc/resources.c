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

/* One thread takes either shape in one tile. More cut it, mostly within a block of windows: the
 * first along both axes, and the second only along axis 1. Float64 shows any change in the order of
 * the value's sums. */
CPU_TEST(the_same_bits_in_any_tiles) {
    for (int trial = 0; trial < 2 * BOUNDS; trial++) {
        release_arrays();
        ff_similarity_options options = lncc_options(3, 3, trial / 2);
        options.window[0] = 2 * random_int(1, 4) + 1;
        options.window[1] = 2 * random_int(3, 4) + 1;
        const shape all = trial % 2 ? SHAPE(random_int(48, 65), random_int(48, 60), 12, 1)
                                    : SHAPE(10, random_int(48, 60), 36, 1);
        array *a, *b;
        random_pair(all, random_bits(), (layout){0}, &a, &b);
        const subject s = lncc_subject(one_in(4) ? WITH_SYSTEM : WITH_D_B, a, b,
                                       random_weight(a, b, 3), &options);
        note("trial %d, windows %d %d", trial, options.window[0], options.window[1]);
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

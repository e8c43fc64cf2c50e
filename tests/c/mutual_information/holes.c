/* Flat images, masks, values that are not finite, and ranges that the type cannot hold. */
#include "support/reference/mutual_information.h"

TARGET_TEST(a_flat_image_has_no_information) {
    ff_similarity_options options = mi_options(3, 32);
    for (int trial = 0; trial < 12; trial++) {
        release_arrays();
        array *a, *b;
        random_pair(SHAPE(4, 5, 19, 1), random_bits(), (layout){0}, &a, &b);
        array_fill(trial % 2 ? a : b, LIST(0, 0.1, -1e30)[trial % 3]);
        if (trial >= 6) array_fill(trial % 2 ? b : a, 1e-30);
        options.normalised = one_in(2);
        const subject s = mi_subject(one_in(2) ? WITH_BOTH : WITH_SYSTEM, a, b, NULL, &options);
        check_mi(&s);
        ck_assert_double_eq_tol(s.array[PAIR_VALUE]->value[0], options.normalised,
                                64 * epsilon(a->bits));
    }
}

TARGET_TEST(a_weight_of_all_zeros_gives_zeros) {
    ff_similarity_options options = mi_options(2, 32);
    array *a, *b;
    random_pair(SHAPE(5, 21, 1), 32, (layout){0}, &a, &b);
    array *weight = mapped(a, 0, 0);
    for (int trial = 0; trial < 4; trial++) {
        options.normalised = trial % 2;
        if (trial == 2) array_fill(a, NAN);
        const subject s = mi_subject(trial % 3 ? WITH_BOTH : WITH_SYSTEM, a, b, weight, &options);
        expect_outputs(&s, 0);
    }
}

/* SIMD skips vectors of no weight, and reuses the work of one that repeats the last. */
TARGET_TEST(a_mask_may_end_within_a_background) {
    const ff_similarity_options options = mi_options(1, 8);
    array *a, *b;
    random_pair(SHAPE(700, 1), 32, (layout){0}, &a, &b);
    array *mask = mapped(a, 0, 1);
    for (int i = 40; i < 600; i++) {
        a->value[i] = b->value[i] = 0.3;
        mask->value[i] = i / 50 % 2;
    }
    array_store(a);
    array_store(b);
    array_store(mask);
    const subject s = mi_subject(WITH_BOTH, a, b, mask, &options);
    check_mi(&s);
}

/* A range does not clamp an infinity. */
TARGET_TEST(a_bad_voxel_or_weight_makes_only_its_item_nan) {
    ff_similarity_options options = mi_options(2, 8);
    expect_bad_items_are_nan(mi_subject, &options);
    set_range(&options, 0, -1, 1);
    set_range(&options, 1, -1, 1);
    expect_bad_items_are_nan(mi_subject, &options);
}

TARGET_TEST(a_range_need_not_fit_float32) {
    array *a, *b;
    random_pair(SHAPE(400, 1), 32, (layout){0}, &a, &b);
    const double ranges[][2] = {
        {1e6 - 0.49, 1e6 + 0.52}, {-1e300, 1e300}, {1e100, 1e101}, {0, 1e-300}};
    for (int i = 0; i < LENGTH(ranges); i++) {
        ff_similarity_options options = mi_options(1, 8);
        set_range(&options, 0, ranges[i][0], ranges[i][1]);
        const subject s = mi_subject(WITH_D_B, mapped(a, 1, i == 0 ? 1e6 : 0), b, NULL, &options);
        note("range %d", i);
        check_mi(&s);
    }
}

/* Flat regions, masks, and values that are not finite. */
#include "support/reference/lncc.h"

TARGET_TEST(a_flat_image_gives_zeros) {
    ff_similarity_options options = lncc_options(3, 5, FF_BOUND_DCT2);
    for (int trial = 0; trial < 12; trial++) {
        release_arrays();
        array *a, *b;
        random_pair(SHAPE(4, 5, 19, 1), random_bits(), (layout){0}, &a, &b);
        array_fill(trial % 2 ? a : b, LIST(0, 0.1, -1e30)[trial % 3]);
        if (trial >= 6) array_fill(trial % 2 ? b : a, 1e-30);
        options.eps_is_absolute = one_in(2);
        const subject s = lncc_subject(one_in(2) ? WITH_BOTH : WITH_SYSTEM, a, b, NULL, &options);
        expect_outputs(&s, 0);
    }
}

/* The reference allows a flat box no error at all. */
TARGET_TEST(flat_regions_add_nothing_without_eps) {
    ff_similarity_options options = lncc_options(2, 5, FF_BOUND_DCT2);
    options.eps_is_absolute = true;
    array *a, *b;
    random_pair(SHAPE(30, 40, 1), 32, (layout){0}, &a, &b);
    for (int64_t i = 0; i < a->count; i++) {
        if (i % 40 > 15) a->value[i] = 0.3;
        if (i / 40 > 12) b->value[i] = -1000.1;
    }
    array_store(a);
    array_store(b);
    const subject s = lncc_subject(WITH_BOTH, a, b, NULL, &options);
    check_lncc(&s);
}

TARGET_TEST(junk_beyond_the_boxes_of_a_mask_changes_nothing) {
    const ff_similarity_options options = lncc_options(2, 5, FF_BOUND_DCT2);
    array *a, *b, *mask = array_new(SHAPE(12, 30, 1), 32, (layout){0});
    random_pair(mask->shape, 32, (layout){0}, &a, &b);
    for (int64_t i = 0; i < mask->count; i++) mask->value[i] = i % 30 < 14;
    array_store(mask);
    const subject s = lncc_subject(WITH_BOTH, a, b, mask, &options);
    check_lncc(&s);
    const double *clean[] = {copy_values(s.array[PAIR_VALUE]), copy_values(s.array[PAIR_D_A]),
                             copy_values(s.array[PAIR_D_B])};
    for (int64_t i = 0; i < mask->count; i++)
        if (i % 30 >= 16) (i % 2 ? a : b)->value[i] = random_real(-3e38, 3e38);
    array_store(a);
    array_store(b);
    check_lncc(&s);
    if (target.is_cuda) return; /* it then counts each box's voxels, which rounds differently */
    for (int i = PAIR_VALUE; i <= PAIR_D_B; i++)
        expect_values(s.array[i], clean[i - PAIR_VALUE], 0);
}

/* A boundary that repeats a hole leaves it out again, but a zero beyond one still counts. */
TARGET_TEST(holes_on_the_faces) {
    for (int bound = 0; bound < BOUNDS; bound++) {
        release_arrays();
        const ff_similarity_options options = lncc_options(3, 5, bound);
        array *a, *b, *mask = array_new(SHAPE(4, 5, 6, 1), 32, (layout){0});
        random_pair(mask->shape, 32, (layout){0}, &a, &b);
        for (int64_t i = 0; i < mask->count; i++) {
            mask->value[i] = i % 7 != 0;
            if (i % 7 == 0) (i % 2 ? a : b)->value[i] = NAN;
        }
        array_store(a);
        array_store(b);
        array_store(mask);
        note("bound %d", bound);
        const subject s = lncc_subject(WITH_BOTH, a, b, mask, &options);
        check_lncc(&s);
    }
}

TARGET_TEST(a_weight_of_all_zeros_gives_zeros) {
    const ff_similarity_options options = lncc_options(2, 3, FF_BOUND_ZERO);
    array *a, *b, *weight = array_new(SHAPE(5, 21, 1), 32, (layout){0});
    random_pair(weight->shape, 32, (layout){0}, &a, &b);
    array_fill(weight, 0);
    for (pair_outputs outputs = WITH_BOTH; outputs <= WITH_SYSTEM; outputs++) {
        const subject s = lncc_subject(outputs, a, b, weight, &options);
        expect_outputs(&s, 0);
        array_fill(a, NAN);
        expect_outputs(&s, 0);
    }
}

TARGET_TEST(a_bad_voxel_or_weight_makes_only_its_item_nan) {
    ff_similarity_options options = lncc_options(2, 3, FF_BOUND_DCT2);
    expect_bad_items_are_nan(lncc_subject, &options);
    options.eps_is_absolute = true;
    expect_bad_items_are_nan(lncc_subject, &options);
}

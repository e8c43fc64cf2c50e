/* Mutual information's use of threads and memory. */
#include "support/allocations.h"
#include "support/reference/mutual_information.h"

static subject on_pair(shape s, pair_outputs outputs, const ff_similarity_options *options) {
    array *a, *b;
    random_pair(s, 32, (layout){0}, &a, &b);
    return mi_subject(outputs, a, b, mapped(a, 1, 1), options);
}

CPU_TEST(the_same_bits_on_any_threads) {
    const ff_similarity_options volume = mi_options(3, 32), plane = mi_options(2, 20);
    const subject subjects[] = {on_pair(SHAPE(50, 60, 20, 1), WITH_BOTH, &volume),
                                on_pair(SHAPE(100, 200, 3), WITH_SYSTEM, &plane),
                                on_pair(SHAPE(2, 5, 6, 150), WITH_SYSTEM, &plane),
                                on_pair(SHAPE(300, 5, 6, 1), WITH_D_B, &plane)};
    for (int i = 0; i < LENGTH(subjects); i++) expect_same_bits_on_any_threads(&subjects[i]);
}

TEST(threads_are_used) {
    const ff_similarity_options options = mi_options(3, 32);
    const subject s = on_pair(SHAPE(40, 30, 30, 1), WITH_D_B, &options);
    expect_threads_are_used(&s);
}

TARGET_TEST(a_failed_allocation_writes_nothing) {
    const ff_similarity_options options = mi_options(2, 8);
    const subject s = on_pair(SHAPE(2, 3, 6, 7, 2), WITH_BOTH, &options);
    expect_allocation_failures_are_clean(&s);
}

/* The images are one voxel, repeated by strides of 0. */
TEST(the_workspace_does_not_grow_with_the_images) {
    const ff_similarity_options options = mi_options(2, 32);
    const subject s = on_pair(SHAPE(1, 1, 1), VALUE_ONLY, &options);
    DLTensor image = s.array[PAIR_A]->tensor;
    image.shape = (int64_t[]){4000, 4000, 1};
    image.strides = (int64_t[]){0, 0, 0};
    EXPECT_OK(ff_context_set_threads(target.ctx, 2));
    track_allocations(NO_FAILURE);
    EXPECT_OK(ff_mutual_information(target.ctx, &s.array[PAIR_VALUE]->tensor, NULL, NULL, &image,
                                    &image, NULL, &options));
    ck_assert_uint_lt(allocations.peak_bytes, 1300000);
    expect_all_released();
}

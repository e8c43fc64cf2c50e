/* Mutual information against the reference, on seeded random problems. */
#include "support/reference/mutual_information.h"

/* A run of one value in each image, at an end of its range or within it. */
static void add_backgrounds(array *a, array *b) {
    for (int image = 0; image < 2; image++) {
        array *x = image == 0 ? a : b;
        const double level = LIST(-4, 0, 4)[random_int(0, 2)];
        for (int64_t i = x->count / random_int(4, 9); i < x->count * 3 / 4; i++)
            x->value[i] = level;
        array_store(x);
    }
}

/* Ranges are in quarters, so that rounding them to float32 clamps the same voxels. */
static void check_random(shape batch, shape grid, int channels, int bins) {
    ff_similarity_options options = mi_options(grid.rank, bins);
    options.normalised = one_in(2);
    for (int image = 0; image < 2; image++)
        if (one_in(3))
            set_range(&options, image, random_int(-16, -1) / 4.0, random_int(0, 16) / 4.0);
    const int bits = random_bits();
    const bool is_dense = one_in(2);
    array *a, *b;
    random_pair(join(join(batch, grid), SHAPE(channels)), bits,
                is_dense ? (layout){0} : random_layout(), &a, &b);
    if (one_in(4)) b = random_array(join(grid, SHAPE(channels)), bits, random_layout());
    if (one_in(2)) add_backgrounds(a, b);
    const pair_outputs outputs = one_in(4) ? WITH_SYSTEM : random_int(0, PAIR_OUTPUTS - 1);
    subject s = mi_subject(outputs, a, b, random_weight(a, b, grid.rank), &options);
    for (int i = PAIR_D_A; i <= PAIR_D_B && is_dense; i++)
        if (s.array[i]) s.array[i] = random_array(s.array[i]->shape, bits, (layout){0});
    note("%d-D %d x %d x %d, %d channels, %d bins, outputs %d, float%d", grid.rank,
         (int)grid.size[0], (int)grid.size[1], (int)grid.size[2], channels, bins, outputs, bits);
    check_mi(&s);
    if (outputs == WITH_BOTH) check_mi_in_two_steps(&s);
    release_arrays();
}

TARGET_TEST(small_images_with_any_options) {
    for (int trial = 0; trial < trials(200); trial++) {
        const int ndim = random_int(1, 3);
        shape grid = {.rank = ndim}, batch = {random_int(0, 2), {random_int(1, 2), 2}};
        for (int d = 0; d < ndim; d++) grid.size[d] = random_int(1, (int[]){600, 34, 9}[ndim - 1]);
        check_random(batch, grid, one_in(3) ? random_int(2, 3) : 1, random_int(FF_MIN_BINS, 36));
    }
}

TARGET_TEST(images_of_several_parts) {
    const shape grids[] = {SHAPE(9000), SHAPE(30, 301), SHAPE(3000, 3), SHAPE(17, 16, 32)};
    for (int trial = 0; trial < trials(8); trial++)
        check_random((shape){0}, grids[trial % LENGTH(grids)], random_int(1, 2), 16);
}

/* CUDA counts in global memory from 65 bins in float64, and from 79 in float32. */
TARGET_TEST(many_bins) {
    const int bins[] = {64, 65, 78, 79, FF_MAX_BINS};
    for (int i = 0; i < LENGTH(bins); i++) check_random((shape){0}, SHAPE(20, 50), 1, bins[i]);
}

/* With this many bins, the CPU holds one histogram a thread. */
TARGET_TEST(more_items_and_channels_than_one_wave_holds) {
    EXPECT_OK(ff_context_set_threads(target.ctx, 2));
    const ff_similarity_options options = mi_options(1, 128);
    array *a, *b;
    random_pair(SHAPE(2, 2, 9, 3), 32, (layout){.arrangement = FORTRAN_ORDER}, &a, &b);
    const subject s = mi_subject(WITH_BOTH, a, b, NULL, &options);
    check_mi(&s);
    check_mi_in_two_steps(&s);
    for (int trial = 0; trial < trials(4); trial++) {
        check_random(SHAPE(2), SHAPE(5, 6), 3, 128);
        check_random(SHAPE(scaled_size(37)), SHAPE(7), 3, 32);
    }
}

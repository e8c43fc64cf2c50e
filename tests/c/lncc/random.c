/* LNCC against the reference, on seeded random problems. */
#include "support/reference/lncc.h"

static void check_random(shape batch, shape grid, int channels, ff_similarity_options options) {
    const int bits = random_bits();
    const shape all = join(join(batch, grid), SHAPE(channels));
    array *a, *b;
    random_pair(all, bits, one_in(2) ? random_layout() : (layout){0}, &a, &b);
    if (one_in(4)) b = random_array(join(grid, SHAPE(channels)), bits, random_layout());
    const double offset = one_in(3) ? 100 : 0;
    for (int64_t i = 0; i < a->count; i++) a->value[i] += offset;
    array_store(a);
    options.eps_is_absolute = one_in(2);
    options.eps = one_in(2) ? 0 : 0.01;
    const pair_outputs outputs = random_int(0, PAIR_OUTPUTS - 1);
    array *weight = random_weight(a, b, grid.rank);
    note("%d-D %d x %d x %d, windows %d %d %d, bounds %d %d %d, outputs %d, float%d", grid.rank,
         (int)grid.size[0], (int)grid.size[1], (int)grid.size[2], options.window[0],
         options.window[1], options.window[2], options.bound[0], options.bound[1], options.bound[2],
         outputs, bits);
    const subject s = lncc_subject(outputs, a, b, weight, &options);
    check_lncc(&s);
    release_arrays();
}

TARGET_TEST(small_images_with_any_options) {
    for (int trial = 0; trial < trials(300); trial++) {
        const int ndim = random_int(1, 3);
        ff_similarity_options options = ff_similarity_options_make(ndim);
        shape grid = {.rank = ndim}, batch = {random_int(0, 2), {random_int(1, 2), 2}};
        for (int d = 0; d < ndim; d++) {
            grid.size[d] = random_int(1, (int[]){70, 20, 7}[ndim - 1]);
            options.window[d] = 2 * random_int(0, (int[]){40, 7, 3}[ndim - 1]) + 1;
            options.bound[d] = random_int(0, BOUNDS - 1);
        }
        check_random(batch, grid, one_in(3) ? random_int(2, 3) : 1, options);
    }
}

/* Each axis in turn is long enough for several blocks of its windows. Axes 1 and 2 then have
 * several tiles too. */
TARGET_TEST(long_axes_with_each_boundary) {
    for (int bound = 0; bound < BOUNDS; bound++) {
        for (int trial = 0; trial < trials(18); trial++) {
            const int ndim = one_in(3) ? 2 : 3, along = (trial + bound) % ndim;
            ff_similarity_options options = lncc_options(ndim, 3, random_int(0, BOUNDS - 1));
            shape grid = {ndim, {2, 2, 2}};
            options.window[along] = 2 * random_int(1, 6) + 1;
            options.bound[along] = bound;
            grid.size[ndim - 1] = random_int(12, 17);
            grid.size[along] = along == ndim - 1 ? random_int(380, 700)
                                                 : random_int(4, 22) * options.window[along];
            check_random((shape){0}, grid, 1, options);
        }
    }
}

TARGET_TEST(tiles_on_every_axis_at_once) {
    for (int trial = 0; trial < trials(3); trial++) {
        const ff_similarity_options options = lncc_options(3, 3, random_int(0, BOUNDS - 1));
        check_random((shape){0}, SHAPE(scaled_size(30), 50, 13), 1, options);
    }
    check_random((shape){0}, SHAPE(scaled_size(60), 400), 1, lncc_options(2, 3, FF_BOUND_DFT));
    check_random((shape){0}, SHAPE(scaled_size(20000)), 1, lncc_options(1, 9, FF_BOUND_DCT1));
}

TARGET_TEST(windows_many_times_as_long_as_the_axes) {
    for (int bound = 0; bound < BOUNDS; bound++) {
        check_random((shape){0}, SHAPE(2, 3, 2), 1, lncc_options(3, 15, bound));
        check_random((shape){0}, SHAPE(3, 4), 1, lncc_options(2, 41, bound));
    }
    check_random((shape){0}, SHAPE(9), 1, lncc_options(1, FF_MAX_WINDOW, FF_BOUND_DCT2));
}

/* On CUDA, the halos of these do not fit in shared memory. */
TARGET_TEST(long_windows_over_several_tiles) {
    ff_similarity_options options = lncc_options(2, 3, random_int(0, BOUNDS - 1));
    options.window[0] = 51;
    check_random((shape){0}, SHAPE(scaled_size(320), 33), 1, options);
    options.window[0] = 3, options.window[1] = 301;
    check_random((shape){0}, SHAPE(2, 700), 1, options);
}

TARGET_TEST(a_batch_of_several_rounds) {
    check_random(SHAPE(scaled_size(2500)), SHAPE(4), 2, lncc_options(1, 3, FF_BOUND_DCT2));
}

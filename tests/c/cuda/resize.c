/* resize's kernels, at the sizes where they switch code path. */
#include "support/reference/resize.h"
#include "support/allocations.h"

static void check(direction way, shape out, shape in, int bits, const ff_resizing *r) {
    release_arrays();
    const layout how = {.arrangement = one_in(3) ? CHANNEL_FIRST : C_ORDER};
    array *result = random_array(out, bits, how);
    expect_resized(way, result, random_array(in, bits, how), r);
}

/* The resize from n to m, and its transpose. */
static void check_both(shape n, shape m, const ff_resizing *r) {
    check(RESIZE, m, n, one_in(4) ? 64 : 32, r);
    check(RESTRICT, n, m, one_in(4) ? 64 : 32, r);
}

static ff_resizing antialiased(int ndim, int order) {
    ff_resizing r = ff_resizing_make(ndim, order, random_int(0, FF_BOUND_DFT));
    for (int d = 0; d < ndim; d++) r.antialias[d] = true;
    return r;
}

/* A tile has up to 128 x 8 x 32 rows and 16 channels, or 256 rows on the last axis alone. */
CUDA_TEST(resize_ends_on_either_side_of_a_tile) {
    for (int extra = -1; extra <= 1; extra++) {
        const shape pairs[][2] = {
            {SHAPE(60, 5, 17, 1), SHAPE(128 + extra, 8 + extra, 32 + extra, 1)},
            {SHAPE(5, 100, 1), SHAPE(8 + extra, 256 + extra, 1)},
            {SHAPE(3, 5, 16 + extra), SHAPE(4, 9, 16 + extra)}};
        for (int i = 0; i < LENGTH(pairs); i++) {
            const ff_resizing r = antialiased(pairs[i]->rank - 1, target.is_deterministic ? 0 : 3);
            check_both(pairs[i][0], pairs[i][1], &r);
        }
    }
}

/* Rows past a run of 32 taps, past the 64 of axis 0, and past a tile's room on each axis. */
CUDA_TEST(resize_takes_long_rows_in_chunks) {
    const shape pairs[][2] = {
        {SHAPE(31, 33, 1), SHAPE(2, 2, 1)},        {SHAPE(64, 3, 1), SHAPE(2, 3, 1)},
        {SHAPE(600, 4, 5, 1), SHAPE(11, 3, 5, 1)}, {SHAPE(2, 900, 12, 1), SHAPE(9, 2, 10, 1)},
        {SHAPE(3, 2, 2500, 2), SHAPE(2, 3, 2, 2)}, {SHAPE(40, 30, 35, 1), SHAPE(1, 1, 1, 1)}};
    for (int i = 0; i < LENGTH(pairs); i++) {
        const ff_resizing r = antialiased(pairs[i]->rank - 1, 1);
        check_both(pairs[i][target.is_deterministic], pairs[i][!target.is_deterministic], &r);
    }
}

/* The host sizes a restrict's rows as if the samples covered the field once. */
CUDA_TEST(restrict_takes_samples_far_past_the_ends) {
    const double scales[] = {0, 0.25, 1, 2.5}, shifts[] = {-70.25, 13.5};
    for (int bound = 0; bound < BOUNDS; bound++) {
        for (int i = 0; i < LENGTH(scales); i++) {
            ff_resizing r = ff_resizing_make(3, random_int(0, 3), bound);
            const int d = random_int(0, 2);
            r.anchor[d] = FF_ANCHOR_NONE;
            r.antialias[d] = one_in(2);
            r.scale[d] = scales[i];
            r.shift[d] = RANDOM_ITEM(shifts);
            shape n = SHAPE(2, 3, 2, 1), m = SHAPE(3, 2, 3, 1);
            n.size[d] = 40;
            m.size[d] = 150;
            check(RESTRICT, n, m, 32, &r);
        }
    }
}

/* Both calls have 50 samples, but only in the first is the larger array larger than that. */
CUDA_TEST(resize_keeps_totals_only_if_they_are_small) {
    ff_resizing r = antialiased(1, 2);
    r.anchor[0] = FF_ANCHOR_NONE;
    r.scale[0] = 1.5;
    for (int n = 51; n >= 50; n--) {
        track_allocations(NO_FAILURE);
        check(RESIZE, SHAPE(50, 1), SHAPE(n, 1), 32, &r);
        const int requests = allocations.requests;
        check(RESTRICT, SHAPE(n, 1), SHAPE(50, 1), 32, &r);
        ck_assert_int_eq(allocations.requests, requests);
        ck_assert_uint_eq(allocations.bytes, n > 50 ? 50 * sizeof(float) : 0);
        expect_all_released();
    }
}

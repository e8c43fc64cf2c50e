/* The filters on worked values, and on values that are not finite. */
#include <stdlib.h>

#include "support/reference/filter.h"

static void expect_line(filter_kind kind, const ff_filter_options *filter, int n, const double *in,
                        const double *expected) {
    for (int bits = 32; bits <= 64; bits += 32) {
        array *out = random_array(SHAPE(n, 1), bits, random_layout());
        const subject s = filter_subject(kind, out, array_of(SHAPE(n, 1), bits, in), filter);
        EXPECT_OK(s.call(target.ctx, &s));
        expect_values(out, expected, 8 * epsilon(bits));
    }
}

static ff_filter_options with_kernel(ff_bound bound, int length, const double *weights) {
    ff_filter_options filter = ff_filter_options_make(1, bound);
    filter.length[0] = length;
    filter.kernel[0] = weights;
    return filter;
}

/* The digits of each result are the five samples around it. */
TARGET_TEST(the_seven_boundaries) {
    static const double expected[BOUNDS][3] = {
        [FF_BOUND_ZERO] = {123, 1230, 12300},
        [FF_BOUND_REPLICATE] = {11123, 11233, 12333},
        [FF_BOUND_DCT1] = {32123, 21232, 12321},
        [FF_BOUND_DCT2] = {21123, 11233, 12332},
        [FF_BOUND_DST1] = {123 - 10000, 1230, 12300 - 3},
        [FF_BOUND_DST2] = {123 - 21000, 1230 - 10003, 12300 - 32},
        [FF_BOUND_DFT] = {23123, 31231, 12312}};
    for (int bound = 0; bound < BOUNDS; bound++) {
        const ff_filter_options filter = with_kernel(bound, 5, LIST(10000, 1000, 100, 10, 1));
        expect_line(CORRELATE, &filter, 3, LIST(1, 2, 3), expected[bound]);
    }
}

TARGET_TEST(an_even_window_starts_before_its_centre_and_an_origin_moves_it) {
    ff_filter_options filter = with_kernel(FF_BOUND_ZERO, 2, LIST(10, 1));
    expect_line(CORRELATE, &filter, 3, LIST(1, 2, 3), LIST(1, 12, 23));
    expect_line(BOX, &filter, 3, LIST(1, 2, 3), LIST(0.5, 1.5, 2.5));
    filter.origin[0] = -1;
    expect_line(CORRELATE, &filter, 3, LIST(1, 2, 3), LIST(12, 23, 30));
}

TARGET_TEST(a_gaussian_and_its_slope) {
    ff_filter_options filter = ff_filter_options_make(1, FF_BOUND_ZERO);
    filter.sigma[0] = filter.voxel_size[0] = 2;
    filter.truncate[0] = 1;
    const double centre = 1 / (1 + 2 * exp(-0.5)), side = exp(-0.5) * centre;
    expect_line(GAUSSIAN, &filter, 4, LIST(0, 1, 0, 0), LIST(side, centre, side, 0));
    filter.derivative[0] = 1;
    expect_line(GAUSSIAN, &filter, 4, LIST(0, 1, 0, 0), LIST(side / 2, 0, -side / 2, 0));
}

TARGET_TEST(a_weight_of_zero_does_not_spread_a_nan) {
    const ff_filter_options filter = with_kernel(FF_BOUND_REPLICATE, 3, LIST(-1, 0, 1));
    expect_line(CORRELATE, &filter, 5, LIST(1, 2, NAN, 7, 9), LIST(1, NAN, 5, NAN, 2));
}

TARGET_TEST(a_pair_of_weights_may_be_near_the_largest_float) {
    const ff_filter_options filter = with_kernel(FF_BOUND_ZERO, 3, LIST(0x3p126, 0, 0x3p126));
    expect_line(CORRELATE, &filter, 3, LIST(0x1p-120, 0, 0x1p-120), LIST(0, 384, 0));
}

TARGET_TEST(a_nan_fills_exactly_its_window) {
    enum { ROWS = 70, COLUMNS = 90, Y = 33, X = 47 };
    for (int trial = 0; trial < trials(24); trial++) {
        release_arrays();
        const filter_kind kind = trial % 2 ? BOX : GAUSSIAN;
        const int radius = random_int(1, 30);
        ff_filter_options filter = ff_filter_options_make(2, FF_BOUND_DCT2);
        for (int d = 0; d < 2; d++) {
            filter.length[d] = 2 * radius + 1;
            filter.sigma[d] = radius / 4.0;
        }
        array *in = random_array(SHAPE(ROWS, COLUMNS, 1), 32, (layout){0});
        array *out = random_array(in->shape, 32, (layout){0});
        in->value[Y * COLUMNS + X] = NAN;
        array_store(in);
        const subject s = filter_subject(kind, out, in, &filter);
        EXPECT_OK(s.call(target.ctx, &s));
        array_load(out);
        for (int i = 0; i < ROWS * COLUMNS; i++) {
            const bool is_reached =
                abs(i / COLUMNS - Y) <= radius && abs(i % COLUMNS - X) <= radius;
            EXPECT(!isnan(out->value[i]) != is_reached, "element %d is %g", i, out->value[i]);
        }
    }
}

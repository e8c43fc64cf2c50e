/* Long float32 sums in the filters. Equal terms round the same way, the worst case. */
#include "support/reference/filter.h"

static array *filled(shape s, double value) {
    array *field = array_new(s, 32, (layout){0});
    array_fill(field, value);
    return field;
}

/* Every result from `begin` on is 0.1. A tap loses at most 2^-24, in blocks of at most 64. */
static void expect_tenths(filter_kind kind, array *field, const ff_filter_options *filter,
                          int64_t begin) {
    array *out = filled(field->shape, 1);
    const subject s = filter_subject(kind, out, field, filter);
    EXPECT_OK(s.call(target.ctx, &s));
    array_load(out);
    for (int64_t i = begin; i < out->count; i++)
        EXPECT(fabs(out->value[i] / 0.1F - 1) <= 64 * 0x1p-24, "element %ld is %.9g", (long)i,
               out->value[i]);
}

TARGET_TEST(a_box_does_not_drift_or_remember_a_large_value) {
    static const int lengths[] = {3, 9, 31, 200};
    const int n = target.is_emulated ? 600 : 10000;
    for (int trial = 0; trial < 2 * LENGTH(lengths); trial++) {
        release_arrays();
        const int columns = trial % 2 ? 17 : 1;
        ff_filter_options filter = ff_filter_options_make(2, FF_BOUND_REPLICATE);
        filter.length[0] = lengths[trial / 2];
        array *field = filled(SHAPE(n, columns, 1), 0.1F);
        field->value[5 * columns] = 1e30;
        array_store(field);
        expect_tenths(BOX, field, &filter, (6 + filter.length[0] / 2) * columns);
    }
}

/* Some formats mark missing data with such values. */
TARGET_TEST(a_mean_of_values_near_the_largest_float_is_finite) {
    for (int trial = 0; trial < trials(64); trial++) {
        release_arrays();
        const filter_kind kind = trial % 2 ? BOX : GAUSSIAN;
        const int bits = one_in(3) ? 64 : 32;
        const double value = bits == 32 ? -3.4e38F : 1.79e308;
        ff_filter_options filter = ff_filter_options_make(3, FF_BOUND_DCT2);
        for (int d = 0; d < 3; d++) {
            const int radius = trial / 2 >> d & 1 ? random_int(1, one_in(2) ? 6 : 60) : 0;
            filter.length[d] = 2 * radius + 1;
            filter.sigma[d] = radius / 4.0;
        }
        const shape s = SHAPE(random_int(1, 12), random_int(1, 20), 70, random_int(1, 2));
        array *field = array_new(s, bits, random_layout()),
              *out = random_array(s, bits, (layout){0});
        array_fill(field, value);
        const subject call = filter_subject(kind, out, field, &filter);
        EXPECT_OK(call.call(target.ctx, &call));
        expect_values(out, field->value, fabs(value) * epsilon(bits) * 3 * 32);
    }
}

TARGET_TEST(long_kernels_keep_their_sums_along_and_across_rows) {
    for (int trial = 0; trial < 4; trial++) {
        release_arrays();
        const filter_kind kind = trial / 2 ? BOX : CORRELATE;
        const int n = target.is_emulated ? 200 : 1500, length = 2 * n - 1;
        double *weights = scratch(length, sizeof *weights);
        for (int t = 0; t < length; t++) weights[t] = 1.0 / length;
        ff_filter_options filter = ff_filter_options_make(2, FF_BOUND_REPLICATE);
        filter.length[0] = length;
        filter.kernel[0] = weights;
        expect_tenths(kind, filled(SHAPE(n, trial % 2 ? 16 : 1, 1), 0.1F), &filter, 0);
    }
}

/* Long float32 sums in resize and restrict. Equal terms round the same way, the worst case. */
#include "support/reference/resize.h"

static void expect_sum(direction way, shape out, shape in, const ff_resizing *r, double terms) {
    release_arrays();
    const layout how = {.arrangement = one_in(3) ? CHANNEL_FIRST : C_ORDER};
    array *values = array_new(in, 32, how), *sum = array_new(out, 32, how);
    array_fill(values, 0.1F);
    array_fill(sum, 1);
    const subject s = resize_subject(way, sum, values, r);
    EXPECT_OK(s.call(target.ctx, &s));
    array_load(sum);
    const double expected = terms * 0.1F + (r->mode == FF_MODE_ADD);
    for (int64_t i = 0; i < sum->count; i++)
        EXPECT(fabs(sum->value[i] - expected) <= 2e-6 * expected, "element %ld is %.9g, not %.9g",
               (long)i, sum->value[i], expected);
}

TARGET_TEST(any_long_axis_keeps_its_sum) {
    for (int d = 0; d < 3; d++) {
        shape in = SHAPE(2, 2, 2, 1);
        in.size[d] = target.is_emulated ? 20000 : 60000;
        ff_resizing r = ff_resizing_make(3, 0, FF_BOUND_DCT2);
        r.antialias[d] = true;
        expect_sum(RESIZE, SHAPE(1, 1, 1, 1), in, &r, 1);
        r.mode = d % 2 ? FF_MODE_ADD : FF_MODE_SET;
        expect_sum(RESTRICT, SHAPE(1, 1, 1, 1), in, &r, (double)volume(&in));
    }
}

/* Arrays this wide take the SIMD leaf. */
TARGET_TEST(long_rows_and_columns_keep_their_sums) {
    const int n = target.is_emulated ? 2000 : 30000;
    const ff_resizing r = ff_resizing_make(2, 0, FF_BOUND_DCT2);
    expect_sum(RESTRICT, SHAPE(1, 19, 1), SHAPE(n, 19, 1), &r, n);
    expect_sum(RESTRICT, SHAPE(9, 5, 1), SHAPE(9, n / 10 * 5, 1), &r, 0.1 * n);
}

/* The samples past the end all add into one column, among many that have few. */
TARGET_TEST(one_crowded_column_keeps_its_sum) {
    enum { ROWS = 8, COLUMNS = 64, SAMPLES = 3000 };
    ff_resizing r = ff_resizing_make(1, 0, FF_BOUND_REPLICATE);
    r.anchor[0] = FF_ANCHOR_NONE;
    array *values = array_new(SHAPE(ROWS, SAMPLES, 1), 32, (layout){0});
    array *sum = random_array(SHAPE(ROWS, COLUMNS, 1), 32, (layout){0});
    array_fill(values, 0.1F);
    EXPECT_OK(ff_restrict(target.ctx, &sum->tensor, &values->tensor, &r));
    array_load(sum);
    ck_assert_double_eq_tol(sum->value[COLUMNS - 1] / (SAMPLES - COLUMNS + 1), 0.1F, 2e-7);
}

TARGET_TEST(a_long_batch_keeps_its_sum) {
    ff_resizing r = ff_resizing_make(1, 0, FF_BOUND_DCT2);
    expect_sum(RESTRICT, SHAPE(2, 3), SHAPE(5000, 4, 3), &r, 2 * 5000);
    r.mode = FF_MODE_ADD;
    expect_sum(RESTRICT, SHAPE(2, 1, 1, 2, 1), SHAPE(30, 2, 20, 3, 2, 1), &r, 30 * 20 * 3);
}

TARGET_TEST(a_long_batch_is_summed_as_defined) {
    for (int trial = 0; trial < trials(12); trial++) {
        release_arrays();
        const ff_resizing r = random_resizing(2);
        array *out = random_array(SHAPE(2, 1, 3, 2, 2), 32, random_layout());
        const shape in = SHAPE(random_int(1, 20), 2, random_int(15, 20), 2, 3, 2);
        expect_resized(RESTRICT, out, random_array(in, 32, random_layout()), &r);
    }
}

TARGET_TEST(an_infinity_stays_one_in_a_long_sum) {
    const ff_resizing r = ff_resizing_make(2, 0, FF_BOUND_DCT2);
    array *values = array_new(SHAPE(200, 200, 1), 32, (layout){0});
    array *sum = random_array(SHAPE(1, 1, 1), 32, (layout){0});
    values->value[0] = INFINITY;
    array_store(values);
    EXPECT_OK(ff_restrict(target.ctx, &sum->tensor, &values->tensor, &r));
    array_load(sum);
    EXPECT(sum->value[0] == INFINITY, "the sum is %g", sum->value[0]);
}

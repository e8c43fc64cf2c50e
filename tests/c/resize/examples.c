/* resize and restrict on worked values, and on cases that other tools get wrong. */
#include "support/reference/resize.h"

static ff_resizing anchored(int order, ff_bound bound, ff_anchor anchor, bool antialias) {
    ff_resizing r = ff_resizing_make(1, order, bound);
    r.anchor[0] = anchor;
    r.antialias[0] = antialias;
    return r;
}

static ff_resizing scaled(int order, ff_bound bound, double scale, double shift) {
    ff_resizing r = anchored(order, bound, FF_ANCHOR_NONE, false);
    r.scale[0] = scale;
    r.shift[0] = shift;
    return r;
}

static void expect_line(direction way, ff_resizing r, int from, const double *in, int to,
                        const double *expected) {
    for (int bits = 32; bits <= 64; bits += 32) {
        array *out = random_array(SHAPE(to, 1), bits, random_layout());
        const subject s = resize_subject(way, out, array_of(SHAPE(from, 1), bits, in), &r);
        EXPECT_OK(s.call(target.ctx, &s));
        expect_values(out, expected, 8 * epsilon(bits));
    }
}

TARGET_TEST(the_four_anchors) {
    static const double expected[][6] = {{1, 1.25, 1.75, 2.5, 3.5, 4},
                                         {1, 1.4, 1.8, 2.4, 3.2, 4},
                                         {1, 1.5, 2, 3, 4, 4},
                                         {1, 1, 1.5, 2, 3, 4}};
    for (int anchor = 0; anchor < FF_ANCHOR_NONE; anchor++)
        expect_line(RESIZE, anchored(1, FF_BOUND_REPLICATE, anchor, false), 3, LIST(1, 2, 4), 6,
                    expected[anchor]);
}

TARGET_TEST(antialiasing) {
    const ff_resizing replicate = anchored(1, FF_BOUND_REPLICATE, FF_ANCHOR_EDGES, true);
    expect_line(RESIZE, replicate, 9, LIST(9, 0, 0, 9, 0, 0, 9, 0, 0), 3, LIST(3.375, 3, 2.25));
    expect_line(RESTRICT, replicate, 2, LIST(7, 0), 4, LIST(3, 3, 1, 0));
    expect_line(RESTRICT, anchored(1, FF_BOUND_DCT2, FF_ANCHOR_EDGES, true), 2, LIST(8, 0), 4,
                LIST(4, 3, 1, 0));
    expect_line(RESIZE, anchored(0, FF_BOUND_ZERO, FF_ANCHOR_EDGES, true), 4, LIST(1, 2, 4, 8), 2,
                LIST(1.5, 6));
}

TARGET_TEST(restrict_is_not_normalised) {
    const double *ones = LIST(1, 1, 1, 1, 1, 1);
    expect_line(RESTRICT, anchored(1, FF_BOUND_DCT2, FF_ANCHOR_EDGES, false), 6, ones, 3,
                LIST(2, 2, 2));
    expect_line(RESTRICT, anchored(1, FF_BOUND_DCT2, FF_ANCHOR_CENTERS, false), 5, ones, 3,
                LIST(1.5, 2, 1.5));
}

/* Sample j lies at 7 j / 6 + 1 / 12 or at 7 j / 6, which floats cannot hold. */
TARGET_TEST(order_0_rounds_exact_ties_up) {
    const double *ramp = LIST(0, 1, 2, 3, 4, 5, 6);
    expect_line(RESIZE, anchored(0, FF_BOUND_DCT2, FF_ANCHOR_FIRST, false), 7, ramp, 6,
                LIST(0, 1, 2, 4, 5, 6));
    expect_line(RESIZE, anchored(0, FF_BOUND_DCT2, FF_ANCHOR_EDGES, false), 6, ramp, 3,
                LIST(1, 3, 5));
    expect_line(RESIZE, scaled(0, FF_BOUND_ZERO, 0, 0.5 - 0x1p-54), 2, LIST(3, 5), 1, LIST(3));
}

TARGET_TEST(shifts_of_any_size) {
    const double *f = LIST(1, 2, 4);
    expect_line(RESIZE, scaled(3, FF_BOUND_ZERO, 1, 1e30), 3, f, 2, LIST(0, 0));
    expect_line(RESIZE, scaled(3, FF_BOUND_REPLICATE, 1, 1e300), 3, f, 2, LIST(4, 4));
    expect_line(RESIZE, scaled(1, FF_BOUND_DFT, 1, 3e9 + 0.5), 3, f, 3, LIST(1.5, 3, 2.5));
    expect_line(RESTRICT, scaled(1, FF_BOUND_REPLICATE, 1, -1e30), 3, f, 2, LIST(7, 0));
    ff_resizing beyond = scaled(1, FF_BOUND_REPLICATE, 2, -1e9);
    beyond.antialias[0] = true;
    expect_line(RESIZE, beyond, 3, f, 2, LIST(1, 1));
}

TARGET_TEST(a_tap_that_is_zero_takes_no_nan) {
    expect_line(RESIZE, scaled(1, FF_BOUND_ZERO, 1, -3.5), 2, LIST(NAN, NAN), 2, LIST(0, 0));
    expect_line(RESIZE, scaled(0, FF_BOUND_DST1, 3, -1), 2, LIST(NAN, NAN), 2, LIST(0, 0));
    expect_line(RESTRICT, scaled(1, FF_BOUND_ZERO, 4, -3.5), 2, LIST(NAN, 2), 3, LIST(1, 1, 0));
}

TARGET_TEST(compact_results_are_rounded_and_saturated) {
    const ff_resizing r = ff_resizing_make(1, 1, FF_BOUND_DCT2);
    const array *in = array_of(SHAPE(6, 1), 32, LIST(-3, 0.5, 1.5, 300, NAN, INFINITY));
    array *out = random_array(SHAPE(6, 1), UINT8, random_layout());
    EXPECT_OK(ff_resize(target.ctx, &out->tensor, &in->tensor, &r));
    expect_values(out, LIST(0, 0, 2, 255, 0, 255), 0);
}

/* Every bit counts here, and the test arrays' float64 values do not hold 64. */
TARGET_TEST(order_0_copies_all_64_bits) {
    const uint64_t ids[] = {UINT64_MAX, 614454277, (UINT64_C(1) << 53) + 1};
    uint64_t got[6] = {0};
    DLTensor in =
        ff_tensor_make(target_block(sizeof ids, true), dtype_of(UINT64), 2, (int64_t[]){3, 1});
    DLTensor out =
        ff_tensor_make(target_block(sizeof got, true), dtype_of(UINT64), 2, (int64_t[]){6, 1});
    in.device = out.device = target.device;
    copy_to_target(in.data, ids, sizeof ids);
    const ff_resizing r = ff_resizing_make(1, 0, FF_BOUND_REPLICATE);
    EXPECT_OK(ff_resize(target.ctx, &out, &in, &r));
    copy_from_target(got, out.data, sizeof got);
    for (int j = 0; j < LENGTH(got); j++) ck_assert_uint_eq(got[j], ids[j / 2]);
}

/* A float32 sum that took these one by one would drift by far more. */
TARGET_TEST(a_long_axis_to_one_sample_is_its_mean) {
    const ff_resizing r = anchored(0, FF_BOUND_DCT2, FF_ANCHOR_EDGES, true);
    for (int channels = 1; channels <= 16; channels *= 16) {
        const int n = target.is_emulated ? 1000 : 300000 / channels;
        array *in = array_new(SHAPE(n, channels), 32, random_layout());
        array *out = random_array(SHAPE(1, channels), 32, random_layout());
        array_fill(in, 1);
        EXPECT_OK(ff_resize(target.ctx, &out->tensor, &in->tensor, &r));
        expect_values(out, in->value, sqrt(n) * epsilon(32));
    }
}

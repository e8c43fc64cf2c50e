/* resize and restrict refuse bad arguments with a status and their name, and write nothing. */
#include "support/reference/resize.h"

static subject between(direction way, shape out, int out_bits, shape in, int in_bits,
                       const ff_resizing *r) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    array *result = random_array(out, out_bits, how);
    return resize_subject(way, result, random_array(in, in_bits, how), r);
}

static subject on_squares(direction way, const ff_resizing *r) {
    return between(way, SHAPE(4, 4, 2), 64, SHAPE(5, 5, 2), 64, r);
}

TARGET_TEST(malformed_overlapping_and_missing_arguments) {
    const ff_resizing r = ff_resizing_make(2, 3, FF_BOUND_DCT2);
    for (direction way = RESIZE; way <= RESTRICT; way++) {
        subject s = on_squares(way, &r);
        expect_malformed_tensors_are_refused(&s);
        expect_overlaps_are_refused(&s);
        s.options = NULL;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "resizing is NULL");
    }
    const DLTensor *tensor = &on_squares(RESIZE, &r).array[0]->tensor;
    EXPECT_FAILURE(ff_resize(target.ctx, NULL, tensor, &r), FF_ERROR_ARGUMENT, "out is NULL");
    EXPECT_FAILURE(ff_restrict(target.ctx, tensor, NULL, &r), FF_ERROR_ARGUMENT, "values is NULL");
}

TARGET_TEST(options_out_of_range) {
    ff_resizing r;
    const struct {
        int32_t *option, value;
        const char *words;
    } flaws[] = {
        {&r.ndim, 0, "resizing.ndim is 0"},           {&r.ndim, 4, "resizing.ndim is 4"},
        {&r.mode, -1, "resizing.mode is -1"},         {&r.mode, 3, "resizing.mode is 3"},
        {&r.order[1], 8, "resizing.order[1] is 8"},   {&r.bound[1], -1, "resizing.bound[1] is -1"},
        {&r.anchor[1], 5, "resizing.anchor[1] is 5"}, {&r.anchor[0], -1, "resizing.anchor[0]"}};
    for (int i = 0; i < 2 * LENGTH(flaws); i++) {
        r = ff_resizing_make(2, 3, FF_BOUND_DCT2);
        *flaws[i / 2].option = flaws[i / 2].value;
        const subject s = on_squares(i % 2, &r);
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, flaws[i / 2].words);
    }
}

TARGET_TEST(bad_scales_and_shifts) {
    const struct {
        double scale, shift;
        const char *words;
    } flaws[] = {{-1, 0, "resizing.scale[1] is -1"},           {NAN, 0, "resizing.scale[1]"},
                 {INFINITY, 0, "resizing.scale[1] is inf"},    {1, NAN, "resizing.shift[1]"},
                 {1, -INFINITY, "shift[1] is -inf"},           {1e308, 0, "past the limit"},
                 {1e4, 0, "scale[1] is 10000, past the limit"}};
    for (int i = 0; i < 2 * LENGTH(flaws); i++) {
        ff_resizing r = ff_resizing_make(2, 1, FF_BOUND_DCT2);
        r.anchor[1] = FF_ANCHOR_NONE;
        r.antialias[1] = one_in(2);
        r.scale[1] = flaws[i / 2].scale;
        r.shift[1] = flaws[i / 2].shift;
        const subject s = on_squares(i % 2, &r);
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, flaws[i / 2].words);
    }
}

TARGET_TEST(shapes_that_do_not_fit) {
    const ff_resizing r = ff_resizing_make(1, 1, FF_BOUND_DCT2);
    const struct {
        shape out, in;
        const char *words;
    } flaws[] = {{SHAPE(4), SHAPE(3, 1), "out: shape is (4), expected (*batch, *spatial"},
                 {SHAPE(0, 1), SHAPE(3, 1), "out: shape is (0, 1), expected no spatial axis"},
                 {SHAPE(3, 1), SHAPE(0, 1), "shape is (0, 1), expected no spatial axis"},
                 {SHAPE(4, 2), SHAPE(3, 1), "channels are not"},
                 {SHAPE(2, 4, 1), SHAPE(3, 3, 1), "batch axes do not broadcast"}};
    for (int i = 0; i < 2 * LENGTH(flaws); i++) {
        const subject s = between(i % 2, flaws[i / 2].out, 32, flaws[i / 2].in, 32, &r);
        EXPECT_REFUSAL(s, FF_ERROR_SHAPE, flaws[i / 2].words);
    }
    subject s = between(RESIZE, SHAPE(4, 1), 32, SHAPE(2, 3, 1), 32, &r);
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "batch axes do not hold all those of field");
    s = between(RESIZE, SHAPE(8192, 1), 32, SHAPE(1, 1), 32, &r);
    s.array[0]->tensor.shape[0] = FF_MAX_ELEMENTS;
    s.array[0]->tensor.strides[0] = 0;
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "past the limit of 2^60");
}

TARGET_TEST(types_that_do_not_fit) {
    const struct {
        direction way;
        int out, in, order, bound;
        const char *words;
    } flaws[] = {{RESIZE, 64, 32, 1, FF_BOUND_DCT2, "out: type is float64"},
                 {RESIZE, 32, 64, 1, FF_BOUND_DCT2, "out: type is float32"},
                 {RESIZE, INT32, INT32, 1, FF_BOUND_DCT2, "int32, which can only be copied"},
                 {RESIZE, INT64, INT64, 0, FF_BOUND_DST2, "int64, which can only be copied"},
                 {RESIZE, INT64, INT32, 0, FF_BOUND_DCT2, "out: type is int64, expected int32"},
                 {RESTRICT, 32, UINT8, 0, FF_BOUND_DCT2, "values: type is uint8"},
                 {RESTRICT, 64, 32, 1, FF_BOUND_DCT2, "out: type is float64, expected float32"}};
    for (int i = 0; i < LENGTH(flaws); i++) {
        const ff_resizing r = ff_resizing_make(1, flaws[i].order, flaws[i].bound);
        const subject s =
            between(flaws[i].way, SHAPE(3, 1), flaws[i].out, SHAPE(5, 1), flaws[i].in, &r);
        EXPECT_REFUSAL(s, FF_ERROR_DTYPE, flaws[i].words);
    }
    ff_resizing r = ff_resizing_make(1, 0, FF_BOUND_DCT2);
    r.antialias[0] = true;
    const subject s = between(RESIZE, SHAPE(3, 1), INT32, SHAPE(5, 1), INT32, &r);
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "can only be copied");
}

/* splinc refuses bad arguments with a status and their name, and writes nothing. */
#include "support/reference/splinc.h"

static array *square(int bits) {
    return random_array(SHAPE(4, 4, 2), bits, (layout){.arrangement = FORTRAN_ORDER});
}

static subject on_squares(const ff_prefilter *prefilter) {
    array *out = square(64);
    return prefilter_subject(out, square(64), prefilter);
}

TARGET_TEST(malformed_and_overlapping_tensors) {
    const ff_prefilter prefilter = ff_prefilter_make(2, 3, FF_BOUND_DCT2);
    const subject s = on_squares(&prefilter);
    expect_malformed_tensors_are_refused(&s);
    expect_overlaps_are_refused(&s);
}

TARGET_TEST(missing_arguments) {
    const ff_prefilter prefilter = ff_prefilter_make(2, 3, FF_BOUND_DCT2);
    const array *a = square(64);
    EXPECT_FAILURE(ff_spline_coeff(target.ctx, NULL, &a->tensor, &prefilter), FF_ERROR_ARGUMENT,
                   "out is NULL");
    EXPECT_FAILURE(ff_spline_coeff(target.ctx, &a->tensor, NULL, &prefilter), FF_ERROR_ARGUMENT,
                   "field is NULL");
    EXPECT_FAILURE(ff_spline_coeff(target.ctx, &a->tensor, &a->tensor, NULL), FF_ERROR_ARGUMENT,
                   "prefilter is NULL");
    expect_untouched(a);
}

/* The bad option is on the last axis that is filtered, so the first must not have been written. */
TARGET_TEST(options_out_of_range) {
    ff_prefilter p;
    const struct {
        int32_t *option, value;
        ff_status status;
        const char *words;
    } flaws[] = {
        {&p.ndim, -1, FF_ERROR_ARGUMENT, "prefilter.ndim is -1"},
        {&p.ndim, FF_MAX_CHOSEN_AXES + 1, FF_ERROR_ARGUMENT, "prefilter.ndim is 9"},
        {&p.order[1], -1, FF_ERROR_ARGUMENT, "prefilter.order[1] is -1"},
        {&p.order[1], FF_MAX_ORDER + 1, FF_ERROR_ARGUMENT, "prefilter.order[1] is 8"},
        {&p.bound[1], -1, FF_ERROR_ARGUMENT, "prefilter.bound[1] is -1"},
        {&p.bound[1], BOUNDS, FF_ERROR_ARGUMENT, "prefilter.bound[1] is 7"},
        {&p.axis[1], 3, FF_ERROR_SHAPE, "prefilter.axis[1] is 3"},
        {&p.axis[1], -4, FF_ERROR_SHAPE, "prefilter.axis[1] is -4"},
        {&p.axis[1], INT32_MIN, FF_ERROR_SHAPE, "prefilter.axis[1]"},
        {&p.axis[1], 0, FF_ERROR_ARGUMENT, "prefilter.axis[1] repeats axis[0]"},
    };
    for (int i = 0; i < LENGTH(flaws); i++) {
        p = ff_prefilter_make(2, 3, FF_BOUND_DCT2);
        *flaws[i].option = flaws[i].value;
        const subject s = on_squares(&p);
        EXPECT_REFUSAL(s, flaws[i].status, flaws[i].words);
    }
}

TARGET_TEST(an_output_unlike_the_field) {
    const ff_prefilter prefilter = ff_prefilter_make(1, 3, FF_BOUND_DCT2);
    array *field = square(64);
    subject s = prefilter_subject(square(32), field, &prefilter);
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "out: type is float32, expected float64");
    s = prefilter_subject(random_array(SHAPE(4, 3, 2), 64, random_layout()), field, &prefilter);
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "out: shape is (4, 3, 2), expected (4, 4, 2)");
    s = prefilter_subject(random_array(SHAPE(4, 2), 64, random_layout()), field, &prefilter);
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "out: shape is (4, 2)");
}

TARGET_TEST(in_place_with_other_strides) {
    const ff_prefilter prefilter = ff_prefilter_make(2, 3, FF_BOUND_DCT2);
    array *field = square(64), transposed = *field;
    transposed.tensor.strides = (int64_t[]){4, 1, 16};
    const subject s = prefilter_subject(&transposed, field, &prefilter);
    EXPECT_REFUSAL(s, FF_ERROR_OVERLAP, "out overlaps field");
}

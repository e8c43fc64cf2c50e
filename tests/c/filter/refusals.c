/* The filters refuse bad arguments with a status and their name, and write nothing. */
#include "support/reference/filter.h"

static array *square(int bits) {
    return random_array(SHAPE(4, 4, 2), bits, (layout){.arrangement = FORTRAN_ORDER});
}

/* Valid for each function. */
static ff_filter_options valid_options(void) {
    static const double weights[] = {1, 2, 3, 4};
    ff_filter_options filter = ff_filter_options_make(2, FF_BOUND_DCT2);
    for (int d = 0; d < 2; d++) {
        filter.kernel[d] = weights;
        filter.length[d] = LENGTH(weights);
        filter.sigma[d] = 1;
    }
    return filter;
}

static subject on_squares(filter_kind kind, const ff_filter_options *filter) {
    array *out = square(32);
    return filter_subject(kind, out, square(32), filter);
}

TARGET_TEST(malformed_missing_and_overlapping_arguments) {
    const ff_filter_options filter = valid_options();
    for (filter_kind kind = 0; kind < FILTERS; kind++) {
        subject s = on_squares(kind, &filter);
        expect_malformed_tensors_are_refused(&s);
        expect_overlaps_are_refused(&s);
        s.options = NULL;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "filter is NULL");
        s = filter_subject(kind, s.array[0], s.array[0], &filter);
        EXPECT_REFUSAL(s, FF_ERROR_OVERLAP, "out overlaps field");
    }
}

#define EXPECT_FLAW(kind, change, words)             \
    do {                                             \
        ff_filter_options f = valid_options();       \
        change;                                      \
        const subject s = on_squares(kind, &f);      \
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, words); \
    } while (0)

TARGET_TEST(bad_dimensions_and_boundaries) {
    for (filter_kind kind = 0; kind < FILTERS; kind++) {
        EXPECT_FLAW(kind, f.ndim = 0, "filter.ndim is 0");
        EXPECT_FLAW(kind, f.ndim = 4, "filter.ndim is 4");
        EXPECT_FLAW(kind, f.bound[1] = BOUNDS, "filter.bound[1] is 7");
    }
}

TARGET_TEST(bad_kernels_and_boxes) {
    const double *holed = LIST(1, 2, NAN, 4), *huge = LIST(1, 1e39, 1, 1);
    for (filter_kind kind = CORRELATE; kind <= BOX; kind += BOX) {
        EXPECT_FLAW(kind, f.length[1] = 0, "filter.length[1] is 0");
        EXPECT_FLAW(kind, f.length[1] = INT64_MAX, "filter.length[1] is 9223372036854775807");
        EXPECT_FLAW(kind, f.origin[1] = 2, "filter.origin[1] is 2, expected -2 to 1");
        EXPECT_FLAW(kind, f.origin[1] = -3, "filter.origin[1] is -3");
    }
    EXPECT_FLAW(CORRELATE, f.length[1] = FF_MAX_KERNEL_LENGTH + 1, "expected 1 to 16777216");
    EXPECT_FLAW(CORRELATE, f.kernel[1] = holed, "filter.kernel[1][2] is nan");
    EXPECT_FLAW(CORRELATE, f.kernel[1] = huge, "not finite in float32");
}

TARGET_TEST(bad_gaussians) {
    EXPECT_FLAW(GAUSSIAN, f.sigma[1] = -1, "filter.sigma[1] is -1");
    EXPECT_FLAW(GAUSSIAN, f.sigma[1] = NAN, "filter.sigma[1] is nan");
    EXPECT_FLAW(GAUSSIAN, f.sigma[1] = 1e7, "past the limit of 2^24");
    EXPECT_FLAW(GAUSSIAN, f.voxel_size[1] = 1e-320, "past the limit of 2^24");
    EXPECT_FLAW(GAUSSIAN, f.voxel_size[1] = 0, "filter.voxel_size[1] is 0");
    EXPECT_FLAW(GAUSSIAN, f.truncate[1] = INFINITY, "filter.truncate[1] is inf");
    EXPECT_FLAW(GAUSSIAN, f.derivative[1] = -1, "filter.derivative[1] is -1");
    EXPECT_FLAW(GAUSSIAN, f.derivative[1] = 33, "filter.derivative[1] is 33");
    EXPECT_FLAW(GAUSSIAN, (f.derivative[1] = 1, f.sigma[1] = 0), "too small for a derivative");
    EXPECT_FLAW(GAUSSIAN, (f.derivative[1] = 2, f.sigma[1] = 0.1), "too small for a derivative");
}

TARGET_TEST(shapes_and_types_that_do_not_fit) {
    ff_filter_options filter = valid_options();
    array *field = square(32), *wide = square(INT32);
    subject s = filter_subject(BOX, square(64), field, &filter);
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "out: type is float64, expected float32 or a compact type");
    s = filter_subject(BOX, square(INT32), wide, &filter);
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "field: type is int32, expected float32, float64 or a");
    s = filter_subject(BOX, random_array(SHAPE(4, 3, 2), 32, random_layout()), field, &filter);
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "out: shape is (4, 3, 2)");
    filter.ndim = 3;
    s = on_squares(BOX, &filter);
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "field: shape is (4, 4, 2)");
}

/* ff_smooth_image: a Gaussian around missing values. */
#include "support/reference/warp.h"
#include "support/subject.h"

static ff_status call_smooth(ff_context *ctx, const subject *s) {
    return ff_smooth_image(ctx, tensor_of(s->array[1]), tensor_of(s->array[0]), s->options);
}

static subject smoothing(array *image, int out_bits, const ff_filter_options *filter) {
    array *out = random_array(image->shape, out_bits, random_layout());
    return (subject){call_smooth, filter, {image, out}, {"image", "out"}, 1};
}

static array *smoothed(array *image, int out_bits, const ff_filter_options *filter) {
    const subject s = smoothing(image, out_bits, filter);
    EXPECT_OK(s.call(target.ctx, &s));
    expect_untouched(image);
    array_load(s.array[1]);
    return s.array[1];
}

static ff_filter_options gaussian_of(int ndim, double sigma) {
    ff_filter_options filter = ff_filter_options_make(ndim, FF_BOUND_DCT2);
    for (int d = 0; d < ndim; d++) filter.sigma[d] = sigma;
    return filter;
}

/* The Gaussian in float64 of the finite values, or else of their weights. */
static const double *gaussian_of_finite(const array *image, bool of_weights,
                                        const ff_filter_options *filter) {
    array *in = array_new(image->shape, 64, (layout){0}),
          *out = random_array(image->shape, 64, (layout){0});
    for (int64_t i = 0; i < in->count; i++)
        in->value[i] = !isfinite(image->value[i]) ? 0 : of_weights ? 1 : image->value[i];
    array_store(in);
    EXPECT_OK(ff_gaussian(target.ctx, &out->tensor, &in->tensor, filter));
    array_load(out);
    return out->value;
}

TARGET_TEST(smoothing_is_a_weighted_mean_of_the_finite_voxels) {
    static const int types[] = {32, 64, FLOAT16, BFLOAT16};
    static const double missing[] = {NAN, INFINITY, -INFINITY};
    for (int trial = 0; trial < trials(16); trial++) {
        release_arrays();
        const int ndim = random_int(1, 3), bits = RANDOM_ITEM(types), real = bits == 64 ? 64 : 32;
        const shape volumes = join(SHAPE(2), join(random_grid(ndim, 1, 6), SHAPE(2)));
        array *image = random_array(volumes, bits, random_layout());
        for (int64_t i = 0; trial % 4 && i < image->count; i++)
            if (one_in(3)) image->value[i] = RANDOM_ITEM(missing);
        array_store(image);
        const ff_filter_options filter = gaussian_of(ndim, random_real(0, 2));
        const double *sums = gaussian_of_finite(image, false, &filter),
                     *totals = gaussian_of_finite(image, true, &filter);
        double *expected = copy_values(image);
        for (int64_t i = 0; i < image->count; i++)
            if (isfinite(expected[i])) expected[i] = sums[i] / totals[i];
        expect_values(smoothed(image, real, &filter), expected, 16 * epsilon(real));
    }
}

/* The voxel holds a small part of its own weight. */
TARGET_TEST(smoothing_keeps_a_lone_voxel) {
    array *image = array_new(SHAPE(3, 3, 200, 1), 32, random_layout());
    for (int64_t i = 0; i < image->count; i++) image->value[i] = NAN;
    image->value[900] = 100;
    array_store(image);
    const ff_filter_options filter = gaussian_of(3, 400);
    expect_values(smoothed(image, 32, &filter), image->value, 400 * epsilon(32));
    const array *bytes = smoothed(image, UINT8, &filter);
    for (int64_t i = 0; i < image->count; i++)
        ck_assert_double_eq(bytes->value[i], 100 * (i == 900));
}

TARGET_TEST(smoothing_refusals) {
    ff_filter_options filter = gaussian_of(2, 1);
    const ff_filter_options valid = filter;
    array *image = random_array(SHAPE(4, 5, 2), 32, (layout){.arrangement = FORTRAN_ORDER});
    image->value[3] = NAN;
    array_store(image);
    subject s = smoothing(image, 32, &filter);
    const struct {
        int32_t *option, value;
        const char *words;
    } options[] = {{&filter.transpose, 1, "filter.transpose is set"},
                   {&filter.derivative[1], 1, "filter.derivative[1] is 1"},
                   {&filter.bound[0], FF_BOUND_ZERO, "filter.bound[0] is zero"},
                   {&filter.bound[1], FF_BOUND_DST2, "filter.bound[1] is dst2"},
                   {&filter.ndim, 4, "filter.ndim is 4"}};
    for (int i = 0; i < LENGTH(options); i++, filter = valid) {
        *options[i].option = options[i].value;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, options[i].words);
    }
    expect_allocation_failures_are_clean(&s);
    s = smoothing(image, 64, &filter);
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "expected float32");
    s.array[1] = random_array(SHAPE(4, 6, 2), 32, (layout){0});
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "shape is");
}

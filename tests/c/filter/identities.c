/* Identities of the filters, which do not depend on the reference. */
#include "support/reference/filter.h"

static array *filtered(filter_kind kind, array *field, const ff_filter_options *filter) {
    array *out = random_array(field->shape, field->bits, one_in(2) ? (layout){0} : random_layout());
    const subject s = filter_subject(kind, out, field, filter);
    EXPECT_OK(s.call(target.ctx, &s));
    array_load(out);
    return out;
}

/* No row or column of the filter's matrix has magnitudes that sum to more. */
static double gain_of(filter_kind kind, const ff_filter_options *filter) {
    double gain = 1;
    for (int d = 0; d < filter->ndim; d++)
        gain *= kind == CORRELATE ? (double)filter->length[d] : 1;
    return gain;
}

static ff_filter_options without_derivatives(ff_filter_options filter) {
    for (int d = 0; d < filter.ndim; d++) filter.derivative[d] = 0;
    return filter;
}

TARGET_TEST(the_transpose_is_the_adjoint) {
    for (int trial = 0; trial < trials(4 * FILTERS * BOUNDS); trial++) {
        release_arrays();
        const filter_kind kind = trial % FILTERS;
        const int ndim = random_int(1, 3);
        shape s = {.rank = ndim + 1};
        for (int d = 0; d <= ndim; d++)
            s.size[d] = random_int(1, d == ndim ? 3 : ndim == 3 ? 12 : 50);
        ff_filter_options filter = without_derivatives(random_filter(kind, ndim, 20));
        filter.bound[random_int(0, ndim - 1)] = trial / FILTERS % BOUNDS;
        array *x = random_array(s, 64, random_layout()), *y = random_array(s, 64, random_layout());
        const double forward = dot(filtered(kind, x, &filter), y);
        filter.transpose = !filter.transpose;
        const double count = (double)x->count, terms = count + 2 * 20 * ndim;
        ck_assert_double_eq_tol(forward, dot(x, filtered(kind, y, &filter)),
                                terms * count * gain_of(kind, &filter) * epsilon(64));
    }
}

/* A transpose with replicate can gather half a kernel's length of weight, on each axis. */
static void expect_each_axis_in_turn(filter_kind kind, shape s, const ff_filter_options *filter) {
    array *field = random_array(s, 64, (layout){0}), *stepwise = field;
    double gain = 1;
    for (int d = 0; d < filter->ndim; d++) {
        ff_filter_options one = *filter;
        for (int other = 0; other < filter->ndim; other++)
            if (other != d) set_kernel(&one, kind, other, 1);
        stepwise = filtered(kind, stepwise, &one);
        gain *= fmax(1, (double)filter->length[d] / 2);
    }
    array *out = random_array(s, 64, (layout){0});
    const subject call = filter_subject(kind, out, field, filter);
    EXPECT_OK(call.call(target.ctx, &call));
    expect_values(out, stepwise->value, 3 * 64 * gain * epsilon(64));
}

/* These kernels are long enough for the CPU to give axis 0 a sweep of its own, in place. */
TEST(three_axes_at_once_are_each_axis_in_turn) {
    for (int trial = 0; trial < 2 * BOUNDS; trial++) {
        release_arrays();
        const filter_kind kind = trial % 2 ? BOX : GAUSSIAN;
        ff_filter_options filter = random_filter(kind, 3, 3);
        set_kernel(&filter, kind, 0, random_int(56, 64));
        set_kernel(&filter, kind, 1, random_int(65, 70));
        set_kernel(&filter, kind, 2, 3);
        filter = without_derivatives(filter);
        filter.bound[0] = trial % BOUNDS;
        expect_each_axis_in_turn(kind, SHAPE(64, 64, 70, 1), &filter);
    }
}

/* So is this box. Rows that are 16 KiB apart also send its partial sums through scratch. */
TEST(two_axes_at_once_are_each_axis_in_turn) {
    ff_filter_options filter = random_filter(BOX, 2, 1);
    set_kernel(&filter, BOX, 0, 401);
    set_kernel(&filter, BOX, 1, 601);
    expect_each_axis_in_turn(BOX, SHAPE(310, 2048, 1), &filter);
}

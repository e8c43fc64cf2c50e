/* splinc on samples that are not finite. */
#include "support/reference/splinc.h"

/* Runs of up to `longest` holes in C order, which start at one element in `odds`. */
static void punch_holes(array *a, int odds, int longest) {
    static const double holes[] = {NAN, NAN, INFINITY, -INFINITY};
    for (int64_t i = 0; i < a->count; i++)
        for (int left = one_in(odds) ? random_int(1, longest) : 0; left > 0 && i < a->count; left--)
            a->value[i++] = RANDOM_ITEM(holes);
    array_store(a);
}

/* Some lines are longer than a tile on the CPU, or than shared memory. */
static shape random_shape(void) {
    if (one_in(6)) return one_in(2) ? SHAPE(1700, 17, 1) : SHAPE(2, 1700, 1);
    return SHAPE(random_int(1, 24), random_int(1, 60), random_int(1, 2));
}

TARGET_TEST(holes_are_unchanged_and_the_other_samples_are_interpolated) {
    for (int trial = 0; trial < trials(84); trial++) {
        release_arrays();
        array *field = random_array(random_shape(), one_in(2) ? 32 : 64, random_layout());
        array *out = one_in(2) ? field : random_array(field->shape, field->bits, random_layout());
        punch_holes(field, one_in(2) ? 30 : 200, one_in(2) ? 1 : 9);
        ff_prefilter prefilter = ff_prefilter_make(2, random_int(2, 7), trial % BOUNDS);
        prefilter.transpose = one_in(4);
        expect_prefilter(out, field, &prefilter);
    }
}

/* A sweep's state decays most slowly across gaps of 4 with one sample between them. A GPU starts
 * sweeps in the middle of a line, and cuts the longest lines into chunks. */
TARGET_TEST(samples_among_many_narrow_gaps_are_interpolated) {
    for (int trial = 0; trial < 18; trial++) {
        release_arrays();
        const int order = 2 + trial % 6,
                  n = one_in(3) ? random_int(12300, 17000) : random_int(200, 3000);
        array *field = random_array(SHAPE(n, 1), random_bits(), (layout){0});
        for (int i = order; i < n - order; i += order)
            for (int gaps = random_int(1, 12); gaps > 0; gaps--, i++)
                for (int k = 0; k < 4 && i < n - order; k++) field->value[i++] = NAN;
        array_store(field);
        const ff_prefilter prefilter =
            ff_prefilter_make(1, order, one_in(2) ? FF_BOUND_DFT : FF_BOUND_DCT2);
        expect_prefilter(one_in(2) ? field : random_array(field->shape, field->bits, (layout){0}),
                         field, &prefilter);
    }
}

/* With dft, each sweep warms up on the far end of the line. Only some of these lines have gaps. */
TARGET_TEST(samples_beside_narrow_gaps_that_wrap_around_are_interpolated) {
    enum { SAMPLES = 100, LINES = 70 };
    for (int trial = 0; trial < 6; trial++) {
        release_arrays();
        const int order = 2 + trial;
        array *field = random_array(SHAPE(SAMPLES, LINES), trial == 0 ? 32 : 64,
                                    trial % 2 ? random_layout() : (layout){0});
        for (int line = random_int(0, 2); line < LINES; line += random_int(1, 9))
            for (int i = 0; i < SAMPLES - 2 * order; i++)
                if (i % 5 != 0) field->value[(line % 2 ? i : SAMPLES - 1 - i) * LINES + line] = NAN;
        array_store(field);
        const ff_prefilter prefilter = ff_prefilter_make(1, order, FF_BOUND_DFT);
        expect_prefilter(field, field, &prefilter);
    }
}

static void expect_finite_samples_are_kept(array *a, const ff_prefilter *prefilter, int64_t begin,
                                           int64_t end) {
    const double *samples = copy_values(a);
    EXPECT_OK(ff_spline_coeff(target.ctx, &a->tensor, &a->tensor, prefilter));
    array_load(a);
    /* 21 bounds the condition number on each axis. */
    const double tolerance = pow(21, prefilter->ndim) * prefilter_tolerance(a, prefilter);
    for (int64_t i = begin; i < end; i++)
        EXPECT(!isfinite(samples[i]) || fabs(a->value[i] - samples[i]) <= tolerance,
               "element %d is %.9g, expected %.9g", (int)i, a->value[i], samples[i]);
}

TARGET_TEST(a_constant_is_its_own_coefficients_around_any_holes) {
    static const ff_bound bounds[] = {FF_BOUND_REPLICATE, FF_BOUND_DCT1, FF_BOUND_DCT2,
                                      FF_BOUND_DFT};
    for (int trial = 0; trial < trials(48); trial++) {
        release_arrays();
        array *a = array_new(random_shape(), 64, random_layout());
        array_fill(a, 1000);
        punch_holes(a, one_in(2) ? 3 : 30, 9);
        const ff_prefilter prefilter = ff_prefilter_make(2, trial % 6 + 2, RANDOM_ITEM(bounds));
        expect_finite_samples_are_kept(a, &prefilter, 0, a->count);
    }
}

/* The boundary bends a ramp only near the ends. */
TARGET_TEST(a_ramp_is_its_own_coefficients_around_narrow_gaps) {
    enum { SAMPLES = 200, END = 70 };
    for (int order = 2; order <= FF_MAX_ORDER; order++) {
        array *a = array_new(SHAPE(SAMPLES, 1), 64, random_layout());
        for (int i = 0; i < SAMPLES; i++) a->value[i] = i;
        for (int gap = 1, at = END + 10; gap <= 4; at += gap + gap, gap++)
            for (int i = 0; i < gap; i++) a->value[at + i] = NAN;
        array_store(a);
        const ff_prefilter prefilter = ff_prefilter_make(1, order, FF_BOUND_DCT2);
        expect_finite_samples_are_kept(a, &prefilter, END, SAMPLES - END);
    }
}

TARGET_TEST(nothing_crosses_a_wide_gap) {
    const ff_prefilter prefilter = ff_prefilter_make(1, FF_MAX_ORDER, FF_BOUND_DCT2);
    array *a = array_of(SHAPE(11, 1), 64, LIST(1, 1, 1, NAN, NAN, NAN, NAN, NAN, 9, 9, 9));
    expect_finite_samples_are_kept(a, &prefilter, 0, a->count);
}

/* Lines share a vector differently on different numbers of threads. */
CPU_TEST(holes_give_the_same_bits_on_any_threads) {
    array *field = random_array(SHAPE(41, 47, 45, 1), 32, random_layout());
    punch_holes(field, 300, 9);
    const ff_prefilter prefilter = ff_prefilter_make(3, 5, FF_BOUND_DFT);
    const subject s =
        prefilter_subject(random_array(field->shape, 32, random_layout()), field, &prefilter);
    expect_same_bits_on_any_threads(&s);
}

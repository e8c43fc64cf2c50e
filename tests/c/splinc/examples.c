/* splinc on worked examples, with pull, and against its own transpose. */
#include "support/reference/splinc.h"

static array *coefficients_of(int length, const double *samples, int bits, int order,
                              ff_bound bound) {
    array *line = array_of(SHAPE(length, 1), bits, samples);
    const ff_prefilter prefilter = ff_prefilter_make(1, order, bound);
    expect_prefilter(line, line, &prefilter);
    return line;
}

static double cubic_at(const array *coefficients, double x, ff_bound bound) {
    array *out = array_of(SHAPE(1), coefficients->bits, LIST(0));
    const ff_coords at = ff_coords_grid(&array_of(SHAPE(1), 64, &x)->tensor);
    const ff_sampling cubic = ff_sampling_make(3, bound);
    EXPECT_OK(ff_pull(target.ctx, &out->tensor, &coefficients->tensor, &at, &cubic));
    array_load(out);
    return out->value[0];
}

/* The cubic matrix has a condition number of 3, and no coefficient here is above 12. */
static double cubic_tolerance(int bits) {
    return 3 * 12 * 6 * epsilon(bits);
}

TARGET_TEST(cubic_coefficients_with_every_boundary) {
    static const double fractions[BOUNDS][4] = {{33, 36, 159, 28}, {13, 25, 67, 15},  {3, 6, 21, 4},
                                                {13, 25, 67, 15},  {33, 36, 159, 28}, {9, 3, 39, 5},
                                                {-1, 5, 17, 3}};
    for (int bits = 32; bits <= 64; bits += 32) {
        for (int b = 0; b < BOUNDS; b++) {
            const double *f = fractions[b];
            expect_values(coefficients_of(3, LIST(1, 2, 4), bits, 3, b),
                          LIST(f[0] / f[3], f[1] / f[3], f[2] / f[3]), cubic_tolerance(bits));
        }
        expect_values(coefficients_of(5, LIST(0, 0, 6, 0, 0), bits, 3, FF_BOUND_DCT1),
                      LIST(1.5, -3, 10.5, -3, 1.5), cubic_tolerance(bits));
    }
}

TARGET_TEST(one_sample_is_scaled_unless_it_extends_to_a_constant) {
    static const double expected[BOUNDS] = {1.5, 1, 1, 1, 1.5, 3, 1};
    for (int b = 0; b < BOUNDS; b++)
        expect_values(coefficients_of(1, LIST(1), 64, 3, b), &expected[b], cubic_tolerance(64));
}

TARGET_TEST(an_impulse_decays_by_the_largest_pole) {
    static const double poles[] = {-0.1715728752538099,  -0.26794919243112271,
                                   -0.36134122590022018, -0.43057534709997379,
                                   -0.48829458930304476, -0.53528043079643817};
    const double impulse[121] = {[60] = 1};
    for (int order = 2; order <= FF_MAX_ORDER; order++) {
        const double *c =
            coefficients_of(LENGTH(impulse), impulse, 64, order, FF_BOUND_ZERO)->value;
        /* By here the next pole has faded to (0.123 / 0.535)^20 of the first. */
        ck_assert_double_eq_tol(c[81] / c[80], poles[order - 2], 1e-12);
    }
}

TARGET_TEST(prefilter_and_pull_extend_alike) {
    static const struct {
        ff_bound bound;
        double value;
    } halfway[] = {{FF_BOUND_DCT1, 2.40625}, {FF_BOUND_DCT2, 2.775}, {FF_BOUND_DFT, 2.625}};
    for (int i = 0; i < LENGTH(halfway); i++) {
        const array *c = coefficients_of(3, LIST(1, 4, 2), 64, 3, halfway[i].bound);
        ck_assert_double_eq_tol(cubic_at(c, 0.5, halfway[i].bound), halfway[i].value,
                                cubic_tolerance(64));
    }
    const array *step = coefficients_of(8, LIST(0, 0, 0, 0, 8, 8, 8, 8), 64, 3, FF_BOUND_DCT1);
    ck_assert_double_eq_tol(cubic_at(step, 2.5, FF_BOUND_DCT1), -57.0 / 71, cubic_tolerance(64));
}

TARGET_TEST(pull_gives_the_samples_back) {
    for (int order = 0; order <= FF_MAX_ORDER; order++) {
        for (int b = 0; b < BOUNDS; b++) {
            release_arrays();
            const int rows = random_int(1, 6), columns = random_int(1, 20);
            const array *samples = random_array(SHAPE(rows, columns, 2), 64, random_layout());
            array *c = random_array(samples->shape, 64, random_layout());
            array *out = random_array(samples->shape, 64, random_layout());
            const ff_prefilter prefilter = ff_prefilter_make(2, order, b);
            const ff_sampling sampling = ff_sampling_make(order, b);
            const ff_coords at =
                ff_coords_affine(&array_of(SHAPE(2, 3), 64, LIST(1, 0, 0, 0, 1, 0))->tensor);
            expect_prefilter(c, samples, &prefilter);
            EXPECT_OK(ff_pull(target.ctx, &out->tensor, &c->tensor, &at, &sampling));
            expect_values(out, samples->value, prefilter_tolerance(c, &prefilter));
        }
    }
}

TARGET_TEST(the_transpose_is_the_adjoint) {
    for (int order = 2; order <= FF_MAX_ORDER; order++) {
        for (int b = 0; b < BOUNDS; b++) {
            release_arrays();
            const shape s = SHAPE(random_int(1, 70), 3);
            ff_prefilter prefilter = ff_prefilter_make(1, order, b);
            array *in[2], *out[2];
            double tolerance = 0;
            for (int i = 0; i < 2; i++) {
                in[i] = random_array(s, 64, random_layout());
                out[i] = random_array(s, 64, random_layout());
                prefilter.transpose = i;
                expect_prefilter(out[i], in[i], &prefilter);
                /* 21 bounds the condition number. */
                tolerance += 21 * prefilter_tolerance(out[i], &prefilter) * (double)volume(&s);
            }
            ck_assert_double_eq_tol(dot(out[0], in[1]), dot(in[0], out[1]), tolerance);
        }
    }
}

TARGET_TEST(low_orders_copy_every_value_exactly) {
    const array *field = array_of(SHAPE(6, 1), 64, LIST(NAN, 1, INFINITY, -0.0, 5e-324, 2));
    for (int order = 0; order < 2; order++) {
        array *out = random_array(field->shape, 64, random_layout());
        const ff_prefilter prefilter = ff_prefilter_make(1, order, FF_BOUND_DST2);
        EXPECT_OK(ff_spline_coeff(target.ctx, &out->tensor, &field->tensor, &prefilter));
        expect_bits(out, field->value);
    }
}

TARGET_TEST(no_lines_or_no_samples_is_a_success) {
    const ff_prefilter prefilter = ff_prefilter_make(1, 3, FF_BOUND_DFT);
    for (int axis = 0; axis < 3; axis++) {
        shape s = SHAPE(2, 3, 4);
        s.size[axis] = 0;
        array *out = random_array(s, 32, random_layout()),
              *field = random_array(s, 32, random_layout());
        field->tensor.data = NULL;
        expect_prefilter(out, field, &prefilter);
    }
}

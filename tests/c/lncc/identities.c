/* What LNCC and its derivatives must satisfy, whatever computes them. */
#include "support/reference/lncc.h"

static double value_of(array *a, array *b, array *weight, const ff_similarity_options *options) {
    const subject s = lncc_subject(VALUE_ONLY, a, b, weight, options);
    run_pair(&s);
    return s.array[PAIR_VALUE]->value[0];
}

/* A voxel far from the rest raises the floors until they matter. */
TARGET_TEST(gradients_are_finite_differences) {
    const double step = 1e-5;
    for (int bound = 0; bound < BOUNDS; bound++) {
        release_arrays();
        const ff_similarity_options options = lncc_options(2, 3, bound);
        array *image[2], *weight = array_new(SHAPE(5, 6, 1), 64, (layout){0});
        random_pair(weight->shape, 64, (layout){0}, &image[0], &image[1]);
        for (int64_t i = 0; i < weight->count; i++)
            weight->value[i] = i % 7 ? random_real(1, 2) : 0;
        array_store(weight);
        for (int side = 0; side < 2; side++) {
            image[side]->value[1] = 1e4;
            array_store(image[side]);
        }
        const subject s = lncc_subject(WITH_BOTH, image[0], image[1], weight, &options);
        run_pair(&s);
        for (int trial = 0; trial < 6; trial++) {
            const int side = trial % 2, voxel = trial < 2 ? 1 : random_int(0, 29);
            const double h = voxel == 1 ? 1e4 * step : step, x = image[side]->value[voxel];
            double values[3];
            for (int i = 0; i < 3; i++) { /* the last restores the voxel */
                image[side]->value[voxel] = x + LIST(h, -h, 0)[i];
                array_store(image[side]);
                values[i] = value_of(image[0], image[1], weight, &options);
            }
            note("bound %d, side %d, voxel %d", bound, side, voxel);
            ck_assert_double_eq_tol(s.array[PAIR_D_A + side]->value[voxel] * h,
                                    (values[0] - values[1]) / 2, 1e-13);
        }
    }
}

/* Powers of two and whole offsets are exact, so the images are the same but for their units. */
TARGET_TEST(units_change_nothing) {
    const ff_similarity_options options = lncc_options(3, 5, FF_BOUND_DCT2);
    for (int bits = 32; bits <= 64; bits += 32) {
        release_arrays();
        array *a, *b;
        random_pair(SHAPE(6, 7, 18, 1), bits, (layout){0}, &a, &b);
        array *weight = mapped(a, 1, 2);
        for (int64_t i = 0; i < a->count; i++) {
            a->value[i] = round(20 * a->value[i]) + 100;
            b->value[i] = round(20 * b->value[i]) + 100;
        }
        array_store(a);
        array_store(b);
        const subject plain = lncc_subject(WITH_D_B, a, b, weight, &options);
        check_lncc(&plain);
        const double value = plain.array[PAIR_VALUE]->value[0];
        const array *d_b = mapped(plain.array[PAIR_D_B], 1, 0);
        for (int trial = 0; trial < 4; trial++) {
            const int most = bits == 32 ? 90 : 900;
            const double scale[] = {ldexp(1, trial & 1 ? most : -most),
                                    ldexp(1, trial & 2 ? most : -most)};
            subject s = plain;
            s.array[PAIR_A] = mapped(a, scale[0], 30000 * scale[0]);
            s.array[PAIR_B] = mapped(b, scale[1], 1e6 * scale[1]);
            s.array[PAIR_WEIGHT] = mapped(weight, scale[0], 0);
            EXPECT_OK(s.call(target.ctx, &s));
            expect_values(s.array[PAIR_VALUE], &value, 0);
            expect_values(s.array[PAIR_D_B], mapped(d_b, 1 / scale[1], 0)->value, 0);
        }
    }
}

TARGET_TEST(an_image_agrees_with_a_linear_map_of_itself) {
    ff_similarity_options options = lncc_options(3, 3, FF_BOUND_REPLICATE);
    array *a = random_array(SHAPE(5, 9, 20, 2), 32, (layout){0}), *b = mapped(a, -3, 7);
    ck_assert_double_eq_tol(value_of(a, b, NULL, &options), 1, 1e-6);
    options.eps_is_absolute = true;
    ck_assert_double_eq_tol(value_of(a, b, NULL, &options), 1, 4 * epsilon(32));
}

/* Air, soft tissue and bone, with the same noise in each. No one offset suits all three. */
TARGET_TEST(a_ct_scan_is_accurate_in_float32) {
    const ff_similarity_options options = lncc_options(3, 5, FF_BOUND_DCT2);
    for (int offset = 0; offset <= 30000; offset += 30000) {
        array *image[2];
        random_pair(SHAPE(4, 8, 48, 1), 32, (layout){0}, &image[0], &image[1]);
        for (int side = 0; side < 2; side++) {
            for (int64_t i = 0; i < image[side]->count; i++)
                image[side]->value[i] =
                    offset + LIST(-1000, 40, 2000)[i % 48 / 16] + 5 * image[side]->value[i];
            array_store(image[side]);
        }
        const subject single = lncc_subject(WITH_D_B, image[0], image[1], NULL, &options);
        const subject exact =
            lncc_subject(WITH_D_B, array_of(image[0]->shape, 64, image[0]->value),
                         array_of(image[0]->shape, 64, image[1]->value), NULL, &options);
        check_lncc(&single);
        check_lncc(&exact);
        const double error = epsilon(32) * 3000 / 3; /* the range over the noise */
        const array *d_b = exact.array[PAIR_D_B];
        expect_values(single.array[PAIR_VALUE], exact.array[PAIR_VALUE]->value, error / 10);
        double squares = 0;
        for (int64_t i = 0; i < d_b->count; i++)
            squares += pow(single.array[PAIR_D_B]->value[i] - d_b->value[i], 2);
        ck_assert_double_lt(sqrt(squares / dot(d_b, d_b)), 2 * error); /* of the two images */
    }
}

TARGET_TEST(newton_steps_recover_a_shift) {
    const ff_similarity_options options = lncc_options(2, 9, FF_BOUND_DCT2);
    array *fixed = waves(LIST(0, 0), 1);
    double shift[2] = {0.3, -0.4};
    for (int iteration = 0; iteration < 3; iteration++) {
        const subject s = lncc_subject(WITH_SYSTEM, fixed, waves(shift, -50), NULL, &options);
        run_pair(&s);
        const double before = hypot(shift[0], shift[1]);
        add_newton_step(&s, shift);
        ck_assert_double_lt(hypot(shift[0], shift[1]), 0.2 * before);
    }
}

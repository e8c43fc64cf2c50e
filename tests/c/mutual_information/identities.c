/* What mutual information and its derivatives must satisfy, whatever computes them. */
#include "support/reference/mutual_information.h"

static double value_of(array *a, array *b, array *weight, const ff_similarity_options *options) {
    const subject s = mi_subject(VALUE_ONLY, a, b, weight, options);
    run_pair(&s);
    return s.array[PAIR_VALUE]->value[0];
}

/* The two windows then share no bin, so each image tells all of the other's one bit. */
TARGET_TEST(two_levels_hold_one_bit) {
    ff_similarity_options options = mi_options(1, 8);
    array *a = array_of(SHAPE(4, 1), 64, LIST(0, 0, 1, 1));
    ck_assert_double_eq_tol(value_of(a, mapped(a, -5, 2), NULL, &options), log(2), 1e-14);
    ck_assert_double_eq_tol(value_of(a, array_of(a->shape, 64, LIST(0, 1, 0, 1)), NULL, &options),
                            0, 1e-14);
    options.normalised = true;
    const double window = log(6) / 3 + 2 * log(1.5) / 3; /* the entropy of (1, 4, 1) / 6 */
    ck_assert_double_eq_tol(value_of(a, a, NULL, &options),
                            2 * (log(2) + window) / (log(2) + 2 * window), 1e-14);
}

/* Voxels 0 and 1 tie for the lowest, so they move together. Voxel 2 is the highest. */
TARGET_TEST(gradients_are_finite_differences) {
    const double step = 1e-6;
    for (int trial = 0; trial < 4; trial++) {
        release_arrays();
        ff_similarity_options options = mi_options(2, 9);
        options.normalised = trial % 2;
        const int side = trial / 2;
        array *image[2];
        random_pair(SHAPE(5, 6, 1), 64, (layout){0}, &image[0], &image[1]);
        array *weight = mapped(image[0], 1, 2), *x = image[side];
        x->value[0] = x->value[1] = -3.5;
        x->value[2] = 3.5;
        array_store(x);
        const subject s = mi_subject(WITH_BOTH, image[0], image[1], weight, &options);
        run_pair(&s);
        for (int voxel = 1; voxel < 5; voxel++) {
            array *direction = array_new(x->shape, 64, (layout){0});
            direction->value[voxel] = 1;
            direction->value[0] = voxel == 1;
            double values[2];
            for (int way = 0; way < 2; way++) {
                image[side] = mapped(x, 1, 0);
                for (int64_t i = 0; i < x->count; i++)
                    image[side]->value[i] += (way ? -step : step) * direction->value[i];
                array_store(image[side]);
                values[way] = value_of(image[0], image[1], weight, &options);
            }
            note("trial %d, voxel %d", trial, voxel);
            ck_assert_double_eq_tol(dot(s.array[PAIR_D_A + side], direction) * step,
                                    (values[0] - values[1]) / 2, 64 * epsilon(64));
        }
    }
}

TARGET_TEST(the_images_can_change_places) {
    const ff_similarity_options options = mi_options(2, 32);
    array *a, *b;
    random_pair(SHAPE(30, 40, 1), 64, (layout){0}, &a, &b);
    const subject s = mi_subject(WITH_D_A, a, b, NULL, &options),
                  swapped = mi_subject(WITH_D_B, b, a, NULL, &options);
    run_pair(&s);
    run_pair(&swapped);
    expect_values(swapped.array[PAIR_VALUE], s.array[PAIR_VALUE]->value, 1e-13);
    expect_values(swapped.array[PAIR_D_B], s.array[PAIR_D_A]->value, 1e-12);
}

static array *whole_numbers(int bits) {
    array *x = array_new(SHAPE(7, 37, 1), bits, (layout){0});
    for (int64_t i = 0; i < x->count; i++) x->value[i] = random_int(1, 100);
    array_store(x);
    return x;
}

/* Powers of two and whole offsets are exact, so the images are the same but for their units. The
 * first is subnormal, or has a range that overflows. */
TARGET_TEST(units_change_nothing) {
    const ff_similarity_options options = mi_options(2, 12);
    for (int trial = 0; trial < 4; trial++) {
        release_arrays();
        const int bits = trial < 2 ? 32 : 64, most = bits == 32 ? 128 : 1024;
        array *a = whole_numbers(bits), *b = whole_numbers(bits), *weight = whole_numbers(bits);
        const subject plain = mi_subject(WITH_D_B, a, b, weight, &options);
        check_mi(&plain);
        const double extreme = ldexp(1, trial % 2 ? most - 6 : -most - 10);
        const double scale = ldexp(1, trial % 2 ? most / 2 : -most / 2);
        const subject s =
            mi_subject(WITH_D_B, mapped(mapped(a, 1, -50), extreme, 0),
                       mapped(b, scale, 1e6 * scale), mapped(weight, extreme / 2, 0), &options);
        EXPECT_OK(s.call(target.ctx, &s));
        const array *d_b = plain.array[PAIR_D_B];
        expect_values(s.array[PAIR_VALUE], plain.array[PAIR_VALUE]->value, 16 * epsilon(bits));
        expect_values(s.array[PAIR_D_B], mapped(d_b, 1 / scale, 0)->value,
                      64 * epsilon(bits) * sqrt(dot(d_b, d_b)) / scale);
    }
}

/* The first contrast is not monotonic. */
TARGET_TEST(newton_steps_recover_a_shift_across_contrasts) {
    ff_similarity_options options = mi_options(2, 32);
    array *fixed = waves(LIST(0, 0), 1);
    for (int64_t i = 0; i < fixed->count; i++) fixed->value[i] = fabs(fixed->value[i] - 4);
    array_store(fixed);
    for (options.normalised = 0; options.normalised <= 1; options.normalised++) {
        double shift[2] = {0.15, -0.2};
        for (int iteration = 0; iteration < 3; iteration++) {
            const subject s = mi_subject(WITH_SYSTEM, fixed, waves(shift, -50), NULL, &options);
            run_pair(&s);
            const double before = hypot(shift[0], shift[1]);
            add_newton_step(&s, shift);
            if (iteration == 0) ck_assert_double_lt(hypot(shift[0], shift[1]), before / 2);
        }
        ck_assert_double_lt(hypot(shift[0], shift[1]), 0.01);
    }
}

/* pushpull on worked examples, and on the cases that other tools get wrong. */
#include <float.h>

#include "support/problems/pushpull_builder.h"

#define EACH_TYPE(bits) for (int bits = 32; bits <= 64; bits += 32)

static problem on_line(operation op, int bits, int length, int points, int order, ff_bound bound) {
    pushpull_params r = plain_params(op, SHAPE(length), SHAPE(points), order, bound);
    r.bits = bits;
    return build_problem(&r);
}

static void expect_result(const problem *p, const double *expected, double tolerance) {
    EXPECT_OK(call_in(target.ctx, p));
    expect_values(p->array[p->array[TO_FIELD] ? TO_FIELD : TO_VALUES], expected, tolerance);
}

static problem on_1_2_4(operation op, int bits, int points, const double *x, int order,
                        ff_bound bound) {
    const problem p = on_line(op, bits, 3, points, order, bound);
    array_set(p.array[FIELD], LIST(1, 2, 4));
    array_set(p.array[POINTS], x);
    return p;
}

TARGET_TEST(cubic_weights_and_their_derivatives) {
    static const double times_384[][4] = {
        {27, 235, 121, 1}, {-108, -156, 252, 12}, {288, -480, 96, 96}};
    EACH_TYPE(bits) {
        for (operation op = PULL; op <= HESS; op++) {
            const problem p = on_line(op, bits, 7, 4, 3, FF_BOUND_ZERO);
            array_set(p.array[FIELD], LIST(0, 0, 0, 384, 0, 0, 0));
            array_set(p.array[POINTS], LIST(4.25, 3.25, 2.25, 1.25));
            expect_result(&p, times_384[op], 4 * 384 * epsilon(bits));
        }
    }
}

TARGET_TEST(weights_at_the_integers) {
    static const double weights[][5] = {{1, 1},
                                        {1, 1},
                                        {8, 6, 1},
                                        {6, 4, 1},
                                        {384, 230, 76, 1},
                                        {120, 66, 26, 1},
                                        {46080, 23548, 10543, 722, 1},
                                        {5040, 2416, 1191, 120, 1}};
    for (int order = 0; order <= FF_MAX_ORDER; order++) {
        const double denominator = weights[order][0];
        const problem p = on_line(PULL, 64, 1, 4, order, FF_BOUND_ZERO);
        array_fill(p.array[FIELD], denominator);
        array_set(p.array[POINTS], LIST(0, 1, -2, 3));
        expect_result(&p, &weights[order][1], 4 * denominator * epsilon(64));
    }
}

TARGET_TEST(boundaries_extend_the_samples) {
    static const double extended[BOUNDS][11] = {
        {0, 0, 0, 0, 1, 2, 4, 0, 0, 0, 0},       {1, 1, 1, 1, 1, 2, 4, 4, 4, 4, 4},
        {1, 2, 4, 2, 1, 2, 4, 2, 1, 2, 4},       {4, 4, 2, 1, 1, 2, 4, 4, 2, 1, 1},
        {-4, -2, -1, 0, 1, 2, 4, 0, -4, -2, -1}, {4, -4, -2, -1, 1, 2, 4, -4, -2, -1, 1},
        {4, 1, 2, 4, 1, 2, 4, 1, 2, 4, 1}};
    static const double cubic_times_384[] = {123, 385, 701, 412, 96, -166, 1117};
    EACH_TYPE(bits) {
        for (int b = 0; b < BOUNDS; b++) {
            problem p = on_1_2_4(PULL, bits, 11, LIST(-4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6), 0, b);
            expect_result(&p, extended[b], 0);
            p = on_1_2_4(PULL, bits, 1, LIST(-0.75), 3, b);
            expect_result(&p, LIST(cubic_times_384[b] / 384), 16 * epsilon(bits));
        }
    }
}

TARGET_TEST(boundaries_of_one_and_two_samples) {
    static const double extended[2][BOUNDS][6] = {{{3},
                                                   {3, 3, 3, 3, 3, 3},
                                                   {3, 3, 3, 3, 3, 3},
                                                   {3, 3, 3, 3, 3, 3},
                                                   {3, 0, -3, 0, 3, 0},
                                                   {3, -3, 3, -3, 3, -3},
                                                   {3, 3, 3, 3, 3, 3}},
                                                  {{3, 5},
                                                   {3, 5, 5, 5, 5, 5},
                                                   {3, 5, 3, 5, 3, 5},
                                                   {3, 5, 5, 3, 3, 5},
                                                   {3, 5, 0, -5, -3, 0},
                                                   {3, 5, -5, -3, 3, 5},
                                                   {3, 5, 3, 5, 3, 5}}};
    for (int length = 1; length <= 2; length++) {
        for (int b = 0; b < BOUNDS; b++) {
            const problem p = on_line(PULL, 32, length, 6, 1, b);
            array_set(p.array[FIELD], LIST(3, 5));
            array_set(p.array[POINTS], LIST(0, 1, 2, 3, 4, 5));
            expect_result(&p, extended[length - 1][b], 0);
        }
    }
}

/* The float64 coordinates just below a knot would round up to it in float32. */
TARGET_TEST(the_piece_on_the_right_of_a_knot_applies) {
    const double below_half = nextafter(0.5, 0), below_one = nextafter(1, 0);
    EACH_TYPE(bits) {
        problem p = on_1_2_4(PULL, bits, 4, LIST(-0.5, below_half, 0.5, 2.5), 0, FF_BOUND_ZERO);
        expect_result(&p, LIST(1, 1, 2, 0), 0);
        p = on_1_2_4(GRAD, bits, 5, LIST(-1e-300, 0, below_one, 1, 2), 1, FF_BOUND_DFT);
        expect_result(&p, LIST(-3, 1, 1, 2, -3), 0);
        p = on_1_2_4(HESS, bits, 3, LIST(below_half, 0.5, 1.5), 2, FF_BOUND_ZERO);
        expect_result(&p, LIST(0, 1, -6), 0);
    }
}

TARGET_TEST(hess_packs_the_diagonal_then_the_upper_triangle) {
    const pushpull_params r = plain_params(HESS, SHAPE(6, 6, 6), SHAPE(1), 3, FF_BOUND_ZERO);
    const problem p = build_problem(&r);
    array *field = p.array[FIELD];
    for (int i = 0; i < field->count; i++) {
        const int x = i / 36, y = i / 6 % 6, z = i % 6;
        field->value[i] = x * x + 2 * y * y + 3 * z * z + 7 * x * y + 8 * x * z + 9 * y * z;
    }
    array_store(field);
    array_set(p.array[POINTS], LIST(2.25, 2.5, 2.75));
    expect_result(&p, LIST(2, 4, 6, 7, 8, 9), 64 * 750 * epsilon(64));
}

TARGET_TEST(margins_are_compared_in_float64) {
    EACH_TYPE(bits) {
        for (int half = 0; half < 2; half++) {
            const double margin = 0.5 * half + 0.05, high = 2 + margin;
            problem p = on_1_2_4(PULL, bits, 4,
                                 LIST(nextafter(-margin, -1), -margin, high, nextafter(high, 3)), 0,
                                 FF_BOUND_REPLICATE);
            p.sampling.extrapolate = half ? FF_EXTRAPOLATE_EDGES : FF_EXTRAPOLATE_CENTERS;
            p.sampling.fill = -INFINITY;
            expect_result(&p, LIST(-INFINITY, 1, 4, -INFINITY), 0);
        }
    }
}

TARGET_TEST(voxels_are_half_open) {
    EACH_TYPE(bits) {
        problem p = on_1_2_4(PULL, bits, 4, LIST(nextafter(-0.5, -1), -0.5, nextafter(2.5, 0), 2.5),
                             0, FF_BOUND_REPLICATE);
        p.sampling.extrapolate = FF_EXTRAPOLATE_VOXELS;
        expect_result(&p, LIST(0, 1, 4, 0), 0);
    }
}

TARGET_TEST(float32_coordinates_meet_the_margin_in_float64) {
    pushpull_params r = plain_params(PULL, SHAPE(3), SHAPE(2), 0, FF_BOUND_REPLICATE);
    r.bits = r.points_bits = 32;
    r.sampling.extrapolate = FF_EXTRAPOLATE_CENTERS;
    const problem p = build_problem(&r);
    array_fill(p.array[FIELD], 1);
    array_set(p.array[POINTS], LIST(-0.05F, nextafterf(-0.05F, 0))); /* -0.05F is below -0.05 */
    expect_result(&p, LIST(0, 1), 0);
}

TARGET_TEST(nan_infinite_and_huge_coordinates) {
    const double *x = LIST(NAN, INFINITY, -INFINITY, 1e30, 3e9 + 1, -DBL_MAX, 1);
    EACH_TYPE(bits) {
        problem p = on_1_2_4(PULL, bits, 7, x, 1, FF_BOUND_ZERO);
        expect_result(&p, LIST(NAN, NAN, NAN, 0, 0, 0, 2), 0);
        p.sampling = ff_sampling_make(3, FF_BOUND_REPLICATE);
        expect_result(&p, LIST(NAN, NAN, NAN, 4, 4, 1, 13.0 / 6), 16 * epsilon(bits));
        p.sampling = ff_sampling_make(1, FF_BOUND_DFT); /* modulo 3, the huge ones are all 1 */
        expect_result(&p, LIST(NAN, NAN, NAN, 2, 2, 2, 2), 0);
        p.sampling.extrapolate = FF_EXTRAPOLATE_EDGES;
        expect_result(&p, LIST(NAN, NAN, NAN, 0, 0, 0, 2), 0);

        p = on_line(COUNT, bits, 3, 7, 1, FF_BOUND_REPLICATE);
        array_set(p.array[POINTS], x);
        expect_result(&p, LIST(1, 1, 2), 0);
    }
}

static void make_identity(const problem *p) {
    array *points = p->array[POINTS], *affine = p->array[AFFINE];
    for (int64_t i = 0; points && i < points->count; i++)
        points->value[i] =
            p->at.grid ? (double)index_along(&p->points, (int)(i % p->ndim), i / p->ndim) : 0;
    for (int64_t i = 0; affine && i < affine->count; i++) affine->value[i] = i % (p->ndim + 2) == 0;
    if (points) array_store(points);
    if (affine) array_store(affine);
}

TARGET_TEST(the_identity_is_exact) {
    const shape shapes[] = {SHAPE(301), SHAPE(5, 37), SHAPE(3, 4, 35)};
    for (int trial = 0; trial < 2 * LENGTH(shapes) * SOURCES; trial++) {
        const shape s = shapes[trial % LENGTH(shapes)];
        pushpull_params r = plain_params(PULL, s, s, trial % 2, random_int(0, FF_BOUND_DFT));
        r.source = trial % SOURCES;
        r.bits = r.points_bits = r.affine_bits = 32;
        const problem p = build_problem(&r);
        make_identity(&p);
        array *field = p.array[FIELD];
        for (int64_t i = 0; i < field->count; i++) field->value[i] += i % 2 ? 1000 : 0;
        array_store(field);
        expect_result(&p, field->value, 0);
    }
}

TARGET_TEST(round_off_does_not_drop_the_last_sample) {
    pushpull_params r = plain_params(PULL, SHAPE(8), SHAPE(26), 1, FF_BOUND_ZERO);
    r.source = AFFINE_ALONE;
    r.sampling.extrapolate = FF_EXTRAPOLATE_CENTERS;
    EACH_TYPE(bits) {
        r.bits = r.affine_bits = bits;
        const problem p = build_problem(&r);
        array_fill(p.array[FIELD], 1);
        array_set(p.array[AFFINE], LIST(7.0 / 25, 0, 0, 1));
        array_fill(p.array[TO_VALUES], 1);
        const double *ones = copy_values(p.array[TO_VALUES]);
        array_fill(p.array[TO_VALUES], 0);
        expect_result(&p, ones, 8 * epsilon(bits));
    }
}

TARGET_TEST(opposite_shifts_that_are_composed_do_not_blur) {
    pushpull_params r = plain_params(PULL, SHAPE(5), SHAPE(5), 1, FF_BOUND_DCT2);
    r.source = AFFINE_DISPLACEMENT;
    r.bits = r.points_bits = 32;
    const problem p = build_problem(&r);
    array_set(p.array[FIELD], LIST(0, 0, 6, 0, 0));
    array_fill(p.array[POINTS], 0.5);
    array_set(p.array[AFFINE], LIST(1, -0.5, 0, 1));
    expect_result(&p, LIST(0, 0, 6, 0, 0), 0);
}

TARGET_TEST(ties_follow_their_rule_into_mirror_images) {
    static const double expected[][7] = {
        {2, 1, 1, 2, 4, 4, 2}, {4, 2, 1, 2, 4, 4, 4}, {4, 1, 1, 1, 4, 4, 4}};
    EACH_TYPE(bits) {
        for (int ties = FF_TIES_UP; ties <= FF_TIES_EVEN; ties++) {
            problem p = on_1_2_4(PULL, bits, 7, LIST(-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 3.5), 0,
                                 FF_BOUND_DCT2);
            p.sampling.ties = ties;
            expect_result(&p, expected[ties], 0);
        }
    }
}

TARGET_TEST(wrapping_has_a_period_of_one_voxel_less) {
    problem p = on_1_2_4(PULL, 32, 6, LIST(-2, -0.5, 0, 2, 2.5, 4), 1, FF_BOUND_DCT1);
    p.sampling.extrapolate = FF_EXTRAPOLATE_WRAP;
    expect_result(&p, LIST(4, 3, 1, 4, 1.5, 1), 0);
}

TARGET_TEST(units_put_minus_one_and_one_at_the_ends) {
    problem p = on_1_2_4(PULL, 32, 3, LIST(-1, 0.5, 1), 1, FF_BOUND_ZERO);
    p.at.units = FF_UNITS_CENTERS;
    expect_result(&p, LIST(1, 3, 4), 0);
    p.at.units = FF_UNITS_EDGES;
    expect_result(&p, LIST(0.5, 3.5, 2), 0);
}

TARGET_TEST(no_points_is_a_success_that_still_clears_sums) {
    for (operation op = 0; op < OPERATIONS; op++) {
        for (int trial = 0; trial < 12; trial++) {
            pushpull_params r = random_params(op, random_int(1, FF_MAX_DIM));
            r.broadcasts = false;
            if (trial % 3 == 0) r.batch = SHAPE(0);
            if (trial % 3 == 1) r.points.size[random_int(0, r.points.rank - 1)] = 0;
            if (trial % 3 == 2) r.channels = 0;
            if (r.channels == 0) r.spread = AROUND;
            check_pushpull(&r);
        }
    }
}

/* Such a point has one tap of weight 0, like those on voxels around it. */
TARGET_TEST(a_point_just_outside_a_zero_boundary_takes_a_fraction_of_its_voxel) {
    for (int trial = 0; trial < trials(48); trial++) {
        const int ndim = 2 + trial % 2, axis = trial / 2 % ndim;
        const shape grid = {ndim, {3, 2, 140}};
        pushpull_params r = plain_params(PULL, grid, grid, 1, FF_BOUND_ZERO);
        r.source = DISPLACEMENT;
        r.bits = r.points_bits = one_in(2) ? 32 : 64;
        r.channels = random_int(1, 3);
        r.arrangement = r.channels > 1 ? CHANNEL_FIRST : C_ORDER;
        const problem p = build_problem(&r);
        array *shifts = p.array[POINTS];
        for (int64_t i = 0; i < shifts->count; i++)
            shifts->value[i] =
                i % ndim == axis && index_along(&grid, axis, i / ndim) == 0 ? -0.25 : 0;
        array_store(shifts);
        expect_reference(&p);
    }
}

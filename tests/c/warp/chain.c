/* Chains at points and on grids, forwards and inverted. */
#include "support/reference/warp.h"

/* Coordinates are about 10, and go through a few dozen operations. */
#define ROUNDING 1e-11

static array *random_points(int count, int ndim, double radius) {
    array *points = array_new(SHAPE(count, ndim), 64, random_layout());
    for (int64_t i = 0; i < points->count; i++) points->value[i] = random_real(-radius, radius);
    array_store(points);
    return points;
}

static array *map_points(const ff_chain *chain, const array *points, ff_chain_report *report) {
    array *out = random_array(points->shape, 64, random_layout());
    EXPECT_OK(ff_chain_points(target.ctx, &out->tensor, &points->tensor, chain, report));
    array_load(out);
    return out;
}

TARGET_TEST(points_match_the_reference) {
    for (int trial = 0; trial < trials(60); trial++) {
        release_arrays();
        const test_chain steps = random_chain(random_int(2, 3));
        const ff_chain chain = chain_of(&steps);
        const array *points = random_points(random_int(0, 40), chain.ndim, 7);
        double *expected = copy_values(points);
        for (double *x = expected; x < expected + points->count; x += chain.ndim) {
            double y[3] = {x[0], x[1], x[chain.ndim - 1]};
            const bool is_defined = apply_chain(&steps, y);
            for (int c = 0; c < chain.ndim; c++) x[c] = is_defined ? y[c] : NAN;
        }
        expect_values(map_points(&chain, points, NULL), expected, ROUNDING);
    }
}

static void expect_displacement(const test_chain *steps, shape grid, ff_affine to_world, layout how,
                                double tolerance) {
    const ff_chain chain = chain_of(steps);
    ff_affine frame = random_affine(0.3);
    array *out = random_array(join(grid, SHAPE(chain.ndim)), 64, how);
    EXPECT_OK(ff_chain_displacement(target.ctx, &out->tensor, &to_world, &frame, &chain, NULL));
    double *expected = copy_values(out);
    for (int c = 0; c < 3; c++) frame.m[c][3] = 0;
    for (int64_t i = 0; i < volume(&grid); i++) {
        double x[3], y[3];
        voxel_position(&to_world, &grid, i, x);
        memcpy(y, x, sizeof y);
        const bool is_defined = apply_chain(steps, y);
        for (int c = 0; c < 3; c++) y[c] = is_defined ? y[c] - x[c] : NAN;
        apply_affine(&frame, chain.ndim, y, expected + i * chain.ndim);
    }
    expect_values(out, expected, tolerance);
}

TARGET_TEST(displacements_match_the_reference) {
    for (int trial = 0; trial < trials(40); trial++) {
        release_arrays();
        const test_chain steps = random_chain(random_int(2, 3));
        const shape grid = random_grid(steps.ndim, 1, scaled_size(13));
        expect_displacement(&steps, grid, random_placement(&grid, 1), random_layout(), ROUNDING);
    }
}

/* The output is a flipped and shifted part of the field's grid, and may reach past it. */
TARGET_TEST(a_field_is_read_in_place_on_its_own_voxels) {
    for (int trial = 0; trial < trials(30); trial++) {
        release_arrays();
        test_chain steps = {.ndim = random_int(2, 3)};
        const shape grid = random_grid(steps.ndim, 9, 12), part = random_grid(steps.ndim, 1, 9);
        const layout how = {.arrangement = random_int(0, ARRANGEMENTS - 1)};
        const ff_affine to_world = random_placement(&grid, 1);
        const int bits = random_bits();
        add_field(&steps, random_int(0, FIELD_KINDS - 1), grid, to_world, random_affine(0.1), 0.5,
                  bits, how);
        add_affine(&steps, random_affine(0.2));
        ff_affine moved = to_world;
        const double shift = random_int(7, 9);
        for (int c = 0; c < 3; c++) {
            moved.m[c][3] += shift * moved.m[c][0];
            moved.m[c][0] *= -1;
        }
        expect_displacement(&steps, part, moved, how, ROUNDING);
    }
}

TARGET_TEST(an_inverse_undoes_its_step) {
    for (int trial = 0; trial < trials(40); trial++) {
        release_arrays();
        test_chain steps = {.ndim = random_int(2, 3)};
        const shape grid = random_grid(steps.ndim, 7, 9);
        add_affine(&steps, random_affine(0.1));
        ff_affine trend = rotation(random_real(-3, 3), random_real(0.8, 1.5));
        trend.m[0][3] = 40;
        add_field(&steps, random_int(0, FIELD_KINDS - 1), grid, random_placement(&grid, 3), trend,
                  0.5, 64, random_layout());
        add_affine(&steps, random_affine(0.2));
        ff_chain chain = chain_of(&steps);
        const array *points = random_points(21, chain.ndim, 3);
        const array *moved = map_points(&chain, points, NULL);

        ff_transform backwards[] = {steps.steps[2], steps.steps[1], steps.steps[0]};
        for (int i = 0; i < 3; i++) backwards[i].inverse = 1;
        chain.steps = backwards;
        chain.tolerance = 1e-10;
        ff_chain_report report;
        expect_values(map_points(&chain, moved, &report), points->value, 100 * chain.tolerance);
        ck_assert(report.unconverged == 0 && report.residual < 10 * chain.tolerance);

        chain.max_iterations = 0;
        map_points(&chain, moved, &report);
        ck_assert(report.unconverged == 21 && report.residual > 0.01);
    }
}

/* The field moves x by 2, on a grid that ends at 4.5. */
TARGET_TEST(an_inverse_beyond_the_grid) {
    const array *points = array_of(SHAPE(5, 2), 64, LIST(3, 1, 6, 1, 1, 1, 9, 1, NAN, 1));
    ff_affine shift = ff_affine_identity();
    shift.m[0][3] = 2;
    for (field_kind kind = 0; kind < FIELD_KINDS; kind++) {
        test_chain steps = {.ndim = 2};
        add_field(&steps, kind, SHAPE(5, 4), ff_affine_identity(), shift, 0, 32, random_layout());
        steps.field[0]->value[2 * 5] = NAN;
        array_store(steps.field[0]);
        steps.steps[0].inverse = 1;
        ff_chain chain = chain_of(&steps);
        expect_values(map_points(&chain, points, NULL),
                      kind == POSITIONS ? LIST(1, 1, 4, 1, NAN, NAN, NAN, NAN, NAN, NAN)
                                        : LIST(1, 1, 4, 1, -1, 1, 9, 1, NAN, NAN),
                      ROUNDING);
        chain.extrapolate = 1;
        expect_values(map_points(&chain, points, NULL), LIST(1, 1, 4, 1, -1, 1, 7, 1, NAN, NAN),
                      ROUNDING);
    }
}

TARGET_TEST(a_field_of_one_slice_has_an_inverse) {
    const array *points = array_of(SHAPE(1, 3), 64, LIST(2, 4, 0.25));
    for (field_kind kind = 0; kind < FIELD_KINDS; kind++) {
        test_chain steps = {.ndim = 3};
        add_field(&steps, kind, SHAPE(4, 4, 1), ff_affine_identity(), rotation(0, 2), 0, 32,
                  random_layout());
        steps.steps[0].inverse = 1;
        const ff_chain chain = chain_of(&steps);
        expect_values(map_points(&chain, points, NULL), LIST(1, 2, 0.25), ROUNDING);
    }
}

TARGET_TEST(the_affine_of_a_chain) {
    for (field_kind kind = 0; kind < FIELD_KINDS; kind++) {
        test_chain steps = {.ndim = 3};
        const shape grid = SHAPE(40, 3, 4);
        add_field(&steps, kind, grid, random_placement(&grid, 1), rotation(1, 2), 0, 64,
                  random_layout());
        add_affine(&steps, rotation(0.25, 4));
        steps.steps[1].inverse = 1;
        const ff_chain chain = chain_of(&steps);
        ff_affine found, expected = rotation(0.75, 0.5);
        EXPECT_OK(ff_chain_affine(target.ctx, &found, &chain));
        for (int k = 0; k < 16; k++)
            ck_assert_double_eq_tol(found.m[k / 4][k % 4], expected.m[k / 4][k % 4], 1e-9);
    }
}

/* Large jobs, whose order of traversal depends on the layouts and on the transform. */
#include "support/problems/pushpull_builder.h"

static void check_on_threads(const problem *p) {
    EXPECT_OK(ff_context_set_threads(target.ctx, 3));
    expect_reference(p);
}

/* Makes point axis d run along field axis (d + shift) % 3. */
static void permute_axes(const problem *p, int shift) {
    array *affine = p->array[AFFINE];
    for (int64_t i = 0; i < affine->count; i++) {
        const int64_t row = i / 4, column = i % 4;
        affine->value[i] = column == 3 ? -1.25 : row == (column + shift) % 3 ? 1 : 0.0625;
    }
    array_store(affine);
}

TARGET_TEST(points_rotated_against_the_field_match_the_reference) {
    static const operation ops[] = {PULL, PUSH, PULL_BACKWARD};
    for (int trial = 0; trial < 9; trial++) {
        const shape points = target.is_emulated ? SHAPE(5, 6, 19) : SHAPE(24, 25, 28);
        pushpull_params r =
            plain_params(ops[trial / 3], SHAPE(23, 26, 25), points, 1, FF_BOUND_DST2);
        r.source = (source[]){AFFINE_GRID, AFFINE_DISPLACEMENT, AFFINE_ALONE}[random_int(0, 2)];
        r.spread = SMOOTH;
        r.bits = r.points_bits = trial % 2 ? 64 : 32;
        r.channels = random_int(1, 3);
        const problem p = build_problem(&r);
        permute_axes(&p, trial % 3);
        check_on_threads(&p);
    }
}

TARGET_TEST(slabs_take_several_channels_and_a_thin_field) {
    for (int channels = 2; channels <= 5; channels += 3) {
        const shape field = channels == 2 ? SHAPE(3, 1500) : SHAPE(90, 70);
        pushpull_params r =
            plain_params(PUSH, field, SHAPE(scaled_size(140), 130), 1, FF_BOUND_DCT1);
        r.spread = STRETCHED;
        r.channels = channels;
        const problem p = build_problem(&r);
        check_on_threads(&p);
        const subject s = subject_of(&p);
        expect_same_bits_on_any_threads(&s);
    }
}

/* A backward pass of many small items, which share the input of this role. */
static problem problem_sharing(role input) {
    pushpull_params r = plain_params(PULL_BACKWARD, SHAPE(20, 24), SHAPE(20, 24), 1, FF_BOUND_DCT2);
    r.source = AFFINE_DISPLACEMENT;
    r.batch = SHAPE(scaled_size(70));
    problem p = build_problem(&r);
    for (role other = FIELD; other <= AFFINE; other++)
        if (other != input) p.array[OUTPUT_OF(other)] = NULL;
    shape one_item = p.array[input]->shape;
    one_item.size[0] = 1;
    p.array[input] = array_of(one_item, p.array[input]->bits, p.array[input]->value);
    p.array[OUTPUT_OF(input)] = random_array(one_item, p.array[input]->bits, (layout){0});
    p.at = ff_coords_make(NULL, &p.array[POINTS]->tensor, &p.array[AFFINE]->tensor);
    return p;
}

static const role shareable[] = {FIELD, POINTS, AFFINE};

TARGET_TEST(sums_over_a_batch_match_the_reference_on_any_threads) {
    for (int i = 0; i < LENGTH(shareable); i++) {
        const problem p = problem_sharing(shareable[i]);
        check_on_threads(&p);
        const subject s = subject_of(&p);
        expect_same_bits_on_any_threads(&s);
    }
}

TEST(sums_over_a_batch_run_on_several_threads) {
    for (int i = 0; i < LENGTH(shareable); i++) {
        const problem p = problem_sharing(shareable[i]);
        const subject s = subject_of(&p);
        expect_threads_are_used(&s);
    }
}

/* A product and a sum of the rule in docs/conventions.md, each rounded once. */
static double apply_row(const double *row, const int64_t *index) {
    return ((row[3] + row[0] * (double)index[0]) + row[1] * (double)index[1]) +
           row[2] * (double)index[2];
}

/* With entries in tenths, many points are within an ulp of a tie, and the order of the sum decides
 * their voxel. */
TARGET_TEST(an_inexact_affine_picks_the_same_voxel_in_every_layout) {
    static const double matrix[] = {0.6, 0.8, 0.1, 0.5, 0.3, 0.7, 0.9, 0.1, 0.2, 0.1, 0.7, 0.3};
    for (int trial = 0; trial < 12; trial++) {
        pushpull_params r =
            plain_params(PULL, SHAPE(17, 21, 13), SHAPE(9, 10, 11), 0, FF_BOUND_ZERO);
        r.source = trial % 3 ? AFFINE_ALONE : AFFINE_DISPLACEMENT;
        r.arrangement = SHUFFLED;
        r.bits = r.points_bits = trial % 2 ? 64 : 32;
        problem p = build_problem(&r);
        p.array[AFFINE] = array_of(SHAPE(3, 4), 64, matrix);
        p.at.affine = &p.array[AFFINE]->tensor;
        if (p.array[POINTS]) array_fill(p.array[POINTS], 0);
        double *expected = copy_values(p.array[TO_VALUES]);
        for (int64_t i = 0; i < p.array[TO_VALUES]->count; i++) {
            int64_t voxel = 0;
            for (int d = 0; d < 3; d++) {
                const double x =
                    apply_row(&matrix[4 * d], (int64_t[]){i / 110, i / 11 % 10, i % 11});
                voxel = voxel * r.field.size[d] + (int64_t)x + (x - floor(x) >= 0.5);
            }
            expected[i] = p.array[FIELD]->value[voxel];
        }
        run(&p);
        expect_values(p.array[TO_VALUES], expected, 0);
    }
}

/* The same decides whether a point is in view, and the side of a knot on which its slope is taken.
 * The field alternates between 0 and 1 along its first axis. */
TARGET_TEST(an_inexact_affine_decides_edges_and_slopes_by_the_same_sum) {
    static const double matrix[] = {0.6, 0.8, -0.1, -0.5, 0.3, -0.7, 0.9, 0.1, 0.2, 0.1, 0.7, -0.3};
    for (int trial = 0; trial < 4; trial++) {
        pushpull_params r = plain_params(GRAD, SHAPE(9, 7, 8), SHAPE(9, 10, 11), 1, FF_BOUND_DCT1);
        r.source = trial % 2 ? AFFINE_ALONE : AFFINE_DISPLACEMENT;
        r.arrangement = SHUFFLED;
        r.bits = r.points_bits = 32;
        r.sampling.extrapolate = FF_EXTRAPOLATE_CENTERS;
        r.sampling.margin = 0;
        problem p = build_problem(&r);
        p.array[AFFINE] = array_of(SHAPE(3, 4), 64, matrix);
        p.at.affine = &p.array[AFFINE]->tensor;
        if (p.array[POINTS]) array_fill(p.array[POINTS], 0);
        array *field = p.array[FIELD] = array_new(SHAPE(9, 7, 8, 1), 32, (layout){SHUFFLED, 0, 0});
        for (int64_t i = 0; i < field->count; i++) field->value[i] = (double)(i / 56 % 2);
        array_store(field);
        double *expected = scratch(p.array[TO_VALUES]->count, sizeof(double));
        for (int64_t i = 0; i < volume(&r.points); i++) {
            const int64_t index[] = {i / 110, i / 11 % 10, i % 11};
            bool is_in_view = true;
            for (int d = 0; d < 3; d++) {
                const double x = apply_row(&matrix[4 * d], index);
                is_in_view &= x >= 0 && x <= (double)r.field.size[d] - 1;
            }
            if (is_in_view) expected[3 * i] = (int)apply_row(matrix, index) % 2 ? -1 : 1;
        }
        run(&p);
        expect_values(p.array[TO_VALUES], expected, 8 * epsilon(32));
    }
}

/* Resampling through a chain: against the reference, and where the result is known exactly. */
#include "support/reference/warp.h"

static array *warped(shape s, const array *image, const test_chain *steps,
                     const ff_warping *warping) {
    const ff_chain chain = chain_of(steps);
    array *out = random_array(s, image->bits, random_layout());
    EXPECT_OK(ff_warp(target.ctx, &out->tensor, &image->tensor, &chain, warping, NULL));
    array_load(out);
    return out;
}

/* For (N, *grid, C) arrays. Up to order 1, `coefficients` may have missing values. */
static double *reference_warp(const array *out, const array *coefficients, const test_chain *steps,
                              const ff_warping *warping) {
    shape from = {.rank = steps->ndim}, to = from;
    for (int d = 0; d < steps->ndim; d++) {
        from.size[d] = coefficients->shape.size[1 + d];
        to.size[d] = out->shape.size[1 + d];
    }
    const int64_t channels = out->shape.size[steps->ndim + 1];
    double *expected = copy_values(out);
    for (int64_t i = 0; i < out->count; i++) {
        double x[3], index[3], missing;
        voxel_position(&warping->out_to_world, &to, i / channels % volume(&to), x);
        expected[i] = warping->fill;
        if (!apply_chain(steps, x) || !find_index(&warping->image_to_world, &from, x, index))
            continue;
        const double *first = coefficients->value + i % channels +
                              index_along(&out->shape, 0, i) * volume(&from) * channels;
        const double sum =
            spline_at(first, &from, channels, index, warping->order, warping->bound, &missing);
        expected[i] = missing > 0.5 ? NAN : sum / (1 - missing);
    }
    return expected;
}

TARGET_TEST(images_match_the_reference) {
    for (int trial = 0; trial < trials(40); trial++) {
        release_arrays();
        const test_chain steps = random_chain(random_int(2, 3));
        const int ndim = steps.ndim, order = one_in(2) ? 1 : random_int(0, ndim == 2 ? 7 : 3);
        const shape from = random_grid(ndim, 2, 7), to = random_grid(ndim, 1, 5);
        const shape items = SHAPE(random_int(1, 3)), channels = SHAPE(random_int(1, 3));
        ff_warping warping =
            ff_warping_make(random_placement(&from, 2), random_placement(&to, 2), order);
        warping.bound = random_int(0, FF_BOUND_DFT);
        warping.fill = random_real(-5, 5);
        array *image = random_array(join(items, join(from, channels)), 64, random_layout());
        const bool has_gaps = order <= 1 && warping.bound != FF_BOUND_DST1 && one_in(2);
        for (int64_t i = 0; has_gaps && i < image->count; i++)
            if (one_in(3)) image->value[i] = NAN;
        array_store(image);
        array *out = warped(join(items, join(to, channels)), image, &steps, &warping);
        expect_untouched(image);

        const ff_prefilter prefilter = ff_prefilter_make(ndim, order, (ff_bound)warping.bound);
        EXPECT_OK(ff_spline_coeff(target.ctx, &image->tensor, &image->tensor, &prefilter));
        array_load(image);
        expect_values(out, reference_warp(out, image, &steps, &warping), 1e-10);
    }
}

/* There and back, by an affine and a field of zeros, on an oblique grid far from the origin. */
TARGET_TEST(an_identity_is_exact) {
    static const int types[] = {32, 64, COMPACT_TYPES};
    for (int trial = 0; trial < trials(30); trial++) {
        release_arrays();
        test_chain steps = {.ndim = random_int(2, 3)};
        const shape grid = random_grid(steps.ndim, 1, 6);
        ff_affine to_world = random_placement(&grid, 0.3);
        to_world.m[1][3] += 1e6;
        const int order = random_int(0, FF_MAX_ORDER);
        if (order <= 1)
            add_field(&steps, LPS_DISPLACEMENTS, grid, to_world, ff_affine_identity(), 0, 32,
                      random_layout());
        const ff_affine matrix = random_affine(0.2);
        add_affine(&steps, matrix);
        add_affine(&steps, matrix);
        steps.steps[steps.count - 1].inverse = 1;
        array *image = random_array(join(grid, SHAPE(2)), RANDOM_ITEM(types), random_layout());
        if (!is_integer(image->bits)) {
            image->value[0] = NAN;
            image->value[image->count - 1] = -INFINITY;
            array_store(image);
        }
        ff_warping warping = ff_warping_make(to_world, to_world, order);
        warping.antialias = 1;
        expect_values(warped(image->shape, image, &steps, &warping), image->value, 0);
    }
}

static array *shifted(const array *image, double by, int order, ff_content content) {
    test_chain steps = {.ndim = 2};
    ff_affine shift = ff_affine_identity();
    shift.m[1][3] = by;
    add_affine(&steps, shift);
    ff_warping warping = ff_warping_make(ff_affine_identity(), ff_affine_identity(), order);
    warping.content = content;
    warping.fill = 9;
    return warped(image->shape, image, &steps, &warping);
}

TARGET_TEST(missing_values_and_infinities) {
    static const int types[] = {32, 64, FLOAT16, BFLOAT16};
    for (int t = 0; t < LENGTH(types); t++) {
        const array *image =
            array_of(SHAPE(1, 8, 1), types[t], LIST(2, NAN, NAN, 2, 2, INFINITY, 2, 2));
        for (int order = 1; order <= 3; order++) {
            expect_values(shifted(image, 0.25, order, FF_CONTENT_SCALARS),
                          LIST(2, NAN, NAN, 2, INFINITY, INFINITY, 2, 2), 1e-5);
            expect_values(shifted(image, 0.5, order, FF_CONTENT_SCALARS),
                          LIST(2, NAN, 2, 2, INFINITY, INFINITY, 2, 9), 1e-5);
        }
    }
}

TARGET_TEST(a_spline_bridges_a_gap_in_a_ramp) {
    array *ramp = array_new(SHAPE(1, 9, 1), 64, random_layout());
    for (int i = 0; i < 9; i++) ramp->value[i] = i;
    array_store(ramp);
    double *expected = shifted(ramp, 0.25, 3, FF_CONTENT_SCALARS)->value;
    expected[3] = expected[4] = ramp->value[3] = ramp->value[4] = NAN;
    array_store(ramp);
    expect_values(shifted(ramp, 0.25, 3, FF_CONTENT_SCALARS), expected, 1e-13);
}

/* The search for such voxels reads whole vectors, so one is put at each position in turn. */
TARGET_TEST(one_missing_voxel_is_found_anywhere) {
    static const int types[] = {32, 64, FLOAT16, BFLOAT16};
    for (int at = 1; at < scaled_size(40); at++) {
        release_arrays();
        array *image = array_new(SHAPE(1, 41, 1), RANDOM_ITEM(types), (layout){0});
        image->value[at] = NAN;
        array_store(image);
        expect_values(shifted(image, 0.25, 1, FF_CONTENT_SCALARS), image->value, 0);
    }
}

/* On CUDA, a thread of that search reads four voxels of a long line at once. */
TARGET_TEST(one_missing_voxel_is_found_in_each_quarter_of_a_long_line) {
    for (int quarter = 0; quarter < 4; quarter++) {
        release_arrays();
        array *image = array_new(SHAPE(1, 2100, 1), 32, (layout){0});
        const int at = 525 * quarter + random_int(1, 523);
        image->value[at] = NAN;
        array_store(image);
        ff_warping warping = ff_warping_make(ff_affine_identity(), ff_affine_identity(), 1);
        warping.out_to_world.m[1][3] = at - 0.75;
        expect_values(warped(SHAPE(1, 2, 1), image, &(test_chain){.ndim = 2}, &warping),
                      LIST(0, NAN), 0);
    }
}

TARGET_TEST(labels_are_not_blended) {
    const array *labels = array_of(SHAPE(1, 4, 1), INT32, LIST(1, 70000, 3, 4));
    expect_values(shifted(labels, 0.75, 1, FF_CONTENT_LABELS), LIST(70000, 3, 4, 9), 0);
}

TARGET_TEST(a_nan_in_a_field_gives_nan) {
    test_chain steps = {.ndim = 2};
    const ff_affine identity = ff_affine_identity();
    add_field(&steps, POSITIONS, SHAPE(1, 3), identity, identity, 0, 32, random_layout());
    steps.field[0]->value[2] = NAN;
    array_store(steps.field[0]);
    const ff_warping warping = ff_warping_make(identity, identity, 1);
    const array *image = array_of(SHAPE(1, 4, 1), 32, LIST(1, 2, 3, 4));
    expect_values(warped(image->shape, image, &steps, &warping), LIST(1, NAN, 3, 0), 0);
}

/* Every third voxel of a grid, by the grids alone and by a field. */
TARGET_TEST(antialiasing_matches_that_of_resize) {
    const ff_affine identity = ff_affine_identity();
    for (int trial = 0; trial < 4; trial++) {
        array *image = random_array(SHAPE(9, 12, 2), 64, random_layout());
        for (int64_t i = 0; trial / 2 && i < image->count; i++)
            if (one_in(2)) image->value[i] = NAN;
        array_store(image);
        ff_affine thirds = rotation(0, 3);
        thirds.m[0][3] = thirds.m[1][3] = 1;
        test_chain steps = {.ndim = 2};
        if (trial % 2)
            add_field(&steps, POSITIONS, SHAPE(3, 4), identity, thirds, 0, 64, (layout){0});
        ff_warping warping = ff_warping_make(identity, trial % 2 ? identity : thirds, 1);
        warping.antialias = 1;

        array *expected = random_array(SHAPE(3, 4, 2), 64, random_layout());
        ff_resizing resizing = ff_resizing_make(2, 1, FF_BOUND_REPLICATE);
        resizing.antialias[0] = resizing.antialias[1] = 1;
        EXPECT_OK(ff_resize_image(target.ctx, &expected->tensor, &image->tensor, &resizing));
        array_load(expected);
        expect_values(warped(expected->shape, image, &steps, &warping), expected->value, 1e-12);
    }
}

/* At order 1, the sum of a few voxels would overflow float32. */
TARGET_TEST(float32_is_smoothed_and_bridged_as_float64_is) {
    for (int order = 1; order <= 3; order += 2) {
        const double scale = order == 1 ? 1e38 : 1;
        array *narrow = array_new(SHAPE(9, 12, 2), 32, random_layout()),
              *wide = array_new(narrow->shape, 64, random_layout());
        for (int64_t i = 0; i < narrow->count; i++)
            narrow->value[i] = one_in(6) ? NAN : scale * random_real(1, 3);
        array_store(narrow);
        array_set(wide, narrow->value);
        ff_warping warping = ff_warping_make(ff_affine_identity(), rotation(0, 2.7), order);
        warping.antialias = 1;
        const test_chain none = {.ndim = 2};
        expect_values(warped(SHAPE(4, 5, 2), narrow, &none, &warping),
                      warped(SHAPE(4, 5, 2), wide, &none, &warping)->value,
                      64 * epsilon(32) * scale);
    }
}

TARGET_TEST(a_rotation_is_not_antialiased) {
    const array *image = random_array(SHAPE(6, 6, 1), 32, random_layout());
    test_chain steps = {.ndim = 2};
    add_affine(&steps, rotation(0.7, 1));
    ff_warping warping = ff_warping_make(ff_affine_identity(), ff_affine_identity(), 1);
    const double *plain = warped(image->shape, image, &steps, &warping)->value;
    warping.antialias = 1;
    expect_values(warped(image->shape, image, &steps, &warping), plain, 0);
}

TARGET_TEST(resize_image_matches_a_warp_that_enlarges) {
    for (int order = 0; order <= 4; order++) {
        array *image = random_array(SHAPE(2, 4, 5, 1), 64, random_layout());
        if (order != 4) image->value[7] = image->value[8] = NAN;
        array_store(image);
        array *out = random_array(SHAPE(2, 12, 15, 1), 64, random_layout());
        ff_affine thirds = rotation(0, 1.0 / 3);
        thirds.m[0][3] = thirds.m[1][3] = -1.0 / 3;
        const ff_warping warping = ff_warping_make(ff_affine_identity(), thirds, order);
        const ff_resizing resizing = ff_resizing_make(2, order, (ff_bound)warping.bound);
        EXPECT_OK(ff_resize_image(target.ctx, &out->tensor, &image->tensor, &resizing));
        expect_values(out, warped(out->shape, image, &(test_chain){.ndim = 2}, &warping)->value,
                      1e-12);
    }
}

/* The map is a stretch and then a rotation about y, so its polar factor is that rotation. */
TARGET_TEST(vectors_turn_by_the_polar_factor) {
    const double c = cos(0.5), s = sin(0.5);
    const ff_affine map = {{{1.2 * c, 0, 0.7 * s, 0}, {0, 1.1, 0, 0}, {-1.2 * s, 0, 0.7 * c, 0}}};
    const shape grid = SHAPE(3, 2, 5), wide = SHAPE(4, 4, 4);
    array *image = array_new(join(SHAPE(2), join(wide, SHAPE(3))), 64, random_layout());
    for (int64_t i = 0; i < image->count; i++) image->value[i] = (double)(1 + i % 3);
    array_store(image);
    for (int trial = 0; trial < 16; trial++) {
        test_chain steps = {.ndim = 3};
        for (int field = 0; field < trial % 4 - 1; field++)
            add_field(&steps, random_int(0, FIELD_KINDS - 1), wide, random_placement(&wide, 10),
                      field == 0 ? map : ff_affine_identity(), 0, 64, random_layout());
        if (steps.count == 0) add_affine(&steps, map);
        steps.steps[0].inverse = trial / 4 % 2;
        ff_warping warping =
            ff_warping_make(random_placement(&wide, 10), random_placement(&grid, 1), 1);
        warping.content = trial / 8 ? FF_CONTENT_LPS_VECTORS : FF_CONTENT_VECTORS;
        array *out = warped(join(SHAPE(2), join(grid, SHAPE(3))), image, &steps, &warping);
        const double sine = steps.steps[0].inverse == trial / 8 ? s : -s;
        const double turned[] = {c - 3 * sine, 2, sine + 3 * c};
        double *expected = copy_values(out);
        for (int64_t i = 0; i < out->count; i++) expected[i] = turned[i % 3];
        expect_values(out, expected, 1e-9);
    }
}

/* y = (x0, x1 + x0^2 / 4) shears by k = x0 / 2, which turns by atan(k / 2). */
TARGET_TEST(vectors_turn_locally_and_the_fill_does_not) {
    const ff_affine identity = ff_affine_identity();
    test_chain steps = {.ndim = 2};
    add_field(&steps, RAS_DISPLACEMENTS, SHAPE(6, 1), identity, identity, 0, 64, random_layout());
    for (int i = 0; i < 6; i++) steps.field[0]->value[2 * i + 1] = i * i / 4.0;
    array_store(steps.field[0]);
    array *image = array_new(SHAPE(6, 4, 3), 32, random_layout());
    for (int64_t i = 0; i < image->count; i++) image->value[i] = i % 3 != 1;
    array_store(image);
    ff_warping warping = ff_warping_make(identity, identity, 1);
    warping.content = FF_CONTENT_VECTORS;
    warping.fill = 7;
    const double *out = warped(SHAPE(5, 1, 3), image, &steps, &warping)->value;
    for (int i = 1; i < 5; i++) {
        const double angle = atan(i / 4.0), turned[] = {cos(angle), -sin(angle), 1};
        for (int c = 0; c < 3; c++)
            ck_assert_double_eq_tol(out[3 * i + c], i < 4 ? turned[c] : 7, 4 * epsilon(32));
    }
}

/* The rows are dependent, but rounding leaves a determinant that is not 0. */
TARGET_TEST(vectors_do_not_turn_where_the_map_is_singular) {
    const ff_affine identity = ff_affine_identity();
    array *image = array_new(SHAPE(3, 3, 3, 3), 64, random_layout());
    for (int64_t i = 0; i < image->count; i++) image->value[i] = (double)(1 + i % 3);
    array_store(image);
    ff_warping warping = ff_warping_make(identity, identity, 1);
    warping.content = FF_CONTENT_VECTORS;
    for (int trial = 0; trial < 4; trial++) {
        ff_affine map = {{{0}}};
        for (int d = 0; d < 3; d++) {
            map.m[0][d] = random_real(0.1, 0.5);
            map.m[1][d] = trial % 2 ? random_real(0.1, 0.5) : 0.7 * map.m[0][d];
            map.m[2][d] = 0.3 * map.m[0][d] + 0.6 * map.m[1][d];
        }
        test_chain steps = {.ndim = 3};
        add_affine(&steps, map);
        expect_values(warped(SHAPE(2, 2, 2, 3), image, &steps, &warping), image->value, 1e-14);
    }
}

TARGET_TEST(a_warper_gives_the_boxes_of_a_warp) {
    for (int trial = 0; trial < trials(20); trial++) {
        release_arrays();
        const test_chain steps = random_chain(3);
        const ff_chain chain = chain_of(&steps);
        const shape grid = SHAPE(5, 4, 6);
        array *image = random_array(join(grid, SHAPE(1)), 64, random_layout());
        if (one_in(2)) image->value[50] = NAN;
        array_store(image);
        const ff_warping warping = ff_warping_make(random_placement(&grid, 2),
                                                   random_placement(&grid, 2), random_int(1, 3));
        const double *whole = warped(image->shape, image, &steps, &warping)->value;
        ff_warper *warper;
        EXPECT_OK(ff_warper_create(target.ctx, &warper, &image->tensor, &chain, &warping));
        for (int64_t first = 1; first < 5; first += 2) {
            array *slab = random_array(SHAPE(2, 4, 6, 1), 64, random_layout());
            EXPECT_OK(ff_warper_run(warper, &slab->tensor, (int64_t[]){first, 0, 0}, NULL));
            expect_values(slab, whole + first * 24, 1e-12);
        }
        EXPECT_FAILURE(ff_warper_run(warper, &image->tensor, (int64_t[3]){0}, NULL),
                       FF_ERROR_OVERLAP, "image overlaps out");
        ff_warper_destroy(warper);
    }
}

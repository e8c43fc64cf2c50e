/* Float32 jobs that fill the tiles of the CUDA kernels, and the limits of their fixed point. */
#include "support/problems/pushpull_builder.h"

static pushpull_params volume_params(operation op, int ndim, int order) {
    const shape points = ndim == 2 ? SHAPE(45, 37) : SHAPE(order > 3 ? 3 : 9, 9, 19);
    shape field = points;
    for (int d = 0; d < ndim; d++) field.size[d] += random_int(-2, order + 2);
    pushpull_params r = plain_params(op, field, points, order, random_int(0, BOUNDS - 1));
    r.source = random_int(0, SOURCES - 1);
    r.spread = one_in(4) ? STRETCHED : SMOOTH;
    r.bits = r.points_bits = 32;
    r.arrangement = one_in(2) ? C_ORDER : ARRANGEMENTS;
    r.sampling.extrapolate = one_in(2) ? FF_EXTRAPOLATE_ALWAYS : FF_EXTRAPOLATE_VOXELS;
    return r;
}

CUDA_TEST(every_order_on_several_tiles) {
    static const operation ops[] = {PULL, PUSH, PULL_BACKWARD};
    for (int order = 0; order <= FF_MAX_ORDER; order++) {
        for (int i = 0; i < 2 * LENGTH(ops); i++) {
            pushpull_params r = volume_params(ops[i / 2], 2 + i % 2, order);
            r.channels = order < 3 ? random_int(1, 3) : 1;
            r.points_bits = one_in(6) ? 64 : 32;
            check_pushpull(&r);
        }
    }
}

/* An input of up to 8 voxels is multiplied in float32, and a larger one adds no more error. The
 * scales make boxes that fit, that fit only part of a tile, and that are too large. */
CUDA_TEST(any_affine_keeps_its_accuracy_at_any_displacement) {
    static const operation ops[] = {PULL, PUSH, PULL_BACKWARD};
    static const double shifts[] = {0, 7, -100, 1500, -3000};
    for (int trial = 0; trial < 30; trial++) {
        pushpull_params r = volume_params(ops[trial % 3], 3, 1 + trial % 3 / 2);
        r.source = random_int(AFFINE_GRID, AFFINE_ALONE);
        r.sampling.extrapolate = FF_EXTRAPOLATE_ALWAYS;
        r.shift = shifts[trial % LENGTH(shifts)];
        problem p = build_problem(&r);
        const double scale = random_real(0.2, 1.6);
        for (int i = 0; i < 12; i++) p.array[AFFINE]->value[i] = scale * random_real(-1, 1);
        array_store(p.array[AFFINE]);
        p.position_error = (1 + (p.array[POINTS] ? 8 * 3 * scale : 0)) * epsilon(32);
        expect_reference(&p);
    }
}

CUDA_TEST(float64_points_go_through_an_affine_or_units) {
    for (int trial = 0; trial < 6; trial++) {
        pushpull_params r = volume_params(trial % 2 ? PUSH : PULL, 2 + trial / 3, 1);
        r.source = trial % 3 == 0 ? GRID : trial % 3 == 1 ? AFFINE_GRID : AFFINE_DISPLACEMENT;
        r.units = r.source == GRID ? FF_UNITS_EDGES : FF_UNITS_VOXELS;
        r.spread = trial == 2 ? WILD : SMOOTH;
        r.points_bits = 64;
        check_pushpull(&r);
    }
}

/* Values just below a power of two are the largest that the words of a box can meet. */
CUDA_TEST(a_whole_tile_may_land_on_one_voxel) {
    for (int trial = 0; trial < 4; trial++) {
        pushpull_params r = plain_params(PUSH, SHAPE(3, 3), SHAPE(64, 64), 1, FF_BOUND_DCT2);
        r.bits = r.points_bits = 32;
        const problem p = build_problem(&r);
        array_fill(p.array[POINTS], 1);
        array_fill(p.array[VALUES], (trial % 2 ? -1 : 1) * (trial / 2 ? 1 : 1 - 0x1p-24));
        expect_reference(&p);
    }
}

CUDA_TEST(values_of_any_size_share_a_tile) {
    for (int trial = 0; trial < 8; trial++) {
        pushpull_params r = volume_params(PUSH, 2 + trial % 2, 1 + trial / 4);
        r.channels = 3;
        const problem p = build_problem(&r);
        array *values = p.array[VALUES];
        const int centre = random_int(-70, 70);
        for (int64_t i = 0; i < values->count; i++)
            values->value[i] =
                ldexp(values->value[i], centre + (i % 3 == 1 ? random_int(-30, 30) : 0));
        array_store(values);
        expect_reference(&p);
    }
}

/* In float32, the fraction of the float just above -0.5 rounds to a half. */
CUDA_TEST(only_a_true_half_is_a_tie) {
    for (int ties = FF_TIES_UP; ties <= FF_TIES_EVEN; ties++) {
        pushpull_params r = plain_params(PULL, SHAPE(7), SHAPE(6), 0, FF_BOUND_DCT1);
        r.source = DISPLACEMENT;
        r.bits = r.points_bits = 32;
        r.sampling.ties = ties;
        const problem p = build_problem(&r);
        const double past = nextafterf(-0.5F, 0);
        array_set(p.array[POINTS], LIST(past, past, past, -0.5, -0.5, -6.5));
        expect_reference(&p);
    }
}

CUDA_TEST(a_tile_whose_box_is_too_large_is_taken_in_parts) {
    for (int trial = 0; trial < 8; trial++) {
        const int ndim = 2 + trial % 2;
        const shape points = ndim == 2 ? SHAPE(61, 64) : SHAPE(15, 8, 16);
        const double gain = (ndim == 2 ? 2.6 : 1.6) + 0.3 * (trial >> 1);
        shape field = points;
        for (int d = 0; d < ndim; d++) field.size[d] = (int64_t)(gain * (double)points.size[d]);
        pushpull_params r =
            plain_params(trial % 3 ? PUSH : PULL_BACKWARD, field, points, 1, FF_BOUND_DST1);
        r.spread = STRETCHED;
        r.bits = r.points_bits = 32;
        r.channels = 2;
        const problem p = build_problem(&r);
        p.array[VALUES]->value[4 * trial + 1] = 1e-20;
        array_store(p.array[VALUES]);
        expect_reference(&p);
    }
}

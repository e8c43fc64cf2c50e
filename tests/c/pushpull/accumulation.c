/* A float32 scatter conserves mass, however many points add to one voxel. */
#include "support/problems/pushpull_builder.h"

/* Equal values are the worst case, since their rounding errors all have the same sign. */
static void fill_values(const problem *p) {
    if (p->array[VALUES]) array_fill(p->array[VALUES], 0.1);
}

/* Moves one point in `period` to where the first is. */
static void move_to_first_point(array *grid, int ndim, int period) {
    for (int64_t i = 0; i < grid->count; i += (int64_t)period * ndim)
        memmove(&grid->value[i], grid->value, ndim * sizeof *grid->value);
    array_store(grid);
}

static pushpull_params scatter_params(int ndim, int64_t points) {
    static const operation scatters[] = {PUSH, PUSH, COUNT, PULL_BACKWARD, GRAD_BACKWARD};
    pushpull_params r = random_params(RANDOM_ITEM(scatters), ndim);
    r.source = GRID;
    r.spread = one_in(4) ? FAR : AROUND;
    r.points = SHAPE(points);
    r.bits = 32;
    r.channels = random_int(1, 2);
    r.arrangement = one_in(2) ? C_ORDER : FORTRAN_ORDER;
    r.omits = false;
    for (int d = 0; d < ndim; d++) r.sampling.order[d] %= ndim == 3 ? 2 : 4;
    return r;
}

/* The reference allows a float32 scatter 10^-5 of the magnitudes of its terms. */
TARGET_TEST(coincident_points_among_others_keep_their_mass) {
    static const int periods[] = {1, 1, 2, 3, 16};
    for (int trial = 0; trial < trials(24); trial++) {
        const int ndim = trial % 3 + 1, period = RANDOM_ITEM(periods);
        pushpull_params r = scatter_params(ndim, period == 16 ? 16000 : 4000);
        r.batch = SHAPE(period == 1 ? random_int(1, 2) : 1);
        problem p = build_problem(&r);
        p.array[TO_POINTS] = NULL;
        fill_values(&p);
        move_to_first_point(p.array[POINTS], ndim, period);
        expect_reference(&p);
    }
}

/* In float32, 2^24 + 1 is 2^24. */
TARGET_TEST(a_count_keeps_growing_past_2_to_the_24) {
    for (int order = 0; order <= 3; order++) {
        pushpull_params r = plain_params(COUNT, SHAPE(5, 6), SHAPE(40, 150), order, FF_BOUND_DCT2);
        r.bits = r.points_bits = 32;
        r.sampling.mode = FF_MODE_ADD;
        const problem p = build_problem(&r);
        array_fill(p.array[POINTS], 2);
        array_fill(p.array[TO_FIELD], 0x1p24);
        expect_reference(&p);
    }
}

/* The two batch axes cannot be merged, so each job adds only a few points to each field. */
TARGET_TEST(many_small_items_summed_into_each_field_keep_their_mass) {
    enum { ITEMS = 40 };
    array *affine = array_new(SHAPE(ITEMS, 2, 1, 1, 2), 64, (layout){0});
    array *values = array_new(SHAPE(1, 2, ITEMS, 3, 1), 32, (layout){0});
    array *out = array_new(SHAPE(1, 2, 1, 2, 1), 32, random_layout());
    array_store(affine);
    array_fill(values, 1);
    array_fill(out, 0x1p24);
    const ff_coords at = ff_coords_affine(&affine->tensor);
    ff_sampling linear = ff_sampling_make(1, FF_BOUND_DCT2);
    linear.mode = FF_MODE_ADD;
    EXPECT_OK(ff_push(target.ctx, &out->tensor, &values->tensor, &at, &linear));
    const double sum = 0x1p24 + 3 * ITEMS * ITEMS;
    expect_values(out, LIST(sum, 0x1p24, sum, 0x1p24), 1e-5 * sum);
}

/* A coarse displacement runs one slab at a time, and here an affine maps every point to 0. */
TARGET_TEST(a_coarse_scatter_keeps_its_mass_from_slab_to_slab) {
    const int64_t rows = target.is_emulated ? 100 : 1200, columns = target.is_emulated ? 60 : 500;
    array *controls = random_array(SHAPE(3, 3, 2), 64, random_layout());
    array *out = array_new(SHAPE(1, 2, 1), 32, random_layout());
    array_fill(out, 0x1p24);
    ff_coords at = ff_coords_coarse(&controls->tensor, 1);
    at.affine = &array_of(SHAPE(2, 3), 64, LIST(0, 0, 0, 0, 0, 0))->tensor;
    at.points_shape[0] = rows;
    at.points_shape[1] = columns;
    ff_sampling linear = ff_sampling_make(1, FF_BOUND_DCT2);
    linear.mode = FF_MODE_ADD;
    EXPECT_OK(ff_count(target.ctx, &out->tensor, &at, &linear));
    const double sum = 0x1p24 + (double)(rows * columns);
    expect_values(out, LIST(sum, 0x1p24), 1e-5 * sum);
}

CPU_TEST(accumulators_give_the_same_bits_on_any_threads) {
    for (int trial = 0; trial < 6; trial++) {
        pushpull_params r = scatter_params(trial % 3 + 1, 60000);
        r.op = PUSH;
        r.batch.rank = 0;
        r.channels = 1;
        const problem p = build_problem(&r);
        const subject s = subject_of(&p);
        expect_same_bits_on_any_threads(&s);
    }
}

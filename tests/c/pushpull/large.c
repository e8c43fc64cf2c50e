/* pushpull at large indices and coordinates, where float32 has few bits left for a fraction. */
#include "support/problems/pushpull_builder.h"

TARGET_TEST(an_axis_of_40000) {
    for (operation op = 0; op < OPERATIONS; op++) {
        for (int ndim = 1; ndim <= FF_MAX_DIM; ndim++) {
            pushpull_params r = random_params(op, ndim);
            r.source = GRID;
            r.spread = STRETCHED;
            r.batch.rank = 0;
            r.channels = 1;
            for (int d = 0; d < ndim; d++) r.field.size[d] = 1;
            r.field.size[random_int(0, ndim - 1)] = 40000;
            check_pushpull(&r);
        }
    }
}

TARGET_TEST(a_small_displacement_survives_a_large_index) {
    for (source from = DISPLACEMENT; from <= AFFINE_DISPLACEMENT; from += 2) {
        pushpull_params r = plain_params(PULL, SHAPE(70100), SHAPE(70100), 1, FF_BOUND_DCT2);
        r.source = from;
        r.bits = r.points_bits = r.affine_bits = 32;
        const problem p = build_problem(&r);
        array *field = p.array[FIELD];
        for (int64_t i = 0; i < field->count; i++) field->value[i] = i > 70000 ? 1000 : 0;
        array_store(field);
        array_fill(p.array[POINTS], 0.003);
        if (p.array[AFFINE]) array_set(p.array[AFFINE], LIST(1, 0, 0, 1));
        run(&p);
        ck_assert_double_eq_tol(p.array[TO_VALUES]->value[70000], 3, 2 * 1000 * epsilon(32));
    }
}

/* Other tests use affines that are exact in float32. These are not, so their error is allowed for:
 * float64 rounding at the index, and the field's own at the displacement. */
TARGET_TEST(an_affine_keeps_its_accuracy_along_a_long_row) {
    for (int trial = 0; trial < trials(3 * OPERATIONS); trial++) {
        const int length = 3000;
        pushpull_params r =
            plain_params(trial % OPERATIONS, SHAPE(6, length), SHAPE(2, length), 3, FF_BOUND_DFT);
        r.source = one_in(2) ? AFFINE_ALONE : AFFINE_DISPLACEMENT;
        r.spread = SMOOTH;
        r.bits = one_in(3) ? 64 : 32;
        r.points_bits = one_in(3) ? 64 : 32;
        problem p = build_problem(&r);
        const double slope = random_real(0.9, 1.1), shift = random_real(-2, 2);
        array_set(p.array[AFFINE], LIST(1.1, slope / length, shift, -0.3, slope, shift, 0, 0, 1));
        p.position_error = 8 * length * epsilon(64) + 8 * epsilon(r.bits);
        expect_reference(&p);
    }
}

TARGET_TEST(an_affine_may_have_any_scale) {
    static const double scales[] = {0x1p20, -0x1p27, 0x1p40, 0x1p100, 0x1p1000, INFINITY, NAN};
    for (int trial = 0; trial < trials(140); trial++) {
        pushpull_params r = random_params(random_int(PULL, COUNT), 1);
        r.source = random_int(AFFINE_GRID, AFFINE_ALONE);
        r.spread = AROUND;
        r.batch.rank = 0;
        r.affine_bits = 64;
        const problem p = build_problem(&r);
        array_set(p.array[AFFINE], LIST(scales[trial % LENGTH(scales)], 0, 0, 1));
        expect_reference(&p);
    }
}

/* Only the tail of these axes is set and checked. Past 2^23, float32 cannot hold a half. */
enum { TAIL = 40, POINTS_ON_TAIL = TAIL - 8 };
#define PAST(power) ((INT64_C(1) << (power)) + 64)

static DLTensor long_axis(int64_t length) {
    static int64_t sizes[2] = {0, 1};
    sizes[0] = length;
    DLTensor t = ff_tensor_make(target_sparse_block(), ff_float32(), 2, sizes);
    t.device = target.device;
    return t;
}

static float *tail_of(const DLTensor *t) {
    return (float *)t->data + (t->shape[0] - TAIL);
}

/* The points are one apart, from x on. */
static problem points_from(double x, int order) {
    pushpull_params r = plain_params(PULL, SHAPE(1), SHAPE(POINTS_ON_TAIL), order, FF_BOUND_DCT2);
    r.bits = 32;
    r.source = order == 2 ? GRID : AFFINE_ALONE;
    r.sampling.mode = FF_MODE_ADD;
    const problem p = build_problem(&r);
    double grid[POINTS_ON_TAIL];
    for (int i = 0; i < POINTS_ON_TAIL; i++) grid[i] = x + i;
    array_set(p.array[p.at.grid ? POINTS : AFFINE], p.at.grid ? grid : LIST(1, x, 0, 1));
    return p;
}

/* From order 1 on, splines reproduce a ramp, and a splat keeps its centre of mass. */
static void expect_exact_tail(int64_t length, int order) {
    const DLTensor field = long_axis(length);
    if (!field.data) return;
    const problem p = points_from((double)(length - TAIL) + 4.25, order);
    array *values = p.array[TO_VALUES];
    float ramp[TAIL], splatted[TAIL];
    double positions[POINTS_ON_TAIL], moment = 0;
    for (int i = 0; i < TAIL; i++) ramp[i] = (float)i;
    for (int i = 0; i < POINTS_ON_TAIL; i++) moment += positions[i] = i + 4.25;
    copy_to_target(tail_of(&field), ramp, sizeof ramp);
    EXPECT_OK(ff_pull(target.ctx, &values->tensor, &field, &p.at, &p.sampling));
    expect_values(values, positions, 8 * TAIL * epsilon(32));

    array_fill(values, 1);
    EXPECT_OK(ff_push(target.ctx, &field, &values->tensor, &p.at, &p.sampling));
    copy_from_target(splatted, tail_of(&field), sizeof splatted);
    for (int i = 0; i < TAIL; i++) moment -= (splatted[i] - (double)ramp[i]) * i;
    ck_assert_double_eq_tol(moment, 0, 4 * pow(TAIL, 3) * epsilon(32));
}

TARGET_TEST(an_axis_past_2_to_the_23) {
    for (int order = 1; order <= 3; order++) expect_exact_tail(PAST(23), order);
}

CPU_TEST(axes_whose_periods_and_indices_pass_2_to_the_31) {
    for (int power = 28; power <= 32; power++) expect_exact_tail(PAST(power), 1 + power % 3);
}

/* A field of period 2 shows any rounding of the index. */
CPU_TEST(a_row_of_points_past_2_to_the_23) {
    const DLTensor out = long_axis(PAST(23));
    const array *field = array_of(SHAPE(2, 1), 32, LIST(0, 1));
    DLTensor everywhere = array_of(SHAPE(1, 1), 32, LIST(0.25))->tensor;
    everywhere.shape = out.shape;
    everywhere.strides = (int64_t[]){0, 0};
    const ff_coords at = ff_coords_displacement(&everywhere);
    const ff_sampling linear = ff_sampling_make(1, FF_BOUND_DFT);
    EXPECT_OK(ff_pull(target.ctx, &out, &field->tensor, &at, &linear));
    for (int i = 0; i < TAIL; i++) ck_assert_float_eq(tail_of(&out)[i], i % 2 ? 0.75F : 0.25F);
}

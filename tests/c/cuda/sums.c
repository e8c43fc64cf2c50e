/* The accuracy of scatters: through the box in shared memory, and as reproducible sums. */
#include <float.h>

#include "support/problems/pushpull_builder.h"

/* Pushes values at order 1 onto a line of `length` voxels, and returns it. */
static array *push_line(int bits, int64_t length, int64_t count, const double *x,
                        const double *values) {
    array *grid = array_of(SHAPE(count, 1), bits, x), *in = array_of(SHAPE(count, 1), bits, values);
    array *out = random_array(SHAPE(length, 1), bits, random_layout());
    const ff_coords at = ff_coords_grid(&grid->tensor);
    const ff_sampling linear = ff_sampling_make(1, FF_BOUND_ZERO);
    EXPECT_OK(ff_push(target.ctx, &out->tensor, &in->tensor, &at, &linear));
    array_load(out);
    return out;
}

CUDA_TEST(values_of_any_size_keep_every_bit_beside_each_other) {
    enum { MANY = 600 };
    for (int bits = 32; bits <= 64; bits += 32) {
        const int widest = bits == 32 ? 120 : 1000;
        const int ranges[] = {1, 12, 25, widest};
        for (int r = 0; r < LENGTH(ranges); r++) {
            double x[MANY], values[MANY];
            for (int i = 0; i < MANY; i++) {
                const double value = ldexp(random_real(-2, 2), random_int(-ranges[r], ranges[r]));
                x[i] = i;
                values[i] = bits == 32 ? (float)value : value;
            }
            if (ranges[r] == widest) values[7] = bits == 32 ? FLT_MAX : DBL_MAX;
            expect_values(push_line(bits, MANY, MANY, x, values), values, 0);
        }
    }
}

CUDA_TEST(nan_and_infinity_reach_only_their_own_voxels) {
    const double *x = LIST(0.5, 3.5, 6.5, 7.5, 10.5, 3.5, 0.5);
    const double *values = LIST(NAN, INFINITY, -INFINITY, INFINITY, 4, 1, 1);
    const double *sums =
        LIST(NAN, NAN, 0, INFINITY, INFINITY, 0, -INFINITY, NAN, INFINITY, 0, 2, 2, 0);
    for (int bits = 32; bits <= 64; bits += 32) {
        const array *out = push_line(bits, 13, 7, x, values);
        for (int i = 0; i < 13; i++)
            EXPECT(isnan(sums[i]) ? isnan(out->value[i]) : out->value[i] == sums[i],
                   "voxel %d is %g, expected %g", i, out->value[i], sums[i]);
    }
}

/* Each tile puts the largest sum that it can into one voxel of its box. */
CUDA_TEST(many_points_on_one_voxel_do_not_overflow) {
    enum { MANY = 1 << 13 };
    const double *x = scratch(MANY, sizeof(double));
    double *values = scratch(MANY, sizeof(double));
    const double worst[] = {1 - 0x1p-24, -1 + 0x1p-24, 0.5 + 0x1p-21, 0.5 + 0x3p-21};
    for (int w = 0; w < LENGTH(worst); w++) {
        for (int i = 0; i < MANY; i++) values[i] = worst[w];
        expect_values(push_line(32, 2, MANY, x, values), LIST(MANY * worst[w], 0),
                      MANY * 16 * epsilon(32));
    }
}

CUDA_TEST(a_reproducible_sum_survives_cancellation) {
    if (!target.is_deterministic) return;
    expect_values(push_line(32, 1, 3, LIST(0, 0, 0), LIST(1e8, 1, -1e8)), LIST(1), 0);
    expect_values(push_line(64, 1, 3, LIST(0, 0, 0), LIST(1e17, 1, -1e17)), LIST(1), 0);
}

/* Enough taps that a sum takes several digits, with magnitudes on both sides of the box's scale. */
CUDA_TEST(reproducible_sums_give_the_same_bits_on_every_run) {
    if (!target.is_deterministic) return;
    const operation ops[] = {PUSH, GRAD_BACKWARD};
    for (int trial = 0; trial < 2 * LENGTH(ops); trial++) {
        pushpull_params r =
            plain_params(ops[trial / 2], SHAPE(5, 6), SHAPE(40, 50), 3, FF_BOUND_DST2);
        r.source = trial % 2 ? AFFINE_GRID : GRID;
        r.bits = r.points_bits = trial % 2 ? 64 : 32;
        const problem p = build_problem(&r);
        array *values = p.array[VALUES];
        for (int64_t i = 0; i < values->count; i++) values->value[i] *= exp2(random_int(-30, 0));
        array_store(values);
        expect_reference(&p);
        const double *first = copy_values(p.array[TO_FIELD]);
        for (int again = 0; again < 3; again++) {
            EXPECT_OK(call_in(target.ctx, &p));
            expect_bits(p.array[TO_FIELD], first);
        }
    }
}

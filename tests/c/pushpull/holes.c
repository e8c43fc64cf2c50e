/* NaN and infinity, in the data or the coordinates, affect only the results that depend on them. */
#include "support/problems/pushpull_builder.h"

/* Makes about one element in `odds` a NaN or an infinity. */
static void add_non_finite(array *a, int odds) {
    static const double holes[] = {NAN, NAN, INFINITY, -INFINITY};
    for (int64_t i = 0; i < a->count; i++)
        if (one_in(odds)) a->value[i] = RANDOM_ITEM(holes);
    array_store(a);
}

/* Half of these take the fast path of orders 0 and 1, which needs contiguous rows of one
 * channel. */
static pushpull_params params_with_zero_weights(operation op) {
    const bool is_image = one_in(2);
    pushpull_params r = random_params(op, random_int(is_image ? 2 : 1, FF_MAX_DIM));
    r.spread = ON_KNOTS;
    r.units = FF_UNITS_VOXELS;
    r.source = one_in(2) ? GRID : DISPLACEMENT;
    for (int d = 0; is_image && d < r.field.rank; d++) {
        r.sampling.order[d] = r.channels > 1;
        r.sampling.bound[d] = random_int(FF_BOUND_ZERO, FF_BOUND_DCT2);
        r.field.size[d] += 2;
        r.arrangement = CHANNEL_FIRST;
    }
    return r;
}

/* The reference says which results must be finite, and which must not. */
TARGET_TEST(a_tap_of_weight_zero_takes_and_gives_nothing) {
    static const int odds[] = {2, 10, 60};
    for (int trial = 0; trial < trials(360); trial++) {
        pushpull_params r = params_with_zero_weights(trial % OPERATIONS);
        if (r.op == PULL && one_in(2)) r.bits = one_in(2) ? FLOAT16 : BFLOAT16;
        const problem p = build_problem(&r);
        array *a = p.array[p.array[FIELD] && (!p.array[VALUES] || one_in(2)) ? FIELD : VALUES];
        if (a) add_non_finite(a, RANDOM_ITEM(odds));
        expect_reference(&p);
    }
}

TARGET_TEST(a_point_whose_gradient_is_zero_passes_no_nan_back) {
    for (int trial = 0; trial < trials(40); trial++) {
        pushpull_params r = params_with_zero_weights(PULL_BACKWARD);
        r.source = AFFINE_GRID;
        r.omits = false;
        const problem p = build_problem(&r);
        add_non_finite(p.array[FIELD], 2);
        array_fill(p.array[VALUES], 0);
        run(&p);
        const role outputs[] = {TO_POINTS, TO_AFFINE};
        for (int i = 0; i < LENGTH(outputs); i++)
            expect_values(p.array[outputs[i]], scratch(p.array[outputs[i]]->count, sizeof(double)),
                          0);
    }
}

TARGET_TEST(half_of_the_points_may_be_not_finite) {
    for (int trial = 0; trial < trials(180); trial++) {
        pushpull_params r = params_with_zero_weights(trial % OPERATIONS);
        r.spread = STRETCHED;
        const problem p = build_problem(&r);
        add_non_finite(p.array[POINTS], 2 * p.ndim);
        expect_reference(&p);
    }
}

TARGET_TEST(an_integer_shift_keeps_every_bit) {
    static const int types[] = {32, 32, 64, FLOAT16, BFLOAT16};
    for (int trial = 0; trial < trials(120); trial++) {
        const int ndim = trial % 3 + 1;
        shape size = {.rank = ndim};
        for (int d = 0; d < ndim; d++) size.size[d] = random_int(1, d == ndim - 1 ? 40 : 6);
        pushpull_params r = plain_params(PULL, size, size, !one_in(4),
                                         one_in(2) ? FF_BOUND_DFT : FF_BOUND_REPLICATE);
        r.source = DISPLACEMENT;
        r.bits = RANDOM_ITEM(types);
        r.points_bits = one_in(2) ? 32 : 64;
        r.channels = random_int(1, 3);
        r.arrangement = random_int(C_ORDER, FORTRAN_ORDER);
        const problem p = build_problem(&r);
        array *field = p.array[FIELD];
        for (int64_t i = 0; i < field->count; i++)
            if (one_in(4)) field->value[i] = -0.0;
        add_non_finite(field, 3);

        const int shift = random_int(0, 3); /* along the last axis */
        array *u = p.array[POINTS];
        for (int64_t i = 0; i < u->count; i++) u->value[i] = i % ndim == ndim - 1 ? shift : 0;
        array_store(u);
        const int64_t n = size.size[ndim - 1];
        double *expected = copy_values(field);
        for (int64_t i = 0; i < field->count; i++) {
            const int64_t at = i / r.channels % n, past = at + shift;
            const int64_t from = r.sampling.bound[0] == FF_BOUND_DFT ? past % n
                                 : past < n                          ? past
                                                                     : n - 1;
            expected[i] = field->value[i + (from - at) * r.channels];
        }
        run(&p);
        expect_bits(p.array[TO_VALUES], expected);
    }
}

CPU_TEST(holes_give_the_same_bits_on_any_threads) {
    for (int order = 0; order <= 3; order++) {
        pushpull_params r =
            plain_params(PUSH, SHAPE(90, 70), SHAPE(200, 180), order, random_int(0, FF_BOUND_DFT));
        r.bits = r.points_bits = 32;
        r.spread = ON_KNOTS;
        r.sampling.mode = FF_MODE_ADD;
        const problem p = build_problem(&r);
        add_non_finite(p.array[POINTS], 3);
        add_non_finite(p.array[VALUES], 400);
        array_fill(p.array[TO_FIELD], -0.0); /* which adding 0 would change */
        const subject s = subject_of(&p);
        expect_same_bits_on_any_threads(&s);
    }
}

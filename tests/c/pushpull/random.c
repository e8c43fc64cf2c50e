/* pushpull against the reference, on every leaf and on random problems. */
#include "support/problems/pushpull_builder.h"

static pushpull_params any_params(void) {
    const operation op = random_operation();
    return random_params(op, random_int(1, FF_MAX_DIM));
}

/* An array that every step of the operation uses. */
static role role_in_every_step(operation op) {
    return op == PUSH || op == COUNT                    ? TO_FIELD
           : op == PULL_BACKWARD || op == GRAD_BACKWARD ? VALUES
                                                        : FIELD;
}

static void check_leaf(operation op, int ndim, int order, ff_bound bound, int bits, int64_t span) {
    pushpull_params r = random_params(op, ndim);
    for (int d = 0; d < ndim; d++) {
        r.sampling.order[d] = order;
        r.sampling.bound[d] = bound;
        r.field.size[d] = random_int(2, order + 6);
        r.points.size[d] = d == ndim - 1 ? random_int(5, 18) : 1;
    }
    r.batch.rank = 0;
    r.sampling.abs = r.sampling.extrapolate = 0;
    r.omits = false;
    r.channels = random_int(1, 2);
    r.spread = AROUND;
    r.bits = bits;
    r.far_role = role_in_every_step(op);
    r.span = span;
    check_pushpull(&r);
}

static void check_every_leaf(int bits, int64_t span) {
    for (int ndim = 1; ndim <= FF_MAX_DIM; ndim++)
        for (int order = 0; order <= FF_MAX_ORDER; order++)
            for (int bound = 0; bound < BOUNDS; bound++)
                for (operation op = 0; op < OPERATIONS; op++)
                    if (op != COUNT && op < PUSH_BACKWARD)
                        check_leaf(op, ndim, order, bound, bits, span);
}

TARGET_TEST(every_leaf_float32_index32) {
    check_every_leaf(32, 0);
}

TARGET_TEST(every_leaf_float64_index32) {
    check_every_leaf(64, 0);
}

TARGET_TEST(every_leaf_float32_index64) {
    check_every_leaf(32, WIDE_SPAN);
}

TARGET_TEST(every_leaf_float64_index64) {
    check_every_leaf(64, WIDE_SPAN);
}

TARGET_TEST(random_shapes_strides_and_options) {
    for (int trial = 0; trial < trials(1200); trial++) {
        const pushpull_params r = any_params();
        check_pushpull(&r);
    }
}

TARGET_TEST(broadcast_batches_of_any_rank) {
    for (int trial = 0; trial < trials(250); trial++) {
        pushpull_params r = any_params();
        r.batch.rank = random_int(1, 8);
        for (int a = 0; a < r.batch.rank; a++)
            r.batch.size[a] = r.batch.rank < 4 ? random_int(1, 3) : 2 - one_in(3);
        for (int d = 0; d < r.field.rank; d++) {
            r.field.size[d] = random_int(1, 4);
            r.points.size[d] = random_int(1, 2);
            r.sampling.order[d] %= 4;
        }
        r.channels = random_int(1, 2);
        check_pushpull(&r);
    }
}

TARGET_TEST(grids_with_any_number_of_point_axes) {
    for (int trial = 0; trial < trials(150); trial++) {
        pushpull_params r = any_params();
        r.source = one_in(2) ? GRID : AFFINE_GRID;
        r.points.rank = random_int(0, 7);
        for (int a = 0; a < r.points.rank; a++)
            r.points.size[a] = random_int(1, r.points.rank < 4 ? 5 : 2);
        check_pushpull(&r);
    }
}

/* Long rows of interior points, which is where vector code does its work. */
static pushpull_params image_params(int row) {
    const operation op = random_operation();
    pushpull_params r = random_params(op, random_int(1, FF_MAX_DIM));
    const int last = r.field.rank - 1;
    for (int d = 0; d <= last; d++) {
        if (last == 2) r.sampling.order[d] %= 4;
        r.points.size[d] = d == last ? row : random_int(1, 2);
        r.field.size[d] = r.points.size[d] + random_int(0, 2 * r.sampling.order[d] + 2);
    }
    r.batch.rank = 0;
    r.spread = one_in(4) ? INSIDE : SMOOTH;
    return r;
}

TARGET_TEST(rows_of_every_length) {
    for (int trial = 0; trial < (target.is_emulated ? 1 : 3); trial++) {
        for (int row = 1; row <= 135; row++) {
            const pushpull_params r = image_params(row);
            check_pushpull(&r);
        }
    }
}

TARGET_TEST(every_channel_count_in_every_arrangement) {
    static const int orders[] = {0, 1, 3};
    for (int channels = 1; channels <= 9; channels++) {
        for (int trial = 0; trial < trials(48); trial++) {
            pushpull_params r = image_params(random_int(16, 40));
            r.sampling = ff_sampling_make(RANDOM_ITEM(orders), FF_BOUND_DCT2);
            r.channels = channels;
            r.arrangement = trial % ARRANGEMENTS;
            check_pushpull(&r);
        }
    }
}

TARGET_TEST(each_array_with_offsets_around_2_to_the_31) {
    static const int64_t spans[] = {NARROW_SPAN, WIDE_SPAN, 2 * WIDE_SPAN};
    for (operation op = 0; op < OPERATIONS; op++) {
        for (role far = 0; far < ROLES; far++) {
            for (int i = 0; traits[op].argument[far] && i < LENGTH(spans); i++) {
                pushpull_params r =
                    plain_params(op, SHAPE(6, 20), SHAPE(3, 18), random_int(1, 3), FF_BOUND_DCT2);
                r.source = one_in(2) ? AFFINE_GRID : AFFINE_DISPLACEMENT;
                r.batch = SHAPE(2);
                r.channels = 2;
                r.arrangement = ARRANGEMENTS;
                r.bits = r.points_bits = r.affine_bits =
                    spans[i] > WIDE_SPAN || one_in(2) ? 32 : 64;
                r.far_role = far;
                r.span = spans[i];
                check_pushpull(&r);
            }
        }
    }
}

/* The reference says which results must be finite, and which must not. */
TARGET_TEST(non_finite_data_reaches_only_its_own_taps) {
    static const double non_finite[] = {NAN, INFINITY, -INFINITY};
    for (int trial = 0; trial < trials(500); trial++) {
        const pushpull_params r = one_in(2) ? any_params() : image_params(random_int(1, 40));
        const problem p = build_problem(&r);
        array *a = p.array[p.array[FIELD] && (!p.array[VALUES] || one_in(2)) ? FIELD : VALUES];
        if (!a) continue;
        for (int left = random_int(1, 3); left > 0; left--)
            a->value[random_int(0, (int)a->count - 1)] = RANDOM_ITEM(non_finite);
        array_store(a);
        expect_reference(&p);
    }
}

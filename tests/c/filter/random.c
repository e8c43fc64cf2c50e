/* The filters against their definitions, on random problems. */
#include "support/reference/filter.h"

typedef struct {
    filter_kind kind;
    shape shape;
    int in_bits, out_bits;
    ff_filter_options filter;
    int64_t span;
    bool has_holes; /* NaNs and infinities */
} problem;

/* This releases the arrays of the problem before. */
static problem problem_on(shape s, int ndim, int longest_kernel) {
    release_arrays();
    const filter_kind kind = random_int(0, FILTERS - 1);
    const int bits = one_in(3) ? 64 : 32;
    return (problem){kind, s, bits, bits, random_filter(kind, ndim, longest_kernel), 0, false};
}

static shape random_shape(int ndim, int longest, int channels) {
    shape s = {.rank = ndim + 1};
    for (int d = 0; d < ndim; d++) s.size[d] = random_int(1, longest);
    s.size[ndim] = channels;
    return s;
}

static void check(const problem *p) {
    layout from = one_in(3) ? (layout){0} : random_layout();
    layout to = one_in(4) ? random_layout() : from;
    from.may_repeat = true;
    *(one_in(2) ? &from.span : &to.span) = p->span;
    array *in = random_array(p->shape, p->in_bits, from);
    for (int hole = 0; p->has_holes && hole < 2; hole++) {
        in->value[one_in(2) ? hole * (in->count - 1) : random_int(0, (int)in->count - 1)] =
            one_in(2) ? NAN : INFINITY;
        array_store(in);
    }
    expect_filtered(p->kind, random_array(p->shape, p->out_bits, to), in, &p->filter);
}

TARGET_TEST(every_short_axis_with_every_kernel_length_and_boundary) {
    for (int n = 1; n <= (target.is_emulated ? 3 : 7); n++) {
        for (int length = 1; length <= 4 * n + 6; length++) {
            for (int choice = 0; choice < 2 * BOUNDS; choice++) {
                problem p = problem_on(SHAPE(n, random_int(1, 2)), 1, 1);
                set_kernel(&p.filter, p.kind, 0, length);
                p.filter.bound[0] = choice / 2;
                p.filter.transpose = choice % 2;
                check(&p);
            }
        }
    }
}

TARGET_TEST(every_row_length) {
    for (int n = 1; n <= (target.is_emulated ? 40 : 270); n++) {
        const problem p = problem_on(SHAPE(random_int(1, 9), n, random_int(1, 2)), 2, 9);
        check(&p);
    }
}

TARGET_TEST(random_shapes_and_options) {
    static const int longest[] = {0, 300, 40, 12};
    for (int trial = 0; trial < trials(300); trial++) {
        const int ndim = random_int(1, 3), channels = random_int(1, one_in(6) ? 35 : 3);
        const shape s = random_shape(ndim, longest[ndim] / (channels > 3 ? 2 : 1), channels);
        problem p = problem_on(s, ndim, one_in(4) ? 60 : 12);
        p.has_holes = one_in(3);
        check(&p);
    }
}

TARGET_TEST(batches_of_small_images) {
    for (int trial = 0; trial < trials(120); trial++) {
        const int ndim = random_int(1, 3);
        shape batch = {.rank = random_int(1, one_in(8) ? 7 : 2)};
        for (int a = 0; a < batch.rank; a++)
            batch.size[a] = one_in(30) ? 0 : random_int(1, batch.rank > 1 ? 3 : 150);
        const problem p =
            problem_on(join(batch, random_shape(ndim, 6 - ndim, random_int(1, 3))), ndim, 7);
        check(&p);
    }
}

TARGET_TEST(compact_types) {
    static const int types[] = {32, COMPACT_TYPES};
    for (int trial = 0; trial < trials(180); trial++) {
        const int ndim = random_int(1, 3);
        problem p = problem_on(random_shape(ndim, ndim == 3 ? 9 : 45, random_int(1, 3)), ndim, 7);
        p.in_bits = types[trial % LENGTH(types)];
        p.out_bits = one_in(2) ? p.in_bits : RANDOM_ITEM(types);
        p.has_holes = one_in(4);
        check(&p);
    }
}

/* Several tiles along each axis, and axes that are long beside the rest. */
TARGET_TEST(large_shapes) {
    const shape shapes[] = {SHAPE(70, 300, 1),    SHAPE(12, 2100, 3), SHAPE(20, 70, 50, 1),
                            SHAPE(40000, 1),      SHAPE(9, 11, 300),  SHAPE(3, 120, 90, 2),
                            SHAPE(20000, 2),      SHAPE(2, 20000, 1), SHAPE(15000, 3, 1),
                            SHAPE(90, 100, 3, 1), SHAPE(5, 6, 7, 150)};
    for (int trial = 0; trial < (target.is_emulated ? 1 : 2) * LENGTH(shapes); trial++) {
        const shape s = shapes[trial % LENGTH(shapes)];
        problem p = problem_on(s, s.rank - 1, 11);
        p.has_holes = one_in(3);
        check(&p);
    }
}

TARGET_TEST(hundreds_of_taps_on_each_axis_in_turn) {
    for (int trial = 0; trial < trials(36); trial++) {
        shape s = SHAPE(2, 3, 5, 1);
        s.size[trial % 3] = random_int(100, 400);
        problem p = problem_on(s, 3, 3);
        set_kernel(&p.filter, p.kind, trial % 3, random_int(50, 300));
        if (p.in_bits == 32 && one_in(3)) p.out_bits = FLOAT16;
        check(&p);
    }
}

TARGET_TEST(boxes_of_every_length) {
    for (int length = 2; length <= (target.is_emulated ? 30 : 100); length++) {
        const shape s = SHAPE(random_int(1, 40), random_int(30, 90), random_int(1, 3));
        problem p = problem_on(s, 2, 1);
        p.kind = BOX;
        for (int d = 0; d < 2; d++) set_kernel(&p.filter, BOX, d, length);
        p.has_holes = one_in(2);
        check(&p);
    }
}

/* Along a row, the CPU then takes its most levels of partial sums. */
TARGET_TEST(a_box_of_hundreds_along_the_rows_of_a_volume) {
    const shape s = SHAPE(3, 2, 700, 1);
    ff_filter_options filter = ff_filter_options_make(3, FF_BOUND_DCT2);
    for (int d = 0; d < 3; d++) set_kernel(&filter, BOX, d, d < 2 ? 2 : 650);
    expect_filtered(BOX, random_array(s, 32, (layout){0}), random_array(s, 32, (layout){0}),
                    &filter);
}

TARGET_TEST(kernels_that_are_far_longer_than_the_axis) {
    for (int trial = 0; trial < trials(6 * BOUNDS); trial++) {
        problem p = problem_on(SHAPE(random_int(1, 20), 1), 1, 1);
        set_kernel(&p.filter, p.kind, 0, random_int(1000, 5000));
        p.in_bits = p.out_bits = 64;
        p.filter.bound[0] = trial % BOUNDS;
        check(&p);
    }
}

TARGET_TEST(offsets_around_2_to_the_31) {
    static const int64_t spans[] = {NARROW_SPAN, WIDE_SPAN};
    for (int trial = 0; trial < trials(40); trial++) {
        problem p = problem_on(random_shape(2, 20, 2), 2, 9);
        p.span = RANDOM_ITEM(spans);
        check(&p);
    }
}

/* resize and restrict against their definition, on every leaf and on random problems. */
#include "support/reference/resize.h"

typedef struct {
    direction way;
    shape in, out;
    int in_bits, out_bits;
    ff_resizing resizing;
    int64_t span;
    bool has_holes; /* NaNs and infinities */
} problem;

static problem between(shape in, shape out, int ndim) {
    const int bits = one_in(3) ? 64 : 32;
    const direction way = one_in(2) ? RESIZE : RESTRICT;
    return (problem){way, in, out, bits, bits, random_resizing(ndim), 0, false};
}

static problem random_problem(int ndim, int longest, int channels) {
    shape in = {.rank = ndim + 1}, out = in;
    for (int d = 0; d < ndim; d++) {
        in.size[d] = random_int(1, longest);
        out.size[d] = one_in(6) ? in.size[d] : random_int(1, longest);
    }
    in.size[ndim] = out.size[ndim] = channels;
    return between(in, out, ndim);
}

static void set_spline(problem *p, int order, int bound) {
    for (int d = 0; d < FF_MAX_DIM; d++) {
        p->resizing.order[d] = order;
        p->resizing.bound[d] = bound;
    }
}

static void check(const problem *p) {
    release_arrays();
    layout from = random_layout(), to = one_in(4) ? random_layout() : from;
    from.may_repeat = true;
    *(one_in(2) ? &from.span : &to.span) = p->span;
    array *in = random_array(p->in, p->in_bits, from);
    for (int hole = 0; p->has_holes && hole < 2; hole++) {
        in->value[one_in(2) ? hole * (in->count - 1) : random_int(0, (int)in->count - 1)] =
            one_in(2) ? NAN : INFINITY;
        array_store(in);
    }
    expect_resized(p->way, random_array(p->out, p->out_bits, to), in, &p->resizing);
}

/* Every axis changes its size and there is one channel, so the plan keeps the job's ndim. */
static problem problem_for_leaf(int ndim, int order, int bound) {
    problem p = random_problem(ndim, ndim == 3 ? 3 : 9, 1);
    for (int d = 0; d < ndim; d++) {
        if (p.in.size[d] < 2) p.in.size[d] = 2;
        if (p.out.size[d] < 2) p.out.size[d] = 2;
        if (p.out.size[d] == p.in.size[d]) p.out.size[d]++;
    }
    set_spline(&p, order, bound);
    return p;
}

TARGET_TEST(every_leaf) {
    for (int ndim = 1; ndim <= 3; ndim++) {
        for (int choice = 0; choice < (FF_MAX_ORDER + 1) * BOUNDS * 8; choice++) {
            const int order = choice / 8 / BOUNDS, bound = choice / 8 % BOUNDS;
            if (target.is_emulated && bound != FF_BOUND_DCT2 && !one_in(4)) continue;
            problem p = problem_for_leaf(ndim, order, bound);
            p.way = choice & 1 ? RESIZE : RESTRICT;
            p.in_bits = p.out_bits = choice & 2 ? 32 : 64;
            p.span = choice & 4 ? WIDE_SPAN : 0;
            check(&p);
        }
    }
}

TARGET_TEST(every_pair_of_short_lengths) {
    const int longest = target.is_emulated ? 12 : 36;
    for (int n = 1; n <= longest; n++) {
        for (int m = 1; m <= longest; m++) {
            const int rows = random_int(1, 19), channels = random_int(1, 4);
            const problem p = between(SHAPE(rows, n, channels), SHAPE(rows, m, channels), 1);
            check(&p);
        }
    }
}

TARGET_TEST(random_shapes_and_options) {
    static const int longest[] = {0, 300, 40, 9};
    for (int trial = 0; trial < trials(300); trial++) {
        const int ndim = random_int(1, 3), channels = random_int(1, one_in(6) ? 35 : 3);
        problem p = random_problem(ndim, longest[ndim] / (channels > 3 ? 2 : 1), channels);
        p.has_holes = one_in(3);
        check(&p);
    }
}

TARGET_TEST(batch_axes_broadcast_and_sum) {
    for (int trial = 0; trial < trials(200); trial++) {
        problem p = random_problem(random_int(1, 2), 5, random_int(1, 3));
        shape in = {.rank = random_int(1, one_in(8) ? 7 : 3)}, out = in;
        for (int a = 0; a < in.rank; a++) {
            const int size = one_in(30) ? 0 : random_int(1, in.rank > 3 ? 2 : 4);
            in.size[a] = one_in(4) ? 1 : size;
            out.size[a] = p.way == RESTRICT && one_in(3) ? 1 : size;
        }
        if (one_in(8)) (p.way == RESTRICT ? &out : &in)->rank = 0;
        p.in = join(in, p.in);
        p.out = join(out, p.out);
        check(&p);
    }
}

TARGET_TEST(compact_types) {
    static const int types[] = {32, COMPACT_TYPES};
    for (int trial = 0; trial < trials(360); trial++) {
        const int ndim = random_int(1, 3);
        problem p = random_problem(ndim, ndim == 3 ? 7 : 37, random_int(1, 3));
        p.way = RESIZE;
        p.in_bits = types[trial % LENGTH(types)];
        p.out_bits = one_in(2) ? p.in_bits : RANDOM_ITEM(types);
        p.has_holes = one_in(4);
        if (ndim > 1) set_spline(&p, random_int(0, 3), p.resizing.bound[0]);
        check(&p);
    }
}

/* Several tiles along each axis, and axes that are long beside the rest. */
TARGET_TEST(large_shapes) {
    const shape pairs[][2] = {
        {SHAPE(70, 300, 1), SHAPE(150, 530, 1)},      {SHAPE(9, 2100, 3), SHAPE(20, 1500, 3)},
        {SHAPE(5, 70, 50, 1), SHAPE(9, 130, 75, 1)},  {SHAPE(40000, 1), SHAPE(30011, 1)},
        {SHAPE(9, 11, 300), SHAPE(14, 23, 300)},      {SHAPE(300, 400, 1), SHAPE(3, 2, 1)},
        {SHAPE(3, 200, 90, 2), SHAPE(11, 40, 33, 2)}, {SHAPE(40000, 2), SHAPE(1, 2)},
        {SHAPE(2, 30000, 1), SHAPE(3, 41000, 1)}};
    for (int trial = 0; trial < (target.is_emulated ? 1 : 3) * LENGTH(pairs); trial++) {
        const shape *pair = pairs[trial % LENGTH(pairs)];
        const int first = random_int(0, 1);
        problem p = between(pair[first], pair[1 - first], pair->rank - 1);
        for (int d = 0; d < FF_MAX_DIM; d++) p.resizing.order[d] %= pair->rank > 3 ? 2 : 4;
        for (int d = 0; d < FF_MAX_DIM; d++) p.resizing.anchor[d] %= FF_ANCHOR_NONE;
        check(&p);
    }
}

TARGET_TEST(offsets_around_2_to_the_31) {
    static const int64_t spans[] = {NARROW_SPAN, WIDE_SPAN};
    for (int trial = 0; trial < trials(40); trial++) {
        problem p = random_problem(2, 20, 2);
        p.span = RANDOM_ITEM(spans);
        check(&p);
    }
}

/* The windows of the tiles wrap, mirror, or lie past an end. */
TARGET_TEST(explicit_scales_on_long_rows) {
    for (int trial = 0; trial < trials(2 * BOUNDS); trial++) {
        const int n = random_int(300, 900);
        problem p = between(SHAPE(3, n, 7), SHAPE(3, random_int(300, 900), 7), 1);
        set_spline(&p, random_int(0, 3), trial % BOUNDS);
        p.resizing.anchor[0] = FF_ANCHOR_NONE;
        p.resizing.shift[0] = random_int(-4 * n, 4 * n) / 4.0;
        check(&p);
    }
}

TARGET_TEST(hundreds_of_taps_on_each_axis_in_turn) {
    for (int trial = 0; trial < trials(12); trial++) {
        shape large = SHAPE(3, 4, 9, 1), small = SHAPE(2, 3, 5, 1);
        large.size[trial % 3] = 700;
        small.size[trial % 3] = 2;
        problem p = between(large, small, 3);
        p.resizing = ff_resizing_make(3, 1, random_int(0, FF_BOUND_DFT));
        p.resizing.antialias[trial % 3] = true;
        check(&p);
    }
}

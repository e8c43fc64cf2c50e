/* Distance transforms and feature transforms, against a brute-force search along each line. */
#include "support/subject.h"

enum { IN, OUT, NEAREST };

static ff_status call(ff_context *ctx, const subject *s) {
    return ff_distance_transform(ctx, tensor_of(s->array[OUT]), tensor_of(s->array[NEAREST]),
                                 tensor_of(s->array[IN]), s->options);
}

static subject subject_of(const ff_measuring *m, array *in, array *out, array *nearest) {
    return (subject){call, m, {in, out, nearest}, {"in", "out", "nearest"}, OUT};
}

static int axis_of(const ff_measuring *m, int d, const shape *s) {
    return (m->axis[d] + s->rank) % s->rank;
}

static double step_cost(const ff_measuring *m, int d, int64_t steps) {
    const double length = m->spacing[d] * fabs((double)steps);
    return m->metric == FF_METRIC_L1 ? length : length * length;
}

/* With `inverted`, a mask's features are its nonzeros. */
static double cost_of(const ff_measuring *m, double value, bool inverted) {
    if (m->features == FF_FEATURES_COSTS) return isfinite(value) ? value : INFINITY;
    return (value == 0) != inverted ? 0 : INFINITY;
}

static double *brute_force(const ff_measuring *m, const array *in, bool inverted) {
    double *cost = copy_values(in), *least = copy_values(in);
    for (int64_t i = 0; i < in->count; i++) cost[i] = cost_of(m, cost[i], inverted);
    for (int d = 0; d < m->ndim; d++) {
        const int axis = axis_of(m, d, &in->shape);
        const int64_t n = in->shape.size[axis],
                      step = product(&in->shape, axis + 1, in->shape.rank);
        for (int64_t i = 0; i < in->count; i++) least[i] = INFINITY;
        for (int64_t i = 0; i < in->count; i++)
            for (int64_t own = i / step % n, j = -own; cost[i] < INFINITY && j < n - own; j++)
                if (cost[i] < least[i + j * step])
                    least[i + j * step] = fmin(least[i + j * step], cost[i] + step_cost(m, d, j));
        memcpy(cost, least, (size_t)in->count * sizeof *cost);
    }
    return cost;
}

/* The cost from the feature that `nearest` names for element i. */
static double cost_from_nearest(const subject *s, int64_t i) {
    const ff_measuring *m = s->options;
    const array *in = s->array[IN];
    int64_t feature = i, absent = 0;
    double cost = 0;
    for (int d = 0; d < m->ndim; d++) {
        const int axis = axis_of(m, d, &in->shape);
        const int64_t index = (int64_t)s->array[NEAREST]->value[i * m->ndim + d],
                      steps = index - index_along(&in->shape, axis, i);
        EXPECT(index >= -1 && index < in->shape.size[axis], "an index is %ld", (long)index);
        absent += index < 0;
        feature += steps * product(&in->shape, axis + 1, in->shape.rank);
        cost += step_cost(m, d, steps);
    }
    if (absent) return absent == m->ndim ? INFINITY : NAN;
    return cost_of(m, in->value[feature], false) < INFINITY
               ? cost + cost_of(m, in->value[feature], false)
               : NAN;
}

static bool must_be_exact(const ff_measuring *m, double cost) {
    for (int d = 0; d < m->ndim; d++)
        if (m->spacing[d] != floor(m->spacing[d])) return false;
    return m->features != FF_FEATURES_COSTS && m->squared && fabs(cost) <= 0x1p24;
}

/* Costs are within 1 of 0, and each pass rounds a few times. */
static void expect_cost(const subject *s, int64_t i, double got, double expected) {
    const ff_measuring *m = s->options;
    const double size = fabs(expected) + 2 * (m->features == FF_FEATURES_COSTS);
    EXPECT(got == expected ||
               (isfinite(expected) && !must_be_exact(m, expected) &&
                fabs(got - expected) <= 4 * m->ndim * epsilon(s->array[OUT]->bits) * size),
           "element %ld costs %.17g, not %.17g", (long)i, got, expected);
}

static void check_transform(const subject *s) {
    const ff_measuring *m = s->options;
    array *in = s->array[IN], *out = s->array[OUT];
    const double *inside = brute_force(m, in, false),
                 *outside = m->features == FF_FEATURES_SIGNED ? brute_force(m, in, true) : NULL;
    EXPECT_OK(call(target.ctx, s));
    if (in != out) expect_untouched(in);
    array_load(out);
    if (s->array[NEAREST]) array_load(s->array[NEAREST]);
    const bool has_root = m->metric == FF_METRIC_EUCLIDEAN && !m->squared;
    for (int64_t i = 0; i < out->count; i++) {
        expect_cost(s, i, out->value[i] * (has_root ? fabs(out->value[i]) : 1),
                    outside ? outside[i] - inside[i] : inside[i]);
        if (s->array[NEAREST]) expect_cost(s, i, cost_from_nearest(s, i), inside[i]);
    }
}

/* One element in `rarity` is a feature. For a signed transform they come in runs. */
static array *random_input(const ff_measuring *m, shape s, int bits, int rarity, layout how) {
    static const int types[] = {UINT8, UINT8, UINT8, INTEGER_TYPES};
    static const double nonfinite[] = {INFINITY, INFINITY, NAN, -INFINITY};
    const bool is_mask = m->features != FF_FEATURES_COSTS;
    array *in = random_array(s, is_mask ? RANDOM_ITEM(types) : bits, how);
    bool is_feature = one_in(2);
    for (int64_t i = 0; i < in->count; i++) {
        is_feature = one_in(rarity) != (is_feature && m->features == FF_FEATURES_SIGNED);
        if (is_mask) in->value[i] = is_feature ? 0 : in->value[i] != 0 ? in->value[i] : 1;
        if (!is_mask && !is_feature) in->value[i] = RANDOM_ITEM(nonfinite);
        if (!is_mask && is_feature && !m->squared) in->value[i] = fabs(in->value[i]);
    }
    array_store(in);
    return in;
}

static ff_measuring random_measuring(int rank) {
    ff_measuring m = ff_measuring_make(one_in(2) ? rank : random_int(1, rank));
    m.metric = one_in(3);
    m.features = random_int(0, FF_FEATURES_COSTS);
    m.squared = one_in(2);
    for (int d = 0, first = random_int(0, rank); d < m.ndim; d++) {
        m.axis[d] = (first + d) % rank - (one_in(2) ? rank : 0);
        m.spacing[d] = one_in(2) ? 1 : exp(random_real(-2, 2));
    }
    return m;
}

static void check_random(const ff_measuring *m, shape s, int rarity, bool with_nearest) {
    const int bits = random_bits();
    const bool is_contiguous = one_in(2);
    note("rank %d, %d axes, metric %d, features %d, f%d", s.rank, m->ndim, m->metric, m->features,
         bits);
    array *in = random_input(m, s, bits, rarity, is_contiguous ? (layout){0} : random_layout());
    array *nearest =
        with_nearest && m->features != FF_FEATURES_SIGNED
            ? random_array(join(s, SHAPE(m->ndim)), one_in(2) ? INT32 : INT64, random_layout())
            : NULL;
    const layout how = {is_contiguous ? C_ORDER : random_layout().arrangement, false,
                        one_in(12) && in->count > 1 ? WIDE_SPAN : 0};
    const bool in_place = m->features == FF_FEATURES_COSTS && !nearest && one_in(2);
    const subject made = subject_of(m, in, in_place ? in : random_array(s, bits, how), nearest);
    check_transform(&made);
}

TARGET_TEST(random_transforms_match_brute_force) {
    static const int rarities[] = {1, 2, 10, 100, 3000};
    for (int trial = 0; trial < trials(600); trial++) {
        release_arrays();
        shape s = {.rank = random_int(1, 5)};
        for (int a = 0; a < s.rank; a++) s.size[a] = random_int(1, s.rank < 3 ? 20 : 3);
        for (int k = 0; k < 2; k++) s.size[random_int(0, s.rank - 1)] = random_int(1, 37);
        const ff_measuring m = random_measuring(s.rank);
        check_random(&m, s, RANDOM_ITEM(rarities), one_in(3));
    }
}

/* Distant features exhaust the CPU's search budget, and take a GPU many rounds of bisection. */
TARGET_TEST(long_lines) {
    static const int lengths[] = {257, 400, 1024, 1025};
    for (int trial = 0; trial < trials(24); trial++) {
        release_arrays();
        const int n = RANDOM_ITEM(lengths), rarities[] = {5, 60, 3 * n};
        ff_measuring m = random_measuring(2);
        m.metric = trial % 5 == 4;
        check_random(&m, trial % 2 ? SHAPE(n, 5) : SHAPE(5, n), RANDOM_ITEM(rarities), one_in(3));
    }
}

/* On a GPU, a thread has several bands of these lines, in shared memory or in the workspace. The
 * emulator gives costs of over 6000 samples to the envelope kernel. */
TARGET_TEST(lines_of_thousands_of_samples) {
    static const int lengths[] = {2100, 4097, 5900, 6001};
    for (int trial = 0; trial < 3 * LENGTH(lengths); trial++) {
        release_arrays();
        ff_measuring m = ff_measuring_make(trial % 3 == 0 ? 2 : 1);
        m.features = trial % 3 == 0 ? FF_FEATURES_ZEROS : FF_FEATURES_COSTS;
        m.metric = trial % 3 == 2;
        m.squared = true;
        m.spacing[m.ndim - 1] = one_in(2) ? 1 : exp(random_real(-2, 2));
        check_random(&m, SHAPE(2, lengths[trial / 3]), 1000, one_in(2));
    }
    const ff_measuring m = ff_measuring_make(1);
    check_random(&m, SHAPE(100000), 30000, true);
}

/* From the centre of a ball, every sample of its surface is almost equally near. */
TARGET_TEST(a_ball_and_its_complement) {
    for (int trial = 0; trial < 3; trial++) {
        release_arrays();
        const shape s = SHAPE(70, 131);
        ff_measuring m = ff_measuring_make(2);
        m.spacing[0] = 2;
        m.squared = true;
        m.features = trial == 2 ? FF_FEATURES_SIGNED : FF_FEATURES_ZEROS;
        array *in = array_new(s, UINT8, (layout){0});
        for (int64_t i = 0; i < in->count; i++) {
            const int64_t y = 2 * (index_along(&s, 0, i) - 35), x = index_along(&s, 1, i) - 64;
            in->value[i] = (x * x + y * y < 3600) == (trial > 0);
        }
        array_store(in);
        const subject made =
            subject_of(&m, in, random_array(s, 32, (layout){0}),
                       trial < 2 ? random_array(join(s, SHAPE(2)), INT32, (layout){0}) : NULL);
        check_transform(&made);
    }
}

static void expect_line(ff_measuring m, array *in, const double *expected) {
    array *out = random_array(in->shape, 64, (layout){0});
    EXPECT_OK(ff_distance_transform(target.ctx, &out->tensor, NULL, &in->tensor, &m));
    expect_values(out, expected, 0);
}

TARGET_TEST(worked_examples) {
    ff_measuring m = ff_measuring_make(1);
    m.spacing[0] = 2;
    expect_line(m, array_of(SHAPE(4), UINT8, LIST(9, 0, 1, 1)), LIST(2, 0, 2, 4));
    expect_line(m, array_of(SHAPE(2), INT16, LIST(256, -1)), LIST(INFINITY, INFINITY));
    m.features = FF_FEATURES_SIGNED;
    expect_line(m, array_of(SHAPE(5), UINT8, LIST(0, 0, 1, 1, 1)), LIST(4, 2, -2, -4, -6));
    expect_line(m, array_of(SHAPE(2, 1), UINT8, LIST(0, 1)), LIST(INFINITY, -INFINITY));
    m.features = FF_FEATURES_COSTS;
    m.squared = true;
    array *costs = array_of(SHAPE(4), 64, LIST(INFINITY, 0, NAN, INFINITY));
    expect_line(m, costs, LIST(4, 0, 4, 16));
    m.metric = FF_METRIC_L1;
    expect_line(m, costs, LIST(2, 0, 2, 4));
}

TARGET_TEST(float64_is_exact_at_any_length) {
    const shape shapes[] = {SHAPE(4098, 5), SHAPE(5, 4098), SHAPE(70001, 4)};
    for (int i = 0; i < LENGTH(shapes) - target.is_emulated; i++) {
        release_arrays();
        ff_measuring m = ff_measuring_make(2);
        m.squared = true;
        array *in = array_new(shapes[i], UINT8, (layout){0});
        double *expected = copy_values(in);
        for (int64_t k = 1, n = shapes[i].size[1]; k < in->count; k++) {
            const int64_t row = k / n, column = k % n;
            in->value[k] = 1;
            expected[k] = (double)(row * row + column * column);
        }
        array_store(in);
        expect_line(m, in, expected);
    }
}

TARGET_TEST(bad_transforms_are_refused) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    ff_measuring m = ff_measuring_make(2);
    const ff_measuring valid = m;
    const subject s =
        subject_of(&m, random_array(SHAPE(4, 5), INT64, how), random_array(SHAPE(4, 5), 64, how),
                   random_array(SHAPE(4, 5, 2), INT64, how));
    expect_malformed_tensors_are_refused(&s);
    expect_overlaps_are_refused(&s);
    const struct {
        int32_t *option, value;
        const char *words;
    } bad_options[] = {{&m.ndim, 0, "measuring.ndim is 0"},
                       {&m.metric, 2, "measuring.metric is 2"},
                       {&m.features, 3, "measuring.features is 3"},
                       {&m.features, FF_FEATURES_SIGNED, "a signed transform has none"},
                       {&m.axis[1], 0, "measuring.axis"}};
    for (int i = 0; i < LENGTH(bad_options); i++, m = valid) {
        *bad_options[i].option = bad_options[i].value;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, bad_options[i].words);
    }
    m.axis[1] = 2;
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "measuring.axis[1] is 2");
    m = valid;
    static const double spacings[] = {0, -1, NAN, INFINITY, 1e-200};
    for (int i = 0; i < LENGTH(spacings); i++, m = valid) {
        m.spacing[1] = spacings[i];
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "expected a positive number");
    }
    const struct {
        int which, bits;
        shape shape;
        ff_status status;
        const char *words;
    } bad_arrays[] = {{IN, 64, SHAPE(4, 5), FF_ERROR_DTYPE, "expected a mask of integers"},
                      {IN, UINT8, SHAPE(5, 5), FF_ERROR_SHAPE, "(5, 5)"},
                      {NEAREST, INT16, SHAPE(4, 5, 2), FF_ERROR_DTYPE, "nearest: type is int16"},
                      {NEAREST, INT32, SHAPE(4, 5, 3), FF_ERROR_SHAPE, "a last axis of 2"},
                      {NEAREST, INT32, SHAPE(5, 2), FF_ERROR_SHAPE, "nearest: shape is (5, 2)"}};
    for (int i = 0; i < LENGTH(bad_arrays); i++) {
        subject other = s;
        other.array[bad_arrays[i].which] =
            random_array(bad_arrays[i].shape, bad_arrays[i].bits, how);
        EXPECT_REFUSAL(other, bad_arrays[i].status, bad_arrays[i].words);
    }
}

TARGET_TEST(transforms_release_memory_and_are_the_same_on_any_threads) {
    const ff_measuring m = ff_measuring_make(3);
    for (int with_nearest = 0; with_nearest < 2; with_nearest++) {
        /* A GPU needs workspace only for long lines. */
        const shape s = target.is_cuda && with_nearest ? SHAPE(1, 2, 3500)
                        : target.is_emulated           ? SHAPE(3, 4, 5)
                                                       : SHAPE(41, 50, 67);
        const subject made = subject_of(
            &m, random_input(&m, s, 32, 500, (layout){0}), random_array(s, 32, (layout){0}),
            with_nearest ? random_array(join(s, SHAPE(3)), INT32, (layout){0}) : NULL);
        expect_same_bits_on_any_threads(&made);
        if (with_nearest || !target.is_cuda) expect_allocation_failures_are_clean(&made);
    }
}

/* Labels: the vote, compared with pulls of one-hot fields; ties; and exact copies. */
#include <inttypes.h>

#include "support/problems/pushpull_builder.h"
#include "support/reference/labels.h"
#include "support/reference/spline.h"

static const int integers[] = {INTEGER_TYPES};
static const ff_bound bounds[] = {FF_BOUND_ZERO, FF_BOUND_REPLICATE, FF_BOUND_DCT1, FF_BOUND_DCT2,
                                  FF_BOUND_DFT};

static ff_status call_labels(ff_context *ctx, const subject *s) {
    const problem *p = s->options;
    return ff_pull_labels(ctx, &p->array[TO_VALUES]->tensor, &p->array[FIELD]->tensor, &p->at,
                          &p->sampling);
}

static subject labels_subject(const problem *p) {
    subject s = subject_of(p);
    s.call = call_labels;
    s.name[FIELD] = "labels";
    return s;
}

static void expect_labels(const problem *p, const double *expected) {
    const subject s = labels_subject(p);
    EXPECT_OK(s.call(target.ctx, &s));
    expect_values(p->array[TO_VALUES], expected, 0);
}

enum { MAX_IDS = 12 };

/* The weight of one label at each point: NaN if it is not finite, and -1 if it is dropped. */
static const double *weight_of(const problem *p, double id) {
    problem one_hot = *p;
    one_hot.sampling.fill = id == 0 ? 2 : -1;
    one_hot.array[FIELD] = array_new(p->array[FIELD]->shape, 64, (layout){0});
    one_hot.array[TO_VALUES] = random_array(p->array[TO_VALUES]->shape, 64, (layout){0});
    /* Label 0 gets the weight that the others leave, which includes taps past a zero boundary. */
    for (int64_t i = 0; i < one_hot.array[FIELD]->count; i++)
        one_hot.array[FIELD]->value[i] = (p->array[FIELD]->value[i] == id) != (id == 0);
    array_store(one_hot.array[FIELD]);
    run(&one_hot);
    double *weight = one_hot.array[TO_VALUES]->value;
    for (int64_t i = 0; id == 0 && i < one_hot.array[TO_VALUES]->count; i++)
        weight[i] = 1 - weight[i];
    return weight;
}

/* The winner has the most weight, to within the tolerance of 2^-20 and rounding. */
static void check_vote(const pushpull_params *r, int count) {
    const problem p = build_problem(r);
    double ids[MAX_IDS] = {0};
    for (int k = 1; k < count; k++)
        ids[k] = rounded_to(r->bits, one_in(2)   ? random_element(r->bits)
                                     : one_in(2) ? random_int(-3, 3)
                                                 : ldexp(random_int(-2, 2), 32) + 1);
    for (int64_t i = 0, run_length = random_int(1, 30); i < p.array[FIELD]->count; i++)
        p.array[FIELD]->value[i] =
            i % run_length ? p.array[FIELD]->value[i - 1] : ids[random_int(0, count - 1)];
    array_store(p.array[FIELD]);
    const double *weight[MAX_IDS];
    for (int k = 0; k < count; k++) weight[k] = weight_of(&p, ids[k]);
    const subject s = labels_subject(&p);
    EXPECT_OK(s.call(target.ctx, &s));
    array_load(p.array[TO_VALUES]);
    for (int64_t i = 0; i < p.array[TO_VALUES]->count; i++) {
        const double got = p.array[TO_VALUES]->value[i];
        double best = 0, winner_weight = -1;
        for (int k = 0; k < count; k++) {
            best = fmax(best, weight[k][i]);
            if (ids[k] == got) winner_weight = weight[k][i];
        }
        const bool is_right = isnan(weight[0][i])  ? got == 0
                              : weight[0][i] == -1 ? got == rounded_to(r->bits, p.sampling.fill)
                                                   : best - winner_weight < 0x1p-19;
        EXPECT(is_right, "point %" PRId64 " has label %.0f, of weight %g, and not %g", i, got,
               winner_weight, best);
    }
}

TARGET_TEST(votes_with_random_shapes_strides_and_options) {
    for (int trial = 0; trial < trials(400); trial++) {
        pushpull_params r = random_params(PULL, random_int(1, FF_MAX_DIM));
        r.bits = RANDOM_ITEM(integers);
        for (int d = 0; d < r.field.rank; d++) {
            r.sampling.order[d] = !one_in(4);
            r.sampling.bound[d] = RANDOM_ITEM(bounds);
        }
        check_vote(&r, random_int(2, one_in(4) ? MAX_IDS : 4));
    }
}

TARGET_TEST(every_leaf_of_labels) {
    for (int trial = 0; trial < 3 * 3 * SOURCES; trial++) {
        const int ndim = 1 + trial % 3, order = trial / 3 % 3;
        const shape size = ndim == 3 ? SHAPE(3, 4, 18) : ndim == 2 ? SHAPE(4, 18) : SHAPE(18);
        pushpull_params r = plain_params(PULL, size, size, order > 0, FF_BOUND_ZERO);
        r.sampling.order[0] = order == 1;
        r.source = trial / 9;
        r.spread = one_in(2) ? ON_KNOTS : STRETCHED;
        r.bits = integers[trial % LENGTH(integers)];
        r.points_bits = 32;
        r.far_role = FIELD;
        r.span = r.source == AFFINE_DISPLACEMENT ? WIDE_SPAN : 0;
        check_vote(&r, 4);
    }
}

static double vote_at(const problem *p, const double *point, int channel) {
    const shape *field = &p->array[FIELD]->shape;
    voter listed[FF_MAX_DIM][2];
    voters axis[FF_MAX_DIM];
    for (int d = 0; d < p->ndim; d++) {
        const double x = point[d];
        const taps t = find_taps(0, x, field->size[d], p->sampling.order[d], p->sampling.bound[d]);
        const int64_t stride = product(field, d + 1, field->rank);
        for (int k = 0; k < t.count; k++)
            listed[d][k] =
                (voter){t.sign[k] ? t.index[k] * stride : -1, t.weight[0][k], floor(x) + k - x};
        axis[d] = (voters){listed[d], t.count};
    }
    return reference_vote(p->array[FIELD]->value + channel, p->ndim, axis);
}

/* Most points are at halves, some on mirror images of the field. */
TARGET_TEST(ties_of_labels_go_by_position_in_any_layout) {
    enum { COUNT_OF_POINTS = 150 };
    for (int trial = 0; trial < trials(120); trial++) {
        const int ndim = trial % 4 ? 3 : random_int(1, 2);
        const shape field = {ndim, {random_int(1, 6), random_int(1, 6), random_int(1, 6)}};
        pushpull_params r =
            plain_params(PULL, field, SHAPE(COUNT_OF_POINTS), 1, RANDOM_ITEM(bounds));
        for (int d = 0; d < ndim && one_in(2); d++) {
            r.sampling.order[d] = !one_in(3);
            r.sampling.bound[d] = RANDOM_ITEM(bounds);
        }
        r.bits = RANDOM_ITEM(integers), r.points_bits = random_bits();
        r.channels = random_int(1, 2), r.arrangement = ARRANGEMENTS;
        const problem p = build_problem(&r);
        fill_with_labels(p.array[FIELD], random_int(2, 7), 1);
        array *grid = p.array[POINTS];
        const int margin = one_in(3) ? 12 : random_int(0, 1);
        for (int64_t i = 0; i < grid->count; i++)
            grid->value[i] = random_int(-margin, (int)field.size[i % ndim] + margin - 1) +
                             (one_in(5) ? random_int(0, 15) / 16.0 : 0.5);
        array_store(grid);
        double expected[2 * COUNT_OF_POINTS];
        for (int i = 0; i < r.channels * COUNT_OF_POINTS; i++)
            expected[i] =
                vote_at(&p, grid->value + (ptrdiff_t)i / r.channels * ndim, i % r.channels);
        expect_labels(&p, expected);
    }
}

/* With entries in tenths and whole displacements, many points are at halves, and float32 would put
 * some of them more than the tolerance away. */
TARGET_TEST(an_inexact_affine_does_not_decide_ties_of_labels) {
    static const double matrix[] = {2.3, 1.9, -1.7, 0.1, -1.1, 2.7, 1.3, 0.3, 1.7, -2.1, 2.9, 0.7};
    pushpull_params r = plain_params(PULL, SHAPE(5, 6, 7), SHAPE(9, 10, 11), 1, FF_BOUND_DFT);
    r.source = AFFINE_DISPLACEMENT;
    r.bits = UINT8, r.points_bits = 32;
    problem p = build_problem(&r);
    for (int64_t i = 0; i < p.array[FIELD]->count; i++) p.array[FIELD]->value[i] = (double)i;
    array_store(p.array[FIELD]);
    p.array[AFFINE] = array_of(SHAPE(3, 4), 64, matrix);
    p.at.affine = &p.array[AFFINE]->tensor;
    array *moves = p.array[POINTS];
    for (int64_t i = 0; i < moves->count; i++) moves->value[i] = random_int(-8, 8);
    array_store(moves);
    double *expected = scratch(volume(&r.points), sizeof(double));
    for (int64_t i = 0; i < volume(&r.points); i++) {
        const int64_t index[] = {i / 110, i / 11 % 10, i % 11};
        double point[3];
        for (int d = 0; d < 3; d++) {
            point[d] = matrix[4 * d + 3];
            for (int e = 0; e < 3; e++)
                point[d] += matrix[4 * d + e] * ((double)index[e] + moves->value[3 * i + e]);
        }
        expected[i] = vote_at(&p, point, 0);
    }
    expect_labels(&p, expected);
}

static problem on_square(int bits, int order, int points, const double *labels,
                         const double *grid) {
    pushpull_params r = plain_params(PULL, SHAPE(2, 2), SHAPE(points), order, FF_BOUND_ZERO);
    r.bits = bits;
    const problem p = build_problem(&r);
    array_set(p.array[FIELD], labels);
    array_set(p.array[POINTS], grid);
    return p;
}

TARGET_TEST(the_heaviest_label_wins_and_the_nearest_on_ties) {
    for (int t = 0; t < LENGTH(integers); t++) {
        const problem p = on_square(integers[t], 1, 5, LIST(2, 7, 7, 40),
                                    LIST(0.4, 0.4, 0.5, 1, 0, 0.5, 1.5, 1, 1.4, 1));
        expect_labels(&p, LIST(7, 40, 7, 0, 40));
    }
    const problem negative = on_square(INT16, 1, 1, LIST(3, -1, -1, 3), LIST(0.5, 0.3));
    expect_labels(&negative, LIST(-1));
}

/* Test arrays hold their values as doubles, so these are written directly to memory. */
TARGET_TEST(wide_labels_are_copied_exactly) {
    const int64_t ids[] = {614454277, INT64_MAX, INT64_MIN + 1, (INT64_C(1) << 53) + 1};
    for (int order = 0; order <= 1; order++) {
        problem p =
            on_square(INT64, order, 4, LIST(0, 0, 0, 0), LIST(0, 0.1, 0.2, 1, 0.9, 0, 1, 0.7));
        array *labels = p.array[FIELD], *out = p.array[TO_VALUES];
        DLTensor wide = labels->tensor;
        copy_to_target((char *)wide.data + wide.byte_offset, ids, sizeof ids);
        EXPECT_OK((order ? ff_pull_labels : ff_pull)(target.ctx, &out->tensor, &wide, &p.at,
                                                     &p.sampling));
        int64_t got[4];
        copy_from_target(got, (char *)out->tensor.data + out->tensor.byte_offset, sizeof got);
        ck_assert_mem_eq(got, ids, sizeof ids);
    }
}

TARGET_TEST(labels_refuse_floats_high_orders_and_signs) {
    problem p = on_square(32, 1, 1, LIST(1, 2, 3, 4), LIST(0, 0));
    subject s = labels_subject(&p);
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "labels: type is float32, expected integers");
    p = on_square(INT32, 2, 1, LIST(1, 2, 3, 4), LIST(0, 0));
    s = labels_subject(&p);
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "expected 0 or 1 for labels");
    p.sampling = ff_sampling_make(0, FF_BOUND_DST2);
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "dst2, which would negate labels");
    p.sampling = ff_sampling_make(1, FF_BOUND_ZERO);
    p.array[TO_VALUES]->tensor.dtype.code = kDLUInt;
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "out: type is uint32, expected int32 like labels");
}

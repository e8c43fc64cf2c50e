/* A coarse displacement, compared with the dense displacement that its spline evaluates to. */
#include "support/allocations.h"
#include "support/problems/pushpull_builder.h"

/* A problem with a dense displacement, and the same with the control points that gave it. */
typedef struct {
    problem dense, coarse;
    problem spline; /* the pull from the control points to the dense displacement */
} problem_pair;

typedef enum { EDGES, SCALED, SHEARED, MAPS } coarse_map;

static array *make_map(coarse_map kind, const shape *controls, const shape *points) {
    const int ndim = points->rank;
    array *b = array_new(SHAPE(ndim, ndim + 1), 64, random_layout());
    for (int d = 0; d < ndim; d++) {
        double *row = b->value + d * (ndim + 1);
        for (int e = 0; kind == SHEARED && e < ndim; e++) row[e] = random_real(-0.1, 0.1);
        row[d] = (double)controls->size[d] / fmax((double)points->size[d], 1);
        row[ndim] = (row[d] - 1) / 2 + (kind == EDGES ? 0 : random_real(-2, 2));
    }
    array_store(b);
    return b;
}

static void make_pair(problem_pair *t, pushpull_params r, coarse_map kind) {
    const int ndim = r.field.rank, order = one_in(4)   ? random_int(1, FF_MAX_ORDER)
                                           : one_in(2) ? 1
                                                       : 3;
    r.bits = r.points_bits = r.affine_bits = 64;
    t->coarse = t->dense = build_problem(&r);
    shape size = t->dense.array[POINTS]->shape, controls = r.points;
    for (int d = 0; d < ndim; d++)
        size.size[size.rank - 1 - ndim + d] = controls.size[d] = random_int(1, 6);
    array *u = t->coarse.array[POINTS] = random_array(size, 64, random_layout());
    array *dense = t->dense.array[POINTS] =
        random_array(t->dense.array[POINTS]->shape, 64, (layout){0});
    array *b = make_map(kind, &controls, &r.points);
    t->spline = (problem){.op = PULL,
                          .ndim = ndim,
                          .points = r.points,
                          .at = ff_coords_affine(&b->tensor),
                          .sampling = ff_sampling_make(order, FF_BOUND_REPLICATE),
                          .array = {[FIELD] = u, [AFFINE] = b, [TO_VALUES] = dense}};
    run(&t->spline);
    array_store(dense);

    t->dense.at.displacement = &dense->tensor;
    t->coarse.at.displacement = &u->tensor;
    t->coarse.at.coarse_order = order;
    t->coarse.at.coarse_affine = kind == EDGES ? NULL : &b->tensor;
    memcpy(t->coarse.at.points_shape, r.points.size, ndim * sizeof(int64_t));
    if (t->dense.array[TO_POINTS])
        t->coarse.array[TO_POINTS] = random_array(size, 64, random_layout());
}

/* The two calls' coordinates, which are below 2^10, differ by a few roundings. Each term of a sum
 * then differs by as much, times at most a point's index. */
static void expect_pair_agrees(const problem_pair *t) {
    const double *start[ROLES] = {0}, *expected[ROLES] = {0};
    for (int r = TO_FIELD; r < ROLES; r++)
        if (t->dense.array[r]) start[r] = copy_values(t->dense.array[r]);
    run(&t->dense);
    for (int r = TO_FIELD; r < ROLES; r++) {
        if (!t->dense.array[r]) continue;
        expected[r] = copy_values(t->dense.array[r]);
        array_set(t->dense.array[r], start[r]);
    }
    if (expected[TO_POINTS]) {
        problem back = t->spline;
        back.op = PUSH;
        back.array[VALUES] = array_of(t->dense.array[TO_POINTS]->shape, 64, expected[TO_POINTS]);
        back.array[TO_FIELD] = random_array(t->coarse.array[POINTS]->shape, 64, (layout){0});
        back.array[TO_VALUES] = NULL;
        run(&back);
        expected[TO_POINTS] = back.array[TO_FIELD]->value;
    }
    EXPECT_OK(call_in(target.ctx, &t->coarse));
    const double tolerance = 0x1p10 * 16 * epsilon(64) * (double)(volume(&t->dense.points) + 64);
    for (int r = TO_FIELD; r < ROLES; r++)
        if (expected[r]) expect_values(t->coarse.array[r], expected[r], tolerance);
}

/* Smooth splines, since a rounding may take a point across a knot. */
static pushpull_params smooth_params(operation op, int ndim) {
    pushpull_params r = random_params(op, ndim);
    r.source = one_in(2) ? DISPLACEMENT : AFFINE_DISPLACEMENT;
    r.spread = SMOOTH;
    r.sampling.extrapolate = r.sampling.abs = 0;
    for (int d = 0; d < ndim; d++)
        r.sampling.order[d] = op == HESS || op == GRAD_BACKWARD ? 3
                              : op == PULL || op == PUSH        ? 1
                                                                : 2;
    return r;
}

TARGET_TEST(every_operation_matches_the_dense_displacement) {
    for (int trial = 0; trial < trials(300); trial++) {
        problem_pair t;
        pushpull_params r = smooth_params(trial % OPERATIONS, random_int(1, FF_MAX_DIM));
        if (one_in(20)) r.points.size[random_int(0, r.points.rank - 1)] = 0;
        make_pair(&t, r, random_int(0, MAPS - 1));
        expect_pair_agrees(&t);
    }
}

/* Several slabs on the CPU, the last of them thinner. */
static pushpull_params large_params(operation op) {
    pushpull_params r = plain_params(
        op, SHAPE(40, 30), target.is_emulated ? SHAPE(23, 14) : SHAPE(751, 700), 2, FF_BOUND_DCT1);
    r.source = op == PULL ? DISPLACEMENT : AFFINE_DISPLACEMENT;
    r.spread = SMOOTH;
    r.arrangement = one_in(2) ? C_ORDER : FORTRAN_ORDER;
    return r;
}

TARGET_TEST(slabs_join_without_seams) {
    if (target.device.device_type == kDLCPU && strcmp(ff_get_isa(), "scalar") == 0) return;
    for (coarse_map kind = 0; kind < MAPS; kind++) {
        problem_pair t;
        make_pair(&t, large_params(kind == SCALED ? PULL : PULL_BACKWARD), kind);
        expect_pair_agrees(&t);
    }
}

TEST(a_large_call_stores_no_dense_field_and_ignores_the_thread_count) {
    problem_pair t;
    make_pair(&t, large_params(PULL), EDGES);
    EXPECT_OK(ff_context_set_threads(target.ctx, 16));
    track_allocations(NO_FAILURE);
    run(&t.coarse);
    ck_assert_uint_le(allocations.peak_bytes, 8 * t.dense.array[POINTS]->count / 2);
    expect_all_released();
    subject s = subject_of(&t.coarse);
    expect_allocation_failures_are_clean(&s);
    expect_same_bits_on_any_threads(&s);
    make_pair(&t, large_params(PUSH_BACKWARD), EDGES);
    s = subject_of(&t.coarse);
    expect_same_bits_on_any_threads(&s);
}

TARGET_TEST(each_allocation_of_a_coarse_call_can_fail) {
    for (coarse_map kind = 0; kind < MAPS; kind++) {
        problem_pair t;
        pushpull_params r = large_params(PULL_BACKWARD);
        r.points = SHAPE(23, 140);
        make_pair(&t, r, kind);
        const subject s = subject_of(&t.coarse);
        expect_allocation_failures_are_clean(&s);
    }
}

TARGET_TEST(control_points_share_the_outer_edges) {
    pushpull_params r = plain_params(PULL, SHAPE(8), SHAPE(4), 1, FF_BOUND_ZERO);
    problem p = build_problem(&r);
    array_set(p.array[FIELD], LIST(0, 1, 2, 3, 4, 5, 6, 7));
    p.at = ff_coords_coarse(&array_of(SHAPE(2, 1), 32, LIST(0, 4))->tensor, 1);
    EXPECT_OK(call_in(target.ctx, &p));
    expect_values(p.array[TO_VALUES], LIST(0, 2, 5, 7), 0);
}

TARGET_TEST(bad_coarse_options_are_refused) {
    problem_pair t;
    pushpull_params r = plain_params(PULL, SHAPE(4, 5), SHAPE(6, 7), 1, FF_BOUND_ZERO);
    r.source = DISPLACEMENT;
    make_pair(&t, r, SCALED);
    const subject s = subject_of(&t.coarse);
    const ff_coords good = t.coarse.at;
    ff_coords *at = &t.coarse.at;
    at->coarse_order = FF_MAX_ORDER + 1;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "at.coarse_order is 8");
    at->coarse_order = 0;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "a coarse_affine but no coarse_order");
    *at = ff_coords_grid(good.displacement);
    at->coarse_order = 1;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "a coarse_order but no displacement");
    *at = good;
    at->coarse_affine = &random_array(SHAPE(1, 2, 3), 32, (layout){0})->tensor;
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "coarse_affine: shape is (1, 2, 3)");
    *at = good;
    t.coarse.array[POINTS]->tensor.shape[1] = 0;
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "expected control points on every axis");
}

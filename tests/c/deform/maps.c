/* deform, against ff_pull and identities. */
#include "support/subject.h"

enum { U, V, OUT };
typedef enum { COMPOSE, EXP, JACOBIAN, INVERT, OPERATIONS } deform_operation;

typedef struct {
    deform_operation operation;
    ff_deforming options;
    ff_invert_report report;
    bool keeps_c_order; /* the output's layout sets the order of the axes, and so the rounding */
} deform_request;

static ff_status call(ff_context *ctx, const subject *s) {
    deform_request *r = (deform_request *)s->options;
    const DLTensor *out = tensor_of(s->array[OUT]), *u = tensor_of(s->array[U]);
    if (r->operation == COMPOSE)
        return ff_compose(ctx, out, u, tensor_of(s->array[V]), &r->options);
    if (r->operation == EXP) return ff_exp(ctx, out, u, &r->options);
    if (r->operation == JACOBIAN) return ff_jacobian_det(ctx, out, u, &r->options);
    return ff_invert(ctx, out, u, &r->options, &r->report);
}

static subject deform_subject(deform_request *r, array *u, array *v, layout how) {
    shape out = u->shape;
    if (v) out = v->shape;
    if (r->operation == JACOBIAN) out.size[out.rank - 1] = 1;
    return (subject){call,
                     r,
                     {u, v, random_array(out, u->bits, how)},
                     {r->operation == EXP ? "velocity" : "u", "v", "out"},
                     OUT};
}

static layout random_flow_layout(void) {
    return (layout){one_in(2) ? C_ORDER : random_layout().arrangement, false, 0};
}

static array *run_deform(deform_request *r, deform_operation op, array *u, array *v) {
    r->operation = op;
    const subject s =
        deform_subject(r, u, v, r->keeps_c_order ? (layout){0} : random_flow_layout());
    EXPECT_OK(s.call(target.ctx, &s));
    expect_untouched(u);
    array_load(s.array[OUT]);
    array_store(s.array[OUT]); /* so that it can be an input */
    return s.array[OUT];
}

static deform_request random_deform_request(int ndim) {
    deform_request r = {.options = ff_deforming_make(ndim, FF_BOUND_ZERO)};
    for (int d = 0; d < ndim; d++) r.options.bound[d] = random_int(0, FF_BOUND_SLIDING);
    return r;
}

static shape random_flow_shape(int ndim) {
    shape s = {.rank = ndim};
    for (int d = 0; d < ndim; d++) s.size[d] = random_int(1, 5);
    s.size[random_int(0, ndim - 1)] = random_int(1, one_in(8) && ndim < 3 ? 600 : 40);
    return join(s, SHAPE(ndim));
}

static array *scale_array(array *a, double factor) {
    for (int64_t i = 0; i < a->count; i++) a->value[i] *= factor;
    array_store(a);
    return a;
}

/* Each component is a sum of sinusoids, with one period along each axis. */
static array *smooth_flow(shape s, int bits, double amplitude) {
    array *u = array_new(s, bits, random_flow_layout());
    const int ndim = (int)s.size[s.rank - 1];
    for (int64_t i = 0; i < u->count; i++)
        for (int a = s.rank - 1 - ndim; a < s.rank - 1; a++)
            u->value[i] += amplitude / ndim *
                           sin(2 * M_PI * (double)index_along(&s, a, i) / (double)s.size[a] +
                               (double)(i % ndim * (a + 1)));
    array_store(u);
    return u;
}

static void expect_composed(const deform_request *r, array *out, const array *u, const array *v) {
    const int ndim = r->options.ndim;
    double *expected = copy_values(v);
    for (int c = 0; c < ndim; c++) {
        ff_sampling linear = ff_sampling_make(1, FF_BOUND_ZERO);
        for (int d = 0; d < ndim; d++)
            linear.bound[d] = r->options.bound[d] != FF_BOUND_SLIDING ? r->options.bound[d]
                              : d == c                                ? FF_BOUND_DST2
                                                                      : FF_BOUND_DCT2;
        array *pulled = random_array(v->shape, v->bits, (layout){0});
        const ff_coords at = ff_coords_displacement(&v->tensor);
        EXPECT_OK(ff_pull(target.ctx, &pulled->tensor, &u->tensor, &at, &linear));
        array_load(pulled);
        for (int64_t i = c; i < v->count; i += ndim) expected[i] += pulled->value[i];
    }
    /* u is below 1, and goes through a dozen roundings. */
    for (int64_t i = 0; i < v->count; i++)
        EXPECT(isfinite(expected[i]) ? fabs(out->value[i] - expected[i]) <=
                                           epsilon(v->bits) * (24 + fabs(expected[i]))
                                     : !isfinite(out->value[i]),
               "element %ld is %.17g, not %.17g", (long)i, out->value[i], expected[i]);
}

TARGET_TEST(composing_is_a_pull_and_a_sum) {
    static const double extremes[] = {NAN, INFINITY, -3e9, 1e30, 4194304.5, -1};
    for (int trial = 0; trial < trials(360); trial++) {
        release_arrays();
        deform_request r = random_deform_request(1 + trial % 3);
        const shape s = random_flow_shape(r.options.ndim);
        const int bits = random_bits();
        array *u = random_array(
            s, bits, one_in(6) ? (layout){SHUFFLED, false, WIDE_REACH} : random_flow_layout());
        array *v = random_array(one_in(4) ? join(SHAPE(2, 2), s) : s, bits, random_flow_layout());
        if (one_in(3)) v->value[random_int(0, (int)v->count - 1)] = RANDOM_ITEM(extremes);
        expect_composed(&r, run_deform(&r, COMPOSE, u, scale_array(v, one_in(2) ? 1 : 8)), u, v);
    }
}

static array *with_nonfinite(array *a) {
    for (int64_t i = 0; i < a->count; i++)
        if (one_in(8)) a->value[i] = one_in(4) ? INFINITY : NAN;
    array_store(a);
    return a;
}

/* -1e-30 has a fraction that rounds to 1. */
TARGET_TEST(composing_ignores_a_voxel_of_weight_0) {
    static const double moves[] = {0, 0, 1, -1, 3, 0.75, -0.25, -1e-30};
    for (int trial = 0; trial < trials(90); trial++) {
        release_arrays();
        deform_request r = random_deform_request(1 + trial % 3);
        const shape s = random_flow_shape(r.options.ndim);
        array *u = with_nonfinite(random_array(s, random_bits(), random_flow_layout()));
        array *v = array_new(s, u->bits, random_flow_layout());
        for (int64_t i = 0; i < v->count; i++) v->value[i] = RANDOM_ITEM(moves);
        array_store(v);
        expect_composed(&r, run_deform(&r, COMPOSE, u, v), u, v);
    }
}

TARGET_TEST(a_nan_in_the_identity_stays_one_voxel) {
    const shape shapes[] = {SHAPE(19, 1), SHAPE(8, 8, 2), SHAPE(4, 3, 5, 3)};
    for (int trial = 0; trial < trials(18); trial++) {
        release_arrays();
        const int ndim = 1 + trial % 3;
        deform_request r = random_deform_request(ndim);
        array *u = array_new(shapes[ndim - 1], random_bits(), random_flow_layout());
        array *zero = array_new(u->shape, u->bits, random_flow_layout());
        array_fill(zero, 0);
        const int nan_voxel = random_int(0, (int)u->count / ndim - 1);
        for (int64_t i = 0; i < u->count; i++) u->value[i] = i / ndim == nan_voxel ? NAN : 0;
        array_store(u);
        expect_values(run_deform(&r, COMPOSE, u, zero), u->value, 0);
        expect_values(run_deform(&r, EXP, u, NULL), u->value, 0);
        expect_values(run_deform(&r, INVERT, u, NULL), u->value, 0);
        ck_assert_int_eq(r.report.unconverged, 1);
    }
}

TARGET_TEST(the_exponential_is_scaling_and_squaring) {
    for (int trial = 0; trial < trials(90); trial++) {
        release_arrays();
        deform_request r = random_deform_request(1 + trial % 3);
        r.options.steps = trial / 3 % 5;
        r.keeps_c_order = true;
        array *velocity = random_array(join(SHAPE(2), random_flow_shape(r.options.ndim)),
                                       random_bits(), random_flow_layout());
        array *out = run_deform(&r, EXP, velocity, NULL),
              *u = scale_array(velocity, ldexp(1, -r.options.steps));
        for (int step = 0; step < r.options.steps; step++) u = run_deform(&r, COMPOSE, u, u);
        expect_values(out, u->value, 0);
    }
}

/* The error is that of linear interpolation: an eighth of the second differences. */
TARGET_TEST(the_opposite_velocity_gives_the_inverse) {
    deform_request r = {.options = ff_deforming_make(2, FF_BOUND_DFT)};
    array *velocity = smooth_flow(SHAPE(48, 40, 2), 32, 4),
          *forward = run_deform(&r, EXP, velocity, NULL);
    array *backward = run_deform(&r, EXP, scale_array(velocity, -1), NULL);
    expect_values(run_deform(&r, COMPOSE, forward, backward),
                  scratch(forward->count, sizeof(double)), 0.04);
}

TARGET_TEST(the_determinant_matches_finite_differences) {
    for (int trial = 0; trial < trials(180); trial++) {
        release_arrays();
        const int ndim = 1 + trial % 3;
        deform_request r = random_deform_request(ndim);
        const shape s = join(SHAPE(2), random_flow_shape(ndim));
        array *u = random_array(s, random_bits(), random_flow_layout());
        double *expected = scratch(u->count / ndim, sizeof *expected);
        for (int64_t i = 0; i < u->count; i += ndim) {
            double m[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
            for (int d = 0; d < ndim; d++) {
                const int64_t n = s.size[1 + d], at = index_along(&s, 1 + d, i),
                              step = product(&s, 2 + d, s.rank);
                const bool wraps = r.options.bound[d] == FF_BOUND_DFT;
                const int64_t low = at - (wraps || at > 0), high = at + (wraps || at < n - 1);
                for (int c = 0; high > low && c < ndim; c++)
                    m[c][d] += (u->value[i + c + (high % n - at) * step] -
                                u->value[i + c + ((low + n) % n - at) * step]) /
                               (double)(high - low);
            }
            for (int k = 0; k < 3; k++)
                expected[i / ndim] += m[0][k] * (m[1][(k + 1) % 3] * m[2][(k + 2) % 3] -
                                                 m[1][(k + 2) % 3] * m[2][(k + 1) % 3]);
        }
        expect_values(run_deform(&r, JACOBIAN, u, NULL), expected, 200 * epsilon(u->bits));
    }
}

static void expect_accurate_report(deform_request *r, array *u, array *inverse) {
    const ff_invert_report report = r->report;
    const array *residual = run_deform(r, COMPOSE, u, inverse),
                *determinant = run_deform(r, JACOBIAN, u, NULL);
    const double slack = 100 * epsilon(u->bits);
    double largest = 0;
    int64_t folded = 0, surely_far = 0, maybe_far = 0;
    for (int64_t i = 0; i < determinant->count; i++) {
        double length = 0;
        for (int c = 0; c < r->options.ndim; c++)
            length = hypot(length, residual->value[i * r->options.ndim + c]);
        largest = fmax(largest, length);
        surely_far += length > r->options.tolerance + slack;
        maybe_far += length > r->options.tolerance - slack;
        folded += determinant->value[i] <= 0;
    }
    ck_assert_double_eq_tol(report.residual, largest, slack);
    ck_assert_int_eq(report.folded, folded);
    EXPECT(surely_far <= report.unconverged && report.unconverged <= maybe_far,
           "%ld did not converge", (long)report.unconverged);
    ck_assert_int_le(report.iterations, r->options.max_iterations);
}

TARGET_TEST(the_report_is_accurate_for_any_field) {
    for (int trial = 0; trial < trials(120); trial++) {
        release_arrays();
        deform_request r = random_deform_request(1 + trial % 3);
        r.options.max_iterations = random_int(0, 12);
        array *u = scale_array(random_array(join(SHAPE(2), random_flow_shape(r.options.ndim)),
                                            random_bits(), random_flow_layout()),
                               1.5);
        expect_accurate_report(&r, u, run_deform(&r, INVERT, u, NULL));
    }
}

/* The map stretches some voxels more than twofold, where fixed-point iteration would diverge. */
TARGET_TEST(a_large_deformation_is_inverted) {
    const shape shapes[] = {SHAPE(300, 1), SHAPE(30, 37, 2), SHAPE(14, 12, 17, 3)};
    for (int ndim = 1; ndim <= 3; ndim++) {
        deform_request r = {.options = ff_deforming_make(ndim, FF_BOUND_DFT)};
        r.options.tolerance = 1e-9;
        array *u = run_deform(
            &r, EXP,
            smooth_flow(shapes[ndim - 1], 64, 0.15 * ndim * (double)shapes[ndim - 1].size[0]),
            NULL);
        const array *determinant = run_deform(&r, JACOBIAN, u, NULL);
        double largest = 0;
        for (int64_t i = 0; i < determinant->count; i++)
            largest = fmax(largest, determinant->value[i]);
        ck_assert_double_gt(largest, 2);
        array *inverse = run_deform(&r, INVERT, u, NULL);
        EXPECT(r.report.unconverged == 0 && r.report.folded == 0, "%d-D: the residual is %g", ndim,
               r.report.residual);
        expect_values(run_deform(&r, COMPOSE, u, inverse), scratch(u->count, sizeof(double)), 1e-9);
    }
}

TARGET_TEST(a_nan_affects_only_its_neighbours) {
    deform_request r = {.options = ff_deforming_make(1, FF_BOUND_DCT2)};
    array *u = array_of(SHAPE(5, 1), 32, LIST(-0.25, -0.25, -0.25, -0.25, NAN));
    expect_values(run_deform(&r, INVERT, u, NULL), LIST(0.25, 0.25, 0.25, NAN, NAN), 0);
    EXPECT(r.report.unconverged == 2 && r.report.residual == INFINITY, "the residual is %g",
           r.report.residual);
}

/* u is finite at voxel 3, but not at its solution. The first iterate must not be returned. */
TARGET_TEST(a_solution_at_a_nan_voxel_gives_nan) {
    deform_request r = {.options = ff_deforming_make(1, FF_BOUND_DCT2)};
    array *u = array_of(SHAPE(7, 1), 32, LIST(2, 2, NAN, 1.5, 1.5, 1.5, 1.5));
    expect_values(run_deform(&r, INVERT, u, NULL), LIST(-2, -2, NAN, NAN, NAN, -1.5, -1.5), 0);
    ck_assert_int_eq(r.report.unconverged, 3);
    ck_assert_int_lt(r.report.iterations, 10);
}

TARGET_TEST(bad_arguments) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    for (deform_operation op = 0; op < OPERATIONS; op++) {
        deform_request r = {.operation = op, .options = ff_deforming_make(2, FF_BOUND_DCT2)};
        const ff_deforming valid = r.options;
        subject s =
            deform_subject(&r, random_array(SHAPE(4, 5, 2), 64, how),
                           op == COMPOSE ? random_array(SHAPE(4, 5, 2), 64, how) : NULL, how);
        if (op != JACOBIAN) expect_malformed_tensors_are_refused(&s);
        expect_overlaps_are_refused(&s);
        const struct {
            int32_t *option, value;
            const char *words;
        } bad_options[] = {{&r.options.ndim, 4, "deforming.ndim is 4"},
                           {&r.options.bound[1], 8, "deforming.bound[1] is 8"},
                           {&r.options.steps, 65, "deforming.steps is 65"},
                           {&r.options.max_iterations, -1, "max_iterations is -1"}};
        for (int i = 0; i < LENGTH(bad_options); i++, r.options = valid) {
            *bad_options[i].option = bad_options[i].value;
            EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, bad_options[i].words);
        }
        const struct {
            shape shape;
            const char *words;
        } bad_shapes[] = {{SHAPE(4, 5, 3), "expected a last axis of 2"},
                          {SHAPE(5, 5, 2), "spatial axes are not those"},
                          {SHAPE(3, 4, 5, 2), "shape is (3, 4, 5, 2)"},
                          {SHAPE(2), "expected (*batch, *spatial"}};
        for (int i = 0; i < LENGTH(bad_shapes); i++) {
            s.array[U] = random_array(bad_shapes[i].shape, 64, how);
            EXPECT_REFUSAL(s, FF_ERROR_SHAPE, bad_shapes[i].words);
        }
        s.array[U] = random_array(SHAPE(4, 5, 2), 32, how);
        EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "expected float32");
    }
}

TARGET_TEST(threads_and_memory) {
    for (deform_operation op = 0; op < OPERATIONS; op++) {
        release_arrays();
        deform_request r = random_deform_request(3);
        r.operation = op;
        array *u =
            smooth_flow(target.is_emulated ? SHAPE(3, 4, 5, 3) : SHAPE(31, 26, 40, 3), 32, 2);
        subject s = deform_subject(&r, u, op == COMPOSE ? u : NULL, random_flow_layout());
        expect_same_bits_on_any_threads(&s);
        u = random_array(SHAPE(2, 1, 1, 2, 3, 4, 5, 3), 32, random_flow_layout());
        s = deform_subject(&r, u, op == COMPOSE ? u : NULL, random_flow_layout());
        expect_allocation_failures_are_clean(&s);
    }
}

/* Composition against ff_pull, and the exponential against repeated composition. */
#include "support/problems/deform.h"

static void expect_composed(const deform_request *r, array *out, const array *u, const array *v) {
    const int ndim = r->options.ndim;
    double *expected = copy_values(v);
    for (int c = 0; c < ndim; c++) {
        const ff_sampling linear = sampling_of_component(&r->options, c);
        array *pulled = random_array(v->shape, v->bits, (layout){0});
        const ff_coords at = ff_coords_displacement(&v->tensor);
        EXPECT_OK(ff_pull(target.ctx, &pulled->tensor, &u->tensor, &at, &linear));
        array_load(pulled);
        for (int64_t i = c; i < v->count; i += ndim) expected[i] += pulled->value[i];
    }
    /* u is below 1, and goes through a dozen roundings. */
    expect_close_or_not_finite(out, expected, 24);
}

TARGET_TEST(composing_is_a_pull_and_a_sum) {
    static const double extremes[] = {NAN, INFINITY, -3e9, 1e30, 4194304.5, -1};
    for (int trial = 0; trial < trials(360); trial++) {
        release_arrays();
        deform_request r = random_deform_request(1 + trial % 3);
        const shape s = random_flow_shape(r.options.ndim);
        const int bits = random_bits();
        const bool is_wide = one_in(6) && volume(&s) > 1;
        array *u = random_array(
            s, bits, is_wide ? (layout){SHUFFLED, false, WIDE_SPAN} : random_flow_layout());
        array *v = random_array(one_in(4) ? join(SHAPE(2, 2), s) : s, bits, random_flow_layout());
        if (one_in(3)) v->value[random_int(0, (int)v->count - 1)] = RANDOM_ITEM(extremes);
        expect_composed(&r, run_deform(&r, COMPOSE, u, scale_array(v, one_in(2) ? 1 : 8)), u, v);
    }
}

/* A view of a (2, 3, 4, n, 3) field without the `first` voxels of each row. It points to `sizes`
 * and `strides`. */
static DLTensor cropped(const array *a, int first, int64_t sizes[5], int64_t strides[5]) {
    DLTensor view = a->tensor;
    for (int d = 0; d < 5; d++) {
        sizes[d] = a->shape.size[d] - (d == 3 ? first : 0);
        strides[d] = a->tensor.strides ? a->tensor.strides[d] : product(&a->shape, d + 1, 5);
    }
    view.byte_offset += first * strides[3] * sizeof(float);
    view.shape = sizes;
    view.strides = strides;
    return view;
}

/* CUDA moves interleaved floats in pairs, if their rows are aligned. */
TARGET_TEST(interleaved_rows_of_any_length_and_alignment_match_planar_ones) {
    for (int trial = 0; trial < 8; trial++) {
        release_arrays();
        const deform_request r = random_deform_request(3);
        const shape s = SHAPE(2, 3, 4, 4 + trial % 2, 3);
        const double *u = random_array(s, 32, (layout){0})->value, *expected = NULL,
                     *v = scale_array(random_array(s, 32, (layout){0}), 2)->value;
        for (int is_interleaved = 0; is_interleaved < 2; is_interleaved++) {
            array *fields[3];
            DLTensor views[3];
            int64_t sizes[3][5], strides[3][5];
            for (int f = 0; f < 3; f++) {
                fields[f] = array_new(
                    s, 32, (layout){.arrangement = is_interleaved ? C_ORDER : CHANNEL_FIRST});
                array_set(fields[f], f == 1 ? u : v);
                views[f] = cropped(fields[f], trial / 2 % 2, sizes[f], strides[f]);
            }
            EXPECT_OK(ff_compose(target.ctx, &views[0], &views[1], &views[2], &r.options));
            if (expected) expect_values(fields[0], expected, 0);
            array_load(fields[0]);
            expected = fields[0]->value;
        }
    }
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

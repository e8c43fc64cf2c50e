/* The backward pass of a composition against ff_pull_backward, and that of the exponential against
 * those of its compositions and against finite differences. */
#include "support/problems/deform.h"

/* u and g are below 1. An element of d_u has a rounded weight from each of at most `terms` points,
 * and one of d_v about 24 terms. */
static void expect_as_pull(deform_request *r, array *u, array *v, array *g, double terms) {
    const int ndim = r->options.ndim;
    const subject s = run_backward(r, COMPOSE, g, u, v);
    double *d_u = scratch(v->count, sizeof *d_u), *d_v = copy_values(g);
    array *whole_u = array_of(v->shape, v->bits, broadcast_values(u, v->shape)),
          *own_g = array_new(v->shape, v->bits, (layout){0}),
          *d_field = random_array(v->shape, v->bits, (layout){0}),
          *d_points = random_array(v->shape, v->bits, (layout){0});
    for (int c = 0; c < ndim; c++) {
        const ff_sampling linear = sampling_of_component(&r->options, c);
        const ff_coords at = ff_coords_displacement(&v->tensor);
        for (int64_t i = 0; i < g->count; i++) own_g->value[i] = i % ndim == c ? g->value[i] : 0;
        array_store(own_g);
        EXPECT_OK(ff_pull_backward(target.ctx, &d_field->tensor, &d_points->tensor, NULL,
                                   &own_g->tensor, &whole_u->tensor, &at, &linear));
        array_load(d_field);
        array_load(d_points);
        for (int64_t i = 0; i < g->count; i++) {
            d_u[i] += d_field->value[i];
            d_v[i] += d_points->value[i];
        }
    }
    if (s.array[D_U]) expect_close_or_not_finite(s.array[D_U], d_u, 8 + 2 * terms);
    if (s.array[D_V]) expect_close_or_not_finite(s.array[D_V], d_v, 100);
}

static double voxels_of(const array *a, int ndim) {
    return (double)product(&a->shape, a->shape.rank - 1 - ndim, a->shape.rank - 1);
}

TARGET_TEST(the_gradients_of_a_composition_are_those_of_a_pull) {
    static const double extremes[] = {NAN, INFINITY, -3e9, 1e30, 4194304.5, -1};
    for (int trial = 0; trial < trials(240); trial++) {
        release_arrays();
        const int ndim = 1 + trial % 3, bits = random_bits();
        deform_request r = random_deform_request(ndim);
        r.omitted = one_in(2) ? 0 : random_int(D_U, D_V);
        const shape s = random_flow_shape(ndim);
        const bool is_wide = one_in(6) && volume(&s) > 1;
        array *u = random_array(
            s, bits, is_wide ? (layout){SHUFFLED, false, WIDE_SPAN} : random_flow_layout());
        array *v = random_array(one_in(4) ? join(SHAPE(2, 2), s) : s, bits, random_flow_layout());
        if (one_in(3)) v->value[random_int(0, (int)v->count - 1)] = RANDOM_ITEM(extremes);
        array *g = random_array(v->shape, bits, random_layout());
        expect_as_pull(&r, u, scale_array(v, one_in(2) ? 1 : 8), g, voxels_of(v, ndim));
    }
}

/* On the CPU these take several zones of each colour, along every axis. Points that move little
 * have their sums in float32. */
TARGET_TEST(large_compositions_have_those_gradients_on_any_threads) {
    const shape shapes[] = {SHAPE(30000, 1), SHAPE(70, 1100, 2), SHAPE(52, 58, 30, 3)};
    for (int trial = 0; trial < (target.is_emulated ? 0 : trials(9)); trial++) {
        release_arrays();
        const int ndim = 3 - trial % 3;
        const shape s = shapes[ndim - 1];
        deform_request r = random_deform_request(ndim);
        if (trial < 3) r.options.bound[0] = FF_BOUND_DFT;
        array *u = random_array(s, trial < 6 ? 32 : 64, random_flow_layout()),
              *v = scale_array(random_array(s, u->bits, random_flow_layout()), trial % 2 ? 1.9 : 6),
              *g = random_array(s, u->bits, random_flow_layout());
        expect_as_pull(&r, u, v, g, pow(14, ndim));
        const subject backward = backward_subject(&r, g, u, v, (layout){0});
        expect_same_bits_on_any_threads(&backward);
    }
}

/* The zones along an axis must follow the component along it, whichever channel that is. */
TARGET_TEST(points_that_move_far_along_one_axis_have_the_same_bits_on_any_threads) {
    const shape shapes[] = {SHAPE(130, 8, 40, 3), SHAPE(8, 130, 40, 3), SHAPE(40, 8, 130, 3)};
    for (int far = 0; far < (target.is_cuda ? 0 : 3); far++) {
        release_arrays();
        deform_request r = random_deform_request(3);
        r.operation = COMPOSE;
        r.omitted = D_V;
        const layout how = {.arrangement = far < 2 ? C_ORDER : FORTRAN_ORDER};
        array *v = random_array(shapes[far], 64, how), *g = random_array(shapes[far], 64, how);
        for (int64_t i = far; i < v->count; i += 3) v->value[i] *= 20;
        array_store(v);
        const subject backward = backward_subject(&r, g, v, v, how);
        expect_same_bits_on_any_threads(&backward);
    }
}

static const double moves[] = {0, 0, 1, -1, 3, 0.75, -0.25, -1e-30};

static array *random_moves(shape s, int bits) {
    array *v = array_new(s, bits, random_flow_layout());
    for (int64_t i = 0; i < v->count; i++) v->value[i] = RANDOM_ITEM(moves);
    array_store(v);
    return v;
}

TARGET_TEST(a_gradient_of_0_passes_no_nan_on) {
    for (int trial = 0; trial < trials(60); trial++) {
        release_arrays();
        const int ndim = 1 + trial % 3;
        deform_request r = random_deform_request(ndim);
        const shape s = random_flow_shape(ndim);
        array *u = with_nonfinite(random_array(s, random_bits(), random_flow_layout())),
              *v = random_moves(s, u->bits), *g = random_array(s, u->bits, random_flow_layout());
        if (trial % 2) with_nonfinite(v);
        const array *out = run_deform(&r, COMPOSE, u, v);
        for (int64_t i = 0; i < g->count; i++)
            if (!isfinite(out->value[i])) g->value[i] = 0;
        array_store(g);
        const subject backward = run_backward(&r, COMPOSE, g, u, v);
        for (int64_t i = 0; i < g->count; i++)
            EXPECT(isfinite(backward.array[D_U]->value[i] + backward.array[D_V]->value[i]),
                   "element %ld is not finite", (long)i);
        r.omitted = D_V;
        expect_as_pull(&r, u, v, g, voxels_of(v, ndim));
    }
}

TARGET_TEST(a_gradient_of_nan_reaches_only_voxels_that_have_a_weight) {
    for (int trial = 0; trial < trials(60); trial++) {
        release_arrays();
        const int ndim = 1 + trial % 3;
        deform_request r = random_deform_request(ndim);
        r.omitted = D_V;
        const shape s = random_flow_shape(ndim);
        array *u = random_array(s, random_bits(), random_flow_layout());
        expect_as_pull(&r, u, random_moves(s, u->bits),
                       with_nonfinite(random_array(s, u->bits, random_flow_layout())),
                       voxels_of(u, ndim));
    }
}

/* Voxel 2 is at a knot beside the NaN, and voxel 3 between that and a number. */
TARGET_TEST(the_derivative_towards_a_nan_of_weight_0_is_0) {
    deform_request r = {.options = ff_deforming_make(1, FF_BOUND_REPLICATE)};
    const shape s = SHAPE(5, 1);
    const subject backward = run_backward(&r, COMPOSE, array_of(s, 32, LIST(1, 2, 3, 4, 5)),
                                          array_of(s, 32, LIST(0, 1, 3, NAN, 7)),
                                          array_of(s, 32, LIST(0, 0.5, 0, 0.5, 0)));
    expect_values(backward.array[D_U], LIST(1, 1, 4, 2, 7), 0);
    expect_values(backward.array[D_V], LIST(2, 6, 3, NAN, 5), 0);
}

/* In float32 alone, a sum of so many equal terms would be off by about 1e-4. */
TARGET_TEST(points_that_all_land_on_one_voxel_keep_their_sum) {
    deform_request r = {.options = ff_deforming_make(2, FF_BOUND_REPLICATE)};
    const shape s = target.is_emulated ? SHAPE(60, 50, 2) : SHAPE(300, 200, 2);
    array *v = array_new(s, 32, (layout){0}), *g = array_new(s, 32, (layout){0});
    array_fill(v, -400);
    array_fill(g, 0.1);
    double *expected = scratch(v->count, sizeof *expected);
    expected[0] = expected[1] = g->value[0] * voxels_of(v, 2);
    expect_values(run_backward(&r, COMPOSE, g, v, v).array[D_U], expected,
                  epsilon(32) * expected[0]);
}

/* The batch is too large for its sums to be kept all at once. */
TARGET_TEST(a_batch_in_several_parts_has_the_gradients_of_its_items) {
    if (target.is_cuda) return;
    deform_request r = random_deform_request(3);
    r.omitted = D_V;
    const shape s = SHAPE(5, 6, 7, 3), batch = join(SHAPE(5000), s);
    array *u = random_array(s, 32, (layout){0}), *g = random_array(s, 32, (layout){0});
    array *many = array_of(batch, 32, broadcast_values(g, batch));
    const array *d_u = run_backward(&r, COMPOSE, g, u, u).array[D_U];
    expect_close_or_not_finite(run_backward(&r, COMPOSE, many, u, u).array[D_U],
                               broadcast_values(d_u, batch), 27);
}

TARGET_TEST(a_history_has_each_squaring) {
    for (int trial = 0; trial < trials(30); trial++) {
        release_arrays();
        deform_request r = random_deform_request(1 + trial % 3);
        r.options.steps = random_int(0, 4);
        r.keeps_c_order = true;
        array *u = random_array(join(SHAPE(2), random_flow_shape(r.options.ndim)), random_bits(),
                                random_flow_layout());
        const int count = random_int(0, r.options.steps);
        const array *history = history_of(&r, u, count);
        scale_array(u, ldexp(1, -r.options.steps));
        for (int step = 0; step < count; step++) {
            u = run_deform(&r, COMPOSE, u, u);
            expect_values(u, history->value + step * u->count, 0);
        }
    }
}

/* Float64, since a float32 point may round to the other side of a knot in another layout. */
TARGET_TEST(the_gradient_of_the_exponential_is_that_of_its_squarings) {
    for (int trial = 0; trial < trials(60); trial++) {
        release_arrays();
        deform_request r = random_deform_request(1 + trial % 3);
        const int steps = r.options.steps = trial / 3 % 5;
        const shape s = join(one_in(2) ? SHAPE(2, 2) : SHAPE(1), random_flow_shape(r.options.ndim));
        array *velocity = random_array(s, 64, random_flow_layout()),
              *g = random_array(s, 64, random_layout()), *u[5];
        array *history = history_of(&r, velocity, steps - (steps > 0 && one_in(2)));
        array *d_velocity = run_backward(&r, EXP, g, velocity, history).array[D_U];
        u[0] = scale_array(velocity, ldexp(1, -steps));
        for (int k = 1; k < steps; k++) u[k] = run_deform(&r, COMPOSE, u[k - 1], u[k - 1]);
        for (int k = steps - 1; k >= 0; k--) {
            const subject step = run_backward(&r, COMPOSE, g, u[k], u[k]);
            g = step.array[D_U];
            for (int64_t i = 0; i < g->count; i++) g->value[i] += step.array[D_V]->value[i];
            scale_array(g, 0.5);
        }
        expect_values(d_velocity, g->value, 1000 * epsilon(64));
    }
}

/* The differences are exact to about 1e-9, as long as no point crosses a knot. */
TARGET_TEST(the_gradient_of_the_exponential_matches_finite_differences) {
    for (int trial = 0; trial < trials(24); trial++) {
        release_arrays();
        deform_request r = random_deform_request(1 + trial % 3);
        r.options.steps = 4;
        const shape s = join((shape){r.options.ndim, {5, 4, 6}}, SHAPE(r.options.ndim));
        array *velocity = random_array(s, 64, random_flow_layout()),
              *direction = random_array(s, 64, (layout){0}),
              *g = random_array(s, 64, random_flow_layout()),
              *moved = array_new(s, 64, (layout){0});
        for (int64_t i = 0; i < g->count; i++) velocity->value[i] += 2;
        array_store(velocity);
        const array *d_velocity =
            run_backward(&r, EXP, g, velocity, history_of(&r, velocity, 3)).array[D_U];
        double slope = 0;
        for (int sign = -1; sign <= 1; sign += 2) {
            for (int64_t i = 0; i < g->count; i++)
                moved->value[i] = velocity->value[i] + sign * 1e-7 * direction->value[i];
            array_store(moved);
            slope += sign * dot(g, run_deform(&r, EXP, moved, NULL)) / 2e-7;
        }
        ck_assert_double_eq_tol(dot(d_velocity, direction), slope, 1e-6);
    }
}

/* The Jacobian determinant and its backward pass, against finite differences in float64. */
#include "support/problems/deform.h"

/* The determinant at the voxel whose first element is i. If `g` is not 0, this also adds the
 * voxel's terms to d_u. */
static double differentiate(const ff_deforming *options, const array *u, int64_t i, double g,
                            double *d_u) {
    const shape *s = &u->shape;
    const int ndim = options->ndim;
    double m[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, factor[3], determinant = 0;
    int64_t before[3], after[3];
    for (int d = 0; d < ndim; d++) {
        const int64_t n = s->size[1 + d], at = index_along(s, 1 + d, i),
                      step = product(s, 2 + d, s->rank);
        const bool wraps = options->bound[d] == FF_BOUND_DFT;
        const int64_t low = at - (wraps || at > 0), high = at + (wraps || at < n - 1);
        before[d] = i + ((low + n) % n - at) * step;
        after[d] = i + (high % n - at) * step;
        factor[d] = n > 1 ? 1 / (double)(high - low) : 0;
        for (int c = 0; c < ndim; c++)
            m[c][d] += factor[d] * (u->value[after[d] + c] - u->value[before[d] + c]);
    }
    for (int c = 0; c < ndim; c++) {
        for (int d = 0; d < ndim; d++) {
            const double *a = m[(c + 1) % 3], *b = m[(c + 2) % 3];
            const double cofactor =
                a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3];
            if (c == 0) determinant += m[c][d] * cofactor;
            if (g == 0) continue;
            d_u[after[d] + c] += g * factor[d] * cofactor;
            d_u[before[d] + c] -= g * factor[d] * cofactor;
        }
    }
    return determinant;
}

/* Now and then it has several tiles along every axis. */
static array *random_flow(int ndim) {
    const shape large[] = {SHAPE(1100, 1), SHAPE(19, 140, 2), SHAPE(18, 16, 131, 3)};
    const bool is_large = !target.is_emulated && one_in(20);
    return random_array(join(SHAPE(2), is_large ? large[ndim - 1] : random_flow_shape(ndim)),
                        random_bits(), random_flow_layout());
}

static array *random_d_out(const array *u) {
    shape s = u->shape;
    s.size[s.rank - 1] = 1;
    return random_array(s, u->bits, random_layout());
}

static void expect_d_u(deform_request *r, array *u, array *g) {
    const int ndim = r->options.ndim;
    double *expected = scratch(u->count, sizeof *expected);
    for (int64_t i = 0; i < g->count; i++)
        (void)differentiate(&r->options, u, i * ndim, g->value[i], expected);
    expect_values(run_backward(r, JACOBIAN, g, u, NULL).array[D_U], expected,
                  200 * epsilon(u->bits));
}

TARGET_TEST(the_determinant_and_its_gradient_match_finite_differences) {
    for (int trial = 0; trial < trials(180); trial++) {
        release_arrays();
        const int ndim = 1 + trial % 3;
        deform_request r = random_deform_request(ndim);
        array *u = random_flow(ndim);
        double *expected = scratch(u->count / ndim, sizeof *expected);
        for (int64_t i = 0; i < u->count; i += ndim)
            expected[i / ndim] = differentiate(&r.options, u, i, 0, NULL);
        expect_values(run_deform(&r, JACOBIAN, u, NULL), expected, 200 * epsilon(u->bits));
        expect_d_u(&r, u, random_d_out(u));
    }
}

/* As from a penalty on folds, with the determinants that are not finite left out. */
TARGET_TEST(a_sparse_gradient_passes_no_nan_on) {
    for (int trial = 0; trial < trials(120); trial++) {
        release_arrays();
        deform_request r = random_deform_request(1 + trial % 3);
        array *u = random_flow(r.options.ndim);
        for (int hole = 0; hole < 3; hole++)
            u->value[random_int(0, (int)u->count - 1)] = hole ? NAN : INFINITY;
        array_store(u);
        array *g = run_deform(&r, JACOBIAN, u, NULL);
        const int rarity = one_in(2) ? 2 : (int)g->count / 4 + 1;
        for (int64_t i = 0; i < g->count; i++)
            g->value[i] = isfinite(g->value[i]) && one_in(rarity) ? 0.75 : 0;
        array_store(g);
        expect_d_u(&r, u, g);
    }
}

/* The determinant is affine in each component, so a finite step along one is exact. */
TARGET_TEST(the_gradient_is_the_adjoint_of_a_step_in_one_component) {
    for (int trial = 0; trial < trials(30); trial++) {
        release_arrays();
        const int ndim = 1 + trial % 3, c = random_int(0, ndim - 1);
        deform_request r = random_deform_request(ndim);
        const shape s = join(SHAPE(2), random_flow_shape(ndim));
        array *u = random_array(s, 64, random_flow_layout()), *g = random_d_out(u),
              *step = random_array(s, 64, (layout){0});
        const array *d_u = run_backward(&r, JACOBIAN, g, u, NULL).array[D_U];
        const double before = dot(g, run_deform(&r, JACOBIAN, u, NULL));
        for (int64_t i = 0; i < u->count; i++) u->value[i] += step->value[i] *= i % ndim == c;
        array_store(u);
        ck_assert_double_eq_tol(dot(g, run_deform(&r, JACOBIAN, u, NULL)) - before, dot(d_u, step),
                                200 * epsilon(64) * (double)g->count);
    }
}

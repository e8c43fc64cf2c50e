/* Inversion: its residual, its report, and voxels that are not finite. */
#include "support/problems/deform.h"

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

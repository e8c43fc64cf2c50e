/* Names, versions, and the layout and growth of the option structs. */
#include <stddef.h>
#include <stdio.h>

#include "support/array.h"

TEST(the_library_matches_its_headers_and_its_build) {
    char numbers[40];
    (void)snprintf(numbers, sizeof numbers, "%d.%d.%d", FF_VERSION_MAJOR, FF_VERSION_MINOR,
                   FF_VERSION_PATCH);
    ck_assert_str_eq(ff_version(), numbers);
    ck_assert_str_eq(ff_version(), FF_VERSION);
    ck_assert_str_eq(ff_build_options(), FF_BUILD_OPTIONS);
}

TEST(boundaries_have_names) {
    static const char *const names[] = {"zero", "replicate", "dct1", "dct2",
                                        "dst1", "dst2",      "dft",  "sliding"};
    for (int b = 0; b < LENGTH(names); b++) {
        ff_bound found = FF_BOUND_SLIDING - b;
        ck_assert_str_eq(ff_bound_name(b), names[b]);
        EXPECT_OK(ff_bound_from_name(&found, names[b]));
        ck_assert_int_eq(found, b);
    }
    ck_assert_ptr_null(ff_bound_name(-1));
    ck_assert_ptr_null(ff_bound_name(LENGTH(names)));
}

TEST(an_unknown_boundary_is_refused_with_the_choices) {
    ff_bound bound = FF_BOUND_DST1;
    char long_name[1000] = "";
    memset(long_name, 'x', sizeof long_name - 1);
    EXPECT_FAILURE(ff_bound_from_name(&bound, "dct"), FF_ERROR_ARGUMENT, "\"dct\", expected zero");
    EXPECT_FAILURE(ff_bound_from_name(&bound, long_name), FF_ERROR_ARGUMENT, "dft or sliding");
    EXPECT_FAILURE(ff_bound_from_name(&bound, NULL), FF_ERROR_ARGUMENT, "name is NULL");
    EXPECT_FAILURE(ff_bound_from_name(NULL, "dft"), FF_ERROR_ARGUMENT, "bound is NULL");
    ck_assert_int_eq(bound, FF_BOUND_DST1);
}

#define EXPECT_AT(type, member, offset) ck_assert_int_eq(offsetof(type, member), offset)

/* Released programs depend on these. Each last member ends its struct, so there is no padding. */
TEST(option_structs_keep_their_layout) {
    EXPECT_AT(ff_sampling, order, 8);
    EXPECT_AT(ff_sampling, bound, 20);
    EXPECT_AT(ff_sampling, extrapolate, 32);
    EXPECT_AT(ff_sampling, mode, 36);
    EXPECT_AT(ff_sampling, margin, 40);
    EXPECT_AT(ff_sampling, fill, 48);
    EXPECT_AT(ff_sampling, ties, 56);
    EXPECT_AT(ff_sampling, abs, 60);
    ck_assert_int_eq(ff_sampling_make(1, FF_BOUND_ZERO).size, 64);

    EXPECT_AT(ff_coords, grid, 8);
    EXPECT_AT(ff_coords, displacement, 16);
    EXPECT_AT(ff_coords, affine, 24);
    EXPECT_AT(ff_coords, points_shape, 32);
    EXPECT_AT(ff_coords, units, 56);
    EXPECT_AT(ff_coords, coarse_order, 60);
    EXPECT_AT(ff_coords, coarse_affine, 64);
    ck_assert_int_eq(ff_coords_grid(NULL).size, 72);

    EXPECT_AT(ff_prefilter, ndim, 8);
    EXPECT_AT(ff_prefilter, axis, 12);
    EXPECT_AT(ff_prefilter, order, 44);
    EXPECT_AT(ff_prefilter, bound, 76);
    EXPECT_AT(ff_prefilter, transpose, 108);
    ck_assert_int_eq(ff_prefilter_make(1, 3, FF_BOUND_ZERO).size, 112);
    EXPECT_AT(ff_resize_labels_options, ndim, 8);
    EXPECT_AT(ff_resize_labels_options, anchor, 12);
    EXPECT_AT(ff_resize_labels_options, scale, 24);
    EXPECT_AT(ff_resize_labels_options, shift, 48);
    ck_assert_int_eq(ff_resize_labels_options_make(1).size, 72);

    EXPECT_AT(ff_resizing, ndim, 8);
    EXPECT_AT(ff_resizing, mode, 12);
    EXPECT_AT(ff_resizing, order, 16);
    EXPECT_AT(ff_resizing, bound, 28);
    EXPECT_AT(ff_resizing, anchor, 40);
    EXPECT_AT(ff_resizing, antialias, 52);
    EXPECT_AT(ff_resizing, scale, 64);
    EXPECT_AT(ff_resizing, shift, 88);
    ck_assert_int_eq(ff_resizing_make(1, 1, FF_BOUND_ZERO).size, 112);

    EXPECT_AT(ff_penalties, membrane, 8);
    EXPECT_AT(ff_penalties, bending, 16);
    ck_assert_int_eq(sizeof(ff_penalties), 24);
    EXPECT_AT(ff_regulariser, kind, 8);
    EXPECT_AT(ff_regulariser, ndim, 12);
    EXPECT_AT(ff_regulariser, mode, 16);
    EXPECT_AT(ff_regulariser, bound, 20);
    EXPECT_AT(ff_regulariser, voxel_size, 32);
    EXPECT_AT(ff_regulariser, absolute, 56);
    EXPECT_AT(ff_regulariser, membrane, 64);
    EXPECT_AT(ff_regulariser, bending, 72);
    EXPECT_AT(ff_regulariser, shears, 80);
    EXPECT_AT(ff_regulariser, div, 88);
    EXPECT_AT(ff_regulariser, per_channel, 96);
    EXPECT_AT(ff_regulariser, channels, 104);
    ck_assert_int_eq(ff_reg_field_make(1, FF_BOUND_ZERO).size, 112);

    EXPECT_AT(ff_allocator, allocate, 8);
    EXPECT_AT(ff_allocator, release, 16);
    EXPECT_AT(ff_allocator, user, 24);
    EXPECT_AT(ff_allocator, capturable, 32);
    ck_assert_int_eq(ff_allocator_make(NULL, NULL, NULL).size, 40);
}

TEST(solve_and_deform_structs_keep_their_layout) {
    EXPECT_AT(ff_solver, method, 8);
    EXPECT_AT(ff_solver, preconditioner, 12);
    EXPECT_AT(ff_solver, max_iterations, 16);
    EXPECT_AT(ff_solver, warm_start, 20);
    EXPECT_AT(ff_solver, tolerance, 24);
    EXPECT_AT(ff_solver, progress, 32);
    EXPECT_AT(ff_solver, user, 40);
    EXPECT_AT(ff_solve_report, iterations, 4);
    EXPECT_AT(ff_solve_report, residual, 8);
    EXPECT_AT(ff_deforming, ndim, 8);
    EXPECT_AT(ff_deforming, bound, 12);
    EXPECT_AT(ff_deforming, steps, 24);
    EXPECT_AT(ff_deforming, max_iterations, 28);
    EXPECT_AT(ff_deforming, tolerance, 32);
    EXPECT_AT(ff_invert_report, iterations, 8);
    EXPECT_AT(ff_invert_report, unconverged, 16);
    EXPECT_AT(ff_invert_report, folded, 24);
    ck_assert_int_eq(ff_solver_make(0).size, 48);
    ck_assert_int_eq(ff_deforming_make(1, FF_BOUND_ZERO).size, 40);
    ck_assert_int_eq(sizeof(ff_solve_report), 16);
    ck_assert_int_eq(sizeof(ff_invert_report), 32);
}

TEST(distance_structs_keep_their_layout) {
    EXPECT_AT(ff_measuring, ndim, 8);
    EXPECT_AT(ff_measuring, metric, 12);
    EXPECT_AT(ff_measuring, features, 16);
    EXPECT_AT(ff_measuring, squared, 20);
    EXPECT_AT(ff_measuring, axis, 24);
    EXPECT_AT(ff_measuring, spacing, 56);
    EXPECT_AT(ff_curve_search, order, 8);
    EXPECT_AT(ff_curve_search, bound, 12);
    EXPECT_AT(ff_curve_search, samples, 16);
    EXPECT_AT(ff_curve_search, refinement, 20);
    EXPECT_AT(ff_curve_search, max_iterations, 24);
    EXPECT_AT(ff_curve_search, squared, 28);
    EXPECT_AT(ff_curve_search, tolerance, 32);
    EXPECT_AT(ff_curve_search, times, 40);
    ck_assert_int_eq(ff_measuring_make(1).size, 120);
    ck_assert_int_eq(ff_curve_search_make(1, FF_BOUND_ZERO).size, 48);
}

TEST(enumerations_keep_their_values) {
    const int lists[][FF_ERROR_CUDA + 1] = {
        {FF_OK, FF_ERROR_ARGUMENT, FF_ERROR_SHAPE, FF_ERROR_DTYPE, FF_ERROR_DEVICE,
         FF_ERROR_OVERLAP, FF_ERROR_MEMORY, FF_ERROR_NO_DEVICE, FF_ERROR_CUDA},
        {FF_BOUND_ZERO, FF_BOUND_REPLICATE, FF_BOUND_DCT1, FF_BOUND_DCT2, FF_BOUND_DST1,
         FF_BOUND_DST2, FF_BOUND_DFT, FF_BOUND_SLIDING},
        {FF_MODE_SET, FF_MODE_ADD, FF_MODE_SUBTRACT},
        {FF_EXTRAPOLATE_ALWAYS, FF_EXTRAPOLATE_CENTERS, FF_EXTRAPOLATE_EDGES, FF_EXTRAPOLATE_VOXELS,
         FF_EXTRAPOLATE_WRAP},
        {FF_TIES_UP, FF_TIES_HIGHER, FF_TIES_EVEN},
        {FF_UNITS_VOXELS, FF_UNITS_CENTERS, FF_UNITS_EDGES},
        {FF_METHOD_AUTO, FF_METHOD_RELAX, FF_METHOD_CG, FF_METHOD_MULTIGRID, FF_METHOD_SPECTRAL},
        {FF_PRECONDITIONER_JACOBI, FF_PRECONDITIONER_MULTIGRID, FF_PRECONDITIONER_SPECTRAL},
        {FF_CONVERGED, FF_STALLED, FF_BROKE_DOWN, FF_OUT_OF_ITERATIONS, FF_CANCELLED},
        {FF_METRIC_EUCLIDEAN, FF_METRIC_L1},
        {FF_FEATURES_ZEROS, FF_FEATURES_SIGNED, FF_FEATURES_COSTS},
        {FF_REFINE_NONE, FF_REFINE_BRENT, FF_REFINE_GAUSS_NEWTON},
        {FF_ANCHOR_EDGES, FF_ANCHOR_CENTERS, FF_ANCHOR_FIRST, FF_ANCHOR_LAST, FF_ANCHOR_NONE},
        {FF_REG_FIELD, FF_REG_FLOW}};
    static const int lengths[] = {9, 8, 3, 5, 3, 3, 5, 3, 5, 2, 3, 3, 5, 2};
    for (int list = 0; list < LENGTH(lists); list++)
        for (int i = 0; i < lengths[list]; i++) ck_assert_int_eq(lists[list][i], i);
}

TEST(options_from_a_later_version_work_while_their_new_members_are_zero) {
    struct {
        ff_prefilter known;
        int64_t added;
    } later = {ff_prefilter_make(1, 3, FF_BOUND_DST2), 1};
    later.known.size = sizeof later;
    array *a = array_of(SHAPE(1, 1), 64, LIST(1));
    EXPECT_FAILURE(ff_spline_coeff(NULL, &a->tensor, &a->tensor, &later.known), FF_ERROR_ARGUMENT,
                   "prefilter sets an option");
    later.added = 0;
    EXPECT_OK(ff_spline_coeff(NULL, &a->tensor, &a->tensor, &later.known));
    expect_values(a, LIST(3), 16 * epsilon(64));
}

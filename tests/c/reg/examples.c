/* The regularisers on small problems with known answers. */
#include "support/problems/reg.h"

static const double *multiply(const ff_regulariser *reg, shape field, const double *x,
                              const array *weight) {
    array *out = random_array(field, 64, random_layout());
    EXPECT_OK(ff_reg_matvec(target.ctx, &out->tensor, &array_of(field, 64, x)->tensor, NULL,
                            weight ? &weight->tensor : NULL, reg));
    array_load(out);
    return out->value;
}

static void expect_row(const ff_regulariser *reg, int n, int row, const array *weight,
                       const double *expected) {
    double unit[6] = {0};
    unit[row] = 1;
    const double *got = multiply(reg, SHAPE(n, 1), unit, weight);
    for (int i = 0; i < n; i++)
        EXPECT(got[i] == expected[i], "entry (%d, %d) is %g, not %g", row, i, got[i], expected[i]);
}

TARGET_TEST(the_first_rows_at_each_boundary) {
    static const struct {
        ff_bound bound;
        double membrane[6], bending[2][6], of_one_voxel[2];
    } cases[] = {
        {FF_BOUND_ZERO, {2, -1}, {{6, -4, 1}, {-4, 6, -4, 1}}, {2, 6}},
        {FF_BOUND_DST1, {2, -1}, {{5, -4, 1}, {-4, 6, -4, 1}}, {2, 4}},
        {FF_BOUND_DCT2, {1, -1}, {{2, -3, 1}, {-3, 6, -4, 1}}, {0, 0}},
        {FF_BOUND_REPLICATE, {1, -1}, {{2, -3, 1}, {-3, 6, -4, 1}}, {0, 0}},
        {FF_BOUND_SLIDING, {1, -1}, {{2, -3, 1}, {-3, 6, -4, 1}}, {0, 0}},
        {FF_BOUND_DST2, {3, -1}, {{10, -5, 1}, {-5, 6, -4, 1}}, {4, 16}},
        {FF_BOUND_DFT, {2, -1, 0, 0, 0, -1}, {{6, -4, 1, 0, 1, -4}, {-4, 6, -4, 1, 0, 1}}, {0, 0}},
        {FF_BOUND_DCT1, {1, -1}, {{3, -4, 1}, {-4, 7, -4, 1}}, {0, 0}}};
    for (int i = 0; i < LENGTH(cases); i++) {
        note("bound %d", cases[i].bound);
        release_arrays();
        ff_regulariser membrane = ff_reg_field_make(1, cases[i].bound), bending = membrane;
        membrane.membrane = bending.bending = 1;
        expect_row(&membrane, 6, 0, NULL, cases[i].membrane);
        expect_row(&bending, 6, 0, NULL, cases[i].bending[0]);
        expect_row(&bending, 6, 1, NULL, cases[i].bending[1]);
        expect_row(&membrane, 1, 0, NULL, &cases[i].of_one_voxel[0]);
        expect_row(&bending, 1, 0, NULL, &cases[i].of_one_voxel[1]);
    }
}

TARGET_TEST(weighted_rows) {
    static const double of_membrane[3][3] = {{1.5, -1.5, 0}, {-1.5, 4.5, -3}, {0, -3, 3}};
    static const double of_bending[3][3] = {
        {3.5, -5.75, 2.25}, {-5.75, 13.75, -8}, {2.25, -8, 5.75}};
    const array *weight = array_of(SHAPE(3, 1), 64, LIST(1, 2, 4));
    ff_regulariser membrane = ff_reg_field_make(1, FF_BOUND_DCT2), bending = membrane;
    membrane.membrane = bending.bending = 1;
    for (int row = 0; row < 3; row++) {
        expect_row(&membrane, 3, row, weight, of_membrane[row]);
        expect_row(&bending, 3, row, weight, of_bending[row]);
    }
}

TARGET_TEST(an_elastic_flow) {
    static const double expected[2][8] = {{-19.5, -30, -18.5, -2, 18.5, 2, 19.5, 30},
                                          {-14.5, -11, 14.5, 21, 49.5, 59, 78.5, 91}};
    for (int slides = 0; slides < 2; slides++) {
        ff_regulariser reg = ff_reg_flow_make(2, slides ? FF_BOUND_SLIDING : FF_BOUND_DCT2);
        reg.voxel_size[1] = reg.div = 2;
        reg.shears = 1;
        const double *got = multiply(&reg, SHAPE(2, 2, 2), LIST(1, 2, 3, 4, 5, 6, 7, 8), NULL);
        for (int i = 0; i < 8; i++) ck_assert_double_eq(got[i], expected[slides][i]);
    }
}

TARGET_TEST(the_diagonal_includes_reflected_taps) {
    ff_regulariser reg = ff_reg_field_make(1, FF_BOUND_DST2);
    reg.membrane = 1;
    array *out = random_array(SHAPE(4, 1), 32, random_layout());
    EXPECT_OK(ff_reg_diag(target.ctx, &out->tensor, NULL, &reg));
    expect_values(out, LIST(3, 2, 2, 3), 0);
}

/* The differences are 2 and 4, and the second differences 2, 2 and -4. */
TARGET_TEST(an_energy) {
    ff_regulariser reg = ff_reg_field_make(1, FF_BOUND_DCT2);
    reg.absolute = 1;
    reg.membrane = 10;
    reg.bending = 100;
    array *out = random_array((shape){0}, 64, random_layout());
    const array *x = array_of(SHAPE(3, 1), 32, LIST(1, 3, 7));
    EXPECT_OK(ff_reg_energy(target.ctx, &out->tensor, &x->tensor, NULL, &reg));
    expect_values(out, LIST((59 + 10 * 20 + 100 * 24) / 2.0), 0);
}

TARGET_TEST(a_bending_kernel_in_each_mode) {
    static const double taps[5][6] = {{0, 0, 0, 1, 0, 0},
                                      {0, 0, 0.5, -5, 0.5, 0},
                                      {0, 0.0625, -1.25, 8.375, -1.25, 0.0625},
                                      {0, 0, 0.5, -5, 0.5, 0},
                                      {0, 0, 0, 1, 0, 0}};
    ff_regulariser reg = ff_reg_field_make(2, FF_BOUND_DFT);
    reg.voxel_size[1] = 2;
    reg.bending = 1;
    for (reg.mode = FF_MODE_SET; reg.mode <= FF_MODE_SUBTRACT; reg.mode++) {
        array *out = array_new(SHAPE(5, 6, 1), random_bits(), random_layout());
        array_fill(out, 16);
        double expected[30];
        for (int i = 0; i < 30; i++)
            expected[i] = (reg.mode == FF_MODE_SET ? 0 : 16) +
                          (reg.mode == FF_MODE_SUBTRACT ? -1 : 1) * taps[i / 6][i % 6];
        EXPECT_OK(ff_reg_kernel(target.ctx, &out->tensor, &reg));
        expect_values(out, expected, 0);
    }
}

TARGET_TEST(no_channels_and_no_items) {
    ff_regulariser reg = ff_reg_field_make(1, FF_BOUND_DCT2);
    reg.membrane = 1;
    array *energy = random_array(SHAPE(2), 64, random_layout());
    const array *x = random_array(SHAPE(2, 3, 0), 32, random_layout());
    EXPECT_OK(ff_reg_energy(target.ctx, &energy->tensor, &x->tensor, NULL, &reg));
    expect_values(energy, LIST(0, 0), 0);
    const array *none = random_array(SHAPE(0, 3, 1), 32, random_layout());
    x = random_array(SHAPE(3, 1), 32, random_layout());
    EXPECT_OK(ff_reg_matvec(target.ctx, &none->tensor, &x->tensor, NULL, NULL, &reg));
    expect_untouched(none);
}

TARGET_TEST(a_nan_reaches_only_its_stencil) {
    ff_regulariser reg = ff_reg_field_make(1, FF_BOUND_ZERO);
    reg.membrane = 1;
    const double *got = multiply(&reg, SHAPE(4, 2), LIST(NAN, 1, 1, 1, 1, 1, 1, INFINITY), NULL);
    for (int i = 0; i < 8; i++) ck_assert_int_eq(!isfinite(got[i]), i % 2 ? i > 4 : i < 4);
}

TARGET_TEST(a_nan_reaches_only_the_stencil_of_its_own_channel) {
    enum { SIZE = 7, MIDDLE = SIZE * SIZE / 2, CHANNELS = 3 };
    static const ff_penalties by_radius[CHANNELS] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    static const int taps[CHANNELS] = {1, 5, 13};
    for (int channels = 2; channels <= CHANNELS; channels++) {
        ff_regulariser reg = ff_reg_field_make(2, FF_BOUND_DCT2);
        reg.per_channel = by_radius;
        reg.channels = channels;
        array *x = random_array(SHAPE(SIZE, SIZE, channels), random_bits(), random_layout()),
              *out = random_array(x->shape, x->bits, random_layout());
        for (int c = 0; c < channels; c++) x->value[MIDDLE * channels + c] = NAN;
        array_store(x);
        EXPECT_OK(ff_reg_matvec(target.ctx, &out->tensor, &x->tensor, NULL, NULL, &reg));
        array_load(out);
        int nans[CHANNELS] = {0};
        for (int i = 0; i < out->count; i++) nans[i % channels] += isnan(out->value[i]) != 0;
        for (int c = 0; c < channels; c++) ck_assert_int_eq(nans[c], taps[c]);
    }
}

TARGET_TEST(a_hessian_with_a_nan_preconditions_its_voxel_to_nan) {
    ff_regulariser reg = ff_reg_field_make(1, FF_BOUND_DCT2);
    reg.absolute = 1;
    array *out = random_array(SHAPE(3, 2), 32, (layout){0});
    const array *g = array_of(SHAPE(3, 2), 32, LIST(2, 4, 2, 4, 2, 4));
    const array *hessians[] = {array_of(SHAPE(3, 1), 32, LIST(NAN, 1, NAN)),
                               array_of(SHAPE(3, 3), 32, LIST(1, 1, NAN, 1, 1, 0, NAN, 1, 0))};
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(ff_reg_precond(target.ctx, tensor_of(out), tensor_of(g), tensor_of(hessians[i]),
                                 NULL, &reg));
        expect_values(out, LIST(NAN, NAN, 1, 2, NAN, NAN), 0);
    }
}

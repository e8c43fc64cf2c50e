/* The regularisers refuse a bad argument with a status and a message that names it, and write
 * nothing. */
#include "support/problems/reg.h"

static reg_params square_params(reg_operation operation, ff_reg_kind kind) {
    reg_params r = plain_reg_params(operation, kind, SHAPE(4, 4), 64);
    r.layout.arrangement = FORTRAN_ORDER;
    return r;
}

TARGET_TEST(malformed_overlapping_and_missing_arguments) {
    for (reg_operation operation = 0; operation < REG_OPERATIONS; operation++) {
        reg_params r = square_params(operation, FF_REG_FIELD);
        if (operation == ENERGY) r.batch = SHAPE(2, 2);
        r.weighting = WEIGHT_PER_CHANNEL;
        subject s = reg_subject(&r);
        if (operation == MATVEC || operation >= PRECOND)
            s.array[REG_HESSIAN] = random_matrices(r.spatial, PACKED, 2, 64, r.layout);
        expect_malformed_tensors_are_refused(&s);
        expect_overlaps_are_refused(&s);
    }
    const reg_params r = square_params(MATVEC, FF_REG_FLOW);
    const DLTensor *x = &reg_subject(&r).array[REG_X]->tensor;
    ff_context *ctx = target.ctx;
    EXPECT_FAILURE(ff_reg_matvec(ctx, x, x, NULL, NULL, &r.reg), FF_ERROR_OVERLAP, "out");
    EXPECT_FAILURE(ff_reg_matvec(ctx, x, NULL, NULL, NULL, &r.reg), FF_ERROR_ARGUMENT, "x is NULL");
    EXPECT_FAILURE(ff_reg_diag(ctx, x, NULL, NULL), FF_ERROR_ARGUMENT, "reg is NULL");
    EXPECT_FAILURE(ff_reg_kernel(ctx, NULL, &r.reg), FF_ERROR_ARGUMENT, "out is NULL");
    EXPECT_FAILURE(ff_reg_relax(ctx, x, x, NULL, NULL, &r.reg, -1), FF_ERROR_ARGUMENT,
                   "sweeps is -1");
}

TARGET_TEST(bad_penalties_and_voxel_sizes) {
    static const double values[] = {-1e-300, NAN, INFINITY};
    reg_params r;
    const struct {
        double *option;
        const char *words;
    } options[] = {
        {&r.reg.absolute, "reg.absolute is"}, {&r.reg.membrane, "reg.membrane is"},
        {&r.reg.bending, "reg.bending is"},   {&r.reg.shears, "reg.shears is"},
        {&r.reg.div, "reg.div is"},           {&r.reg.voxel_size[1], "reg.voxel_size[1] is"}};
    for (int i = 0; i < LENGTH(options) * LENGTH(values); i++) {
        r = square_params(random_int(0, REG_OPERATIONS - 1), FF_REG_FLOW);
        *options[i / LENGTH(values)].option = values[i % LENGTH(values)];
        const subject s = reg_subject(&r);
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, options[i / LENGTH(values)].words);
    }
    r = square_params(MATVEC, FF_REG_FIELD);
    r.bits = 32;
    const subject s = reg_subject(&r);
    r.reg.voxel_size[0] = 0;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "reg.voxel_size[0] is 0");
    r.reg.voxel_size[0] = 1e-12;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "overflows float32");
    r.reg.voxel_size[0] = 1;
    r.reg.per_channel = (const ff_penalties[]){{1, 1, 1}, {1, -2, 1}};
    r.reg.channels = 2;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "reg.per_channel[1].membrane is -2");
    r.reg.channels = 1;
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "the penalties are for 1 channels");
    r.reg.kind = FF_REG_FLOW;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "only a field has those");
    r.reg.kind = FF_REG_FIELD;
    r.reg.div = 1;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "reg.div is set, but only a flow");
}

TARGET_TEST(options_out_of_range) {
    reg_params r;
    const struct {
        int32_t *option, value;
        const char *words;
    } cases[] = {
        {&r.reg.kind, 2, "reg.kind is 2"},           {&r.reg.ndim, 0, "reg.ndim is 0"},
        {&r.reg.ndim, 4, "reg.ndim is 4"},           {&r.reg.mode, 3, "reg.mode is 3"},
        {&r.reg.bound[1], -1, "reg.bound[1] is -1"}, {&r.reg.bound[0], 8, "reg.bound[0] is 8"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        r = square_params(MATVEC, FF_REG_FLOW);
        const subject s = reg_subject(&r);
        *cases[i].option = cases[i].value;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, cases[i].words);
    }
}

TARGET_TEST(shapes_and_types_that_do_not_fit) {
    const struct {
        reg_operation operation;
        int which;
        shape shape;
        const char *words;
    } cases[] = {{MATVEC, REG_X, SHAPE(4, 4, 3), "expected a flow, whose last axis is 2"},
                 {MATVEC, REG_X, SHAPE(4, 2), "x: shape is (4, 2), expected (*batch, *spatial"},
                 {MATVEC, REG_X, SHAPE(3, 4, 4, 2), "x: shape is (3, 4, 4, 2)"},
                 {MATVEC, REG_X, SHAPE(0, 4, 2), "expected no spatial axis"},
                 {MATVEC, REG_OUT, SHAPE(4, 5, 2), "whose spatial axes are not those of x"},
                 {MATVEC, REG_OUT, SHAPE(4, 4, 1), "expected the channels of x"},
                 {MATVEC, REG_WEIGHT, SHAPE(4, 4, 2), "expected 1 channel for a flow"},
                 {MATVEC, REG_WEIGHT, SHAPE(4, 1, 1), "weight: shape is (4, 1, 1), whose spatial"},
                 {MATVEC, REG_HESSIAN, SHAPE(4, 4, 4), "3 (packed), 2 (diagonal) or 1 (scalar)"},
                 {MATVEC, REG_HESSIAN, SHAPE(4, 3, 3), "hessian: shape is (4, 3, 3)"},
                 {ENERGY, REG_X, SHAPE(2, 4, 4, 2), "expected the batch axes of x"},
                 {DENSITY, REG_OUT, SHAPE(4, 4, 2), "expected 1 channel for a flow"},
                 {RELAX, REG_OTHER, SHAPE(2, 4, 4, 2), "g: shape is (2, 4, 4, 2)"},
                 {PRECOND, REG_OTHER, SHAPE(4, 4, 1), "g: shape is (4, 4, 1)"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        const reg_params r = square_params(cases[i].operation, FF_REG_FLOW);
        subject s = reg_subject(&r);
        s.array[cases[i].which] = random_array(cases[i].shape, 64, r.layout);
        EXPECT_REFUSAL(s, FF_ERROR_SHAPE, cases[i].words);
    }
    const reg_params r = square_params(MATVEC, FF_REG_FLOW);
    subject s = reg_subject(&r);
    s.array[REG_WEIGHT] = random_array(SHAPE(4, 4, 1), 32, r.layout);
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "weight: type is float32, expected float64");
    s.array[REG_X] = random_array(SHAPE(4, 4, 2), UINT8, r.layout);
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "x: type is uint8");
}

TARGET_TEST(a_kernel_that_does_not_fit) {
    const struct {
        ff_reg_kind kind;
        double bending;
        shape shape;
        const char *words;
    } cases[] = {{FF_REG_FIELD, 1, SHAPE(5, 4, 1), "too small for a stencil that is 5 wide"},
                 {FF_REG_FLOW, 0, SHAPE(2, 3, 2, 2), "too small for a stencil that is 3 wide"},
                 {FF_REG_FIELD, 1, SHAPE(5, 5), "expected 2 spatial axes, then the channels"},
                 {FF_REG_FLOW, 1, SHAPE(5, 5, 2), "then (ndim, ndim)"},
                 {FF_REG_FLOW, 1, SHAPE(5, 5, 2, 3), "expected a flow"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        reg_params r = square_params(MATVEC, cases[i].kind);
        r.reg.bending = cases[i].bending;
        const array *out = random_array(cases[i].shape, 32, r.layout);
        EXPECT_FAILURE(ff_reg_kernel(target.ctx, &out->tensor, &r.reg), FF_ERROR_SHAPE,
                       cases[i].words);
        expect_untouched(out);
    }
}

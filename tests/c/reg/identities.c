/* Identities that the regularisers satisfy, whatever their stencils are. */
#include "support/problems/reg.h"

static reg_params small_params(reg_operation operation, int longest) {
    shape spatial = {.rank = random_int(1, 3)};
    for (int d = 0; d < spatial.rank; d++) spatial.size[d] = random_int(1, longest);
    reg_params r = random_reg_params(operation, one_in(2), spatial);
    r.bits = 64;
    r.reg.mode = FF_MODE_SET;
    return r;
}

static shape field_of(const reg_params *r) {
    return join(r->spatial, SHAPE(r->channels));
}

/* L, from its product with a batch of all unit fields. */
static array *dense_matrix(const reg_params *r, const array *weight) {
    const shape field = field_of(r);
    const int64_t n = volume(&field);
    array *units = array_new(join(SHAPE(n), field), 64, (layout){0});
    for (int64_t i = 0; i < n; i++) units->value[i * n + i] = 1;
    array_store(units);
    array *matrix = random_array(units->shape, 64, (layout){0});
    EXPECT_OK(ff_reg_matvec(target.ctx, &matrix->tensor, &units->tensor, NULL, tensor_of(weight),
                            &r->reg));
    array_load(matrix);
    return matrix;
}

/* Gaussian elimination of a + shift I has positive pivots if no eigenvalue is below -shift. */
static void expect_semidefinite(double *a, int64_t n, double shift) {
    for (int64_t k = 0; k < n; k++) {
        const double pivot = a[k * n + k] + shift;
        EXPECT(pivot > 0, "pivot %ld is %g", (long)k, pivot);
        for (int64_t i = k + 1; i < n; i++)
            for (int64_t j = k + 1; j < n; j++) a[i * n + j] -= a[i * n + k] * a[k * n + j] / pivot;
    }
}

TARGET_TEST(the_matrix_is_symmetric_semidefinite_and_matches_diag) {
    for (int trial = 0; trial < trials(240); trial++) {
        release_arrays();
        const reg_params r = small_params(DIAG, target.is_emulated ? 2 : 4);
        const subject s = reg_subject(&r);
        array *diagonal = s.array[REG_OUT];
        EXPECT_OK(s.call(target.ctx, &s));
        double *matrix = dense_matrix(&r, s.array[REG_WEIGHT])->value, largest = 1;
        const int64_t n = diagonal->count;
        double *expected = scratch(n, sizeof *expected);
        for (int64_t i = 0; i < n; i++) largest = fmax(largest, expected[i] = matrix[i * n + i]);
        const double tolerance = 64 * epsilon(64) * largest;
        expect_values(diagonal, expected, tolerance);
        for (int64_t i = 0; i < n * n; i++)
            EXPECT(fabs(matrix[i] - matrix[i % n * n + i / n]) <= tolerance,
                   "entry (%ld, %ld) differs from its transpose", (long)(i / n), (long)(i % n));
        expect_semidefinite(matrix, n, (double)n * tolerance);
    }
}

TARGET_TEST(constants_cancel_exactly) {
    static const ff_bound bounds[] = {FF_BOUND_REPLICATE, FF_BOUND_DCT1, FF_BOUND_DCT2,
                                      FF_BOUND_DFT};
    for (int trial = 0; trial < trials(120); trial++) {
        release_arrays();
        reg_params r = small_params(trial % 2 ? MATVEC : ENERGY, 9);
        r.bits = random_bits();
        r.hessian = NO_MATRIX;
        r.reg.absolute = 0;
        r.reg.per_channel = NULL;
        for (int d = 0; d < r.reg.ndim; d++) r.reg.bound[d] = RANDOM_ITEM(bounds);
        const subject s = reg_subject(&r);
        array *x = s.array[REG_X];
        for (int64_t i = 0; i < x->count; i++)
            x->value[i] = 12345.678 * (double)(1 + i % r.channels);
        array_store(x);
        EXPECT_OK(s.call(target.ctx, &s));
        expect_values(s.array[REG_OUT], scratch(x->count, sizeof(double)), 0);
    }
}

static double energy_of(const array *x, const ff_regulariser *reg) {
    array *out = random_array((shape){0}, 64, (layout){0});
    EXPECT_OK(ff_reg_energy(target.ctx, &out->tensor, &x->tensor, NULL, reg));
    array_load(out);
    return out->value[0];
}

/* Scaling by a power of two is exact, so only the order of the sum may differ. */
TARGET_TEST(a_float32_energy_is_summed_beyond_the_range_of_float32) {
    for (int radius = 0; radius <= 1; radius++) {
        ff_regulariser reg = ff_reg_field_make(3, FF_BOUND_DCT2);
        reg.absolute = 1;
        reg.membrane = radius / 64.0;
        array *x = array_new(SHAPE(40, 4, 3, 1), 32, (layout){0});
        for (int64_t i = 0; i < x->count; i++) x->value[i] = 1 + (double)random_int(0, 255) / 1024;
        array_store(x);
        const double expected = ldexp(energy_of(x, &reg), 126);
        for (int64_t i = 0; i < x->count; i++) x->value[i] = ldexp(x->value[i], 63);
        array_store(x);
        ck_assert_double_eq_tol(energy_of(x, &reg), expected, expected * epsilon(32));
    }
}

/* On a periodic grid of the kernel's size, the row of the middle voxel is the kernel. */
TARGET_TEST(the_kernel_is_a_row_of_the_matrix) {
    for (int trial = 0; trial < trials(40); trial++) {
        release_arrays();
        reg_params r = small_params(MATVEC, 1);
        const bool is_flow = r.reg.kind == FF_REG_FLOW;
        int64_t middle = 0;
        for (int d = 0; d < r.reg.ndim; d++) {
            r.reg.bound[d] = FF_BOUND_DFT;
            r.spatial.size[d] = random_int(5, 6);
            middle = middle * r.spatial.size[d] + r.spatial.size[d] / 2;
        }
        const shape field = field_of(&r);
        const int64_t n = r.channels, columns = is_flow ? n : 1;
        array *kernel = random_array(is_flow ? join(field, SHAPE(n)) : field, 64, random_layout());
        double *expected = scratch(kernel->count, sizeof *expected);
        for (int64_t c = 0; c < n; c++) {
            array *unit = array_new(field, 64, (layout){0}),
                  *row = random_array(field, 64, (layout){0});
            unit->value[middle * n + c] = 1;
            array_store(unit);
            EXPECT_OK(ff_reg_matvec(target.ctx, &row->tensor, &unit->tensor, NULL, NULL, &r.reg));
            array_load(row);
            for (int64_t i = 0; i < row->count / n * columns; i++)
                expected[(i / columns * n + c) * columns + i % columns] =
                    row->value[is_flow ? i : i * n + c];
        }
        EXPECT_OK(ff_reg_kernel(target.ctx, &kernel->tensor, &r.reg));
        expect_values(kernel, expected, 1e-12);
    }
}

/* Returns x' A x / 2 - g' x, and sets the largest residual. */
static double objective(const subject *s, double *residual) {
    const reg_params *r = s->options;
    array *x = s->array[REG_OUT], *product = random_array(x->shape, 64, (layout){0});
    const array *g = s->array[REG_OTHER];
    EXPECT_OK(ff_reg_matvec(target.ctx, &product->tensor, &x->tensor,
                            tensor_of(s->array[REG_HESSIAN]), tensor_of(s->array[REG_WEIGHT]),
                            &r->reg));
    array_load(x);
    array_load(product);
    *residual = 0;
    for (int64_t i = 0; i < x->count; i++)
        *residual = fmax(*residual, fabs(g->value[i] - product->value[i]));
    return dot(x, product) / 2 - dot(x, g);
}

TARGET_TEST(relaxation_lowers_the_objective_and_converges) {
    for (int trial = 0; trial < trials(40); trial++) {
        release_arrays();
        reg_params r = small_params(RELAX, 5);
        r.reg.per_channel = NULL;
        r.reg.absolute = target.is_emulated ? 400 : 20;
        for (int d = 0; d < r.reg.ndim; d++) r.reg.voxel_size[d] = random_real(1, 2);
        const subject s = reg_subject(&r);
        double residual, value = objective(&s, &residual);
        for (int round = 0; residual > 1e-10; round++) {
            EXPECT(round < 300, "the residual is still %g", residual);
            EXPECT_OK(ff_reg_relax(target.ctx, &s.array[REG_OUT]->tensor,
                                   &s.array[REG_OTHER]->tensor, tensor_of(s.array[REG_HESSIAN]),
                                   tensor_of(s.array[REG_WEIGHT]), &r.reg, 2));
            const double next = objective(&s, &residual);
            EXPECT(next <= value + 1e-13 * fabs(value), "it rose from %.17g to %.17g", value, next);
            value = next;
        }
    }
}

TARGET_TEST(three_sweeps_in_one_call_equal_three_calls) {
    const reg_params r = plain_reg_params(RELAX, FF_REG_FLOW, SHAPE(5, 21), 32);
    const subject s = reg_subject(&r);
    array *x = s.array[REG_OUT];
    const double *start = copy_values(x);
    const DLTensor *g = &s.array[REG_OTHER]->tensor;
    EXPECT_OK(ff_reg_relax(target.ctx, &x->tensor, g, NULL, NULL, &r.reg, 0));
    expect_untouched(x);
    for (int sweep = 0; sweep < 3; sweep++) EXPECT_OK(s.call(target.ctx, &s));
    array_load(x);
    const double *expected = copy_values(x);
    array_set(x, start);
    EXPECT_OK(ff_reg_relax(target.ctx, &x->tensor, g, NULL, NULL, &r.reg, 3));
    expect_bits(x, expected);
}

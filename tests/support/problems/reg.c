#include "reg.h"

#include <string.h>

#include "support/reference/reg.h"

reg_params plain_reg_params(reg_operation operation, ff_reg_kind kind, shape spatial, int bits) {
    reg_params r = {.operation = operation,
                    .reg = ff_regulariser_make(kind, spatial.rank, FF_BOUND_DCT2),
                    .spatial = spatial,
                    .channels = kind == FF_REG_FLOW ? spatial.rank : 2,
                    .bits = bits};
    r.reg.absolute = 0.125;
    r.reg.membrane = 0.7;
    r.reg.bending = 0.3;
    r.reg.shears = kind == FF_REG_FLOW ? 0.4 : 0;
    r.reg.div = kind == FF_REG_FLOW ? 0.9 : 0;
    return r;
}

static double random_penalty(void) {
    return one_in(3) ? 0 : random_real(0.1, 2);
}

void vary_penalties(reg_params *params) {
    ff_penalties *each = scratch(params->channels, sizeof *each);
    const bool has_one_radius = one_in(3); /* which CUDA's ring kernels need */
    for (int c = 0; c < params->channels; c++) {
        each[c].absolute = random_penalty();
        each[c].membrane = random_penalty();
        each[c].bending = has_one_radius ? random_real(0.1, 2) : random_penalty();
    }
    params->reg.per_channel = each;
    params->reg.channels = params->channels;
}

reg_params random_reg_params(reg_operation operation, ff_reg_kind kind, shape spatial) {
    reg_params r = plain_reg_params(operation, kind, spatial, random_bits());
    double *const penalties[] = {&r.reg.absolute, &r.reg.membrane, &r.reg.bending, &r.reg.shears,
                                 &r.reg.div};
    for (int i = 0; i < (kind == FF_REG_FLOW ? 5 : 3); i++) *penalties[i] = random_penalty();
    const bool mixes_bounds = !one_in(3);
    for (int d = 0; d < spatial.rank; d++) {
        r.reg.bound[d] = d == 0 || mixes_bounds ? random_int(0, FF_BOUND_SLIDING) : r.reg.bound[0];
        r.reg.voxel_size[d] = random_real(0.5, 2);
    }
    r.reg.mode = one_in(2) ? FF_MODE_SET : random_int(FF_MODE_SET, FF_MODE_SUBTRACT);
    if (kind == FF_REG_FIELD) r.channels = random_int(1, 5);
    if (kind == FF_REG_FIELD && one_in(3)) vary_penalties(&r);
    r.hessian = one_in(3) ? NO_MATRIX : random_int(SCALAR, PACKED);
    r.weighting = one_in(2)                           ? UNWEIGHTED
                  : kind == FF_REG_FIELD && one_in(2) ? WEIGHT_PER_CHANNEL
                                                      : SHARED_WEIGHT;
    r.layout.arrangement = one_in(3) ? C_ORDER : random_layout().arrangement;
    r.mixes_layouts = one_in(4);
    return r;
}

static ff_status call(ff_context *ctx, const subject *s) {
    const reg_params *r = s->options;
    const DLTensor *t[REG_OUT + 1];
    for (int i = 0; i <= REG_OUT; i++) t[i] = tensor_of(s->array[i]);
    const DLTensor *out = t[REG_OUT], *hessian = t[REG_HESSIAN], *weight = t[REG_WEIGHT];
    switch (r->operation) {
    case MATVEC: return ff_reg_matvec(ctx, out, t[REG_X], hessian, weight, &r->reg);
    case DIAG: return ff_reg_diag(ctx, out, weight, &r->reg);
    case ENERGY: return ff_reg_energy(ctx, out, t[REG_X], weight, &r->reg);
    case DENSITY: return ff_reg_density(ctx, out, t[REG_X], t[REG_OTHER], &r->reg);
    case PRECOND: return ff_reg_precond(ctx, out, t[REG_OTHER], hessian, weight, &r->reg);
    default: return ff_reg_relax(ctx, out, t[REG_OTHER], hessian, weight, &r->reg, 1);
    }
}

static shape field_shape(const reg_params *r) {
    return join(join(r->batch, r->spatial), SHAPE(r->channels));
}

static layout layout_of(const reg_params *r, bool is_field) {
    return (layout){r->mixes_layouts ? random_layout().arrangement : r->layout.arrangement, false,
                    is_field ? r->layout.span : 0};
}

static shape input_shape(const reg_params *r, int channels) {
    return join(join(shrink_for_broadcast(r->batch), r->spatial), SHAPE(channels));
}

subject reg_subject(const reg_params *r) {
    const reg_operation op = r->operation;
    const bool solves = op == PRECOND || op == RELAX, has_x = !solves && op != DIAG;
    subject s = {call,
                 r,
                 {0},
                 {"x", solves ? "g" : "y", "hessian", "weight", op == RELAX ? "x" : "out"},
                 REG_OUT};
    if (has_x)
        s.array[REG_X] = random_array(input_shape(r, r->channels), r->bits, layout_of(r, true));
    if (solves || (op == DENSITY && one_in(2)))
        s.array[REG_OTHER] =
            random_array(input_shape(r, r->channels), r->bits, layout_of(r, false));
    const shape voxels = join(r->batch, r->spatial);
    if (solves || op == MATVEC)
        s.array[REG_HESSIAN] =
            random_matrices(one_in(4) ? shrink_for_broadcast(voxels) : voxels, r->hessian,
                            r->channels, r->bits, layout_of(r, false));
    const int weights = r->weighting == WEIGHT_PER_CHANNEL ? r->channels : 1;
    if (r->weighting != UNWEIGHTED && op != DENSITY) {
        array *weight = array_new(input_shape(r, weights), r->bits, layout_of(r, false));
        for (int64_t i = 0; i < weight->count; i++) weight->value[i] = random_real(0.2, 3);
        array_store(s.array[REG_WEIGHT] = weight);
    }
    const shape out = op == ENERGY    ? r->batch
                      : op == DENSITY ? join(voxels, SHAPE(weights))
                                      : field_shape(r);
    s.array[REG_OUT] =
        random_array(out, op == ENERGY ? random_bits() : r->bits, layout_of(r, !has_x));
    return s;
}

static const double *values_of(const subject *s, int which) {
    return s->array[which] ? broadcast_values(s->array[which], field_shape(s->options)) : NULL;
}

static reg_reference reference_of(const subject *s, const double *x, const double *y) {
    const reg_params *r = s->options;
    const reg_reference sums =
        refer_to_energy(&r->reg, field_shape(r), x, y, values_of(s, REG_WEIGHT), epsilon(r->bits));
    add_matrix_products(sums.product, s->array[REG_HESSIAN], x, field_shape(r));
    add_matrix_products(sums.own_product, s->array[REG_HESSIAN], x, field_shape(r));
    return sums;
}

const estimate *refer_to_product(const subject *s, const double *x) {
    return reference_of(s, x, NULL).product;
}

/* The densities of x, or of x and y, summed into the elements of the output. */
static estimate *sum_densities(const subject *s, const double *x) {
    const reg_params *r = s->options;
    const shape field = field_shape(r);
    const double *weight = values_of(s, REG_WEIGHT), *y = values_of(s, REG_OTHER);
    const estimate *density = reference_of(s, x, y ? y : x).density;
    const int64_t count = s->array[REG_OUT]->count, each = volume(&field) / count;
    estimate *sums = scratch(count, sizeof *sums);
    for (int64_t i = 0; i < volume(&field); i++)
        add_multiple(&sums[i / each], &density[i], weight ? weight[i] : 1, epsilon(r->bits));
    /* An energy is summed in float64, and rounded once. */
    for (int64_t i = 0; r->operation == ENERGY && i < count; i++) {
        sums[i].error = tolerance_of(&sums[i], epsilon(64)) +
                        epsilon(s->array[REG_OUT]->bits) * fabs(sums[i].value);
        sums[i].terms = 0;
    }
    return sums;
}

/* (H + diag L) x */
static estimate *block_product(const subject *s, const double *x, const estimate *diagonal) {
    const reg_params *r = s->options;
    const int64_t count = s->array[REG_OUT]->count;
    estimate *sums = scratch(count, sizeof *sums);
    add_matrix_products(sums, s->array[REG_HESSIAN], x, field_shape(r));
    for (int64_t i = 0; i < count; i++)
        add_multiple(&sums[i], &diagonal[i], x[i], epsilon(r->bits));
    return sums;
}

static bool is_determined(const subject *s, const estimate *diagonal) {
    return s->array[REG_HESSIAN] || diagonal->value > tolerance_of(diagonal, epsilon(64));
}

static void expect_preconditioned(const subject *s) {
    const reg_params *r = s->options;
    const double *x = s->array[REG_OUT]->value, *g = values_of(s, REG_OTHER);
    const estimate *diagonal = reference_of(s, x, NULL).diagonal,
                   *back = block_product(s, x, diagonal);
    for (int64_t i = 0; i < s->array[REG_OUT]->count; i++)
        EXPECT(is_determined(s, &diagonal[i])
                   ? fabs(back[i].value - g[i]) <= 4 * tolerance_of(&back[i], epsilon(r->bits))
                   : x[i] == 0,
               "element %ld is %g, which gives %.17g for a g of %.17g", (long)i, x[i],
               back[i].value, g[i]);
}

/* With A = H + L, M = H + diag L, and B the part of A within voxels, a Gauss-Seidel sweep in any
 * order makes a step d with d' (g - A x) = d' (A + 2 M - B) d / 2. Reading one stale value breaks
 * this identity. The objective falls by d' (2 M - B) d / 2. */
static void expect_gauss_seidel(const subject *s, const double *before) {
    const double eps = epsilon(s->array[REG_OUT]->bits), *after = s->array[REG_OUT]->value;
    const int64_t count = s->array[REG_OUT]->count;
    double *step = scratch(count, sizeof *step);
    for (int64_t i = 0; i < count; i++) step[i] = after[i] - before[i];
    const reg_reference at_start = reference_of(s, before, NULL),
                        of_step = reference_of(s, step, NULL);
    const estimate *block = block_product(s, step, of_step.diagonal);
    const double *g = values_of(s, REG_OTHER);
    double gap = 0, fall = 0, tolerance = 0;
    int64_t unmoved = 0;
    for (int64_t i = 0; i < count; i++) {
        const double own = block[i].value - of_step.own_product[i].value / 2;
        gap += step[i] * (g[i] - at_start.product[i].value - of_step.product[i].value / 2 - own);
        fall += step[i] * own;
        tolerance += fabs(step[i]) * (eps * fabs(g[i]) + tolerance_of(&at_start.product[i], eps) +
                                      2 * tolerance_of(&of_step.product[i], eps));
        if (!is_determined(s, &of_step.diagonal[i])) EXPECT(step[i] == 0, "%ld moved", (long)i);
        unmoved += step[i] == 0 && is_determined(s, &of_step.diagonal[i]);
    }
    EXPECT(fabs(gap) <= tolerance, "the identity fails by %g, past %g", gap, tolerance);
    EXPECT(fall >= -tolerance, "the objective rose by %g", -fall);
    EXPECT(unmoved <= (eps > 1e-10 ? 1 + count / 10000 : 0), "%ld elements did not move",
           (long)unmoved);
}

void expect_reg(const subject *s) {
    const reg_params *r = s->options;
    array *out = s->array[REG_OUT];
    const double *x = s->array[REG_X] ? values_of(s, REG_X) : copy_values(out);
    EXPECT_OK(s->call(target.ctx, s));
    for (int i = 0; i < REG_OUT; i++)
        if (s->array[i]) expect_untouched(s->array[i]);
    if (r->operation == PRECOND || r->operation == RELAX) {
        array_load(out);
        if (r->operation == PRECOND) expect_preconditioned(s);
        if (r->operation == RELAX) expect_gauss_seidel(s, x);
        return;
    }
    estimate *expected = r->operation == MATVEC ? reference_of(s, x, NULL).product
                         : r->operation == DIAG ? reference_of(s, x, NULL).diagonal
                                                : sum_densities(s, x);
    if (r->operation != ENERGY) apply_mode(expected, out, r->reg.mode);
    expect_estimates(out, "out", expected, epsilon(r->bits));
}

void check_reg(const reg_params *r) {
    const int32_t *bound = r->reg.bound;
    const int64_t *size = r->spatial.size;
    note("operation %d, kind %d, %d-D (%ld, %ld, %ld) x %d, float%d, bounds %d %d %d, penalties %g "
         "%g %g %g %g%s, "
         "hessian %d, weighting %d, arrangement %d",
         r->operation, r->reg.kind, r->reg.ndim, (long)size[0], (long)size[1], (long)size[2],
         r->channels, r->bits, bound[0], bound[1], bound[2], r->reg.absolute, r->reg.membrane,
         r->reg.bending, r->reg.shears, r->reg.div, r->reg.per_channel ? " replaced" : "",
         r->hessian, r->weighting, r->layout.arrangement);
    const subject s = reg_subject(r);
    expect_reg(&s);
    release_arrays();
}

/* After the operations come the unweighted products, which CUDA builds for each stencil radius. */
enum { MEMBRANE_MATVEC = REG_OPERATIONS, BENDING_MATVEC, LEAF_CALLS };

static void check_reg_leaf(int call_number, ff_reg_kind kind, int ndim, int bound, int bits,
                           int64_t span) {
    const bool is_unweighted = call_number >= REG_OPERATIONS;
    shape spatial = {.rank = ndim};
    for (int d = 0; d < ndim; d++) spatial.size[d] = random_int(3, 5);
    reg_params r = plain_reg_params(is_unweighted ? MATVEC : call_number, kind, spatial, bits);
    for (int d = 0; d < ndim; d++) r.reg.bound[d] = bound;
    if (call_number == MEMBRANE_MATVEC) r.reg.bending = 0;
    r.layout = (layout){SHUFFLED, false, span};
    r.hessian = one_in(2) ? PACKED : NO_MATRIX;
    r.weighting = !is_unweighted && (call_number == MATVEC || one_in(2));
    check_reg(&r);
}

static bool is_static_bound(int bound) {
    static const char *const names[] = {
        [FF_BOUND_ZERO] = "zero", [FF_BOUND_REPLICATE] = "replicate", [FF_BOUND_DCT1] = "dct1",
        [FF_BOUND_DCT2] = "dct2", [FF_BOUND_DST1] = "dst1",           [FF_BOUND_DST2] = "dst2",
        [FF_BOUND_DFT] = "dft"};
    return bound < LENGTH(names) && strstr(ff_build_options(), names[bound]);
}

/* A bound that takes the run-time leaf, or else FF_BOUND_SLIDING, with which a flow does. */
static int random_run_time_bound(void) {
    const int first = random_int(0, FF_BOUND_DFT);
    for (int i = 0; i <= FF_BOUND_DFT; i++) {
        const int bound = (first + i) % (FF_BOUND_DFT + 1);
        if (bound != FF_BOUND_REPLICATE && !is_static_bound(bound)) return bound;
    }
    return FF_BOUND_SLIDING;
}

/* The CUDA emulator is slow, so it takes only the static bounds and one other. */
void check_reg_leaves(int bits, int64_t span) {
    for (int call_number = 0; call_number < LEAF_CALLS; call_number++) {
        for (int kind = FF_REG_FIELD; kind <= FF_REG_FLOW; kind++) {
            for (int ndim = 1; ndim <= 3; ndim++) {
                const int other_bound = random_run_time_bound();
                for (int bound = 0; bound <= FF_BOUND_SLIDING; bound++)
                    if (!target.is_emulated || is_static_bound(bound) || bound == other_bound)
                        check_reg_leaf(call_number, kind, ndim, bound, bits, span);
            }
        }
    }
}

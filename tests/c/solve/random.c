/* Random systems, solved by every method and checked with the reference's matrix-vector product. */
#include "support/problems/solve.h"

static shape random_grid(int ndim, int low, int high) {
    shape s = {.rank = ndim};
    for (int d = 0; d < ndim; d++) s.size[d] = random_int(low, high);
    return s;
}

static void describe(const solving *p) {
    const ff_regulariser *reg = &p->params.reg;
    const int64_t *n = p->params.spatial.size;
    note("method %d, %d; kind %d, (%ld, %ld, %ld), float%d, bounds %d %d %d, hessian %d",
         p->solver.method, p->solver.preconditioner, reg->kind, (long)n[0], (long)n[1], (long)n[2],
         p->params.bits, reg->bound[0], reg->bound[1], reg->bound[2], p->params.hessian);
}

static solving definite_problem(int method, shape grid) {
    solving p = {random_reg_params(RELAX, one_in(2), grid), .solver = solver_of(method, 0)};
    p.solver.tolerance = target.is_emulated ? 1e-2 : p.params.bits == 32 ? 1e-3 : 1e-10;
    p.solver.warm_start = one_in(3);
    p.solver.max_iterations = 20000;
    p.params.reg.absolute += target.is_emulated ? 30 : 1;
    if (p.params.reg.per_channel && p.params.hessian == NO_MATRIX) p.params.hessian = SCALAR;
    if (target.is_emulated) p.params.reg.per_channel = NULL;
    return p;
}

static void check(solving *p) {
    describe(p);
    const subject s = solve_subject(p);
    expect_solved(&s, FF_CONVERGED);
    release_arrays();
}

TARGET_TEST(every_method_at_every_boundary) {
    for (int method = 0; method < method_count(); method++) {
        for (int i = 0; i < (target.is_emulated ? 8 : 48); i++) {
            solving p =
                definite_problem(method, random_grid(1 + i % 3, 1, target.is_emulated ? 3 : 7));
            for (int d = 0; i < 24 && d < 3; d++) p.params.reg.bound[d] = i % 8;
            check(&p);
        }
    }
}

TARGET_TEST(batches_broadcast_and_are_solved_in_parts) {
    for (int trial = 0; trial < (target.is_emulated ? 1 : 3) * method_count(); trial++) {
        solving p =
            definite_problem(trial % method_count(), random_grid(target.is_emulated ? 1 : 2, 2, 3));
        p.params.batch = trial == JACOBI_CG
                             ? SHAPE(2, 70)
                             : random_grid(random_int(1, 3), 1, target.is_emulated ? 2 : 3);
        check(&p);
    }
}

/* With the boundaries and penalties that the transforms diagonalise. */
static solving spectral_problem(shape grid) {
    solving p = definite_problem(SPECTRAL_METHOD, grid);
    ff_regulariser *reg = &p.params.reg;
    const bool is_elastic = reg->kind == FF_REG_FLOW && one_in(2);
    p.solver.warm_start = false;
    p.solver.tolerance = p.params.bits == 32 ? 1e-3 : 1e-11;
    p.params.hessian = NO_MATRIX;
    p.params.weighting = UNWEIGHTED;
    reg->per_channel = NULL;
    reg->absolute = 1;
    reg->div += is_elastic;
    if (!is_elastic && grid.rank > 1) reg->shears = reg->div = 0;
    for (int d = 0; d < grid.rank; d++) {
        if (is_elastic) reg->bound[d] = one_in(2) ? FF_BOUND_DFT : FF_BOUND_SLIDING;
        if (reg->bound[d] == FF_BOUND_ZERO) reg->bending = 0;
        if (reg->bound[d] == FF_BOUND_DCT1) reg->bound[d] = FF_BOUND_DST1;
    }
    return p;
}

static void expect_one_step(solving *p, const subject *s) {
    describe(p);
    p->solver.max_iterations = 1;
    if (method_count() == ALL_METHODS) {
        expect_solved(s, FF_CONVERGED);
    } else {
        EXPECT_REFUSAL(*s, FF_ERROR_NO_DEVICE, "FFTW=0");
    }
    release_arrays();
}

TARGET_TEST(the_spectral_inverse_is_exact) {
    for (int trial = 0; trial < trials(300); trial++) {
        static const int longest[] = {90, 45, 12};
        solving p =
            spectral_problem(random_grid(1 + trial % 3, 1, trial % 2 ? longest[trial % 3] : 4));
        if (one_in(4)) p.params.batch = SHAPE(2);
        const subject s = solve_subject(&p);
        expect_one_step(&p, &s);
    }
}

TARGET_TEST(the_spectral_inverse_is_exact_with_a_constant_weight_and_diagonal_hessian) {
    for (int trial = 0; trial < trials(60); trial++) {
        solving p = spectral_problem(random_grid(1 + trial % 3, 1, 9));
        reg_params *r = &p.params;
        r->batch = SHAPE(2);
        if (r->reg.kind == FF_REG_FIELD) vary_penalties(r);
        for (int d = 0; d < 3; d++)
            if (r->reg.bound[d] == FF_BOUND_ZERO) r->reg.bound[d] = FF_BOUND_DST1;
        r->weighting = one_in(2)                     ? UNWEIGHTED
                       : r->reg.kind == FF_REG_FIELD ? WEIGHT_PER_CHANNEL
                                                     : SHARED_WEIGHT;
        subject s = solve_subject(&p);
        s.array[REG_HESSIAN] =
            random_matrices(join(r->batch, random_grid(r->reg.ndim, 1, 1)),
                            random_int(SCALAR, DIAGONAL), r->channels, r->bits, (layout){0});
        array *weight = s.array[REG_WEIGHT];
        for (int64_t i = 0; weight && i < weight->count; i++)
            weight->value[i] = 0.5 + (double)index_along(&weight->shape, weight->shape.rank - 1, i);
        if (weight) array_store(weight);
        expect_one_step(&p, &s);
    }
}

/* The last axis keeps L from being singular. */
TARGET_TEST(the_spectral_inverse_is_exact_under_dct1_with_no_absolute_penalty) {
    for (int trial = 0; trial < trials(40); trial++) {
        solving p = spectral_problem(random_grid(2 + trial % 2, 1, 11));
        ff_regulariser *reg = &p.params.reg;
        p.params.bits = 64;
        p.solver.tolerance = 1e-10;
        reg->absolute = reg->shears = reg->div = 0;
        reg->membrane = 1;
        reg->bound[0] = FF_BOUND_DCT1;
        reg->bound[reg->ndim - 1] = FF_BOUND_DST2;
        const subject s = solve_subject(&p);
        expect_one_step(&p, &s);
    }
}

/* Conjugate gradients would hide a poor coarse grid, so the cycles run alone. */
CPU_TEST(multigrid_takes_few_cycles_at_odd_sizes_and_long_voxels) {
    const shape grids[] = {SHAPE(1001), SHAPE(75, 50), SHAPE(21, 18, 25)};
    for (int i = 0; i < trials(24); i++) {
        solving p = {plain_reg_params(RELAX, i % 2, grids[i % 3], 64),
                     .solver = solver_of(MULTIGRID_METHOD, 1e-6)};
        ff_regulariser *reg = &p.params.reg;
        for (int d = 0; d < 3; d++) reg->bound[d] = i % 8;
        reg->voxel_size[0] = i % 4 < 2 ? 1 : 5;
        reg->absolute = 1e-3;
        reg->div = reg->shears;
        p.solver.max_iterations = 30;
        check(&p);
    }
}

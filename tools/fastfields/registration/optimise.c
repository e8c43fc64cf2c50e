#include "optimise.h"

#include "lncc.h"
#include "normal_equations.h"
#include "report.h"

/* The coarsest level has up to 2 * COARSEST_LENGTH voxels along its longest axis. The affine is
 * optimised on the coarsest few levels, and then the velocity on every level but the coarsest. */
enum { COARSEST_LENGTH = 14, AFFINE_LEVELS = 3, AFFINE_STEPS = 30, SQUARINGS = 6 };
enum { VELOCITY_STEPS = 15 };

/* In voxels of the control grid. The linearisation does not hold over a longer step. */
#define MAX_STEP 0.5
#define NEGLIGIBLE_STEP 0.005

static double longest_affine_step(const matrix *step, const int64_t *shape) {
    double longest = 0;
    for (int corner = 0; corner < 8; corner++) {
        double at[3];
        for (int d = 0; d < 3; d++) at[d] = corner >> d & 1 ? (double)shape[d] - 1 : 0;
        for (int d = 0; d < 3; d++)
            longest = fmax(longest, fabs(matrix_map_point(step, at, d) - at[d]));
    }
    return longest;
}

static void optimise_affine(struct lncc *lncc, matrix *affine) {
    for (int i = 0; i < AFFINE_STEPS; i++) {
        lncc_linearise(lncc, affine, NULL);
        array_download(&lncc->hessian);
        array_download(&lncc->gradient);
        matrix step = least_squares_affine(&lncc->hessian, &lncc->gradient);
        const double length = longest_affine_step(&step, lncc->controls.shape),
                     fraction = fmin(1, MAX_STEP / length);
        for (int k = 0; k < 12; k++)
            step.m[k / 4][k % 4] += (fraction - 1) * (step.m[k / 4][k % 4] - (k / 4 == k % 4));
        const matrix *to_world = &lncc->controls.to_world;
        *affine = matrix_product(
            *affine, matrix_product(*to_world, matrix_product(step, matrix_inverse(*to_world))));
        if (length < NEGLIGIBLE_STEP) break;
    }
}

static void exponentiate(const struct backend *backend, struct array *u, struct array *velocity) {
    ff_deforming deforming = ff_deforming_make(u->format.ndim, FF_BOUND_REPLICATE);
    deforming.steps = SQUARINGS;
    require(ff_exp(backend->ctx, TENSOR(u), TENSOR(velocity), &deforming));
}

/* Lengths are in voxels of the level, so the same weights suit any size of brain or voxel. */
static ff_regulariser regulariser_of(const struct lncc *lncc, double millimetres,
                                     double stiffness) {
    ff_regulariser reg = ff_reg_flow_make(lncc->gradient.format.ndim, FF_BOUND_DCT2);
    for (int d = 0; d < reg.ndim; d++)
        reg.voxel_size[d] = matrix_column_length(lncc->controls.to_world, d) / millimetres;
    reg.absolute = 1e-4 * stiffness;
    reg.membrane = 0.4 * stiffness;
    reg.bending = 2 * stiffness;
    reg.div = 0.5 * stiffness;
    reg.mode = FF_MODE_SUBTRACT;
    return reg;
}

static void optimise_velocity(struct lncc *lncc, const matrix *affine, struct array *velocity,
                              const ff_regulariser *reg) {
    ff_context *ctx = lncc->backend->ctx;
    SCOPED_ARRAY struct array update = array_make(velocity->format, velocity->shape, reg->ndim);
    ff_solver solver = ff_solver_make(0); /* one V-cycle is as accurate as the linearisation */
    solver.max_iterations = 1;
    ff_solve_report report;
    const float longest = (float)MAX_STEP, *step = update.host;
    for (int i = 0; i < VELOCITY_STEPS; i++) {
        exponentiate(lncc->backend, &update, velocity);
        lncc_linearise(lncc, affine, &update);
        require(ff_reg_matvec(ctx, TENSOR(&lncc->gradient), TENSOR(velocity), NULL, NULL, reg));
        require(ff_solve(ctx, TENSOR(&update), TENSOR(&lncc->gradient), TENSOR(&lncc->hessian),
                         NULL, reg, &solver, &report));
        if (report.outcome == FF_BROKE_DOWN)
            fail(NULL, "the registration broke down: its step is not finite");
        array_download(&update);
        for (int64_t k = 0; k < update.count; k++)
            ((float *)velocity->host)[k] +=
                step[k] / sqrtf(1 + step[k] * step[k] / (longest * longest));
        array_upload(velocity);
    }
}

/* Replaces a field by its resampling on a grid of this shape, with the same field of view. */
static void regrid(const struct backend *backend, struct array *field, const int64_t *shape) {
    struct array next = array_make(field->format, shape, field->format.ndim);
    rescale_displacement(field, shape);
    resize_linear(backend, &next, field);
    array_download(&next);
    array_free(field);
    *field = next;
}

static bool folds(const struct backend *backend, struct array *u) {
    SCOPED_ARRAY struct array determinant = array_make(u->format, u->shape, 1);
    const ff_deforming one_sided = ff_deforming_make(u->format.ndim, FF_BOUND_REPLICATE);
    require(ff_jacobian_det(backend->ctx, TENSOR(&determinant), TENSOR(u), &one_sided));
    array_download(&determinant);
    for (int64_t i = 0; i < determinant.count; i++)
        if (array_get(&determinant, i) < 0.01) return true;
    return false;
}

/* Computes the displacement at full resolution. A discrete exponential can still fold where the
 * velocity is large, so that is smoothed and shrunk until every Jacobian determinant is
 * positive. */
static void integrate_without_folds(const struct backend *backend, struct array *dense,
                                    struct array *velocity) {
    SCOPED_ARRAY struct array u =
        array_make(velocity->format, velocity->shape, velocity->format.ndim);
    const ff_resizing spline = ff_resizing_make(u.format.ndim, CONTROL_ORDER, FF_BOUND_REPLICATE);
    for (;;) {
        exponentiate(backend, &u, velocity);
        rescale_displacement(&u, dense->shape);
        require(ff_resize(backend->ctx, TENSOR(dense), TENSOR(&u), &spline));
        if (!folds(backend, dense)) break;
        require(ff_resize(backend->ctx, TENSOR(&u), TENSOR(velocity), &spline));
        array_download(&u);
        memset(velocity->host, 0, (size_t)velocity->count * sizeof(float));
        array_add(velocity, &u, 0.99);
        array_upload(velocity);
    }
    array_download(dense);
}

static int count_levels(const struct grid *grid, double finest) {
    double longest = 0;
    for (int d = 0; d < 3; d++)
        if (grid->shape[d] > 1)
            longest =
                fmax(longest, (double)grid->shape[d] * matrix_column_length(grid->to_world, d));
    return 1 + (int)fmax(0, log2(longest / finest / COARSEST_LENGTH));
}

static matrix align_centres(const struct image *fixed, const struct image *moving) {
    double from[3], to[3];
    image_centre_of_mass(fixed, from);
    image_centre_of_mass(moving, to);
    matrix shift = matrix_identity();
    for (int d = 0; d < 3; d++) shift.m[d][3] = to[d] - from[d];
    return shift;
}

struct registration optimise_registration(const struct backend *backend, const struct image *fixed,
                                          const struct image *moving, double stiffness) {
    const struct format format = fixed->voxels.format;
    const double finest = fmax(image_resolution(fixed), image_resolution(moving));
    const int levels = count_levels(&fixed->grid, finest),
              affine_levels = levels < AFFINE_LEVELS ? levels : AFFINE_LEVELS;
    const int velocity_levels = levels > 1 ? levels - 1 : 1,
              stages = affine_levels + velocity_levels;
    struct registration result = {align_centres(fixed, moving),
                                  array_make(format, fixed->grid.shape, format.ndim), 0};
    SCOPED_ARRAY struct array velocity = array_make(format, (int64_t[]){1, 1, 1}, format.ndim);
    array_upload(&velocity);
    for (int stage = 0; stage < stages; stage++) {
        report_progress("stage", stage, stages);
        const int level = stage < affine_levels ? levels - 1 - stage : stages - 1 - stage;
        const double millimetres = ldexp(finest, level);
        SCOPED(lncc_close)
        struct lncc lncc = lncc_open(backend, fixed, moving, millimetres);
        if (stage < affine_levels) {
            optimise_affine(&lncc, &result.affine);
            continue;
        }
        const ff_regulariser reg = regulariser_of(&lncc, millimetres, stiffness);
        regrid(backend, &velocity, lncc.controls.shape);
        optimise_velocity(&lncc, &result.affine, &velocity, &reg);
        result.correlation = lncc.correlation;
    }
    integrate_without_folds(backend, &result.displacement, &velocity);
    report_progress("stage", stages, stages);
    return result;
}

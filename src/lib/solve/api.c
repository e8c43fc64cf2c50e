/* ff_solve: checks the arguments, and puts a method together for each part of the batch. */
#include <string.h>

#include "error_estimate.h"
#include "flexible_cg.h"
#include "kernels/reg/stencils.h"
#include "lib/core/options.h"
#include "multigrid.h"
#include "spectral.h"

enum { X, G, HESSIAN, WEIGHT, ARRAYS };

/* docs/solvers.md has the measurements behind this. */
#define JACOBI_UP_TO_STIFFNESS 30.0

static ff_status read_solver(ff_solver *copy, const ff_solver *solver) {
    FF_TRY(FF_COPY_OPTIONS(copy, solver, user));
    FF_TRY(ff_check_range("solver.method", copy->method, FF_METHOD_SPECTRAL));
    FF_TRY(
        ff_check_range("solver.preconditioner", copy->preconditioner, FF_PRECONDITIONER_SPECTRAL));
    FF_TRY(ff_check_range("solver.max_iterations", copy->max_iterations, INT32_MAX));
    return ff_check_tolerance("solver.tolerance", copy->tolerance);
}

typedef struct {
    ff_system system;
    ff_multigrid multigrid;
    ff_spectral spectral;
} tools;

static void release_tools(tools *t) {
    ff_spectral_release(&t->spectral);
}

static ff_status by_jacobi(void *state, const ff_field *z, const ff_field *r) {
    return ff_system_precond(&((tools *)state)->system, z, r);
}

static ff_status by_relaxing(void *state, const ff_field *z, const ff_field *r) {
    const ff_system *system = &((tools *)state)->system;
    FF_TRY(ff_field_scale(system->call, z, 0));
    return ff_system_relax(system, z, r, 1);
}

static ff_status by_v_cycle(void *state, const ff_field *z, const ff_field *r) {
    return ff_multigrid_cycle(&((tools *)state)->multigrid, z, r, false);
}

static ff_status by_symmetric_v_cycle(void *state, const ff_field *z, const ff_field *r) {
    ((tools *)state)->multigrid.is_symmetric = true;
    return by_v_cycle(state, z, r);
}

static ff_status by_full_multigrid(void *state, const ff_field *z, const ff_field *r) {
    return ff_multigrid_cycle(&((tools *)state)->multigrid, z, r, true);
}

static ff_status by_transforms(void *state, const ff_field *z, const ff_field *r) {
    const tools *t = state;
    const ff_axpby_job copy = ff_axpby_make(z, r, NULL);
    if (z != r) FF_TRY(FF_DRIVER(t->system.call, blas1)->run(t->system.call->ctx, &copy, NULL));
    return ff_spectral_solve(&t->spectral, z);
}

static ff_reg_job job_of(const ff_system *system, const ff_field *x) {
    int order[3];
    ff_reg_plain_order(x->ndim, order);
    return ff_reg_job_make(&system->reg, ff_field_channels(x), order, x->shape + 1);
}

/* A bound on the diagonal of L's differences. */
static double coupling_of(const ff_reg_terms *t) {
    return 2 * (t->nearest[0] + t->nearest[1] + t->nearest[2]);
}

/* A bound on how far L's diagonal exceeds its smallest eigenvalue, in its stiffest channel. */
static double stiffness(const ff_system *system, const ff_field *x) {
    const ff_reg_job job = job_of(system, x);
    double largest = 0;
    for (int64_t c = 0; c < ff_reg_distinct_channels(&job); c++) {
        const ff_reg_terms t = ff_reg_channel_terms(&job, c);
        if (coupling_of(&t) > 0) largest = fmax(largest, coupling_of(&t) / t.absolute);
    }
    return largest;
}

/* A region behind a wall of small weights moves almost freely, which no approximation knows: its
 * error is understated by up to the weights' contrast, unless H or `absolute` holds each voxel. */
static ff_status find_hidden_gains(ff_descent *d) {
    const ff_system *system = d->system;
    const ff_reg_job job = job_of(system, &d->x);
    const int64_t entries = system->hessian.ndim ? ff_field_channels(&system->hessian) : 0;
    ff_dots weight[FF_MAX_ITEMS] = {0}, hessian[FF_MAX_ITEMS] = {0};
    for (int64_t c = 0; system->weight.ndim && c < job.channels; c++) {
        if (c < ff_field_channels(&system->weight))
            FF_TRY(ff_field_summarise(system->call, weight, &system->weight, c, &d->z));
        if (c < entries && entries <= job.channels)
            FF_TRY(ff_field_summarise(system->call, hessian, &system->hessian, c, &d->z));
        const ff_reg_terms t = ff_reg_channel_terms(&job, c);
        for (int64_t i = 0; i < d->x.shape[0]; i++) {
            const double hold = t.absolute * weight[i].min + hessian[i].min,
                         gain = weight[i].max / fmax(weight[i].min, hold / coupling_of(&t));
            d->hidden_gain[i] = fmax(d->hidden_gain[i], fmin(gain, FF_LARGEST_HIDDEN_GAIN));
        }
    }
    return FF_OK;
}

static void choose_method(ff_descent *d, const ff_field *x) {
    static ff_approximation *const preconditioners[] = {by_jacobi, by_v_cycle, by_transforms};
    const int method = d->solver->method;
    const bool is_exact = ff_spectral_is_exact(d->system, x) &&
                          FF_DRIVER(d->system->call, spectral)->transform,
               is_mild = stiffness(d->system, x) <= JACOBI_UP_TO_STIFFNESS;
    d->step = method == FF_METHOD_RELAX       ? by_relaxing
              : method == FF_METHOD_CG        ? preconditioners[d->solver->preconditioner]
              : method == FF_METHOD_MULTIGRID ? by_v_cycle
              : method == FF_METHOD_SPECTRAL || is_exact ? by_transforms
              : is_mild                                  ? by_jacobi
                                                         : by_v_cycle;
    d->conjugates = method != FF_METHOD_RELAX && method != FF_METHOD_MULTIGRID;
    d->start = method == FF_METHOD_MULTIGRID          ? by_full_multigrid
               : d->step == by_transforms && is_exact ? by_transforms
                                                      : NULL;
    /* Coarse grids miss the regions that small weights cut off. CG finds those by itself, but only
     * with a symmetric preconditioner. */
    if (d->step == by_v_cycle && d->conjugates && d->system->weight.ndim)
        d->late_step = by_symmetric_v_cycle;
    d->starts_in_place = d->start == by_transforms;
    const bool is_local = d->step == by_jacobi || d->step == by_relaxing;
    d->is_exact = is_exact;
    d->referee = is_exact ? by_transforms : by_v_cycle;
    if (d->referee == d->step || (is_local && is_mild && !is_exact)) d->referee = NULL;
    /* A local method's residual may not fall until news has crossed the grid many times. */
    d->patience = d->start == by_transforms ? 1 : 50;
    for (int a = 1; is_local && a <= x->ndim; a++) d->patience += 10 * x->shape[a];
}

static bool uses(const ff_descent *d, ff_approximation *approximation) {
    return d->step == approximation || d->referee == approximation;
}

static void lay_out(ff_descent *d, tools *t, ff_arena *arena, const ff_field *x) {
    ff_field *const fields[] = {&d->x, &d->r, &d->z, &d->p, &d->q};
    for (int i = 0; i < 5; i++)
        *fields[i] = ff_field_make(arena, x, x->shape + 1, ff_field_channels(x));
    if (uses(d, by_v_cycle)) ff_multigrid_lay_out(&t->multigrid, arena, &t->system, &d->x);
    if (d->late_step) ff_multigrid_lay_out_symmetric(&t->multigrid, arena);
}

/* It iterates on a copy, so that a failure leaves x as it was. */
static ff_status solve_part(const ff_call *call, const ff_field *field, const ff_regulariser *reg,
                            ff_descent *d) {
    FF_SCOPED(release_tools) tools t;
    t.spectral = (ff_spectral){0};
    t.system = (ff_system){call, *reg, field[HESSIAN], field[WEIGHT]};
    *d = (ff_descent){.system = &t.system,
                      .solver = d->solver,
                      .state = &t,
                      .g = field[G],
                      .is_cancelled = d->is_cancelled};
    choose_method(d, &field[X]);
    if (d->step == by_transforms && !FF_DRIVER(call, spectral)->transform)
        return FF_FAIL(FF_ERROR_NO_DEVICE,
                       "this library was built with FFTW=0, and has no spectral solver on the CPU");
    ff_arena arena = {0};
    lay_out(d, &t, &arena, &field[X]);
    FF_TRY(ff_arena_reserve(&arena, call));
    lay_out(d, &t, &arena, &field[X]);

    if (uses(d, by_v_cycle)) FF_TRY(ff_multigrid_prepare(&t.multigrid));
    if (uses(d, by_transforms)) FF_TRY(ff_spectral_prepare(&t.spectral, &t.system, &d->z));
    for (int64_t i = 0; d->start == by_transforms && i < d->x.shape[0]; i++)
        d->least_eigenvalue[i] = ff_spectral_least_eigenvalue(&t.spectral, &d->x, i);
    FF_TRY(find_hidden_gains(d));
    if (d->solver->warm_start) FF_TRY(ff_field_copy(call, &d->x, &field[X]));
    FF_TRY(ff_descend(d));
    return ff_field_copy(call, &field[X], &d->x);
}

/* Whether nothing joins the channels, which may then be in any units. */
static bool is_separable(const ff_regulariser *reg, const ff_field *field) {
    const int64_t channels = ff_field_channels(&field[X]);
    return reg->kind == FF_REG_FIELD && channels > 1 &&
           (!field[HESSIAN].ndim || ff_field_channels(&field[HESSIAN]) <= channels);
}

/* Adds a channel's report to that of its item, whose g has had this length so far. */
static void join_reports(ff_solve_report *all, double *length, const ff_solve_report *one,
                         double own_length) {
    static const int severity[] = {
        [FF_CANCELLED] = 1, [FF_OUT_OF_ITERATIONS] = 2, [FF_STALLED] = 3, [FF_BROKE_DOWN] = 4};
    const double total = hypot(*length, own_length);
    if (severity[one->outcome] > severity[all->outcome]) all->outcome = one->outcome;
    all->iterations = (int32_t)ff_max(all->iterations, one->iterations);
    if (total != 0)
        all->residual =
            hypot(all->residual * (*length / total), one->residual * (own_length / total));
    *length = total;
}

/* Makes every channel of the items that broke down NaN. `spare` is one channel of the items. */
static ff_status spoil_items(const ff_call *call, const ff_field *x, const ff_solve_report *report,
                             const ff_field *spare) {
    ff_field item = *x, nans = ff_field_slice(spare, 0, ff_field_channels(x)), first = *spare;
    item.shape[0] = nans.shape[0] = first.shape[0] = 1;
    for (int64_t i = 0; i < x->shape[0]; i++) {
        if (report[i].outcome != FF_BROKE_DOWN) continue;
        item.data = x->data + i * x->strides[0] * (x->bits / 8);
        FF_TRY(ff_field_scale(call, &first, NAN));
        FF_TRY(ff_field_copy(call, &item, &nans));
    }
    return FF_OK;
}

/* Solves the channels in turn, so that each is judged by its own range. */
static ff_status solve_channels(const ff_call *call, const ff_field *field,
                                const ff_regulariser *reg, ff_descent *d) {
    ff_solve_report report[FF_MAX_ITEMS] = {0};
    double length[FF_MAX_ITEMS] = {0};
    for (int64_t c = 0; c < ff_field_channels(&field[X]); c++) {
        ff_regulariser own = *reg;
        if (reg->per_channel) own.per_channel += c, own.channels = 1;
        ff_field channel[ARRAYS] = {0};
        for (int a = 0; a < ARRAYS; a++)
            if (field[a].ndim) channel[a] = ff_field_slice(&field[a], c, 1);
        FF_TRY(solve_part(call, channel, &own, d));
        for (int64_t i = 0; i < field[X].shape[0]; i++)
            join_reports(&report[i], &length[i], &d->report[i], d->length_of_g[i]);
    }
    memcpy(d->report, report, sizeof report);
    return spoil_items(call, &field[X], report, &d->x);
}

static void report_empty(ff_solve_report *reports, const ff_array *x, int ndim) {
    int64_t items = 1;
    for (int back = ndim + 2; back <= x->rank; back++) items *= ff_size(x, back);
    if (reports) memset(reports, 0, (size_t)items * sizeof *reports);
}

ff_status ff_solve(ff_context *ctx, const DLTensor *x, const DLTensor *g, const DLTensor *hessian,
                   const DLTensor *weight, const ff_regulariser *reg, const ff_solver *solver,
                   ff_solve_report *reports) {
    ff_reg_step step = {.operation = FF_REG_RELAX};
    const ff_array *array = &step.array[FF_REG_X];
    ff_solver options;
    DLDevice device;
    FF_TRY(ff_array_from(&step.array[FF_REG_X], x, "x", FF_OUTPUT));
    FF_TRY(ff_array_from(&step.array[FF_REG_OTHER], g, "g", FF_INPUT));
    FF_TRY(ff_array_from(&step.array[FF_REG_HESSIAN], hessian, "hessian", FF_OPTIONAL));
    FF_TRY(ff_array_from(&step.array[FF_REG_WEIGHT], weight, "weight", FF_OPTIONAL));
    FF_TRY(ff_reg_read(&step.reg, reg));
    FF_TRY(read_solver(&options, solver));
    FF_TRY(ff_reg_check(&step, &device));
    step.reg.mode = FF_MODE_SET;

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    FF_TRY(ff_call_will_wait(&call, "ff_solve"));
    if (array->count == 0) {
        report_empty(reports, array, step.reg.ndim);
        return FF_OK;
    }
    int64_t item_bytes = array->bits / 8;
    for (int back = 1; back <= step.reg.ndim + 1; back++) item_bytes *= ff_size(array, back);
    FF_SCOPED(ff_batch_release) ff_batch batch = {0};
    FF_TRY(ff_batch_open(&batch, &call, array, ARRAYS, step.reg.ndim,
                         ff_min(call.backend->cached_bytes / item_bytes, FF_MAX_ITEMS)));
    ff_descent descent = {.solver = &options};
    for (int64_t part = 0; part < batch.parts; part++) {
        ff_field field[ARRAYS];
        const int64_t first = ff_batch_part(&batch, part, field);
        FF_TRY((is_separable(&step.reg, field) ? solve_channels : solve_part)(&call, field,
                                                                              &step.reg, &descent));
        if (reports)
            memcpy(reports + first, descent.report, (size_t)field[X].shape[0] * sizeof *reports);
    }
    return FF_OK;
}

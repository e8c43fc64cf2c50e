#include "batch.h"

#include <string.h>

#include "plan.h"

/* How many systems each part of the batch has: one, or one for each channel. */
static int64_t systems_per_part(const ff_solve_arguments *arguments) {
    const int64_t channels = ff_size(&arguments->array[FF_SOLVE_X], 1);
    const bool is_coupled = arguments->reg.kind == FF_REG_FLOW ||
                            ff_size(&arguments->array[FF_SOLVE_HESSIAN], 1) > channels;
    return is_coupled ? 1 : channels;
}

/* System c of a part. */
static ff_problem problem_of(const ff_solve_arguments *arguments, const ff_field *part, int64_t c) {
    ff_problem problem = {.reg = arguments->reg};
    const bool is_one_channel = systems_per_part(arguments) > 1;
    for (int a = 0; a < FF_SOLVE_ARRAYS; a++)
        problem.field[a] =
            is_one_channel && part[a].ndim ? ff_field_slice(&part[a], c, 1) : part[a];
    if (is_one_channel && problem.reg.per_channel) {
        problem.reg.per_channel += c;
        problem.reg.channels = 1;
    }
    return problem;
}

/* Plans each distinct system of a part, so that planning it again allocates nothing. */
static ff_status reserve_part(ff_solve_plan *plan, const ff_solve_arguments *arguments,
                              const ff_batch *batch, int64_t number) {
    ff_field part[FF_SOLVE_ARRAYS];
    ff_batch_part(batch, number, part);
    const int64_t distinct = arguments->reg.per_channel ? systems_per_part(arguments) : 1;
    for (int64_t c = distinct - 1; c >= 0; c--) {
        const ff_problem problem = problem_of(arguments, part, c);
        FF_TRY(ff_solve_prepare(plan, &problem));
    }
    return FF_OK;
}

/* An item has the outcome of its worst channel. */
static int severity(ff_outcome outcome) {
    static const int rank[] = {[FF_CONVERGED] = 0,
                               [FF_CANCELLED] = 1,
                               [FF_OUT_OF_ITERATIONS] = 2,
                               [FF_STALLED] = 3,
                               [FF_BROKE_DOWN] = 4};
    return rank[outcome];
}

static void merge_channel(ff_cg_result *item, const ff_cg_result *channel) {
    ff_solve_report *all = &item->report;
    const ff_solve_report *one = &channel->report;
    const double g_norm = hypot(item->g_norm, channel->g_norm);
    if (severity(one->outcome) > severity(all->outcome)) all->outcome = one->outcome;
    all->iterations = (int32_t)ff_max(all->iterations, one->iterations);
    if (g_norm != 0)
        all->residual = hypot(all->residual * (item->g_norm / g_norm),
                              one->residual * (channel->g_norm / g_norm));
    item->g_norm = g_norm;
}

/* Sets every channel of item i to NaN. It overwrites `scratch`, which has one channel. */
static ff_status fill_with_nan(const ff_call *call, const ff_field *x, int64_t i,
                               const ff_field *scratch) {
    const ff_field nans = ff_field_item(scratch, 0), item = ff_field_item(x, i),
                   repeated = ff_field_slice(&nans, 0, ff_field_channels(x));
    FF_TRY(ff_field_scale(call, &nans, NAN));
    return ff_field_store(call, &item, &repeated);
}

static ff_status solve_part(ff_solve_plan *plan, const ff_solve_arguments *arguments,
                            const ff_field *part, ff_cg_result *results) {
    const int64_t systems = systems_per_part(arguments), items = part[FF_SOLVE_X].shape[0];
    if (systems == 1) {
        const ff_problem problem = problem_of(arguments, part, 0);
        return ff_solve_run(plan, &problem, results);
    }
    memset(results, 0, (size_t)items * sizeof *results);
    for (int64_t c = 0; c < systems; c++) {
        const ff_problem problem = problem_of(arguments, part, c);
        ff_cg_result channel[FF_MAX_ITEMS];
        FF_TRY(ff_solve_run(plan, &problem, channel));
        for (int64_t i = 0; i < items; i++) merge_channel(&results[i], &channel[i]);
    }
    for (int64_t i = 0; i < items; i++)
        if (results[i].report.outcome == FF_BROKE_DOWN)
            FF_TRY(fill_with_nan(plan->call, &part[FF_SOLVE_X], i, &plan->cg.x));
    return FF_OK;
}

static void report_empty(ff_solve_report *reports, const ff_array *x, int ndim) {
    int64_t items = 1;
    for (int back = ndim + 2; back <= x->rank; back++) items *= ff_size(x, back);
    memset(reports, 0, (size_t)items * sizeof *reports);
}

ff_status ff_solve_batch(const ff_call *call, const ff_solve_arguments *arguments,
                         ff_solve_report *reports) {
    const ff_array *x = &arguments->array[FF_SOLVE_X];
    const int ndim = arguments->reg.ndim;
    if (x->count == 0) {
        if (reports) report_empty(reports, x, ndim);
        return FF_OK;
    }
    int64_t item_bytes = x->bits / 8;
    for (int back = 1; back <= ndim + 1; back++) item_bytes *= ff_size(x, back);
    FF_SCOPED(ff_batch_release) ff_batch batch = {0};
    FF_TRY(ff_batch_open(&batch, call, arguments->array, FF_SOLVE_ARRAYS, ndim,
                         ff_min(call->backend->cached_bytes / item_bytes, FF_MAX_ITEMS)));

    FF_SCOPED(ff_solve_plan_release)
    ff_solve_plan plan = {.call = call, .cg.solver = &arguments->solver};
    FF_TRY(reserve_part(&plan, arguments, &batch, 0));
    if (batch.items.size % batch.max_items != 0) /* the last part is smaller */
        FF_TRY(reserve_part(&plan, arguments, &batch, batch.parts - 1));

    for (int64_t number = 0; number < batch.parts; number++) {
        ff_field part[FF_SOLVE_ARRAYS];
        ff_cg_result results[FF_MAX_ITEMS];
        const int64_t first = ff_batch_part(&batch, number, part);
        FF_TRY(solve_part(&plan, arguments, part, results));
        for (int64_t i = 0; reports && i < part[FF_SOLVE_X].shape[0]; i++)
            reports[first + i] = results[i].report;
    }
    return FF_OK;
}

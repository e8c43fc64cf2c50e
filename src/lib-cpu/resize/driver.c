/* resize: runs a job's units of work on the context's threads. */
#include "lib-cpu/runtime/threads.h"
#include "lib/core/indices.h"
#include "plan.h"

/* Few, as each range starts with an empty cache of rows. */
#define RANGES_PER_THREAD 4

static void run_units(const void *state, void *scratch, int64_t begin, int64_t end) {
    const ff_resize_job *job = state;
    const ff_cpu_resize_plan *plan = job->tables->at;
    ff_resize_pass *pass = plan->method == FF_COPY ? ff_resize_copy : plan->leaf->resample;
    pass(job, plan, scratch, begin, end);
}

static ff_team team_of(const ff_cpu_resize_plan *plan) {
    return (ff_team){(int)plan->threads, (int64_t)plan->scratch_bytes};
}

static ff_status reserve_job(ff_context *ctx, const ff_resize_job *job) {
    FF_TRY(ff_cpu_resize_make_plan(ctx, job));
    return ff_team_reserve(ctx, team_of(job->tables->at), 0);
}

static ff_status run_job(ff_context *ctx, const ff_resize_job *job) {
    ff_cpu_resize_plan *plan = job->tables->at;
    ff_resize_update_shifts(plan, job);
    ff_team_run(ctx, team_of(plan), plan->units, RANGES_PER_THREAD, run_units, job);
    return FF_OK;
}

const ff_resize_driver ff_cpu_resize = {.reserve = reserve_job, .run = run_job};

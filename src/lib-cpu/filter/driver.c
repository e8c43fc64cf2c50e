/* filter: runs a job's sweeps on the context's threads. */
#include "lib-cpu/runtime/isa.h"
#include "plan.h"

FF_CPU_TABLES(filter, FF_FILTER_VARIANTS);

static int64_t scalar_units(const ff_filter_job *job) {
    return job->loop[0].size * job->loop[1].size * job->axis[0].n;
}

static ff_team scalar_team(const ff_context *ctx, const ff_filter_job *job) {
    const int64_t plane = job->axis[1].n * job->axis[2].n;
    const int threads = ff_threads_for(ctx, 8 * (double)(scalar_units(job) * plane));
    const int64_t bytes = (plane + job->axis[2].n) * (job->real_bits / 8);
    return (ff_team){(int)ff_min(threads, scalar_units(job)), bytes};
}

static ff_status reserve_job(ff_context *ctx, const ff_filter_job *job) {
    if (ff_isa_slot() == 0) return ff_team_reserve(ctx, scalar_team(ctx, job), 0);
    ff_filter_sweep sweeps[FF_FILTER_SWEEPS];
    const int count = ff_plan_sweeps(sweeps, ctx, job);
    for (int s = 0; s < count; s++) FF_TRY(ff_team_reserve(ctx, sweeps[s].team, 0));
    return FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_filter_job *job) {
    ff_team_task *leaf = ff_filter_tables[ff_isa_slot()][job->real_bits == 64]->run;
    if (ff_isa_slot() == 0) {
        ff_team_run(ctx, scalar_team(ctx, job), scalar_units(job), 4, leaf, job);
        return FF_OK;
    }
    ff_filter_sweep sweeps[FF_FILTER_SWEEPS];
    const int count = ff_plan_sweeps(sweeps, ctx, job);
    for (const ff_filter_sweep *s = sweeps; s < sweeps + count; s++)
        ff_team_run(ctx, s->team, s->units, s->ranges_per_thread, leaf, s);
    return FF_OK;
}

const ff_filter_driver ff_cpu_filter = {.reserve = reserve_job, .run = run_job};

/* filter: runs a job on the context's threads. */
#include "plan.h"

extern const ff_filter_table ff_filter_f32_i64_scalar, ff_filter_f64_i64_scalar;

static int64_t planes_of(const ff_filter_job *job) {
    return job->loop[0].size * job->loop[1].size * job->axis[0].n;
}

static ff_team team_of(const ff_context *ctx, const ff_filter_job *job) {
    const int64_t plane = job->axis[1].n * job->axis[2].n;
    const int threads = ff_threads_for(ctx, 8 * (double)(planes_of(job) * plane));
    const int64_t bytes = (plane + job->axis[2].n) * (job->real_bits / 8);
    return (ff_team){(int)ff_min(threads, planes_of(job)),
                     ff_ceil_div(bytes, FF_CACHE_LINE) * FF_CACHE_LINE};
}

static ff_status reserve_job(ff_context *ctx, const ff_filter_job *job) {
    return ff_team_reserve(ctx, team_of(ctx, job), 0);
}

static ff_status run_job(ff_context *ctx, const ff_filter_job *job) {
    const ff_filter_table *table =
        job->real_bits == 64 ? &ff_filter_f64_i64_scalar : &ff_filter_f32_i64_scalar;
    ff_team_run(ctx, team_of(ctx, job), planes_of(job), 4, table->run, job);
    return FF_OK;
}

const ff_filter_driver ff_cpu_filter = {.reserve = reserve_job, .run = run_job};

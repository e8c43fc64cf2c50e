/* Distance transforms on the CPU: divides the lines of a pass among the threads. */
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

enum { RANGES_PER_THREAD = 16 };

FF_CPU_TABLES(distance, FF_DISTANCE_VARIANTS);

typedef struct {
    const ff_distance_job *job;
    const ff_distance_table *table;
    ff_team team;
    int64_t count;
} plan;

static plan plan_of(const ff_context *ctx, const ff_distance_job *job) {
    const bool suits_bands = !job->nearest.data && job->count[2] >= FF_MIN_BAND_LINES &&
                             job->length <= FF_MAX_BAND_LENGTH;
    plan p = {.job = job,
              .table = ff_distance_tables[suits_bands ? ff_isa_slot() : 0][job->real_bits == 64]};
    const int64_t band_lines =
        p.table->takes_bands ? 8 * FF_DISTANCE_BAND_BYTES / job->real_bits : 1;
    const int64_t sample_bytes =
        FF_ENVELOPE_DOUBLES * (int64_t)sizeof(double) +
        (p.table->takes_bands ? FF_DISTANCE_BANDS * FF_DISTANCE_BAND_BYTES : 0);
    p.count = job->count[0] * job->count[1] * ff_ceil_div(job->count[2], band_lines);
    p.team.threads = (int)ff_min(
        ff_threads_for(ctx, 8 * (double)(ff_distance_lines(job) * job->length)), p.count);
    p.team.scratch_bytes = (job->length + 2 * (int64_t)FF_DISTANCE_MARGIN) * sample_bytes;
    return p;
}

static void transform(const void *state, void *scratch, int64_t begin, int64_t end) {
    const plan *p = state;
    for (int64_t number = begin; number < end; number++) p->table->leaf(p->job, number, scratch);
}

static ff_status reserve_job(ff_context *ctx, const ff_distance_job *job) {
    return ff_team_reserve(ctx, plan_of(ctx, job).team, 0);
}

static ff_status run_job(ff_context *ctx, const ff_distance_job *job) {
    const plan p = plan_of(ctx, job);
    ff_team_run(ctx, p.team, p.count, RANGES_PER_THREAD, transform, &p);
    return FF_OK;
}

const ff_distance_driver ff_cpu_distance = {.reserve = reserve_job, .run = run_job};

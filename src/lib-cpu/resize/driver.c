/* resize: runs a job's parts on the context's threads. */
#include "leaf.h"
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "lib/core/indices.h"

/* Few, as each range starts with an empty cache of rows. */
#define RANGES_PER_THREAD 4

FF_CPU_TABLES(resize, FF_RESIZE_VARIANTS);

typedef struct {
    const ff_resize_job *job;
    const ff_cpu_resize_plan *plan;
    ff_resize_leaf *leaf;
} units;

static void run_units(const void *state, void *scratch, int64_t begin, int64_t end) {
    const units *p = state;
    p->leaf(p->job, p->plan, scratch, begin, end);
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
    const ff_resize_table *table =
        ff_resize_tables[plan->isa_slot][ff_variant_slot(job->real_bits, job->fits_32_bits)];
    units p = {job, plan, table->leaves[ff_resize_slot(job)]};
    if (plan->method == FF_COPY) p.leaf = ff_resize_copy;
    ff_team_run(ctx, team_of(plan), plan->units, RANGES_PER_THREAD, run_units, &p);
    return FF_OK;
}

const ff_resize_driver ff_cpu_resize = {.reserve = reserve_job, .run = run_job};

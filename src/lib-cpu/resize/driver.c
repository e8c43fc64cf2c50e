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
    const ff_resize_route *route;
    ff_resize_leaf *leaf;
} parts;

static void run_parts(const void *state, void *share, int64_t begin, int64_t end) {
    const parts *p = state;
    p->leaf(p->job, p->route, share, begin, end);
}

static ff_team team_of(const ff_resize_route *route) {
    return (ff_team){(int)route->threads, (int64_t)route->scratch_bytes};
}

static ff_status reserve_job(ff_context *ctx, const ff_resize_job *job) {
    FF_TRY(ff_resize_find_route(ctx, job));
    return ff_team_reserve(ctx, team_of(job->tables->at), 0);
}

static ff_status run_job(ff_context *ctx, const ff_resize_job *job) {
    ff_resize_route *route = job->tables->at;
    ff_resize_follow_shifts(route, job);
    const ff_resize_table *table =
        ff_resize_tables[route->isa_slot][ff_variant_slot(job->real_bits, job->fits_32_bits)];
    parts p = {job, route, table->leaves[ff_resize_slot(job)]};
    if (route->method == FF_BY_COPYING) p.leaf = ff_resize_copy;
    ff_team_run(ctx, team_of(route), route->parts, RANGES_PER_THREAD, run_parts, &p);
    return FF_OK;
}

const ff_resize_driver ff_cpu_resize = {.reserve = reserve_job, .run = run_job};

/* resize: runs a job's parts on the context's threads. */
#include <stdatomic.h>

#include "backend.h"
#include "isa.h"
#include "lib/indices.h"
#include "resize_leaf.h"
#include "threads.h"

#define CACHE_LINE 64

/* Few, as each range starts with an empty cache of rows. */
#define RANGES_PER_THREAD 4

FF_CPU_TABLES(resize, FF_RESIZE_VARIANTS);

typedef struct {
    const ff_resize_job *job;
    const ff_resize_route *route;
    ff_resize_leaf *leaf;
    char *scratch;
    int64_t ranges;
    atomic_int next_range;
} team;

/* A worker owns one share of the scratch, and takes ranges until none is left. */
static void work(void *state, int64_t worker, int64_t end) {
    (void)end;
    team *t = state;
    char *scratch = t->scratch ? t->scratch + worker * t->route->scratch_bytes : NULL;
    const int64_t parts = t->route->parts;
    for (int64_t r; (r = atomic_fetch_add(&t->next_range, 1)) < t->ranges;)
        t->leaf(t->job, t->route, scratch, r * parts / t->ranges, (r + 1) * parts / t->ranges);
}

ff_status ff_cpu_reserve_resize(ff_context *ctx, const ff_resize_job *job) {
    FF_TRY(ff_resize_find_route(ctx, job));
    const ff_resize_route *route = job->tables->at;
    if (route->scratch_bytes == 0) return FF_OK;
    return ff_host_reserve(ctx, route->threads * route->scratch_bytes + CACHE_LINE);
}

ff_status ff_cpu_resize(ff_context *ctx, const ff_resize_job *job) {
    ff_resize_route *route = job->tables->at;
    ff_resize_follow_shifts(route, job);
    const ff_resize_table *table =
        ff_resize_tables[route->isa_slot][ff_variant_slot(job->real_bits, job->fits_32_bits)];
    team t = {.job = job, .route = route, .leaf = table->leaves[ff_resize_slot(job)], .ranges = 1};
    if (route->method == FF_BY_COPYING) t.leaf = ff_resize_copy;
    if (route->scratch_bytes > 0)
        t.scratch = (char *)ctx->host_workspace + -(uintptr_t)ctx->host_workspace % CACHE_LINE;
    if (route->threads > 1) t.ranges = ff_min(route->parts, route->threads * RANGES_PER_THREAD);
    ff_parallel_for(route->threads, route->threads, work, &t);
    return FF_OK;
}

#include "threads.h"

#include <omp.h>
#include <stdatomic.h>

#include "fork.h"
#include "kernels/common/base.h"

/* About 20 microseconds of work, well above the cost of waking a thread. */
#define WORK_PER_THREAD 131072.0

/* Enough ranges to even out their cost, and few enough that each streams through memory. */
#define RANGES_PER_THREAD 16

int ff_context_get_threads(const ff_context *ctx) {
    if (ff_is_forked_child()) return 1;
    return ctx && ctx->threads ? ctx->threads : (int)ff_min(omp_get_max_threads(), FF_MAX_THREADS);
}

int ff_threads_for(const ff_context *ctx, double work) {
    if (work < 2 * WORK_PER_THREAD) return 1;
    return (int)fmin(ff_context_get_threads(ctx), work / WORK_PER_THREAD);
}

void ff_parallel_for(int threads, int64_t count, ff_task *run, void *state) {
    if (threads == 1 || count == 1) {
        run(state, 0, count);
        return;
    }
    const int64_t ranges = ff_min(count, (int64_t)threads * RANGES_PER_THREAD);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int64_t r = 0; r < ranges; r++) run(state, r * count / ranges, (r + 1) * count / ranges);
}

void ff_parallel_for_with_affinity(int threads, int64_t count, ff_task *run, void *state) {
    if (threads == 1 || count == 1) {
        run(state, 0, count);
        return;
    }
    const int ranges = (int)ff_min(count, (int64_t)threads * RANGES_PER_THREAD);
    atomic_int next[FF_MAX_THREADS];
    for (int t = 0; t < threads; t++) atomic_init(&next[t], t * ranges / threads);
#pragma omp parallel num_threads(threads)
    for (int turn = 0; turn < threads; turn++) {
        const int owner = (omp_get_thread_num() + turn) % threads;
        const int end = (owner + 1) * ranges / threads;
        for (int r; next[owner] < end && (r = atomic_fetch_add(&next[owner], 1)) < end;)
            run(state, r * count / ranges, (r + 1) * count / ranges);
    }
}

ff_status ff_team_reserve(ff_context *ctx, ff_team team, int64_t common_bytes) {
    const int64_t bytes = team.threads * team.scratch_bytes + common_bytes;
    return bytes > 0 ? ff_host_reserve(ctx, bytes + FF_CACHE_LINE) : FF_OK;
}

void *ff_team_scratch(const ff_context *ctx, ff_team team, int64_t number) {
    char *memory = ctx->host_workspace;
    return memory ? memory + -(uintptr_t)memory % FF_CACHE_LINE + number * team.scratch_bytes
                  : NULL;
}

typedef struct {
    const ff_context *ctx;
    ff_team team;
    ff_team_task *run;
    const void *state;
    int64_t count, ranges;
    atomic_int next_range;
} team_work;

static void run_ranges(void *state, int64_t worker, int64_t end) {
    (void)end;
    team_work *w = state;
    void *scratch = ff_team_scratch(w->ctx, w->team, worker);
    for (int64_t r; (r = atomic_fetch_add(&w->next_range, 1)) < w->ranges;)
        w->run(w->state, scratch, r * w->count / w->ranges, (r + 1) * w->count / w->ranges);
}

void ff_team_run(const ff_context *ctx, ff_team team, int64_t count, int ranges_per_thread,
                 ff_team_task *run, const void *state) {
    team_work work = {ctx, team, run, state, count, 1, 0};
    if (team.threads > 1) work.ranges = ff_min(count, team.threads * ranges_per_thread);
    ff_parallel_for(team.threads, work.ranges > 1 ? team.threads : 1, run_ranges, &work);
}

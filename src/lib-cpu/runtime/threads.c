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

typedef void range_task(const void *state, int thread, int64_t begin, int64_t end);

/* Each thread starts on its own ranges, and only then helps the others. Successive passes over an
 * array then find it in their own core's cache. */
static void share_ranges(int threads, int64_t count, int ranges_per_thread, range_task *run,
                         const void *state) {
    if (threads == 1 || count <= 1) {
        run(state, 0, 0, count);
        return;
    }
    const int ranges = (int)ff_min(count, (int64_t)threads * ranges_per_thread);
    atomic_int next[FF_MAX_THREADS];
    for (int t = 0; t < threads; t++) atomic_init(&next[t], t * ranges / threads);
#pragma omp parallel num_threads(threads)
    for (int turn = 0; turn < threads; turn++) {
        const int thread = omp_get_thread_num(), owner = (thread + turn) % threads;
        const int end = (owner + 1) * ranges / threads;
        for (int r; next[owner] < end && (r = atomic_fetch_add(&next[owner], 1)) < end;)
            run(state, thread, r * count / ranges, (r + 1) * count / ranges);
    }
}

typedef struct {
    ff_task *run;
    void *state;
} plain_work;

static void run_plain(const void *state, int thread, int64_t begin, int64_t end) {
    (void)thread;
    const plain_work *w = state;
    w->run(w->state, begin, end);
}

void ff_parallel_for(int threads, int64_t count, ff_task *run, void *state) {
    share_ranges(threads, count, RANGES_PER_THREAD, run_plain, &(plain_work){run, state});
}

static int64_t scratch_pitch(ff_team team) {
    return ff_ceil_div(team.scratch_bytes, FF_CACHE_LINE) * FF_CACHE_LINE;
}

ff_status ff_team_reserve(ff_context *ctx, ff_team team, int64_t common_bytes) {
    const int64_t bytes = team.threads * scratch_pitch(team) + common_bytes;
    return bytes > 0 ? ff_host_reserve(ctx, bytes + FF_CACHE_LINE) : FF_OK;
}

void *ff_team_scratch(const ff_context *ctx, ff_team team, int64_t number) {
    char *memory = ctx->host_workspace;
    return memory ? memory + -(uintptr_t)memory % FF_CACHE_LINE + number * scratch_pitch(team)
                  : NULL;
}

typedef struct {
    const ff_context *ctx;
    ff_team team;
    ff_team_task *run;
    const void *state;
} team_work;

static void run_with_scratch(const void *state, int thread, int64_t begin, int64_t end) {
    const team_work *w = state;
    w->run(w->state, ff_team_scratch(w->ctx, w->team, thread), begin, end);
}

void ff_team_run(const ff_context *ctx, ff_team team, int64_t count, int ranges_per_thread,
                 ff_team_task *run, const void *state) {
    share_ranges(team.threads, count, ranges_per_thread, run_with_scratch,
                 &(team_work){ctx, team, run, state});
}

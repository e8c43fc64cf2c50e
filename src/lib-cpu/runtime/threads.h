/* The one place where the library runs on several threads. */
#ifndef FF_CPU_RUNTIME_THREADS_H
#define FF_CPU_RUNTIME_THREADS_H

#include "lib/core/context.h"

/* The number of threads to use for about this many multiply-adds. */
int ff_threads_for(const ff_context *ctx, double work);

/* Calls run(state, begin, end) on ranges that cover [0, count), in any order and on any thread. */
typedef void ff_task(void *state, int64_t begin, int64_t end);
void ff_parallel_for(int threads, int64_t count, ff_task *run, void *state);

/* Threads that each have their own scratch in the context's workspace, aligned to a cache line. */
enum { FF_CACHE_LINE = 64 };

typedef struct {
    int threads;
    int64_t scratch_bytes; /* for each thread; it may be 0 */
} ff_team;

/* `common_bytes` are shared by all threads, and are at ff_team_scratch number `threads`. */
ff_status ff_team_reserve(ff_context *ctx, ff_team team, int64_t common_bytes);
void *ff_team_scratch(const ff_context *ctx, ff_team team, int64_t number);

/* Like ff_parallel_for, with about this many ranges a thread. */
typedef void ff_team_task(const void *state, void *scratch, int64_t begin, int64_t end);
void ff_team_run(const ff_context *ctx, ff_team team, int64_t count, int ranges_per_thread,
                 ff_team_task *run, const void *state);

#endif

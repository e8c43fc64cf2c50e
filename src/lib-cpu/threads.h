/* The one place where the library runs on several threads. */
#ifndef FF_CPU_THREADS_H
#define FF_CPU_THREADS_H

#include "lib/context.h"

/* How many threads are worth waking for work of about this many multiply-adds. */
int ff_threads_for(const ff_context *ctx, double work);

/* Calls run(state, begin, end) on ranges that cover [0, count), in any order and on any thread. */
typedef void ff_task(void *state, int64_t begin, int64_t end);
void ff_parallel_for(int threads, int64_t count, ff_task *run, void *state);

#endif

/* Distances to a curve on the CPU: the threads fill the table, and then query the points. */
#include "kernels/curve/closest.h"
#include "lib-cpu/runtime/threads.h"

static void fill_blocks(void *job, int64_t begin, int64_t end) {
    for (int64_t number = begin; number < end; number++) ff_curve_fill_block(job, number);
}

static void query_points(void *job, int64_t begin, int64_t end) {
    for (int64_t number = begin; number < end; number++) ff_curve_point(job, number);
}

static ff_status run_job(ff_context *ctx, const ff_curve_job *job) {
    const int64_t count = ff_point_count(&job->points);
    ff_parallel_for(ff_threads_for(ctx, 300 * (double)job->entries), ff_curve_blocks(job),
                    fill_blocks, (void *)job);
    ff_parallel_for(ff_threads_for(ctx, (double)count * (double)(2000 + job->entries)), count,
                    query_points, (void *)job);
    return FF_OK;
}

const ff_curve_driver ff_cpu_curve = {.run = run_job};

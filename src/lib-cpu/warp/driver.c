/* warp on the CPU: divides the rows of a point job among the threads. */
#include <pthread.h>

#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

/* Longer rows are cut up, so that a list of points is shared too. */
enum { SEGMENT = 1024 };

FF_CPU_TABLES(warp, FF_WARP_VARIANTS);

typedef struct {
    const ff_point_job *job;
    ff_chain_report *report;
    pthread_mutex_t lock;
} shared;

static void compute_segments(void *state, int64_t begin, int64_t end) {
    shared *s = state;
    const int64_t *size = s->job->size, per_row = ff_ceil_div(size[2], SEGMENT);
    ff_warp_leaf *leaf = ff_warp_tables[ff_isa_slot()][0]->leaves[s->job->operation];
    ff_chain_report part = {0};
    for (int64_t number = begin; number < end; number++) {
        const int64_t row = number / per_row;
        const int64_t at[3] = {row / size[1], row % size[1], number % per_row * SEGMENT};
        leaf(s->job, at, ff_min(at[2] + SEGMENT, size[2]), &part);
    }
    if (!s->report) return;
    (void)pthread_mutex_lock(&s->lock);
    ff_merge_chain_reports(s->report, &part);
    (void)pthread_mutex_unlock(&s->lock);
}

static ff_status run_points(ff_context *ctx, const ff_point_job *job, ff_chain_report *report) {
    shared s = {job, report, PTHREAD_MUTEX_INITIALIZER};
    const int64_t rows = job->size[0] * job->size[1];
    const double work = (job->operation == FF_POINTS_MAP ? 8 : 400) * (double)(rows * job->size[2]);
    ff_parallel_for(ff_threads_for(ctx, work), rows * ff_ceil_div(job->size[2], SEGMENT),
                    compute_segments, &s);
    return FF_OK;
}

const ff_warp_driver ff_cpu_warp = {.run_points = run_points,
                                    .run_voxels = ff_cpu_run_voxels,
                                    .find_nonfinite = ff_cpu_find_nonfinite};

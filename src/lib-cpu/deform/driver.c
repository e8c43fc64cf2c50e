/* Displacement field operations on the CPU: divides the runs of a job among the threads. */
#include <pthread.h>

#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

FF_CPU_TABLES(deform, FF_DEFORM_VARIANTS);

typedef struct {
    const ff_deform_job *job;
    int64_t runs_per_row;
    ff_invert_report *report;
    pthread_mutex_t lock;
} plan;

static void compute_runs(void *state, int64_t begin, int64_t end) {
    plan *p = state;
    const ff_deform_job job = *p->job;
    ff_deform_leaf *leaf =
        ff_deform_tables[ff_isa_slot()][ff_variant_slot(job.real_bits, job.fits_32_bits)]
            ->leaves[ff_deform_slot(&job)];
    ff_invert_report part = {0};
    for (int64_t number = begin; number < end; number++) {
        const int64_t row = number / p->runs_per_row, plane = row / job.axis[1].size;
        const int64_t first = number % p->runs_per_row * FF_DEFORM_RUN;
        const ff_deform_run run = {plane / job.axis[0].size,
                                   {plane % job.axis[0].size, row % job.axis[1].size, first},
                                   ff_min(FF_DEFORM_RUN, job.axis[2].size - first)};
        leaf(&job, &run, &part);
    }
    if (!p->report) return;
    (void)pthread_mutex_lock(&p->lock);
    ff_merge_reports(p->report, &part);
    (void)pthread_mutex_unlock(&p->lock);
}

static ff_status run_job(ff_context *ctx, const ff_deform_job *job, ff_invert_report *report) {
    plan p = {job, ff_ceil_div(job->axis[2].size, FF_DEFORM_RUN), report,
              PTHREAD_MUTEX_INITIALIZER};
    const int64_t rows = job->items * job->axis[0].size * job->axis[1].size;
    ff_parallel_for(ff_threads_for(ctx, 32 * (double)(rows * job->axis[2].size)),
                    rows * p.runs_per_row, compute_runs, &p);
    return FF_OK;
}

const ff_deform_driver ff_cpu_deform = {.run = run_job};

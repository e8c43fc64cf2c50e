/* resize: runs a job's parts on the context's threads. */
#include "backend.h"
#include "isa.h"
#include "resize_leaf.h"
#include "threads.h"

FF_CPU_DECLARE_ISA(resize, FF_RESIZE_VARIANTS, scalar)
static const ff_resize_table *const tables[][4] = {
    FF_CPU_LIST_ISA(resize, FF_RESIZE_VARIANTS, scalar)};

static void run_parts(void *state, int64_t begin, int64_t end) {
    const ff_resize_job *job = state;
    tables[0][ff_variant_slot(job->real_bits, job->fits_32_bits)]->leaves[ff_resize_slot(job)](
        job, NULL, begin, end);
}

ff_status ff_cpu_reserve_resize(ff_context *ctx, const ff_resize_job *job) {
    (void)ctx;
    (void)job;
    return FF_OK;
}

ff_status ff_cpu_resize(ff_context *ctx, const ff_resize_job *job) {
    int64_t count = job->loop[0].size * job->loop[1].size;
    for (int d = 0; d < FF_MAX_DIM; d++) count *= ff_resize_out_size(job, d);
    ff_parallel_for(ff_threads_for(ctx, 64 * (double)count), count, run_parts, (void *)job);
    return FF_OK;
}

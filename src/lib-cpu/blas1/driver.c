/* Level-1 BLAS: runs a job on the context's threads. */
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

FF_CPU_TABLES(blas1, FF_BLAS1_VARIANTS);

static int64_t blocks_per_item(const ff_axpby_job *job) {
    return ff_ceil_div(job->length, FF_AXPBY_BLOCK);
}

static ff_status reserve_job(ff_context *ctx, const ff_axpby_job *job) {
    return ff_host_reserve(ctx, (size_t)(job->items * blocks_per_item(job)) * sizeof(ff_dots));
}

typedef struct {
    const ff_axpby_job *job;
    ff_dots *partials; /* one for each block */
} axpby_task;

static void axpby_blocks(void *state, int64_t begin, int64_t end) {
    const axpby_task *task = state;
    const ff_axpby_job *job = task->job;
    const int64_t blocks = blocks_per_item(job);
    const ff_blas1_table *table = ff_blas1_tables[ff_isa_slot()][job->real_bits == 64],
                         *scalar = ff_blas1_tables[0][job->real_bits == 64];
    for (int64_t block = begin; block < end; block++) {
        const int64_t item = block / blocks, first = block % blocks * FF_AXPBY_BLOCK;
        const int64_t last = ff_min(first + FF_AXPBY_BLOCK, job->length),
                      tail_start = last - last % table->lanes;
        const ff_dots body = table->axpby(job, item, first, tail_start);
        const ff_dots tail = scalar->axpby(job, item, tail_start, last);
        if (!job->dots) continue;
        task->partials[block] = body;
        ff_dots_merge(&task->partials[block], &tail, job->dots);
    }
}

static ff_status run_axpby(ff_context *ctx, const ff_axpby_job *job, ff_dots *dots) {
    axpby_task task = {job, ctx->host_workspace};
    ff_parallel_for(ff_threads_for(ctx, 2 * (double)(job->items * job->length)),
                    job->items * blocks_per_item(job), axpby_blocks, &task);
    ff_dots_reduce(job, dots, task.partials, blocks_per_item(job));
    return FF_OK;
}

/* Voxels are numbered through all the items. */
static void copy_voxels(void *state, int64_t begin, int64_t end) {
    const ff_copy_job *job = state;
    const ff_blas1_table *table = ff_blas1_tables[ff_isa_slot()][job->real_bits == 64];
    while (begin < end) {
        const int64_t row = begin / job->size[2], plane = row / job->size[1];
        const int64_t at[3] = {plane % job->size[0], row % job->size[1], begin % job->size[2]};
        const int64_t count = ff_min(end - begin, job->size[2] - at[2]);
        table->copy(job, plane / job->size[0], at, count);
        begin += count;
    }
}

static ff_status run_copy(ff_context *ctx, const ff_copy_job *job) {
    const int64_t voxels = job->items * job->size[0] * job->size[1] * job->size[2];
    ff_parallel_for(ff_threads_for(ctx, (double)(voxels * job->planar.channels)), voxels,
                    copy_voxels, (void *)job);
    return FF_OK;
}

const ff_blas1_driver ff_cpu_blas1 = {.reserve = reserve_job, .axpby = run_axpby, .copy = run_copy};

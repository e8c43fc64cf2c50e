/* Vector arithmetic, in blocks of a fixed size, so that sums do not depend on the threads. */
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

enum { BLOCK = 1 << 14 };

FF_CPU_TABLES(blas1, FF_BLAS1_VARIANTS);

typedef struct {
    const ff_axpby_job *job;
    int64_t blocks; /* of an item */
    ff_dots *parts;
} plan;

static void run_blocks(void *state, int64_t begin, int64_t end) {
    const plan *p = state;
    const int variant = p->job->real_bits == 64;
    const ff_blas1_table *table = ff_blas1_tables[ff_isa_slot()][variant];
    for (int64_t number = begin; number < end; number++) {
        const int64_t item = number / p->blocks, first = number % p->blocks * BLOCK;
        const int64_t last = ff_min(first + BLOCK, p->job->length),
                      whole = last - last % table->lanes;
        const ff_dots most = table->leaf(p->job, item, first, whole);
        const ff_dots rest = ff_blas1_tables[0][variant]->leaf(p->job, item, whole, last);
        if (!p->job->dots) continue;
        p->parts[number] = most;
        ff_dots_merge(&p->parts[number], &rest, p->job->dots);
    }
}

static ff_status run_job(ff_context *ctx, const ff_axpby_job *job, ff_dots *dots) {
    plan p = {job, ff_ceil_div(job->length, BLOCK), NULL};
    if (job->dots) FF_TRY(ff_host_reserve(ctx, (size_t)(job->items * p.blocks) * sizeof(ff_dots)));
    p.parts = ctx->host_workspace;
    ff_parallel_for(ff_threads_for(ctx, 2 * (double)(job->items * job->length)),
                    job->items * p.blocks, run_blocks, &p);
    ff_dots_reduce(job, dots, p.parts, p.blocks);
    return FF_OK;
}

const ff_blas1_driver ff_cpu_blas1 = {.run = run_job};

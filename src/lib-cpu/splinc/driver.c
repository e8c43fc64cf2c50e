/* splinc: runs a job's lines on the context's threads. */
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

/* Threads take whole multiples of this, which fills the widest vectors and whole cache lines. */
#define LINES_PER_UNIT 32

FF_CPU_TABLES(splinc, FF_SPLINC_VARIANTS);

typedef struct {
    const ff_splinc_job *job;
    const ff_splinc_leaf *leaf;
    int64_t lines, unit;
} units;

static void filter_units(void *state, int64_t begin, int64_t end) {
    const units *u = state;
    u->leaf->filter(u->job, u->leaf->by_radius[u->job->order / 2], begin * u->unit,
                    ff_min(end * u->unit, u->lines));
}

static ff_status run_job(ff_context *ctx, const ff_splinc_job *job) {
    const ff_splinc_table *table =
        ff_splinc_tables[ff_isa_slot()][ff_variant_slot(job->real_bits, job->fits_32_bits)];
    units u = {job, &table->leaves[ff_splinc_slot(job)],
               job->lines[0] * job->lines[1] * job->lines[2], LINES_PER_UNIT};
    const int threads = ff_threads_for(ctx, (double)(u.lines * job->length) * (job->order + 1));
    /* Where there are enough slices of adjacent lines, each thread takes whole ones. */
    if (job->out_stride[2] == 1 && u.lines / job->lines[2] >= 8 * (int64_t)threads)
        u.unit = job->lines[2] * ff_ceil_div(LINES_PER_UNIT, job->lines[2]);
    ff_parallel_for(threads, ff_ceil_div(u.lines, u.unit), filter_units, &u);
    return FF_OK;
}

const ff_splinc_driver ff_cpu_splinc = {.run = run_job};

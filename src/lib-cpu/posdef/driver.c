/* posdef: cuts a job into runs of voxels, for the context's threads. */
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

enum {
    SCRATCH_BYTES = 12 << 10,    /* of a run, to stay in the first-level cache */
    MAX_SIMD_SCRATCH = 16 << 10, /* elements a voxel; a job that needs more takes the scalar leaf */
    RANGES_PER_THREAD = 16
};

FF_CPU_TABLES(posdef, FF_POSDEF_VARIANTS);

typedef struct {
    const ff_posdef_job *job;
    const ff_posdef_table *table;
    ff_team team;
    int64_t width, runs_per_row, runs;
} run_plan;

static run_plan plan_of(const ff_context *ctx, const ff_posdef_job *job) {
    const int64_t elements = ff_sym_scratch_size(job->channels, ff_posdef_is_packed(job));
    const int64_t bytes = job->real_bits / 8, line = FF_CACHE_LINE / bytes;
    const bool is_scalar = elements > MAX_SIMD_SCRATCH;
    run_plan p = {.job = job,
                  .table = ff_posdef_tables[is_scalar ? 0 : ff_isa_slot()]
                                           [ff_variant_slot(job->real_bits, job->fits_32_bits)],
                  .width =
                      is_scalar ? 1 : line * ff_max(SCRATCH_BYTES / FF_CACHE_LINE / elements, 1)};
    p.runs_per_row = ff_ceil_div(job->size[2], p.width);
    p.runs = job->size[0] * job->size[1] * p.runs_per_row;
    const double voxels = (double)(job->size[0] * job->size[1] * job->size[2]);
    p.team.threads = (int)ff_min(ff_threads_for(ctx, voxels * (double)elements / 2), p.runs);
    p.team.scratch_bytes = ff_ceil_div(elements * p.width, line) * FF_CACHE_LINE;
    return p;
}

static void compute_runs(const void *state, void *scratch, int64_t begin, int64_t end) {
    const run_plan *p = state;
    const int64_t *size = p->job->size;
    for (int64_t number = begin; number < end; number++) {
        const int64_t row = number / p->runs_per_row, first = number % p->runs_per_row * p->width;
        const ff_posdef_run run = {
            {row / size[1], row % size[1], first}, ff_min(p->width, size[2] - first), p->width};
        p->table->leaf(p->job, &run, scratch);
    }
}

static ff_status reserve_job(ff_context *ctx, const ff_posdef_job *job) {
    return ff_team_reserve(ctx, plan_of(ctx, job).team, 0);
}

static ff_status run_job(ff_context *ctx, const ff_posdef_job *job) {
    const run_plan p = plan_of(ctx, job);
    ff_team_run(ctx, p.team, p.runs, RANGES_PER_THREAD, compute_runs, &p);
    return FF_OK;
}

const ff_posdef_driver ff_cpu_posdef = {.reserve = reserve_job, .run = run_job};

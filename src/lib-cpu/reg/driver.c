/* Regularisers: runs a job's tiles on the context's threads. */
#include "lib-cpu/runtime/isa.h"
#include "plan.h"

enum { RANGES_PER_THREAD = 16 };

FF_CPU_TABLES(reg, FF_REG_VARIANTS);

/* The tiles first[d] + step * i on each axis, for i below count[d], of every item. */
typedef struct {
    const ff_reg_job *job;
    ff_reg_tile_plan plan;
    const ff_reg_table *table;
    const ff_reg_leaf *leaf;
    int64_t first[3], step, count[3];
    double *energies; /* one for each tile, or NULL */
} tile_set;

static int64_t volume(const int64_t count[3]) {
    return count[0] * count[1] * count[2];
}

static void run_tiles(const void *state, void *scratch, int64_t begin, int64_t end) {
    const tile_set *set = state;
    for (int64_t i = begin; i < end; i++) {
        int64_t number[3], rest = i;
        for (int d = 2; d >= 0; d--) {
            number[d] = set->first[d] + set->step * (rest % set->count[d]);
            rest /= set->count[d];
        }
        const ff_reg_tile tile = ff_reg_tile_at(set->job, &set->plan, rest, number);
        const double energy = set->table->run_tile(set->leaf, set->job, &set->plan, &tile, scratch);
        if (set->energies) set->energies[i] = energy;
    }
}

/* A relaxation colours tiles by their parity on each axis. Two tiles of one colour are a whole tile
 * apart, so they can run in parallel. Any other operation has one colour. */
static void run_colours(const ff_context *ctx, tile_set *set) {
    for (int colour = 0; colour < (set->step == 2 ? 8 : 1); colour++) {
        for (int d = 0; d < 3; d++) {
            set->first[d] = colour >> (2 - d) & 1;
            set->count[d] = ff_ceil_div(set->plan.tiles[d] - set->first[d], set->step);
        }
        const int64_t tiles = set->job->items * volume(set->count);
        if (tiles > 0) ff_team_run(ctx, set->plan.team, tiles, RANGES_PER_THREAD, run_tiles, set);
    }
}

static void add_energies(const ff_reg_job *job, const double *energies, int64_t tiles) {
    for (int64_t item = 0; item < job->items; item++) {
        double sum = 0;
        for (int64_t t = 0; t < tiles; t++) sum += *energies++;
        ff_store_float(job->out.data, job->energy_bits, item * job->out.item_stride, sum, false);
    }
}

static ff_status reserve_job(ff_context *ctx, const ff_reg_job *job) {
    const ff_reg_tile_plan plan = ff_reg_plan_tiles(ctx, job);
    const int64_t energies = job->operation == FF_REG_ENERGY ? job->items * volume(plan.tiles) : 0;
    return ff_team_reserve(ctx, plan.team, energies * (int64_t)sizeof(double));
}

static ff_status run_job(ff_context *ctx, const ff_reg_job *job) {
    tile_set set = {.job = job,
                    .plan = ff_reg_plan_tiles(ctx, job),
                    .step = job->operation == FF_REG_RELAX ? 2 : 1};
    set.table = ff_reg_tables[set.plan.is_scalar ? 0 : ff_isa_slot()]
                             [ff_variant_slot(job->real_bits, job->fits_32_bits)];
    set.leaf = set.table->leaves[ff_reg_slot(job)];
    if (job->operation == FF_REG_ENERGY)
        set.energies = ff_team_scratch(ctx, set.plan.team, set.plan.team.threads);
    run_colours(ctx, &set);
    if (set.energies) add_energies(job, set.energies, volume(set.plan.tiles));
    return FF_OK;
}

static ff_status add_sparse(ff_context *ctx, const ff_sparse_job *job) {
    (void)ctx;
    for (int i = 0; i < job->count; i++)
        ff_store_float(job->data, job->real_bits, job->offset[i], job->value[i], true);
    return FF_OK;
}

const ff_reg_driver ff_cpu_reg = {.reserve = reserve_job, .run = run_job, .add_sparse = add_sparse};

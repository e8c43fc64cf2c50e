/* Regularisers: chooses a job's kernel and grid, and launches it. */
#include "kernels/posdef/ldl.h"
#include "kernels/reg/stencils.h"
#include "lib-cuda/runtime/block_sum.h"
#include "lib-cuda/runtime/thread_scratch.h"
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

enum { MAX_PARTIAL_SUMS = 2048, MAX_LAYERS = 64, MIN_LAYERS = 4 };

static const ff_reg_leaf *const tables[] = {FF_REG_VARIANTS(FF_LIST_TABLE, ff_reg_leaves)};

static bool uses_ring(const ff_reg_job *job) {
    return job->operation == FF_REG_MATVEC && !job->weight.data && job->ndim > 1 &&
           job->radius > 0 && ff_reg_coupled_channels(job) <= FF_RING_GROUP;
}

/* How many channels a ring interleaves. */
static int choose_group(const ff_reg_job *job) {
    if (ff_abs(job->x.channel_stride) > ff_abs(job->x.stride[2]))
        return (int)ff_reg_coupled_channels(job);
    int group = FF_RING_GROUP;
    while (job->channels % group != 0) group--;
    return group;
}

static ff_grid plan_ring(ff_reg_kernel_plan *plan) {
    const ff_reg_job *job = &plan->job;
    const int rows = ff_ring_rows(job->real_bits);
    plan->group = choose_group(job);
    for (int d = 0; d < 3; d++) plan->has_fractions |= job->axis[d].bound == FF_BOUND_DCT1;
    plan->layers = ff_ceil_div(job->axis[0].size, job->ndim == 3 ? 1 : rows);
    plan->tiles[1] = ff_ceil_div(job->axis[1].size, rows);
    plan->tiles[2] = ff_ceil_div(job->axis[2].size * plan->group, FF_RING_COLUMNS);
    const int elements =
        ff_ring_layers(job->ndim, job->radius) * (rows + 2 * job->radius) * FF_RING_PITCH;
    ff_grid grid = {0, job->items * job->channels / plan->group,
                    (size_t)(elements * job->real_bits / 8)};
    for (plan->depth = MAX_LAYERS;; plan->depth /= 2) {
        plan->tiles[0] = ff_ceil_div(plan->layers, plan->depth);
        grid.columns = plan->tiles[0] * plan->tiles[1] * plan->tiles[2];
        if (grid.columns * grid.rows >= FF_MIN_TILES || plan->depth == MIN_LAYERS) return grid;
    }
}

/* In a solve, each thread has one voxel, and a block takes whole rows if they fit. */
static ff_grid plan_voxels(ff_reg_kernel_plan *plan, const int64_t size[3]) {
    const ff_reg_job *job = &plan->job;
    plan->tiling =
        ff_reg_solves(job) ? ff_tiling_make(size, FF_BLOCK_SHIFT, 1) : ff_tiling_make(size, 5, 8);
    ff_grid grid = {plan->tiling.total, job->items, 0};
    if (job->operation == FF_REG_ENERGY) {
        grid.columns = ff_min(ff_min(grid.columns, FF_MAX_GRID_COLUMNS),
                              ff_ceil_div(MAX_PARTIAL_SUMS, job->items));
        grid.shared_bytes = FF_BLOCK_SUM_BYTES;
    }
    return grid;
}

/* The workspace holds any terms, and then any thread scratch or partial energies. */
typedef struct {
    ff_reg_kernel_plan kernel;
    ff_grid grid; /* for all voxels, so no colour needs a larger one */
    int64_t terms_bytes, other_bytes;
} launch_plan;

static launch_plan plan_of(const ff_reg_job *job) {
    launch_plan p = {
        .kernel = {.job = *job, .period = job->operation == FF_REG_RELAX ? job->radius + 1 : 1}};
    const int64_t size[3] = {job->axis[0].size, job->axis[1].size, job->axis[2].size};
    p.grid = uses_ring(job) ? plan_ring(&p.kernel) : plan_voxels(&p.kernel, size);
    if (ff_reg_distinct_channels(job) > FF_REG_INLINE_TERMS)
        p.terms_bytes = job->channels * (int64_t)sizeof(ff_reg_terms);
    if (job->operation == FF_REG_ENERGY)
        p.other_bytes = p.grid.columns * job->items * (int64_t)sizeof(double);
    if (ff_reg_solves(job))
        p.other_bytes = ff_fit_thread_scratch(
            &p.grid, ff_sym_scratch_size(ff_reg_coupled_channels(job), ff_reg_is_packed(job)) *
                         (job->real_bits / 8));
    return p;
}

static ff_status reserve_job(ff_context *ctx, const ff_reg_job *job) {
    const launch_plan p = plan_of(job);
    const int64_t bytes = p.terms_bytes + p.other_bytes;
    return bytes ? ff_cuda_reserve(ctx, (size_t)bytes) : FF_OK;
}

/* Solves the rows that have these colours on axes 0 and 1. If a block has whole rows, one launch
 * takes all the colours of axis 2. */
static ff_status solve_rows(const ff_context *ctx, const ff_reg_leaf *leaf, launch_plan *p,
                            ff_colour planes, ff_colour rows) {
    ff_reg_kernel_plan *plan = &p->kernel;
    const ff_reg_axis *axis = &plan->job.axis[2];
    const int64_t size[3] = {planes.count, rows.count, ff_ceil_div(axis->size, plan->period)};
    if (size[0] == 0 || size[1] == 0) return FF_OK;
    ff_grid grid = p->grid;
    grid.columns = ff_min(grid.columns, plan_voxels(plan, size).columns);
    plan->first[0] = planes.first;
    plan->first[1] = rows.first;
    const int colours = ff_axis_colours(axis, plan->period);
    const bool has_whole_rows = plan->tiling.tiles[ff_tiling_axis(&plan->tiling, 2)] == 1;
    for (plan->first_colour = 0; plan->first_colour < colours;
         plan->first_colour = plan->end_colour) {
        plan->end_colour = has_whole_rows ? colours : plan->first_colour + 1;
        FF_TRY(leaf->launch(ctx, leaf->by_operation[plan->job.operation], grid, plan));
    }
    return FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_reg_job *job) {
    const ff_reg_leaf *leaf =
        &tables[ff_variant_slot(job->real_bits, job->fits_32_bits)][ff_reg_slot(job)];
    launch_plan p = plan_of(job);
    ff_reg_kernel_plan *plan = &p.kernel;
    if (p.other_bytes)
        plan->energies = plan->thread_scratch =
            (char *)ff_cuda_workspace_memory(ctx) + p.terms_bytes;
    if (p.terms_bytes) {
        plan->terms = ff_cuda_workspace_memory(ctx);
        FF_TRY(leaf->store_terms(ctx, plan));
    }
    if (uses_ring(job)) return leaf->launch(ctx, leaf->ring[job->radius - 1], p.grid, plan);
    if (!ff_reg_solves(job)) {
        FF_TRY(leaf->launch(ctx, leaf->by_operation[job->operation], p.grid, plan));
        return plan->energies ? ff_cuda_add_energies(ctx, plan, p.grid.columns) : FF_OK;
    }
    for (int i = 0; i < ff_axis_colours(&job->axis[0], plan->period); i++)
        for (int j = 0; j < ff_axis_colours(&job->axis[1], plan->period); j++)
            FF_TRY(solve_rows(ctx, leaf, &p, ff_axis_colour(&job->axis[0], plan->period, i),
                              ff_axis_colour(&job->axis[1], plan->period, j)));
    return FF_OK;
}

const ff_reg_driver ff_cuda_reg = {
    .reserve = reserve_job, .run = run_job, .add_sparse = ff_cuda_add_sparse};

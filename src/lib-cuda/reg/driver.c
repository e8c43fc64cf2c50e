/* Regularisers: chooses a job's kernel and grid, and launches it. */
#include "kernels/posdef/ldl.h"
#include "kernels/reg/stencils.h"
#include "lib-cuda/runtime/block_sum.h"
#include "lib-cuda/runtime/thread_scratch.h"
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

enum { MAX_PARTIAL_SUMS = 2048, LAYERS_PER_RADIUS = 32, MIN_LAYERS = 2 };

static const ff_reg_leaf *const tables[] = {FF_REG_VARIANTS(FF_LIST_TABLE, ff_reg_leaves)};

/* The workspace holds any terms, and then any thread scratch or partial energies. */
typedef struct {
    const ff_reg_leaf *leaf;
    ff_kernel kernel;
    ff_reg_kernel_plan plan;
    ff_grid grid; /* for bricks, of the colour that has the most */
    int64_t terms_bytes, other_bytes;
} launch_plan;

/* Whether the voxels at the faces take the same fraction of each difference as the others. */
static bool has_uniform_density(const ff_reg_job *job) {
    for (int d = 0; d < 3; d++)
        if (job->axis[d].bound == FF_BOUND_DCT1 || ff_bound_has_zeros(job->axis[d].bound))
            return false;
    return true;
}

/* A ring gives every channel the widest stencil, whose taps of weight 0 would spread a NaN. */
static bool has_one_radius(const ff_reg_job *job) {
    for (int64_t c = 0; job->per_channel && c < job->channels; c++)
        if (ff_reg_radius(job, job->per_channel[c]) != job->radius) return false;
    return true;
}

/* NULL if no ring kernel takes the job. */
static ff_kernel ring_kernel(const ff_reg_leaf *leaf, const ff_reg_job *job) {
    if (job->radius == 0 || ff_reg_coupled_channels(job) > FF_RING_GROUP) return NULL;
    if (job->operation == FF_REG_ENERGY)
        return has_uniform_density(job) ? leaf->tuned.ring_energy[job->radius - 1] : NULL;
    if (job->operation != FF_REG_MATVEC || !has_one_radius(job)) return NULL;
    if (job->weight.data)
        return job->radius == 1 && !ff_reg_has_cross(job) ? leaf->tuned.ring_weighted : NULL;
    const ff_kernel product = leaf->tuned.ring_product[ff_reg_has_cross(job)][job->radius - 1];
    const bool is_product = !job->hessian.data && !job->other.data && job->mode == FF_MODE_SET;
    return is_product && product ? product : leaf->ring_system[job->radius - 1];
}

/* NULL if the job goes by bricks. */
static ff_kernel voxel_kernel(const ff_reg_leaf *leaf, const ff_reg_job *job) {
    switch (job->operation) {
    case FF_REG_MATVEC: return leaf->matvec;
    case FF_REG_DIAG: return leaf->diag;
    case FF_REG_PRECOND: return ff_reg_solves_in_registers(job) ? leaf->tuned.precond : NULL;
    case FF_REG_RELAX: return NULL;
    default: return leaf->density;
    }
}

/* NULL if the job's bricks cannot be staged. */
static ff_kernel staged_kernel(const ff_reg_leaf *leaf, const ff_reg_job *job) {
    if (job->operation != FF_REG_RELAX || job->radius == 0 || !ff_reg_solves_in_registers(job))
        return NULL;
    return leaf->tuned.staged_relax[job->weight.data != NULL][job->radius - 1];
}

/* How many channels a ring interleaves. */
static int choose_group(const ff_reg_job *job) {
    if (ff_abs(job->x.channel_stride) > ff_abs(job->x.stride[2]))
        return (int)ff_reg_coupled_channels(job);
    int group = FF_RING_GROUP;
    while (job->channels % group != 0) group--;
    return group;
}

/* Each tile loads a halo of layers, so tiles are as deep as leaves enough of them. */
static void plan_ring(launch_plan *p) {
    const ff_reg_job *job = &p->plan.job;
    ff_ring_plan *ring = &p->plan.ring;
    const int rows = ff_ring_rows(job->real_bits);
    ring->group = choose_group(job);
    ring->groups = job->channels / ring->group;
    for (int d = 0; d < 3; d++) ring->has_fractions |= job->axis[d].bound == FF_BOUND_DCT1;
    ring->layers = ff_ceil_div(job->axis[0].size, job->ndim == 3 ? 1 : rows);
    ring->tiles[1] = ff_ceil_div(job->axis[1].size, rows);
    ring->tiles[2] = ff_ceil_div(job->axis[2].size * ring->group, FF_RING_COLUMNS);
    for (ring->depth = LAYERS_PER_RADIUS * job->radius;; ring->depth /= 2) {
        ring->tiles[0] = ff_ceil_div(ring->layers, ring->depth);
        ring->total = ring->groups * ring->tiles[0] * ring->tiles[1] * ring->tiles[2];
        if (ring->total * job->items >= FF_MIN_TILES || ring->depth == MIN_LAYERS) break;
    }
    const int rings = job->operation == FF_REG_MATVEC && job->weight.data ? 2 : 1;
    const int elements =
        rings * ff_ring_slots(job->ndim, job->radius) * (rows + 2 * job->radius) * FF_RING_PITCH;
    p->grid = (ff_grid){ring->total, job->items, (size_t)(elements * job->real_bits / 8)};
}

static void plan_voxels(launch_plan *p) {
    const ff_reg_job *job = &p->plan.job;
    const int64_t size[3] = {job->axis[0].size, job->axis[1].size, job->axis[2].size};
    p->plan.tiling = ff_tiling_make(size, 5, 8);
    p->grid = (ff_grid){p->plan.tiling.total, job->items, 0};
}

static void plan_bricks(launch_plan *p) {
    const ff_reg_job *job = &p->plan.job;
    const ff_kernel staged = staged_kernel(p->leaf, job);
    p->kernel = staged ? staged : p->leaf->solve;
    p->plan.bricks = ff_brick_plan_make(job, staged != NULL);
    p->grid = (ff_grid){0, job->items, p->plan.bricks.shared_bytes};
    for (int colour = 0; colour < FF_BRICK_COLOURS; colour++) {
        ff_brick_plan_select(&p->plan.bricks, colour);
        p->grid.columns = ff_max(p->grid.columns, p->plan.bricks.total);
    }
    if (staged) return;
    const int64_t scratch =
        ff_sym_scratch_size(ff_reg_coupled_channels(job), ff_reg_is_packed(job));
    p->other_bytes = ff_fit_thread_scratch(&p->grid, scratch * (job->real_bits / 8));
}

static void plan_partial_sums(launch_plan *p) {
    const int64_t items = p->plan.job.items;
    p->grid.columns =
        ff_min(ff_min(p->grid.columns, FF_MAX_GRID_COLUMNS), ff_ceil_div(MAX_PARTIAL_SUMS, items));
    p->grid.shared_bytes = (size_t)ff_max((int64_t)p->grid.shared_bytes, FF_BLOCK_SUM_BYTES);
    p->other_bytes = p->grid.columns * items * (int64_t)sizeof(double);
}

static launch_plan plan_of(const ff_reg_job *job) {
    launch_plan p = {
        .leaf = &tables[ff_variant_slot(job->real_bits, job->fits_32_bits)][ff_reg_slot(job)],
        .plan = {.job = *job}};
    const ff_kernel ring = ring_kernel(p.leaf, job);
    p.kernel = ring ? ring : voxel_kernel(p.leaf, job);
    if (ring) {
        plan_ring(&p);
    } else if (p.kernel) {
        plan_voxels(&p);
    } else {
        plan_bricks(&p);
    }
    if (job->operation == FF_REG_ENERGY) plan_partial_sums(&p);
    if (ff_reg_distinct_channels(job) > FF_REG_INLINE_TERMS)
        p.terms_bytes = job->channels * (int64_t)sizeof(ff_reg_terms);
    return p;
}

static ff_status reserve_job(ff_context *ctx, const ff_reg_job *job) {
    const launch_plan p = plan_of(job);
    const int64_t bytes = p.terms_bytes + p.other_bytes;
    return bytes ? ff_cuda_reserve(ctx, (size_t)bytes) : FF_OK;
}

static ff_status launch_colours(const ff_context *ctx, launch_plan *p) {
    for (int colour = 0; colour < FF_BRICK_COLOURS; colour++) {
        ff_brick_plan_select(&p->plan.bricks, colour);
        ff_grid grid = p->grid;
        grid.columns = ff_min(grid.columns, p->plan.bricks.total);
        if (grid.columns > 0) FF_TRY(p->leaf->launch(ctx, p->kernel, grid, &p->plan));
    }
    return FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_reg_job *job) {
    launch_plan p = plan_of(job);
    ff_reg_kernel_plan *plan = &p.plan;
    if (p.other_bytes)
        plan->energies = plan->thread_scratch =
            (char *)ff_cuda_workspace_memory(ctx) + p.terms_bytes;
    if (p.terms_bytes) {
        plan->terms = ff_cuda_workspace_memory(ctx);
        FF_TRY(p.leaf->store_terms(ctx, plan));
    }
    if (plan->bricks.colours > 0) return launch_colours(ctx, &p);
    FF_TRY(p.leaf->launch(ctx, p.kernel, p.grid, plan));
    return job->operation == FF_REG_ENERGY ? ff_cuda_add_energies(ctx, plan, p.grid.columns)
                                           : FF_OK;
}

const ff_reg_driver ff_cuda_reg = {
    .reserve = reserve_job, .run = run_job, .add_sparse = ff_cuda_add_sparse};

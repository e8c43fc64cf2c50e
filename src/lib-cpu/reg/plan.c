#include "plan.h"

#include "kernels/posdef/ldl.h"
#include "kernels/reg/stencils.h"

enum {
    /* A tile's rows start at multiples of this many voxels, which fill the widest vector. */
    ROW_ALIGNMENT = 16,
    /* With 16 rows of 3 channels, a ring of 5 planes stays in the second-level cache. */
    MAX_ROWS = 16,
    MIN_ROWS = 8,
    MAX_PLANES = 64,
    MIN_PLANES = 16,
    /* With fewer than three dimensions a ring is small, so a tile is this many times as wide. */
    WIDTH_FACTOR_2D = 4,
    INTERLEAVED_GROUP = 8,
    /* For the operations whose tiles must not depend on the number of threads. */
    FIXED_TILES = 64,
    TILES_PER_THREAD = 6
};

/* How many channels are computed together. */
static int64_t choose_group(const ff_reg_job *job) {
    const ff_operand *model = job->x.data ? &job->x : &job->out;
    const bool is_interleaved = ff_abs(model->channel_stride) < ff_abs(model->stride[2]);
    /* A weight or a Hessian with one channel is loaded once for the whole group. */
    const bool broadcasts = job->weight.channels == 1 || job->hessian.channels == 1;
    return ff_max(ff_reg_coupled_channels(job),
                  is_interleaved || broadcasts ? ff_min(job->channels, INTERLEAVED_GROUP) : 1);
}

/* Takes the largest tiles that number at least `wanted`, because each tile also loads a halo. */
static void count_tiles(int64_t tiles[3], const ff_reg_job *job, int64_t wanted) {
    const int64_t width = FF_REG_ROW_BYTES / (job->real_bits / 8);
    int64_t extent[3] = {MAX_PLANES, MAX_ROWS, job->ndim == 3 ? width : WIDTH_FACTOR_2D * width};
    for (;;) {
        for (int d = 0; d < 3; d++) tiles[d] = ff_ceil_div(job->axis[d].size, extent[d]);
        if (tiles[0] * tiles[1] * tiles[2] >= wanted || extent[1] == MIN_ROWS) break;
        extent[extent[0] > MIN_PLANES ? 0 : 1] /= 2;
    }
    /* A relaxation colours tiles by their parity, so a periodic axis needs an even number. */
    for (int d = 0; job->operation == FF_REG_RELAX && d < 3; d++)
        if (job->axis[d].bound == FF_BOUND_DFT && tiles[d] > 1) tiles[d] += tiles[d] % 2;
}

/* Places the parts of the SIMD scratch, and returns its number of rows. */
static int64_t lay_out_rows(ff_reg_tile_plan *plan, const ff_reg_job *job) {
    const int64_t bytes = job->real_bits / 8, halo = 2 * (int64_t)job->radius;
    const int64_t units =
        ff_ceil_div(ff_ceil_div(job->axis[2].size, ROW_ALIGNMENT), plan->tiles[2]);
    plan->pitch = job->ndim == 3 ? FF_REG_PITCH_BYTES / bytes
                                 : units * ROW_ALIGNMENT + 2 * FF_CACHE_LINE / bytes;
    plan->ring_rows = job->ndim == 3 ? ff_ceil_div(job->axis[1].size, plan->tiles[1]) + halo : 1;
    plan->ring_planes = job->ndim > 1 ? halo + 1 : 1;
    const int64_t ring = plan->ring_rows * plan->ring_planes, group = plan->group;
    const bool has_other_ring = job->operation == FF_REG_DENSITY && job->other.data;
    plan->other_ring = plan->x_ring + (job->x.data ? group * ring : 0);
    plan->weight_ring = plan->other_ring + (has_other_ring ? group * ring : 0);
    plan->factor_rows = plan->weight_ring + ff_min(job->weight.channels, group) * ring;
    plan->diagonal = plan->factor_rows + FF_REG_FACTOR_ROWS;
    plan->rhs = plan->diagonal + group;
    plan->solver = plan->rhs + group;
    return plan->solver +
           ff_sym_scratch_size(ff_max(group, FF_SYM_UNROLLED), ff_reg_is_packed(job));
}

ff_reg_tile_plan ff_reg_plan_tiles(const ff_context *ctx, const ff_reg_job *job) {
    double work = (double)job->items * (double)job->channels * (1 + job->radius);
    for (int d = 0; d < 3; d++) work *= (double)job->axis[d].size;
    ff_reg_tile_plan plan = {.group = choose_group(job)};
    const int threads = ff_threads_for(ctx, job->operation == FF_REG_RELAX ? 2 * work : work);
    const bool is_fixed = job->operation == FF_REG_ENERGY || job->operation == FF_REG_RELAX;
    count_tiles(plan.tiles, job,
                is_fixed ? FIXED_TILES : (threads - 1) * TILES_PER_THREAD / job->items);
    plan.team.threads =
        (int)ff_min(threads, job->items * plan.tiles[0] * plan.tiles[1] * plan.tiles[2]);

    /* The scalar leaves keep each channel's terms, and then an ff_sym_scratch. */
    int64_t bytes = ff_reg_distinct_channels(job) * (int64_t)sizeof(ff_reg_terms);
    if (ff_reg_solves(job))
        bytes += ff_sym_scratch_size(ff_reg_coupled_channels(job), ff_reg_is_packed(job)) * 8;
    plan.is_scalar = plan.group > FF_REG_MAX_GROUP;
    if (!plan.is_scalar) {
        const int64_t rows = lay_out_rows(&plan, job);
        bytes = ff_max(bytes, rows * plan.pitch * (job->real_bits / 8));
    }
    plan.team.scratch_bytes = bytes;
    return plan;
}

ff_reg_tile ff_reg_tile_at(const ff_reg_job *job, const ff_reg_tile_plan *plan, int64_t item,
                           const int64_t number[3]) {
    ff_reg_tile tile = {.item = item};
    for (int d = 0; d < 3; d++) {
        const int64_t unit = d == 2 ? ROW_ALIGNMENT : 1, size = job->axis[d].size;
        const int64_t units = ff_ceil_div(size, unit);
        const int64_t each = units / plan->tiles[d], longer = units % plan->tiles[d];
        tile.begin[d] = (number[d] * each + ff_min(number[d], longer)) * unit;
        tile.end[d] = ff_min(tile.begin[d] + (each + (number[d] < longer)) * unit, size);
    }
    return tile;
}

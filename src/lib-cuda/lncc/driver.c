/* LNCC on CUDA: chooses the tiles and the rounds, and launches their kernels. */
#include "lib-cuda/runtime/block_sum.h"
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

enum {
    ROUND_VOXELS = 1 << 24, /* unless one image has more */
    ROUND_IMAGES = 1 << 14,
    ROUND_BLOCKS = 4096, /* of a kernel whose blocks each give a partial result */
    GLOBAL_SCRATCH_BYTES = 64 << 20,
    MAX_PLANES = 8,
    MAX_HALO_RATIO = 8, /* of a tile with its halo to the tile, in shared memory */
    SCAN_STEPS = 16
};

static const ff_kernel *const tables[] = {FF_LNCC_CUDA_VARIANTS(FF_LIST_TABLE, ff_lncc_kernels)};

static int64_t scratch_bytes(const ff_lncc_job *job, const ff_lncc_tiling *t) {
    return t->block_reals * (job->pair.real_bits / 8);
}

/* Tiles of at most these extents, and of about equal size. */
static ff_lncc_tiling tiling_of(const ff_lncc_job *job, int64_t rows, int64_t columns) {
    const int64_t *size = job->pair.size;
    ff_lncc_tiling t = {.tiles = {0, ff_ceil_div(size[1], rows), ff_ceil_div(size[2], columns)}};
    t.extent[1] = (int)ff_ceil_div(size[1], t.tiles[1]);
    t.extent[2] = (int)ff_min(size[2], columns);
    for (int d = 1; d < 3; d++)
        t.groups[d] = (int)ff_ceil_div(t.extent[d], ff_lncc_group(job->radius[d]));
    const int summed = t.groups[2] * ff_lncc_group(job->radius[2]);
    t.height = t.groups[1] * ff_lncc_group(job->radius[1]) + 2 * job->radius[1];
    t.width = t.extent[2] + 2 * job->radius[2];
    t.block_reals =
        ((int64_t)t.height * (t.width + summed) + FF_LNCC_GROUP) * (job->pair.weight.data ? 6 : 5);
    return t;
}

static bool fits(const ff_lncc_job *job, const ff_lncc_tiling *t) {
    return scratch_bytes(job, t) <= FF_MAX_SHARED_BYTES;
}

/* The largest that fits in shared memory, unless that would be mostly halo. */
static ff_lncc_tiling choose_tiling(const ff_lncc_job *job) {
    const int64_t *size = job->pair.size;
    int64_t rows = 10 * FF_LNCC_GROUP, columns = FF_WARP_THREADS;
    ff_lncc_tiling t = tiling_of(job, rows, columns);
    while (!fits(job, &t) && rows > FF_LNCC_GROUP)
        t = tiling_of(job, rows -= FF_LNCC_GROUP, columns);
    while (t.tiles[1] == 1 && columns < size[2]) {
        const ff_lncc_tiling wider = tiling_of(job, rows, columns += FF_WARP_THREADS);
        if (!fits(job, &wider)) break;
        t = wider;
    }
    const bool is_mostly_halo = t.width * t.height > MAX_HALO_RATIO * t.extent[1] * t.extent[2];
    if (!fits(job, &t) || (is_mostly_halo && t.tiles[1] > 1))
        t = tiling_of(job, ff_max(2 * job->radius[1], 8 * FF_LNCC_GROUP),
                      FF_WARP_THREADS * ff_max(job->radius[2] / 8, 2));
    const int64_t blocks = job->pair.items * size[0] * t.tiles[1] * t.tiles[2];
    t.extent[0] =
        (int)ff_min(ff_max(blocks / MAX_PLANES / FF_MIN_TILES, 1), ff_min(size[0], MAX_PLANES));
    t.tiles[0] = ff_ceil_div(size[0], t.extent[0]);
    t.total = t.tiles[0] * t.tiles[1] * t.tiles[2];
    return t;
}

typedef struct {
    ff_lncc_args args;                /* with the items and channels of the largest round */
    int64_t scan_blocks, tile_blocks; /* for each image */
} plan;

/* The channels of a Gauss-Newton system add to the same outputs, so they come in separate rounds.
 */
static plan plan_job(const ff_lncc_job *job) {
    const ff_image_pair *pair = &job->pair;
    plan p = {.args = {.job = *job,
                       .scan = ff_tiling_make(job->joined.size, FF_BLOCK_SHIFT, SCAN_STEPS),
                       .scanned = {job->joined.a, job->joined.b, job->joined.weight},
                       .tiling = choose_tiling(job)}};
    ff_lncc_args *args = &p.args;
    for (int i = 0; i < 3; i++) ff_tiling_arrange(&args->scan, args->scanned[i].stride);
    for (int d = 0; d < 3; d++) args->has_multiplicities |= job->bound[d] == FF_BOUND_DCT1;
    const int64_t area =
        ff_ceil_div(pair->size[1] * pair->size[2], FF_WARP_THREADS) * FF_WARP_THREADS;
    if (ff_lncc_differentiates(job, 1)) args->plane_reals = 3 * area;

    int64_t blocks = ROUND_BLOCKS,
            images = ff_min(ROUND_VOXELS / (pair->size[0] * area), ROUND_IMAGES);
    if (!fits(job, &args->tiling)) {
        blocks = ff_min(GLOBAL_SCRATCH_BYTES / scratch_bytes(job, &args->tiling), blocks);
        images = ff_min(images, blocks);
    }
    args->channels = pair->gradient.data ? 1 : (int)ff_min(ff_max(images, 1), pair->channels);
    args->items = (int)ff_min(ff_max(images / args->channels, 1), pair->items);
    images = (int64_t)args->items * args->channels;
    p.scan_blocks =
        ff_min(ff_max(ROUND_BLOCKS / 4 / images, 1), ff_min(args->scan.total, FF_MAX_GRID_COLUMNS));
    p.tile_blocks =
        ff_min(ff_max(blocks / images, 1), ff_min(args->tiling.total, FF_MAX_GRID_COLUMNS));
    return p;
}

/* Points the plan into `memory`, unless that is NULL, and returns the bytes that it needs. */
static int64_t lay_out(plan *p, char *memory) {
    enum { STATES, PARTIALS, SUMS, COEFFICIENTS, SCRATCH, PARTS, ALIGNMENT = 256 };
    ff_lncc_args *args = &p->args;
    const ff_lncc_job *job = &args->job;
    const int64_t images = (int64_t)args->items * args->channels;
    const int64_t bytes[PARTS] = {
        images * (int64_t)sizeof(ff_lncc_state),
        images * ff_max(p->scan_blocks, p->tile_blocks) * (int64_t)sizeof(ff_lncc_partial),
        args->items * (int64_t)sizeof(double),
        images * job->pair.size[0] * args->plane_reals * (job->pair.real_bits / 8),
        fits(job, &args->tiling) ? 0 : images * p->tile_blocks * scratch_bytes(job, &args->tiling)};
    void *part[PARTS];
    int64_t used = 0;
    for (int i = 0; i < PARTS; i++) {
        part[i] = memory && bytes[i] > 0 ? memory + used : NULL;
        used += ff_ceil_div(bytes[i], ALIGNMENT) * ALIGNMENT;
    }
    args->states = part[STATES];
    args->partials = part[PARTIALS];
    args->value_sums = part[SUMS];
    args->coefficients = part[COEFFICIENTS];
    args->tiling.global_scratch = part[SCRATCH];
    return used;
}

static ff_status launch(ff_context *ctx, const ff_lncc_args *args, int kernel, int64_t blocks) {
    ff_grid grid = {blocks, (int64_t)args->items * args->channels, FF_BLOCK_SUM_BYTES};
    if (kernel >= FF_LNCC_FORWARD && args->tiling.global_scratch) {
        kernel++;
    } else if (kernel >= FF_LNCC_FORWARD) {
        grid.shared_bytes =
            (size_t)ff_max(scratch_bytes(&args->job, &args->tiling), FF_BLOCK_SUM_BYTES);
    } else if (kernel == FF_LNCC_WRITE_VALUES) {
        grid = ff_grid_for(args->items);
    }
    const ff_image_pair *pair = &args->job.pair;
    const bool fits_32_bits = pair->fits_32_bits && pair->size[0] * args->plane_reals < INT32_MAX;
    return ff_cuda_launch(ctx, tables[ff_variant_slot(pair->real_bits, fits_32_bits)][kernel], grid,
                          args);
}

/* Runs a kernel, and combines its blocks' partial results into each image's state. */
static ff_status reduce(ff_context *ctx, ff_lncc_args *args, int kernel, int64_t blocks,
                        ff_lncc_reduction reduction) {
    args->parts = (int)blocks;
    args->reduction = reduction;
    FF_TRY(launch(ctx, args, kernel, blocks));
    return launch(ctx, args, FF_LNCC_REDUCE, 1);
}

static ff_status run_round(ff_context *ctx, const plan *p, int64_t item, int64_t channel) {
    ff_lncc_args args = p->args;
    args.first_item = item;
    args.first_channel = channel;
    args.items = (int)ff_min(args.items, args.job.pair.items - item);
    args.channels = (int)ff_min(args.channels, args.job.pair.channels - channel);
    FF_TRY(reduce(ctx, &args, FF_LNCC_FIND_RANGE, p->scan_blocks, FF_LNCC_RANGE));
    if (ff_lncc_needs_spread(&args.job))
        FF_TRY(reduce(ctx, &args, FF_LNCC_FIND_SPREAD, p->scan_blocks, FF_LNCC_SPREAD));
    FF_TRY(reduce(ctx, &args, FF_LNCC_FORWARD, p->tile_blocks, FF_LNCC_TOTALS));
    FF_TRY(launch(ctx, &args, FF_LNCC_WRITE_VALUES, 1));
    return args.coefficients ? launch(ctx, &args, FF_LNCC_BACKWARD, p->tile_blocks) : FF_OK;
}

/* Both orders of the images need the same workspace, so only the first can fail to get it. */
static ff_status run_by_b(ff_context *ctx, const ff_lncc_job *job) {
    plan p = plan_job(job);
    FF_TRY(ff_cuda_reserve(ctx, (size_t)lay_out(&p, NULL)));
    lay_out(&p, ff_cuda_workspace_memory(ctx));
    for (int64_t item = 0; item < job->pair.items; item += p.args.items)
        for (int64_t channel = 0; channel < job->pair.channels; channel += p.args.channels)
            FF_TRY(run_round(ctx, &p, item, channel));
    return FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_lncc_job *job) {
    if (job->pair.d_a.data) {
        ff_lncc_job swapped = *job;
        FF_SWAP(swapped.pair.a, swapped.pair.b);
        FF_SWAP(swapped.joined.a, swapped.joined.b);
        FF_SWAP(swapped.pair.d_a, swapped.pair.d_b);
        FF_TRY(run_by_b(ctx, &swapped));
        if (!job->pair.d_b.data) return FF_OK;
    }
    return run_by_b(ctx, job);
}

const ff_lncc_driver ff_cuda_lncc = {.run = run_job};

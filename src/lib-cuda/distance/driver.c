/* Distance transforms on CUDA: chooses the kernel and the tile for a pass. */
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

/* Longer lines of costs take the envelope kernel, which computes in float64. Seen from further
 * away, adjacent samples are too alike in float32 for the search of parabolas.h. */
#ifndef FF_MAX_BANDED_COSTS
#define FF_MAX_BANDED_COSTS (1 << 20)
#endif

enum {
    MAX_BANDED_MASK = 1 << 29, /* so that differences of positions fit in an int */
    SECTOR_SHIFT = 3,          /* 2^3 floats fill a sector of global memory */
    MAX_WORKSPACE_TILES = 512,
    TARGET_WORKSPACE_BYTES = 256 << 20
};

static const ff_kernel *const tables[] = {FF_DISTANCE_VARIANTS(FF_LIST_TABLE, ff_distance_kernels)};

typedef struct {
    ff_distance_args args;
    ff_grid grid;
    int kernel;
    int64_t workspace_bytes;
} plan;

static int64_t tile_bytes(const ff_distance_job *job, int tile_bands) {
    return job->mask_bytes ? tile_bands * (int64_t)sizeof(ff_mask_band)
                           : ff_cost_tile_bytes(job, tile_bands);
}

/* A tile grows until each thread has a band. A mask's bands are small, so its tile can also be
 * wide enough to write whole sectors. */
static bool can_widen(const ff_distance_args *args) {
    const ff_distance_job *job = &args->job;
    if (1 << args->width_shift >= ff_distance_lines(job)) return false;
    if (job->mask_bytes && args->is_transposed && args->width_shift < SECTOR_SHIFT) return true;
    const int wider = args->bands << (args->width_shift + 1);
    return wider <= FF_BLOCK_THREADS && tile_bytes(job, wider) <= FF_MAX_SHARED_BYTES;
}

static void size_banded_tile(ff_distance_args *args) {
    const ff_distance_job *job = &args->job;
    args->is_transposed =
        job->count[2] >= 1 << SECTOR_SHIFT && ff_abs(job->out.stride[2]) < ff_abs(job->out.step);
    args->bands = (int)ff_ceil_div(job->length,
                                   job->mask_bytes ? FF_MASK_BAND : FF_COST_BAND(job->real_bits));
    while (can_widen(args)) args->width_shift++;
    args->tile_bytes = tile_bytes(job, args->bands << args->width_shift);
}

static void size_envelope_tile(ff_distance_args *args) {
    args->tile_bytes = FF_ENVELOPE_DOUBLES * args->job.length * (int64_t)sizeof(double);
    while (2 * args->tile_bytes <= TARGET_WORKSPACE_BYTES &&
           2 << args->width_shift <= ff_min(ff_distance_lines(&args->job), FF_WARP_THREADS)) {
        args->width_shift++;
        args->tile_bytes *= 2;
    }
}

static plan plan_of(const ff_distance_job *job) {
    plan p = {.args = {.job = *job, .spacing_f32 = job->real_bits == 32 ? (float)job->spacing : 0}};
    const bool has_bands = job->length <= (job->mask_bytes ? MAX_BANDED_MASK : FF_MAX_BANDED_COSTS);
    (has_bands ? size_banded_tile : size_envelope_tile)(&p.args);
    const int64_t bytes = p.args.tile_bytes,
                  tiles = ff_ceil_div(ff_distance_lines(job), 1 << p.args.width_shift);
    if (has_bands && bytes <= FF_MAX_SHARED_BYTES) {
        p.kernel = job->mask_bytes ? FF_MASK_KERNEL : FF_SHARED_COST_KERNEL;
        p.grid = (ff_grid){tiles, 1, (size_t)bytes};
        return p;
    }
    p.kernel = !has_bands        ? FF_ENVELOPE_KERNEL
               : job->mask_bytes ? FF_MASK_KERNEL
                                 : FF_WORKSPACE_COST_KERNEL;
    const int64_t at_once = ff_min(ff_max(TARGET_WORKSPACE_BYTES / bytes, 1), MAX_WORKSPACE_TILES);
    p.grid = (ff_grid){ff_min(tiles, at_once), 1, 0};
    p.workspace_bytes = p.grid.columns * bytes;
    return p;
}

static ff_status reserve_job(ff_context *ctx, const ff_distance_job *job) {
    const int64_t bytes = plan_of(job).workspace_bytes;
    return bytes ? ff_cuda_reserve(ctx, (size_t)bytes) : FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_distance_job *job) {
    plan p = plan_of(job);
    if (p.workspace_bytes) p.args.workspace = ff_cuda_workspace_memory(ctx);
    return ff_cuda_launch(ctx, tables[job->real_bits == 64][p.kernel], p.grid, &p.args);
}

const ff_distance_driver ff_cuda_distance = {.reserve = reserve_job, .run = run_job};

/* splinc: cuts a job's lines into tiles that fit shared memory. */
#include "plan.h"

/* Global memory moves in sectors of this many bytes. */
#define SECTOR_BYTES 32

static const ff_splinc_leaf *const tables[] = {FF_SPLINC_VARIANTS(FF_LIST_TABLE, ff_splinc_leaves)};

/* How many consecutive lines are nearer to each other in memory than their samples are. */
static int64_t interleaved_lines(const ff_splinc_job *job) {
    int64_t lines = 1;
    for (int a = 0; a < 3; a++)
        if (job->length == 1 || ff_abs(job->out_stride[a]) < ff_abs(job->out_step))
            lines *= job->lines[a];
    return lines;
}

/* Whole lines, if enough of them fit to use whole sectors; otherwise chunks of a warp of lines.
 * An odd pitch puts the lines on different banks. */
static void size_tile(ff_splinc_args *args, int64_t interleaved) {
    const int64_t length = args->job.length, bytes = args->job.real_bits / 8;
    const int64_t capacity = FF_MAX_SHARED_BYTES / bytes, sector = SECTOR_BYTES / bytes;
    const int64_t unit = interleaved < FF_WARP_THREADS / 2 ? interleaved : sector;
    const int64_t wanted = ff_min(ff_max(capacity / 3 / length, FF_WARP_THREADS), FF_BLOCK_THREADS);
    const int64_t whole = ff_min(capacity / (length | 1), wanted) / unit * unit;
    args->width = (int)ff_min(whole > 0 ? whole : FF_WARP_THREADS / unit * unit, args->lines);
    args->chunk = (int)(whole > 0 ? length : ff_min(length, capacity / args->width - 1));
    args->pitch = args->chunk | 1;
}

static ff_status run_job(ff_context *ctx, const ff_splinc_job *job) {
    ff_splinc_args args = {.job = *job, .lines = job->lines[0] * job->lines[1] * job->lines[2]};
    const int64_t interleaved = interleaved_lines(job);
    size_tile(&args, interleaved);
    args.tiles = ff_ceil_div(args.lines, args.width);
    args.group = (int)ff_min(interleaved, args.width);
    /* A warp of samples at a time, or as many as it takes to give every thread some. */
    const int span = (int)ff_max(FF_WARP_THREADS / args.group, FF_BLOCK_THREADS / args.width);
    args.span = (int)ff_min(span, args.chunk);

    const ff_splinc_leaf *leaf =
        &tables[ff_variant_slot(job->real_bits, job->fits_32_bits)][ff_splinc_slot(job)];
    const ff_grid grid = {args.tiles, 1, (size_t)(args.width * args.pitch * (job->real_bits / 8))};
    return ff_cuda_launch(ctx, leaf->by_radius[job->order / 2], grid, &args);
}

const ff_splinc_driver ff_cuda_splinc = {.run = run_job};

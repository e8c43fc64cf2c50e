/* splinc: cuts a job's lines into tiles that fit shared memory. */
#include <string.h>

#include "plan.h"

enum {
    SECTOR_BYTES = 32,      /* global memory moves in sectors of this size */
    TILE_BYTES = 32 * 1024, /* the usual size, at which several tiles share a multiprocessor */
    HALOS_PER_TILE = 8      /* a cut line's part of a tile is at least this many halos long */
};

static const ff_splinc_leaf *const tables[] = {FF_SPLINC_VARIANTS(FF_LIST_TABLE, ff_splinc_leaves)};

static int whole_batches(int64_t samples) {
    return (int)ff_ceil_div(samples, FF_SWEEP_BATCH) * FF_SWEEP_BATCH;
}

static ff_splinc_args describe(const ff_splinc_job *job) {
    ff_splinc_args args = {.in = job->in,
                           .out = job->out,
                           .length = job->length,
                           .in_step = job->in_step,
                           .out_step = job->out_step,
                           .line_count = job->lines[0] * job->lines[1] * job->lines[2],
                           .bound = job->bound,
                           .horizon = job->horizon,
                           .warm_up = whole_batches(job->horizon),
                           .longest_warm_up =
                               whole_batches((int64_t)FF_HORIZONS_WITH_GAPS * job->horizon)};
    memcpy(args.lines, job->lines, sizeof args.lines);
    memcpy(args.in_stride, job->in_stride, sizeof args.in_stride);
    memcpy(args.out_stride, job->out_stride, sizeof args.out_stride);
    return args;
}

static double factor(const ff_splinc_job *job, int sweep, int row, int j) {
    const ff_factor_row *factors = &job->factors[sweep][row];
    const double value = j == 0 ? factors->scale : factors->gain[j - 1];
    return job->real_bits == 32 ? (float)value : value;
}

static bool rows_are_equal(const ff_splinc_job *job, int a, int b) {
    for (int sweep = 0; sweep < 2; sweep++)
        for (int j = 0; j <= FF_SPLINC_MAX_RADIUS; j++)
            if (factor(job, sweep, a, j) != factor(job, sweep, b, j)) return false;
    return true;
}

static void copy_constants(ff_splinc_args *args, const ff_splinc_job *job) {
    const bool circulant = job->bound == FF_BOUND_DFT, is_f32 = job->real_bits == 32;
    const int rows = circulant ? FF_FACTOR_ROWS : (int)ff_min(job->length, FF_FACTOR_ROWS);
    if (is_f32) args->constants.f32.lead = (float)job->lead;
    if (!is_f32) args->constants.f64.lead = job->lead;
    for (int sweep = 0; sweep < 2; sweep++) {
        for (int row = 0; row < rows; row++) {
            for (int j = 0; j <= FF_SPLINC_MAX_RADIUS; j++) {
                const double value = factor(job, sweep, row, j);
                if (is_f32) args->constants.f32.factors[sweep][row][j] = (float)value;
                if (!is_f32) args->constants.f64.factors[sweep][row][j] = value;
            }
        }
    }
    const int steady = (int)ff_max(rows - (FF_FACTOR_ROWS - FF_FACTOR_STEADY), 0);
    int low = steady, high = steady + 1;
    while (low > 0 && rows_are_equal(job, low - 1, steady)) low--;
    while (high < rows && rows_are_equal(job, high, steady)) high++;
    args->steady_row = steady;
    args->head = circulant ? 0 : low;
    args->tail = circulant ? 0 : rows - high;
}

/* How many consecutive lines are nearer to each other in memory than their samples are. That is all
 * of them if each has one sample, as in a copy. */
static int64_t interleaved_lines(const ff_splinc_job *job) {
    int64_t lines = 1;
    for (int a = 0; a < 3; a++)
        if (job->length == 1 || ff_abs(job->out_stride[a]) < ff_abs(job->out_step))
            lines *= job->lines[a];
    return lines;
}

/* A pitch of at least `count` that spreads the lines of a warp evenly over the banks. */
static int pitch_for(int64_t count, int width) {
    int banks = 1;
    while (2 * banks * width <= FF_WARP_THREADS) banks *= 2;
    return (int)(ff_ceil_div(count, banks) | 1) * banks;
}

/* Whole lines, if enough of them fit to use whole sectors; otherwise chunks. */
static void size_tile(ff_splinc_args *args, int64_t interleaved, int bytes) {
    const int64_t n = args->length, usual = TILE_BYTES / bytes,
                  capacity = FF_MAX_SHARED_BYTES / bytes;
    const int unit = (int)(interleaved < FF_WARP_THREADS / 2 ? interleaved : SECTOR_BYTES / bytes);
    const bool is_whole = n <= capacity && (int64_t)unit * pitch_for(n, unit) <= capacity;
    args->halo = is_whole ? 0 : args->longest_warm_up;

    /* The unit times a power of two, so that the lines share the threads evenly. */
    const int64_t most = is_whole ? ff_min((usual + usual / 4) / n, FF_BLOCK_THREADS)
                                  : ff_min(usual / HALOS_PER_TILE / args->halo, interleaved);
    int width = is_whole ? unit : (int)ff_min(unit, most);
    while (width <= most / 2) width *= 2;
    args->width = (int)ff_min(width, args->line_count);

    const int count = (int)(is_whole ? n : usual / args->width);
    args->chunk = count - 2 * args->halo;
    args->pitch = pitch_for(count, args->width);

    /* Where a warp has several segments of a line, an odd length puts them on different banks. */
    const int odd = args->width % FF_WARP_THREADS != 0;
    const int64_t least = ff_ceil_div(count, FF_BLOCK_THREADS / args->width);
    args->segment = whole_batches(ff_max(least - odd, 1)) + odd;
}

static ff_status run_job(ff_context *ctx, const ff_splinc_job *job) {
    ff_splinc_args args = describe(job);
    if (job->order > 1) copy_constants(&args, job);
    const int64_t interleaved = interleaved_lines(job);
    const int bytes = job->real_bits / 8;
    size_tile(&args, interleaved, bytes);

    args.line_groups = ff_ceil_div(args.line_count, args.width);
    args.chunks = ff_ceil_div(job->length, args.chunk);
    args.keeps_halos = args.halo > 0 && job->in == job->out;

    args.group = (int)ff_min(interleaved, args.width);
    /* A warp of samples at a time, or as many as it takes to give every thread some. */
    const int span = (int)ff_max(FF_WARP_THREADS / args.group, FF_BLOCK_THREADS / args.width);
    args.span = (int)ff_min(span, job->length);

    const ff_splinc_leaf *leaf =
        &tables[ff_variant_slot(job->real_bits, job->fits_32_bits)][ff_splinc_slot(job)];
    const int line_bytes = (args.pitch + (args.keeps_halos ? 2 * args.halo : 0)) * bytes;
    const ff_grid grid = {args.line_groups, args.keeps_halos ? 1 : args.chunks,
                          (size_t)args.width * (size_t)line_bytes};
    return ff_cuda_launch(ctx, leaf->by_radius[job->order / 2], grid, &args);
}

const ff_splinc_driver ff_cuda_splinc = {.run = run_job};

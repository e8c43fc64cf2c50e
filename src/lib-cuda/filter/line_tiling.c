/* filter: cuts the lines of a pass into tiles that fit shared memory. */
#include "plan.h"

enum {
    MOST_TAPS = 6 * FF_WINDOW_TAPS, /* in a chunk, whose weights a block loads in one go */
    LONGEST_RUN = 1024,             /* in a tile: a pyramid is cheaper for longer ones */
    SECTOR = FF_FILTER_SECTOR
};

ff_filter_lines ff_filter_lines_along(const ff_filter_pass *pass, int along) {
    ff_filter_lines lines = {.total = 1, .interleaved = 1};
    for (int d = 0; d < FF_FILTER_DIMS; d++) {
        const ff_filter_dim *dim = &pass->dim[d];
        if (d == along || dim->size == 1) continue;
        lines.total *= dim->size;
        if (d < along) lines.interleaved = lines.total;
        ff_filter_loop *last = &lines.loop[lines.rank > 0 ? lines.rank - 1 : 0];
        if (lines.rank > 0 && dim->in_stride == last->size * last->in_stride &&
            dim->out_stride == last->size * last->out_stride) {
            last->size *= dim->size;
        } else {
            lines.loop[lines.rank++] = (ff_filter_loop){dim->size, dim->in_stride, dim->out_stride};
        }
    }
    return lines;
}

bool ff_filter_sums_runs(const ff_filter_dim *dim, int real_bytes) {
    return dim->axis && !dim->axis->taps && dim->count >= FF_LINE_RESULTS(real_bytes);
}

static int64_t longest_run(const ff_filter_axis *axis) {
    int64_t longest = 0;
    for (int r = 0; r < FF_FILTER_RUNS; r++) longest = ff_max(longest, axis->run[r].count);
    return longest;
}

int ff_filter_pyramid_levels(const ff_filter_line_args *args, int real_bytes, int64_t *groups) {
    const int64_t fan_in = FF_LINE_RESULTS(real_bytes);
    int64_t longest = longest_run(args->dim.axis), size = args->dim.size + args->dim.count - 1;
    int levels = 0;
    for (*groups = 0; longest > args->chunk || (levels > 0 && longest >= 2 * fan_in);) {
        size /= fan_in;
        longest /= fan_in;
        *groups += size;
        levels++;
    }
    return levels;
}

/* No tap is further than half a period, so a boundary is crossed at most once. */
static void set_pieces(ff_filter_piece *piece, const ff_filter_dim *dim) {
    const int64_t gap = dim->bound == FF_BOUND_DST1, n = dim->n;
    const int64_t start[] = {-gap - 1, -gap, 0, n, n + gap, INT64_MAX};
    const int64_t period = ff_bound_repeats(dim->bound) ? ff_bound_period(dim->bound, n) : 0;
    const int mirror = dim->bound == FF_BOUND_DFT ? 1 : ff_bound_repeats(dim->bound) ? -1 : 0;
    for (int p = 0; p < FF_FILTER_PIECES; p++) {
        if (p % 2 == 1 && !gap) continue; /* the zeros of dst1 */
        const int64_t phase = start[p] < 0 ? start[p] + period : start[p] == period ? 0 : start[p];
        const ff_folded sample = ff_fold_phase(dim->bound, phase, n);
        const int64_t stride = (p == FF_FILTER_PIECES / 2 ? 1 : mirror) * dim->in_stride;
        *piece++ = (ff_filter_piece){
            start[p + 1], sample.index * dim->in_stride - start[p] * stride, stride, sample.sign};
    }
}

/* Chooses the lines of a tile whose segments are set, and lays them out in shared memory. `lanes`
 * interleaved lines share a warp. A box's `taps` are those of its longest run. */
static void fit_lines(ff_filter_line_args *args, int64_t lanes, int64_t taps, int real_bytes) {
    const bool is_box = ff_filter_sums_runs(&args->dim, real_bytes);
    const int64_t results = FF_LINE_RESULTS(real_bytes), segments = args->segments.value;
    const int64_t length = segments * results, interleaved = args->lines.interleaved;
    const int64_t capacity = FF_MAX_SHARED_BYTES / real_bytes - MOST_TAPS - FF_TAP_GROUP;

    /* The pitch is an odd multiple of a warp's threads on one line, to spread them over the banks.
     * A box's line ends in the sums of its groups. */
    int64_t banks = 1;
    while (2 * banks <= ff_min(segments, FF_WARP_THREADS / lanes)) banks *= 2;
    const int64_t wanted = ff_min(taps, is_box ? LONGEST_RUN : MOST_TAPS);
    const int64_t extra = FF_TAP_GROUP + (is_box ? (length + wanted) / results : 0);
    const int64_t fixed = length + extra + 2 * banks;

    /* Up to half of the lines make way for a whole run. */
    int64_t width = ff_min(FF_BLOCK_THREADS / segments, args->lines.total);
    const bool holds_run = is_box && wanted == taps && 2 * (capacity / (fixed + taps)) >= width;
    const int64_t least = holds_run ? taps : ff_min(taps, 2 * results);
    width = ff_min(width, capacity / (fixed + least));

    /* A tile has whole sets of a few interleaved lines, or whole sectors of many. */
    const bool has_few = interleaved < FF_WARP_THREADS / 2 && interleaved <= width;
    if (width < args->lines.total) width -= width % (has_few ? interleaved : ff_min(SECTOR, width));
    args->group = ff_small_divisor_make(has_few ? interleaved : width);
    args->width = (int)width;
    args->chunk = (int)(is_box ? least : ff_min(wanted, capacity / width - fixed));
    args->pitch = (int)((ff_ceil_div(length + args->chunk + extra - 1, banks) | 1) * banks);
    args->shared_bytes =
        (args->width * args->pitch + (is_box ? 0 : args->chunk + FF_TAP_GROUP)) * real_bytes;
}

double ff_filter_tile_lines(ff_filter_line_args *args, const ff_filter_pass *pass) {
    const ff_filter_dim *dim = &pass->dim[pass->along];
    const int64_t results = FF_LINE_RESULTS(pass->real_bytes);
    const bool is_box = ff_filter_sums_runs(dim, pass->real_bytes);
    const int64_t taps = is_box ? longest_run(dim->axis) : dim->count;
    args->arrays = pass->arrays;
    args->dim = *dim;
    set_pieces(args->pieces, dim);
    args->lines = ff_filter_lines_along(pass, pass->along);
    args->reorders = pass->reorders;

    /* Up to a warp of interleaved lines, or fewer if that makes them as long as their halo. */
    int64_t lanes = FF_WARP_THREADS;
    while (lanes > SECTOR && FF_BLOCK_THREADS / lanes * results < taps) lanes /= 2;
    lanes = ff_min(lanes, args->lines.interleaved);
    const int64_t parts = ff_ceil_div(dim->size, FF_BLOCK_THREADS / lanes * results);
    args->segments = ff_small_divisor_make(ff_ceil_div(dim->size, parts * results));
    fit_lines(args, lanes, taps, pass->real_bytes);
    args->parts = (unsigned)parts;
    args->total = (unsigned)(parts * ff_ceil_div(args->lines.total, args->width));

    const int64_t cost = is_box ? 1000 : 600 + (results + 4) * taps;
    return (double)args->total * FF_BLOCK_THREADS * (double)cost;
}

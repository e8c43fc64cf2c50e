/* filter: gives each axis of a job its role in a sweep, and chooses the tiles. */
#include "plan.h"

enum {
    SHORT_ROW = 24,         /* elements: a longer axis is gathered in place of a shorter row */
    RING_BYTES = 384 << 10, /* what a ring of planes should fit in, to stay in L2 */
    SWEEP_BYTES = 2 << 20,  /* if it needs more scratch, the planes get a sweep of their own */
    IMAGE_SWEEP_BYTES = 12 << 20, /* the same for the rows, if there are no planes */
    HUGE_RING_BYTES = 8 << 20,
    TEAM_BYTES = 64 << 20, /* the scratch that all threads may have, however small the array */
    CHUNK_BYTES = 256,     /* of each row, that a sum reads at a time */
    COMB_LEVELS = 4,       /* of a box along a row: sums of 4, 16 and 64 taps, and then of those */
    MAX_RANGES_PER_THREAD = 8
};

/* A job's axes and loops alike, with the smallest stride last. */
typedef struct {
    ff_filter_axis at[FF_FILTER_LOOPS];
    int count;
} axis_list;

static ff_filter_axis unfiltered(int64_t n, int64_t in_stride, int64_t out_stride) {
    return (ff_filter_axis){n, in_stride, out_stride, .count = 1, .run = {{1, 1}}};
}

static bool is_filtered(const ff_filter_axis *axis) {
    return !ff_filter_is_identity(axis);
}

static int count_filtered(const axis_list *list) {
    int count = 0;
    for (int a = 0; a < list->count; a++) count += is_filtered(&list->at[a]);
    return count;
}

/* Returns an axis of length 1 if `a` is negative. */
static ff_filter_axis take(axis_list *list, int a) {
    if (a < 0) return unfiltered(1, 0, 0);
    const ff_filter_axis taken = list->at[a];
    for (list->count--; a < list->count; a++) list->at[a] = list->at[a + 1];
    return taken;
}

static void insert(axis_list *list, ff_filter_axis axis) {
    if (axis.n == 1 && !is_filtered(&axis)) return;
    int a = list->count++;
    for (; a > 0 && ff_abs(list->at[a - 1].out_stride) < ff_abs(axis.out_stride); a--)
        list->at[a] = list->at[a - 1];
    list->at[a] = axis;
}

static void join_unfiltered(axis_list *list) {
    for (int a = list->count - 1; a > 0; a--) {
        const ff_filter_axis *inner = &list->at[a], *outer = &list->at[a - 1];
        if (is_filtered(inner) || is_filtered(outer) ||
            outer->in_stride != inner->n * inner->in_stride ||
            outer->out_stride != inner->n * inner->out_stride)
            continue;
        list->at[a].n *= outer->n;
        take(list, a - 1);
    }
}

static int innermost_filtered(const axis_list *list) {
    int a = list->count - 1;
    while (a >= 0 && !is_filtered(&list->at[a])) a--;
    return a;
}

/* An axis that is not filtered is the channels, unless it is long and no other needs the columns.
 */
static void assign_roles(ff_filter_sweep *s, axis_list list) {
    const bool is_full = count_filtered(&list) == FF_MAX_DIM;
    const int last = list.count - 1;
    const bool has_channels =
        last > 0 && !is_filtered(&list.at[last]) && (is_full || list.at[last].n <= FF_COMB_WIDTH);
    const ff_filter_axis channels = take(&list, has_channels ? last : -1);
    s->channels = (ff_filter_loop){channels.n, channels.in_stride, channels.out_stride};
    s->cut[FF_COLUMNS].axis = take(&list, is_full ? innermost_filtered(&list) : list.count - 1);
    int rows = innermost_filtered(&list);
    /* If the input's order is another, its adjacent rows can still be loaded together. */
    for (int a = 0; a < list.count; a++)
        if (list.at[a].in_stride == 1 && (rows < 0 || is_filtered(&list.at[a]))) rows = a;
    s->cut[FF_ROWS].axis = take(&list, rows < 0 ? list.count - 1 : rows);
    s->cut[FF_PLANES].axis = take(&list, innermost_filtered(&list));
    for (s->loops = 0; s->loops < list.count; s->loops++) {
        const ff_filter_axis *axis = &list.at[s->loops];
        s->loop[s->loops] = (ff_filter_loop){axis->n, axis->in_stride, axis->out_stride};
    }
}

/* A short row wastes lanes, so the innermost axis that is long enough takes its place. */
static void choose_roles(ff_filter_sweep *s, axis_list list) {
    join_unfiltered(&list);
    assign_roles(s, list);
    int64_t length = s->cut[FF_COLUMNS].axis.n * s->channels.size;
    int longer = -1;
    for (int a = list.count - 1; a >= 0 && length < SHORT_ROW; a--) {
        if (list.at[a].n <= ff_max(length, ff_min(2 * length, SHORT_ROW - 1))) continue;
        longer = a;
        length = list.at[a].n;
    }
    if (longer < 0) return;
    const ff_filter_axis moved = take(&list, longer);
    list.at[list.count++] = moved;
    assign_roles(s, list);
}

static int64_t round_up(int64_t n, int64_t multiple) {
    return ff_ceil_div(n, multiple) * multiple;
}

static int64_t halo(const ff_segments *cut) {
    return cut->axis.count - 1;
}

static int64_t longest(const ff_segments *cut) {
    return ff_max(cut->step, cut->axis.n - (cut->count - 1) * cut->step);
}

/* A transpose has results beyond the ends of its axis, which it then folds back. */
static int64_t most_results(const ff_segments *cut) {
    return longest(cut) + (cut->axis.transposes ? halo(cut) : 0);
}

/* No segment is shorter than the kernel, so each holds the mirror images of its own ends. */
static void cut_long(ff_segments *cut, int64_t shortest, int64_t multiple) {
    const int64_t n = cut->axis.n, least = round_up(ff_max(shortest, cut->axis.count), multiple);
    const int64_t count = n / least;
    cut->step = count > 1 ? n / count / multiple * multiple : n;
    cut->count = n / cut->step;
}

static void cut_across(ff_segments *cut, int64_t step) {
    const int64_t n = cut->axis.n;
    if (cut->axis.transposes) return cut_long(cut, step, 1);
    if (ff_has_prefix_sums(&cut->axis) && step < n)
        step = ff_ceil_div(n, ff_ceil_div(n, cut->axis.count));
    cut->step = ff_min(step, n);
    cut->count = ff_ceil_div(n, cut->step);
}

/* The bytes of a row to aim for. Where its elements are far apart, each takes a line of L1. */
static int64_t row_bytes(const ff_filter_sweep *s, int64_t real_bytes, bool in_place) {
    const ff_filter_axis *columns = &s->cut[FF_COLUMNS].axis;
    if (ff_abs(columns->out_stride) >= 8 * s->channels.size) return 64 * real_bytes;
    const int64_t rows = s->cut[FF_ROWS].axis.n;
    if (in_place) return rows > RING_BYTES / 2048 ? ff_max(512, RING_BYTES / rows) : 2048;
    return is_filtered(&s->cut[FF_PLANES].axis) ? 768 : 6144;
}

/* In place, an axis is read whole before any of it is written. */
static void cut_axes(ff_filter_sweep *s, int64_t real_bytes, bool in_place) {
    ff_segments *rows = &s->cut[FF_ROWS], *columns = &s->cut[FF_COLUMNS];
    s->channel_tile = s->channels.size <= FF_COMB_WIDTH ? s->channels.size : 64;
    const int64_t wanted = row_bytes(s, real_bytes, in_place) / real_bytes / s->channel_tile;
    const bool repeats_halo = is_filtered(&rows->axis) || ff_has_prefix_sums(&columns->axis);
    const int64_t shortest = ff_max(wanted, repeats_halo ? 4 * halo(columns) : 0);
    cut_long(columns, in_place && is_filtered(&columns->axis) ? columns->axis.n : shortest,
             s->channel_tile < 16 ? 16 : 1);
    const int64_t groups = ff_max(1, 128 / (columns->step * s->channel_tile));
    cut_across(rows,
               in_place && is_filtered(&rows->axis) ? rows->axis.n : groups * FF_FILTER_GROUP);
    cut_across(&s->cut[FF_PLANES], FF_FILTER_GROUP);
}

/* Whole cache lines, and never an even number of chunks, so that rows spread over the sets. */
static int64_t pitch_of(int64_t reals, int64_t real_bytes) {
    const int64_t bytes = round_up(reals * real_bytes, FF_CACHE_LINE);
    return (bytes % (2 * CHUNK_BYTES) ? bytes : bytes + CHUNK_BYTES) / real_bytes;
}

static void add_buffer(ff_filter_sweep *s, int which, int64_t count, int64_t pitch, int64_t bytes) {
    s->buffer[which].offset = s->team.scratch_bytes;
    s->buffer[which].count = count;
    s->buffer[which].pitch = pitch;
    s->team.scratch_bytes += round_up(count * pitch * bytes, FF_CACHE_LINE);
}

static int64_t ring_size(const ff_segments *cut) {
    const int64_t positions = most_results(cut) + halo(cut);
    if (!is_filtered(&cut->axis)) return 0;
    return ff_reuses_samples(&cut->axis) ? ff_min(positions, cut->axis.n) : positions;
}

static void lay_out_scratch(ff_filter_sweep *s, int64_t real_bytes) {
    const ff_segments *planes = &s->cut[FF_PLANES], *rows = &s->cut[FF_ROWS];
    const ff_segments *columns = &s->cut[FF_COLUMNS];
    const int64_t line = FF_CACHE_LINE / real_bytes;
    const int64_t results = most_results(columns) * s->channel_tile;
    const int64_t padded = results + halo(columns) * s->channel_tile + 2 * line;
    const int64_t row = pitch_of(longest(columns) * s->channel_tile, real_bytes);
    const int64_t band = ff_min((s->band - 1) * rows->step + longest(rows), rows->axis.n);
    const bool has_comb = ff_has_prefix_sums(&columns->axis);
    const int64_t wide = pitch_of(padded + (has_comb ? 2 * FF_COMB_WIDTH : 0), real_bytes);
    s->team.scratch_bytes = 0;
    for (int a = 0; a < FF_MAX_DIM; a++) {
        const ff_segments *cut = &s->cut[a];
        /* A ring has each slot twice, and a window. A comb has a row every two reals at most. */
        int64_t pointers = 2 * ring_size(cut) + most_results(cut) + halo(cut);
        if (a == FF_COLUMNS) pointers = has_comb ? wide / 2 : 0;
        add_buffer(s, FF_TERMS + a, ff_has_prefix_sums(&cut->axis) ? 0 : cut->axis.count, 1,
                   FF_TERM_BYTES);
        add_buffer(s, FF_POINTERS + a, pointers, 1, sizeof(void *));
    }
    add_buffer(s, FF_RING + FF_ROWS, ring_size(rows), pitch_of(padded, real_bytes), real_bytes);
    add_buffer(s, FF_RESULTS + FF_ROWS, most_results(rows), wide, real_bytes);
    add_buffer(s, FF_RESULTS + FF_COLUMNS, ff_min(longest(rows), FF_FILTER_GROUP),
               pitch_of(results + 2 * line, real_bytes), real_bytes);
    add_buffer(s, FF_PARTIALS, has_comb ? COMB_LEVELS : 0, wide, real_bytes);
    add_buffer(s, FF_RESULTS + FF_PLANES, ring_size(planes) ? most_results(planes) : 0, row,
               real_bytes);
    add_buffer(s, FF_RING + FF_PLANES, ring_size(planes),
               pitch_of(band * round_up(longest(columns) * s->channel_tile, line), real_bytes),
               real_bytes);
}

/* Each band loads a halo of rows, so it is as tall as that unless the ring would be huge, and
 * taller if the ring still fits in the cache. */
static void choose_tiles(ff_filter_sweep *s, int64_t real_bytes, bool in_place) {
    cut_axes(s, real_bytes, in_place);
    const ff_segments *rows = &s->cut[FF_ROWS];
    const int64_t bytes = ring_size(&s->cut[FF_PLANES]) * rows->step *
                          longest(&s->cut[FF_COLUMNS]) * s->channel_tile * real_bytes;
    int64_t band = 1;
    if (bytes > 0) {
        const int64_t as_halo = ff_min(halo(rows) / rows->step, HUGE_RING_BYTES / bytes);
        band = ff_max(1, ff_max(as_halo, RING_BYTES / bytes));
    }
    s->band = ff_ceil_div(rows->count, ff_ceil_div(rows->count, band));
    lay_out_scratch(s, real_bytes);
}

/* A range that starts within the planes filters a halo of them again, and one that starts within
 * the rows only loads its halo. So threads first take narrower bands, and get long ranges. */
static void share_units(ff_filter_sweep *s, const ff_context *ctx, int64_t real_bytes) {
    const ff_segments *planes = &s->cut[FF_PLANES], *rows = &s->cut[FF_ROWS];
    double voxels = (double)s->channels.size, taps = 0;
    int64_t tiles = s->cut[FF_COLUMNS].count * ff_ceil_div(s->channels.size, s->channel_tile);
    for (int a = 0; a < s->loops; a++) {
        tiles *= s->loop[a].size;
        voxels *= (double)s->loop[a].size;
    }
    for (int a = 0; a < FF_MAX_DIM; a++) {
        const ff_filter_axis *axis = &s->cut[a].axis;
        voxels *= (double)axis->n;
        taps += (double)(ff_has_prefix_sums(axis) ? FF_LONGEST_TAP_BOX : axis->count);
    }
    const int threads = ff_threads_for(ctx, voxels * (1 + taps / 10));
    s->band = ff_min(s->band, ff_max(1, tiles * rows->count / threads));
    lay_out_scratch(s, real_bytes);
    tiles *= ff_ceil_div(rows->count, s->band);
    s->units = tiles * planes->count;
    const int64_t most =
        ff_max(tiles, tiles * planes->axis.n / ff_max(planes->step, planes->axis.count));
    const int64_t affordable =
        ff_max(TEAM_BYTES, (int64_t)voxels * real_bytes) / s->team.scratch_bytes;
    s->team.threads = (int)ff_max(1, ff_min(ff_min(threads, most), affordable));
    const int64_t ranges = ff_max(tiles, most / 16) / s->team.threads;
    s->ranges_per_thread = (int)ff_max(1, ff_min(ranges, MAX_RANGES_PER_THREAD));
}

/* Takes the outermost filter out of the list, and returns a list of the output with only that. */
static axis_list split_off_filter(axis_list *list) {
    axis_list alone = *list;
    bool is_found = false;
    for (int a = 0; a < list->count; a++) {
        const bool moves = !is_found && is_filtered(&list->at[a]);
        ff_filter_axis *without = moves ? &list->at[a] : &alone.at[a];
        *without = unfiltered(without->n, without->in_stride, without->out_stride);
        alone.at[a].in_stride = alone.at[a].out_stride;
        is_found = is_found || moves;
    }
    return alone;
}

static void tile_sweep(ff_filter_sweep *s, const ff_filter_job *job, axis_list list,
                       bool in_place) {
    *s = (ff_filter_sweep){.in = in_place ? job->out : job->in,
                           .out = job->out,
                           .in_type = in_place ? job->out_type : job->in_type,
                           .out_type = job->out_type};
    choose_roles(s, list);
    choose_tiles(s, job->real_bits / 8, in_place);
}

int ff_plan_sweeps(ff_filter_sweep sweeps[FF_FILTER_SWEEPS], const ff_context *ctx,
                   const ff_filter_job *job) {
    axis_list list = {.count = 0};
    for (int a = 0; a < FF_MAX_DIM; a++) insert(&list, job->axis[a]);
    for (const ff_filter_loop *loop = job->loop; loop < job->loop + 2; loop++)
        insert(&list, unfiltered(loop->size, loop->in_stride, loop->out_stride));
    tile_sweep(&sweeps[0], job, list, false);

    /* A compact output cannot hold what lies between two sweeps. */
    const int filtered = count_filtered(&list);
    const int64_t scratch = sweeps[0].team.scratch_bytes;
    bool splits = filtered > 1 && !ff_is_compact(job->out_type) &&
                  scratch > (filtered == FF_MAX_DIM ? SWEEP_BYTES : IMAGE_SWEEP_BYTES);
    if (splits) {
        tile_sweep(&sweeps[1], job, split_off_filter(&list), true);
        splits = sweeps[1].team.scratch_bytes < scratch;
    }
    if (splits) tile_sweep(&sweeps[0], job, list, false);
    for (int s = 0; s <= splits; s++) share_units(&sweeps[s], ctx, job->real_bits / 8);
    return 1 + splits;
}

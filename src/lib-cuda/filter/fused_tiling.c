/* filter: gives the dimensions of a fused pass their roles, and finds its cheapest tile. */
#include "lib-cuda/runtime/tiles.h"
#include "plan.h"

enum {
    RESULTS = FF_FUSED_RESULTS,
    SECTOR = FF_FILTER_SECTOR,
    MOST_WAVES = 4,
    MOST_RING_STEPS = 256,
    MOST_STEPS = 8 /* without a ring, more would save little */
};

/* Takes the innermost dimension that is left, or the innermost filtered one if there is any. */
static ff_filter_dim take(const ff_filter_pass *pass, unsigned *left, bool prefers_filtered) {
    int found = __builtin_ctz(*left);
    for (int d = FF_FILTER_DIMS - 1; d >= 0 && prefers_filtered; d--)
        if (*left >> d & 1 && pass->dim[d].axis) found = d;
    *left &= ~(1U << found);
    return pass->dim[found];
}

/* x is the innermost dimension, or the next if that one is better taken as channels. Returns
 * whether the kernels can run the pass. */
static bool assign_roles(ff_filter_fused_args *args, const ff_filter_pass *pass) {
    const int ring_taps = FF_RING_TAPS(pass->real_bytes);
    ff_filter_dim *dim = args->dim;
    int filtered = 0, short_ones = 0;
    for (int d = 0; d < FF_FILTER_DIMS; d++) {
        filtered += pass->dim[d].axis != NULL;
        short_ones += pass->dim[d].axis && pass->dim[d].count <= ring_taps;
    }
    const bool filters_x = filtered == FF_MAX_DIM || (filtered == 2 && short_ones == 0);
    unsigned left = (1U << FF_FILTER_DIMS) - 1;
    args->is_interleaved = !pass->dim[0].axis && (filters_x || pass->dim[0].size < FF_WARP_THREADS);
    if (args->is_interleaved) dim[FF_CHANNEL] = take(pass, &left, false);
    dim[FF_X] = take(pass, &left, filters_x);
    dim[FF_Y] = take(pass, &left, true);
    dim[FF_Z] = take(pass, &left, true);
    if (!args->is_interleaved) dim[FF_CHANNEL] = take(pass, &left, false);
    dim[FF_BATCH] = take(pass, &left, false);

    /* Small images share a tile as its channels. */
    const bool is_small =
        dim[FF_X].size * ff_ceil_div(dim[FF_Y].size, RESULTS) <= FF_BLOCK_THREADS / 2;
    if (is_small && !args->is_interleaved && !dim[FF_Z].axis &&
        dim[FF_Z].size > dim[FF_CHANNEL].size)
        FF_SWAP(dim[FF_Z], dim[FF_CHANNEL]);
    if (dim[FF_Z].count > ring_taps) FF_SWAP(dim[FF_Y], dim[FF_Z]);
    const bool fits_32_bits =
        ff_max(dim[FF_Y].size, dim[FF_Z].size) < INT32_MAX && dim[FF_Y].widest_stride <= INT32_MAX;
    return fits_32_bits && dim[FF_X].count <= FF_WINDOW_TAPS && dim[FF_Y].count <= FF_WINDOW_TAPS &&
           dim[FF_Z].count <= ring_taps;
}

typedef struct {
    int64_t width, channels, height;
} tile;

/* An odd number of aligned groups, so that consecutive threads read different banks. A few
 * interleaved channels are also kept about a third of the banks apart. */
static int64_t pitch_for(const ff_filter_fused_args *args, tile t, int64_t results, int64_t taps) {
    int64_t groups = (ff_ceil_div(results, RESULTS) * RESULTS + taps + 2) / FF_TAP_GROUP | 1;
    const bool has_few = args->is_interleaved && t.channels > 1 && t.channels < SECTOR;
    while (has_few && groups % 8 != 3 && groups % 8 != 5) groups += 2;
    return groups * FF_TAP_GROUP;
}

/* How many parts to cut the `planes` of a ring into, if each plane has `tiles` tiles. Every part
 * repeats the planes of its taps, so there are only enough to fill a large GPU a few times over. */
static int64_t ring_parts(int64_t tiles, int64_t planes, int64_t taps) {
    const int64_t resident = FF_MIN_TILES / 2, fewest = ff_ceil_div(planes, MOST_RING_STEPS);
    int64_t best = fewest, least = INT64_MAX;
    for (int64_t waves = 1; waves <= MOST_WAVES; waves++) {
        const int64_t parts = ff_max(ff_min(waves * resident / tiles, planes / taps), fewest);
        const int64_t time =
            ff_ceil_div(tiles * parts, resident) * (ff_ceil_div(planes, parts) + taps);
        if (time < least) least = time, best = parts;
    }
    return best;
}

/* Chooses the direction and number of a block's steps. */
static void count_tiles(ff_filter_fused_args *args, tile t) {
    const ff_filter_dim *dim = args->dim;
    const int64_t extent[] = {t.width, t.height, 1, t.channels, 1};
    int64_t tiles[FF_FILTER_DIMS], total = 1;
    for (int d = 0; d < FF_FILTER_DIMS; d++)
        total *= tiles[d] = ff_ceil_div(dim[d].size, extent[d]);
    args->steps_along_y = !dim[FF_Z].axis && tiles[FF_Y] > tiles[FF_Z];
    int64_t *stepped = &tiles[args->steps_along_y ? FF_Y : FF_Z];
    total /= *stepped;
    args->steps =
        (int)(dim[FF_Z].axis ? ff_ceil_div(*stepped, ring_parts(total, *stepped, dim[FF_Z].count))
                             : ff_min(ff_max(total * *stepped / FF_MIN_TILES, 1),
                                      ff_min(*stepped, MOST_STEPS)));
    *stepped = ff_ceil_div(*stepped, args->steps);
    args->total = (unsigned)(total * *stepped);
    for (int d = 0; d < FF_FILTER_DIMS; d++) args->tiles[d] = (unsigned)tiles[d];
}

static ff_filter_columns columns_of(const ff_filter_fused_args *args, tile t, int64_t width) {
    return (ff_filter_columns){ff_small_divisor_make(width * t.channels),
                               ff_small_divisor_make(args->is_interleaved ? t.channels : width)};
}

/* Lays the tile out, and returns its cost. The constants count the kernels' instructions. */
static double set_tile(ff_filter_fused_args *args, tile t, int real_bytes) {
    const int64_t x_taps = args->dim[FF_X].count, y_taps = args->dim[FF_Y].count,
                  z_taps = args->dim[FF_Z].count;
    const int64_t rows = (t.height + y_taps - 1) * t.channels, loaded = t.width + x_taps - 1;
    const int64_t segments = ff_ceil_div(t.width, RESULTS), summed = segments * RESULTS;
    const int64_t row_pitch = pitch_for(args, t, t.width, x_taps),
                  pitch = pitch_for(args, t, t.height, y_taps);

    args->width = (int)t.width;
    args->height = (int)t.height;
    args->channels = ff_small_divisor_make(t.channels);
    args->loaded = columns_of(args, t, loaded);
    args->summed = columns_of(args, t, t.width);
    args->loaders = FF_BLOCK_THREADS / args->loaded.total.value;
    args->rows = ff_small_divisor_make(rows);
    args->windows = (int)(rows * segments);
    count_tiles(args, t);

    const int64_t halo = ff_ceil_div(y_taps - 1, FF_ROW_GROUP) * FF_ROW_GROUP;
    args->row_pitch = (int)row_pitch;
    args->y_pitch = (int)(t.channels * row_pitch);
    args->group_pitch = args->loaders * FF_ROW_GROUP * args->y_pitch;
    args->sums_at = (int)(FF_FUSED_SAMPLES_AT + (t.height + halo) * args->y_pitch);
    args->x_pitch = (int)(args->is_interleaved ? t.channels * pitch : pitch);
    args->channel_pitch = (int)(args->is_interleaved ? pitch : summed * pitch);
    args->tables_at = (int)(args->sums_at + summed * t.channels * pitch);
    args->row_entries = (int)(t.height * (args->steps_along_y ? args->steps : 1) + halo);
    const int entries = args->row_entries + args->steps + (int)z_taps - 1;
    args->shared_bytes = args->tables_at * real_bytes + entries * (int)sizeof(int32_t);
    if (args->shared_bytes > FF_MAX_SHARED_BYTES) return INFINITY;

    const int64_t step = 7 * rows * (loaded + SECTOR) + args->windows * (45 + 9 * x_taps) +
                         FF_BLOCK_THREADS * (100 + 9 * (y_taps + z_taps));
    return (double)args->total *
           (double)(350 * FF_BLOCK_THREADS + (args->steps + z_taps - 1) * step);
}

/* The tile in which `segments` threads share a column of results. Each thread loads at most one
 * column, and sums at most one. */
static tile widest_tile(const ff_filter_fused_args *args, int64_t segments) {
    const ff_filter_dim *dim = args->dim;
    const int64_t columns = FF_BLOCK_THREADS / segments, halo = dim[FF_X].count - 1,
                  all = dim[FF_CHANNEL].size;
    tile t = {.channels = 1, .height = segments * RESULTS};
    if (args->is_interleaved) t.channels = ff_ceil_div(all, ff_ceil_div(all, SECTOR));
    t.width =
        ff_min(dim[FF_X].size, ff_min(columns / t.channels, FF_BLOCK_THREADS / t.channels - halo));
    if (t.width < 1) return t;
    const int64_t equal = ff_ceil_div(dim[FF_X].size, ff_ceil_div(dim[FF_X].size, t.width));
    t.width = ff_min(t.width, ff_ceil_div(equal, RESULTS) * RESULTS);
    if (t.width == dim[FF_X].size)
        t.channels = ff_min(all, ff_min(columns / t.width, FF_BLOCK_THREADS / (t.width + halo)));
    return t;
}

double ff_filter_tile_fused(ff_filter_fused_args *args, const ff_filter_pass *pass) {
    if (!assign_roles(args, pass)) return INFINITY;
    args->arrays = pass->arrays;
    args->in_row_stride = (int32_t)args->dim[FF_Y].in_stride;
    args->out_row_stride = (int32_t)args->dim[FF_Y].out_stride;
    const int64_t most = ff_min(ff_ceil_div(args->dim[FF_Y].size, RESULTS), FF_WARP_THREADS);
    double least = INFINITY;
    tile best = {0};
    for (int64_t segments = 1; segments <= most; segments++) {
        if (segments > 8 && segments % 4 != 0 && segments < most) continue; /* to plan quickly */
        tile t = widest_tile(args, segments);
        if (t.width < 1) continue;
        double cost = set_tile(args, t, pass->real_bytes);
        while (isinf(cost) && t.channels > (args->is_interleaved ? SECTOR : 1)) {
            t.channels = t.channels * 3 / 4;
            cost = set_tile(args, t, pass->real_bytes);
        }
        if (cost < least) least = cost, best = t;
    }
    return best.channels == 0 ? INFINITY : set_tile(args, best, pass->real_bytes);
}

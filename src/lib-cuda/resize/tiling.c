/* resize: chooses the tile sizes. The kernels split taps that do not fit into chunks, so the
 * estimates here affect only the speed and the order of the sums. */
#include "lib-cuda/runtime/tiles.h"
#include "plan.h"

enum {
    MAX_CHANNELS = 16,
    MAX_PLANES = 16 * FF_RESIZE_PLANES, /* the rows of a tile on axis 0 */
    MAX_PLANE_TAPS = 512,               /* and their weights */
    MAX_CAPACITY = 1024
};

/* The distance between the windows of consecutive rows. */
static double step_of(const ff_resize_matrix *axis) {
    const ff_resize_axis *map = &axis->map;
    if (!axis->transposes) return map->scale;
    return map->scale * (double)map->m > 1 ? 1 / map->scale : (double)map->m;
}

/* The taps that the end rows of a restrict gain from the samples beyond them. */
static double overhang_of(const ff_resize_axis *map) {
    const double end = map->shift + map->scale * (double)(map->m - 1);
    const double beyond = fmax(-map->shift, end - (double)(map->n - 1));
    return fmin(fmax(2 * beyond - (map->bound != FF_BOUND_DCT1), 0), 2);
}

/* The number of positions in a row's window. */
static double width_of(const ff_resize_matrix *axis) {
    const ff_resize_axis *map = &axis->map;
    const double taps = (map->order + 1) * (map->antialias ? map->scale : 1);
    if (!axis->transposes) return map->antialias ? floor(taps) + 1 : taps;
    return fmin(floor((taps + overhang_of(map)) * step_of(axis)) + 1, (double)map->m);
}

static void set_rows(ff_resize_matrix *axis, int64_t rows) {
    axis->rows = (int)ff_min(rows, axis->size);
    axis->capacity =
        (int)fmin(ceil((axis->rows - 1) * step_of(axis)) + width_of(axis), MAX_CAPACITY);
    axis->taps = (int)fmin(width_of(axis), axis->capacity);
}

/* One result a thread, in lines of at least a warp. */
static void fill_block(ff_resize_args *args) {
    args->channels = (int)ff_min(args->inner.size, MAX_CHANNELS);
    const int points = FF_BLOCK_THREADS / args->channels;
    int width = 4;
    while (width * args->channels < FF_WARP_THREADS) width *= 2;
    const bool is_flat = args->skips_axis_1 && args->axis[1].size < points / width;
    set_rows(&args->axis[1], is_flat ? 1 : points / ff_min(width, args->axis[2].size));
    set_rows(&args->axis[2], ff_max(points / args->axis[1].rows / width, 1) * width);
}

static int take(ff_resize_args *args, int bytes) {
    const int at = args->bytes;
    args->bytes += (bytes + 15) / 16 * 16;
    return at;
}

static void lay_out(ff_resize_args *args, bool copies, int real_bytes, int index_bytes) {
    args->bytes = 0;
    take(args, FF_MAX_DIM * FF_RESIZE_EXTREMES * index_bytes);
    for (int d = 0; d < FF_MAX_DIM; d++)
        args->axis[d].windows_at = take(args, 2 * args->axis[d].rows * index_bytes);
    if (copies) return;
    args->line = args->channels * args->axis[2].capacity;
    args->line_inverse = (uint32_t)ff_ceil_div(INT64_C(1) << 31, args->line);
    const int offsets[] = {args->axis[0].rows * args->axis[0].taps, args->axis[1].capacity,
                           args->line};
    for (int d = 0; d < FF_MAX_DIM; d++) {
        ff_resize_matrix *axis = &args->axis[d];
        axis->slices_at = take(args, d > 0 ? 2 * axis->rows * (int)sizeof(int) : 0);
        axis->weights_at = take(args, axis->rows * axis->taps * real_bytes);
        axis->offsets_at = take(args, offsets[d] * index_bytes);
    }
    const int line_bytes = args->line * FF_RESIZE_PLANES * real_bytes;
    args->buffer_at[0] = take(args, args->axis[1].capacity * line_bytes);
    args->buffer_at[1] =
        args->skips_axis_1 ? args->buffer_at[0] : take(args, args->axis[1].rows * line_bytes);
}

/* Whether a tile of half the rows would still advance by most of a window's width. */
static bool can_halve(const ff_resize_matrix *axis) {
    const int rows = axis->rows / 2;
    return rows > 0 && rows * step_of(axis) >= 0.75 * width_of(axis);
}

static void halve_rows(ff_resize_matrix *axis) {
    set_rows(axis, (axis->rows + 1) / 2);
}

static void halve_capacity(ff_resize_matrix *axis) {
    axis->capacity = (axis->capacity + 1) / 2;
    axis->taps = (int)ff_min(axis->taps, axis->capacity);
}

static void shrink(ff_resize_args *args) {
    ff_resize_matrix *middle = &args->axis[1], *last = &args->axis[2];
    const bool is_long = args->channels * last->capacity > 4 * FF_WARP_THREADS;
    if (args->channels > MAX_CHANNELS / 2) {
        args->channels = (args->channels + 1) / 2;
    } else if (can_halve(last) && (is_long || !can_halve(middle))) {
        halve_rows(last);
    } else if (can_halve(middle) || (args->skips_axis_1 && middle->rows > 1)) {
        halve_rows(middle);
    } else {
        halve_capacity(middle->capacity > middle->rows || last->capacity == 1 ? middle : last);
    }
}

static void count_tiles(ff_resize_args *args) {
    args->inner_tiles = ff_ceil_div(args->inner.size, args->channels);
    args->tiles = args->inner_tiles * args->outer[0].size * args->outer[1].size;
    for (int d = 0; d < FF_MAX_DIM; d++) {
        args->axis[d].tiles = ff_ceil_div(args->axis[d].size, args->axis[d].rows);
        args->tiles *= args->axis[d].tiles;
    }
}

void ff_resize_choose_tiles(ff_resize_args *args, const ff_resize_job *job, int index_bytes) {
    ff_resize_matrix *first = &args->axis[0];
    first->taps = (int)fmin(width_of(first), (double)MAX_PLANE_TAPS / FF_RESIZE_PLANES);
    first->rows = MAX_PLANES;
    while (first->rows > FF_RESIZE_PLANES &&
           (first->rows * first->taps > MAX_PLANE_TAPS || first->rows >= 2 * first->size))
        first->rows /= 2;
    fill_block(args);
    for (;; shrink(args)) {
        lay_out(args, job->copies, job->real_bits / 8, index_bytes);
        if (args->bytes <= FF_MAX_SHARED_BYTES) break;
    }
    for (;; first->rows /= 2) {
        count_tiles(args);
        if (args->tiles >= FF_MIN_TILES || first->rows == FF_RESIZE_PLANES) break;
    }
}

/* resize: the kernels. A block fills the tables of a tile, and steps through it along axis 0. */
#include "passes.h"

#include "lib-cuda/runtime/block_sum.h"

/* The first `count` planes, `step` bytes apart. */
FF_DEVICE void store_as(ff_type type, char *to, int64_t step, int count, planes sum) {
    FF_UNROLL
    for (int u = 0; u < PLANES && u < count; u++) {
        if (u > 0) to += step;
        FF_HIDE_GLOBAL(to);
        if (type == FF_REAL) {
            *(ff_real *)to = PLANE(sum, u);
        } else {
            ff_store_element(type, to, 0, (float)PLANE(sum, u));
        }
    }
}

#define STORE_AS(chosen, type) \
    if ((chosen) == (type)) store_as(type, to, step, count, sum);

FF_DEVICE_CALLED void store_compact(ff_type type, char *to, int64_t step, int count,
                                    planes sum){FF_EACH_COMPACT(STORE_AS, type)}

FF_DEVICE void store(const ff_resize_args *args, const tile_origin *tile,
                     const thread_position *own, int plane, planes sum) {
    const int64_t step = args->axis[0].map.out_stride;
    const int64_t out = own->out + plane * (ff_index)step;
    const int count = planes_of(args, tile) - plane;
    if (FF_REAL_BITS == 32 && args->out_type != FF_FLOAT32) {
        const int bytes = ff_type_bytes(args->out_type);
        store_compact(args->out_type, (char *)args->out + out * bytes, step * bytes, count, sum);
        return;
    }
    ff_real *to = (ff_real *)args->out + out;
    if (args->mode != FF_MODE_SET) {
        const ff_real sign = args->mode == FF_MODE_ADD ? 1 : -1;
        FF_UNROLL
        for (int u = 0; u < PLANES; u++)
            if (u < count) PLANE(sum, u) = to[u * step] + sign * PLANE(sum, u);
    }
    if (count >= PLANES) {
        store_as(FF_REAL, (char *)to, step * (int)sizeof *to, PLANES, sum);
    } else {
        store_as(FF_REAL, (char *)to, step * (int)sizeof *to, count, sum);
    }
}

/* The usual tile, whose tables hold it whole. */
FF_DEVICE void sum_whole(const ff_resize_args *args, const tile_origin *tile,
                         const thread_position *own, const int *count) {
    FF_NO_UNROLL
    for (int plane = 0; plane < planes_of(args, tile); plane += PLANES) {
        sum_axis_0(true, args, plane, count, false);
        __syncthreads();
        if (!args->skips_axis_1) {
            sum_axis_1(args, count, false);
            __syncthreads();
        }
        if (own->exists) store(args, tile, own, plane, sum_axis_2(args, own));
        if (args->skips_axis_1) __syncthreads();
    }
}

/* A stage adds up at most this many chunks before it is passed on, so that only the last sum, which
 * is in float64, can be long. */
enum { MAX_HELD = 8 };

/* How far a tile in chunks has come. */
typedef struct {
    int plane;
    ff_index done[FF_MAX_DIM];
    int stale;   /* a bit for each axis whose tables hold another chunk */
    int held[2]; /* the chunks in each stage */
    double sum[PLANES];
} progress;

FF_DEVICE void clear_sum(const ff_resize_args *args, progress *at) {
    FF_UNROLL
    for (int u = 0; u < PLANES; u++) at->sum[u] = args->zero;
}

/* Takes one chunk through each stage that is complete or full. */
FF_DEVICE void add_chunk(const ff_resize_args *args, const thread_position *own, const int *count,
                         const bool *is_last, progress *at) {
    sum_axis_0(false, args, at->plane, count, at->held[0] > 0);
    __syncthreads();
    if (++at->held[0] < MAX_HELD && !is_last[0]) return;
    at->held[0] = 0;
    if (!args->skips_axis_1) {
        sum_axis_1(args, count, at->held[1] > 0);
        __syncthreads();
        if (++at->held[1] < MAX_HELD && !(is_last[0] && is_last[1])) return;
        at->held[1] = 0;
    }
    if (!own->exists) return;
    const planes part = sum_axis_2(args, own);
    FF_UNROLL
    for (int u = 0; u < PLANES; u++) at->sum[u] += PLANE(part, u);
}

/* Adds one chunk, and counts on to the next, axis 0 fastest. */
FF_DEVICE void sum_chunk(const ff_resize_args *args, const tile_origin *tile,
                         const thread_position *own, const int *count, const bool *is_last,
                         progress *at) {
    add_chunk(args, own, count, is_last, at);
    at->stale = 0;
    FF_UNROLL
    for (int d = 0; d < FF_MAX_DIM; d++) {
        at->stale |= (at->done[d] > 0 || !is_last[d]) << d;
        at->done[d] = is_last[d] ? 0 : at->done[d] + count[d];
        if (!is_last[d]) return;
    }
    planes sum;
    FF_UNROLL
    for (int u = 0; u < PLANES; u++) PLANE(sum, u) = (ff_real)at->sum[u];
    if (own->exists) store(args, tile, own, at->plane, sum);
    at->plane += PLANES;
    clear_sum(args, at);
}

FF_DEVICE void resample_tile(const ff_resize_args *args, const tile_origin *tile) {
    find_windows(args, tile);
    const thread_position own = locate_thread(args, tile);
    progress at = {0, {0}, (1 << FF_MAX_DIM) - 1, {0}, {0}};
    clear_sum(args, &at);
    while (at.plane < planes_of(args, tile)) {
        fill_tables(args, tile, at.stale, at.done);
        int count[FF_MAX_DIM];
        bool is_last[FF_MAX_DIM], is_whole = true;
        FF_UNROLL
        for (int d = 0; d < FF_MAX_DIM; d++) {
            count[d] = chunk_after(args, d, at.done[d], &is_last[d]).count;
            is_whole &= is_last[d] && at.done[d] == 0;
        }
        if (is_whole) {
            sum_whole(args, tile, &own, count);
            return;
        }
        sum_chunk(args, tile, &own, count, is_last, &at);
    }
}

/* A copy's one tap in a row, which takes the place of its window. */
typedef struct {
    ff_index offset, is_stored;
} copied_tap;

FF_DEVICE void copy_line(const ff_resize_args *args, int bytes, const tile_origin *tile,
                         const thread_position *own) {
    const copied_tap *taps = SHARED(copied_tap, args->axis[0].windows_at);
    const copied_tap y = SHARED(copied_tap, args->axis[1].windows_at)[own->row[1]];
    const copied_tap x = SHARED(copied_tap, args->axis[2].windows_at)[own->row[2]];
    const ff_index in = tile->in + y.offset + x.offset +
                        (tile->channel + own->channel) * (ff_index)args->inner.in_stride;
    const ff_index step = (ff_index)args->axis[0].map.out_stride;
    const int rows = planes_of(args, tile);
    FF_NO_UNROLL
    for (int plane = 0; plane < rows; plane += PLANES) {
        uint64_t bits[PLANES];
        FF_UNROLL
        for (int u = 0; u < PLANES; u++) {
            const copied_tap z = taps[plane + u];
            const bool is_stored = z.is_stored & y.is_stored & x.is_stored;
            bits[u] = is_stored ? ff_load_bits(args->in, bytes, in + z.offset) : 0;
        }
        FF_UNROLL
        for (int u = 0; u < PLANES; u++)
            if (plane + u < rows)
                ff_store_bits(args->out, bytes, own->out + (plane + u) * step, bits[u]);
    }
}

FF_DEVICE void copy_tile(const ff_resize_args *args, const tile_origin *tile) {
    __syncthreads();
    FF_NO_UNROLL
    for (int d = 0; d < FF_MAX_DIM; d++) {
        const ff_resize_matrix *axis = &args->axis[d];
        const ff_resize_axis *map = &axis->map;
        const int r = first_entry(d);
        if (r >= axis->rows) continue;
        const ff_index row = OF_AXIS(tile->row, d) + r;
        ff_folded source = {0, 0};
        if (row < axis->size)
            source = source_of(axis, ff_resize_window_of(map, 0, map->bound, row).first);
        const copied_tap tap = {source.index * (ff_index)map->in_stride, source.sign};
        SHARED(copied_tap, axis->windows_at)[r] = tap;
    }
    __syncthreads();
    const thread_position own = locate_thread(args, tile);
    if (!own.exists) return;
    FF_UNROLL
    for (int shift = FF_REAL_BITS == 64 ? 3 : 0; shift <= 3; shift++)
        if (ff_type_bytes(args->in_type) == 1 << shift) copy_line(args, 1 << shift, tile, &own);
}

FF_DEVICE void take_tiles(bool copies, const ff_resize_args *args) {
    for (ff_unsigned number = blockIdx.x; number < (ff_unsigned)args->tiles; number += gridDim.x) {
        const tile_origin tile = locate_tile(args, number);
        if (copies) {
            copy_tile(args, &tile);
        } else {
            resample_tile(args, &tile);
        }
    }
}

/* A row of the grid takes an axis, and a warp takes a sample. */
FF_DEVICE void find_totals(const ff_resize_matrix *axis) {
    const ff_resize_axis *map = &axis->map;
    if (!axis->totals) return;
    const int lane = (int)(threadIdx.x % FF_WARP_THREADS);
    for (ff_index j = (ff_index)(blockIdx.x * FF_BLOCK_WARPS + threadIdx.x / FF_WARP_THREADS);
         j < map->m; j += (ff_index)(gridDim.x * FF_BLOCK_WARPS)) {
        const ff_resize_window w = ff_resize_window_of(map, map->order, map->bound, j);
        const double total = ff_warp_sum(total_of_taps(map, &w, lane, FF_WARP_THREADS));
        if (lane == 0) ((ff_real *)axis->totals)[j] = (ff_real)total;
    }
}

enum { BLOCKS = FF_TUNED(FF_INDEX_BITS == 32 ? 4 : 3, 2) };
FF_KERNEL(FF_CUDA_NAME(resample), BLOCKS, ff_resize_args, take_tiles(false, args))
FF_KERNEL(FF_CUDA_NAME(copy), 4, ff_resize_args, take_tiles(true, args))
FF_KERNEL(FF_CUDA_NAME(total), 4, ff_resize_args, find_totals(&args->axis[blockIdx.y]))

/* Orders and boundaries matter only while the tables are filled, so all leaves share their kernels.
 */
#define ENTRY(name) (ff_kernel) FF_CUDA_NAME(name)
#define SLOT(ndim, order, bound) {ENTRY(resample), ENTRY(copy), ENTRY(total)},
const ff_resize_leaf FF_CUDA_NAME(ff_resize_leaves)[] = {FF_RESIZE_LEAVES(SLOT)};

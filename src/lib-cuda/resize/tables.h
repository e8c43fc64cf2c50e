/* resize: the position of a block's tile, and its tap tables in shared memory. */
#ifndef FF_CUDA_RESIZE_TABLES_H
#define FF_CUDA_RESIZE_TABLES_H

#include "matrix.h"

#define SHARED(type, at) ((type *)((char *)ff_shared_memory() + (at)))

/* ff_index, as a type that atomicMin and atomicMax accept. */
#if FF_INDEX_BITS == 32
typedef int extreme;
#define EXTREME_MAX INT32_MAX
#else
typedef long long extreme;
#define EXTREME_MAX INT64_MAX
#endif

typedef struct {
    ff_index row[FF_MAX_DIM], channel; /* of its first element */
    ff_index in, out;                  /* the offsets of the outer loops */
} tile_origin;

/* One thread's results in a tile: a line along axis 0. */
typedef struct {
    int row[FF_MAX_DIM], channel; /* within the tile */
    bool exists;
    ff_index out;
} thread_position;

/* The part of a row's window that is in a chunk, counted from the chunk's start. */
typedef struct __attribute__((aligned(8))) {
    int start, count;
} row_slice;

/* The range that an axis's tables hold: of positions, or on axis 0 of taps within each window. */
typedef struct {
    ff_index first;
    int count;
} table_chunk;

FF_DEVICE ff_index next_digit(ff_unsigned *number, int64_t size) {
    if (size == 1) return 0;
    const ff_unsigned whole = *number;
    *number /= (ff_unsigned)size;
    return (ff_index)(whole - *number * (ff_unsigned)size);
}

FF_DEVICE tile_origin locate_tile(const ff_resize_args *args, ff_unsigned number) {
    tile_origin tile = {{0}, next_digit(&number, args->inner_tiles) * args->channels, 0, 0};
    FF_UNROLL
    for (int d = FF_MAX_DIM - 1; d >= 0; d--)
        tile.row[d] = next_digit(&number, args->axis[d].tiles) * args->axis[d].rows;
    FF_UNROLL
    for (int a = 1; a >= 0; a--) {
        const ff_index i = a ? next_digit(&number, args->outer[a].size) : (ff_index)number;
        tile.in += i * (ff_index)args->outer[a].in_stride;
        tile.out += i * (ff_index)args->outer[a].out_stride;
    }
    return tile;
}

/* The thread's number is hidden, so that this is not hoisted above the filling of the tables, which
 * needs every register. */
FF_DEVICE thread_position locate_thread(const ff_resize_args *args, const tile_origin *tile) {
    ff_index thread = (ff_index)threadIdx.x;
    FF_HIDE_INDEX(thread);
    const unsigned point = (unsigned)thread / (unsigned)args->channels;
    const unsigned width = (unsigned)args->axis[2].rows;
    thread_position own = {{0, (int)(point / width), (int)(point % width)},
                           (int)((unsigned)thread % (unsigned)args->channels),
                           false,
                           0};
    own.exists = own.row[1] < args->axis[1].rows &&
                 own.channel < (ff_index)args->inner.size - tile->channel &&
                 own.row[1] < (ff_index)args->axis[1].size - tile->row[1] &&
                 own.row[2] < (ff_index)args->axis[2].size - tile->row[2];
    if (!own.exists) return own;
    own.out = tile->out + (tile->channel + own.channel) * (ff_index)args->inner.out_stride;
    FF_UNROLL
    for (int d = 0; d < FF_MAX_DIM; d++)
        own.out += (tile->row[d] + own.row[d]) * (ff_index)args->axis[d].map.out_stride;
    return own;
}

/* array[d], without the run-time indexing that would move the array to local memory. */
#define OF_AXIS(array, d) ((d) == 0 ? (array)[0] : (d) == 1 ? (array)[1] : (array)[2])

FF_DEVICE int planes_of(const ff_resize_args *args, const tile_origin *tile) {
    return (int)ff_min(args->axis[0].rows, (ff_index)args->axis[0].size - tile->row[0]);
}

/* Whether a channel or batch loop takes the place of axis d. Its matrix is the identity. */
FF_DEVICE bool is_loop(ff_leaf leaf, int d) {
    return (d == 0 && leaf.ndim < 2) || (d == 1 && leaf.ndim < 3);
}

/* A thread's first table entry. Each axis starts at a different warp, so that short tables are
 * filled in parallel. */
FF_DEVICE int first_entry(int d) {
    return (int)((threadIdx.x + 3 * FF_WARP_THREADS * (unsigned)d) % FF_BLOCK_THREADS);
}

FF_DEVICE extreme *extremes_of(int d) {
    return SHARED(extreme, 0) + d * FF_RESIZE_EXTREMES;
}

/* All the block's threads must call this. It starts and ends in a barrier. */
FF_DEVICE void find_windows(ff_leaf leaf, const ff_resize_args *args, const tile_origin *tile) {
    __syncthreads();
    if (threadIdx.x < FF_MAX_DIM) {
        extreme *extremes = extremes_of((int)threadIdx.x);
        extremes[FF_RESIZE_FIRST] = EXTREME_MAX;
        extremes[FF_RESIZE_LAST] = -EXTREME_MAX;
        extremes[FF_RESIZE_WIDEST] = 0;
    }
    __syncthreads();
    FF_NO_UNROLL
    for (int d = 0; d < FF_MAX_DIM; d++) {
        const ff_resize_matrix *axis = &args->axis[d];
        const int r = first_entry(d);
        if (r >= axis->rows) continue;
        row_window w = {0, -1};
        const ff_index row = OF_AXIS(tile->row, d) + r;
        const row_window diagonal = {row, row};
        if (row < axis->size) w = is_loop(leaf, d) ? diagonal : window_of_row(leaf, axis, row);
        SHARED(row_window, axis->windows_at)[r] = w;
        if (w.last < w.first) continue;
        atomicMin(&extremes_of(d)[FF_RESIZE_FIRST], (extreme)w.first);
        atomicMax(&extremes_of(d)[FF_RESIZE_LAST], (extreme)w.last);
        atomicMax(&extremes_of(d)[FF_RESIZE_WIDEST], (extreme)(w.last - w.first + 1));
    }
    __syncthreads();
}

/* The chunk that follows `done` positions. It is short enough for each row's weights to fit. */
FF_DEVICE table_chunk chunk_after(const ff_resize_args *args, int d, ff_index done, bool *is_last) {
    const ff_resize_matrix *axis = &args->axis[d];
    const extreme *extremes = extremes_of(d);
    const ff_index widest = (ff_index)extremes[FF_RESIZE_WIDEST];
    const bool is_span = d > 0 && widest > 0;
    const ff_index first = is_span ? (ff_index)extremes[FF_RESIZE_FIRST] : 0;
    const ff_index left =
        (is_span ? (ff_index)extremes[FF_RESIZE_LAST] - first + 1 : widest) - done;
    const int most = d > 0 && widest <= axis->taps ? axis->capacity : axis->taps;
    *is_last = left <= most;
    const table_chunk chunk = {first + done, *is_last ? (int)left : most};
    return chunk;
}

/* Weight t of row r goes to t * rows + r, as do the offsets of axis 0. */
FF_DEVICE void fill_weights(ff_leaf leaf, const ff_resize_args *args, int d, ff_index first_row,
                            table_chunk chunk) {
    const ff_resize_matrix *axis = &args->axis[d];
    const int taps = (int)ff_min(chunk.count, extremes_of(d)[FF_RESIZE_WIDEST]);
    FF_NO_UNROLL
    for (int entry = first_entry(d); entry < axis->rows * max(taps, 1); entry += FF_BLOCK_THREADS) {
        const int t = (int)((unsigned)entry / (unsigned)axis->rows), r = entry - t * axis->rows;
        row_window w = SHARED(row_window, axis->windows_at)[r];
        const ff_index start = d > 0 ? chunk.first : w.first + chunk.first;
        if (w.first < start) w.first = start;
        if (w.last >= start + chunk.count) w.last = start + chunk.count - 1;
        const int count = w.last < w.first ? 0 : (int)(w.last - w.first + 1);
        const row_slice slice = {count ? (int)(w.first - start) : 0, count};
        if (d > 0 && t == 0) SHARED(row_slice, axis->slices_at)[r] = slice;
        ff_folded source = {0, 0};
        ff_real weight = 0;
        if (t < count) {
            source = source_of(leaf, axis, w.first + t);
            weight =
                is_loop(leaf, d) ? 1 : weight_of(leaf, axis, first_row + r, w.first + t, source);
        }
        SHARED(ff_real, axis->weights_at)[entry] = weight;
        ff_index *offsets = SHARED(ff_index, axis->offsets_at);
        if (d == 0) offsets[entry] = source.index * (ff_index)axis->map.in_stride;
    }
}

/* The offset of each position of axis 1, or of each channel of each position of axis 2. Channels
 * past the last repeat it. */
FF_DEVICE void fill_offsets(ff_leaf leaf, const ff_resize_args *args, int d,
                            const tile_origin *tile, table_chunk chunk) {
    const ff_resize_matrix *axis = &args->axis[d];
    const int channels = d == 2 ? args->channels : 1;
    FF_NO_UNROLL
    for (int entry = first_entry(d + 1); entry < chunk.count * channels;
         entry += FF_BLOCK_THREADS) {
        const int p = (int)((unsigned)entry / (unsigned)channels);
        const ff_index channel =
            (ff_index)ff_min((int64_t)tile->channel + (entry - p * channels), args->inner.size - 1);
        ff_index *offsets = SHARED(ff_index, axis->offsets_at);
        offsets[entry] =
            source_of(leaf, axis, chunk.first + p).index * (ff_index)axis->map.in_stride +
            (d == 2 ? channel * (ff_index)args->inner.in_stride : tile->in);
    }
}

/* Fills the axes whose bits are set in `stale`. It starts and ends in a barrier. */
FF_DEVICE void fill_tables(ff_leaf leaf, const ff_resize_args *args, const tile_origin *tile,
                           int stale, const ff_index done[FF_MAX_DIM]) {
    __syncthreads();
    FF_NO_UNROLL
    for (int d = 0; d < FF_MAX_DIM; d++) {
        if (!(stale >> d & 1)) continue;
        bool is_last = false;
        const table_chunk chunk = chunk_after(args, d, OF_AXIS(done, d), &is_last);
        if (d != 1 || !is_loop(leaf, 1)) fill_weights(leaf, args, d, OF_AXIS(tile->row, d), chunk);
        if (d > 0) fill_offsets(leaf, args, d, tile, chunk);
    }
    __syncthreads();
}

#endif

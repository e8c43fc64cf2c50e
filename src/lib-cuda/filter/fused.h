/* filter: up to three axes in one pass. A block loads a plane of its tile, sums along x and then y
 * through shared memory, and adds the results to a ring of partial sums along z, in registers. */
#ifndef FF_CUDA_FILTER_FUSED_H
#define FF_CUDA_FILTER_FUSED_H

#include "plane_loader.h"
#include "window.h"

enum { RESULTS = FF_FUSED_RESULTS, RING_TAPS = FF_RING_TAPS(sizeof(ff_real)) };

/* A thread's column, and its rank among the threads that share it. */
typedef struct {
    int x, channel, rank;
} tile_column;

FF_DEVICE tile_column own_column(const ff_filter_fused_args *args, ff_filter_columns columns) {
    const int rank = ff_small_quotient((int)threadIdx.x, columns.total);
    const int number = (int)threadIdx.x - rank * columns.total.value;
    const int slow = ff_small_quotient(number, columns.fastest);
    const int fast = number - slow * columns.fastest.value;
    const tile_column column = {args->is_interleaved ? slow : fast,
                                args->is_interleaved ? fast : slow, rank};
    return column;
}

/* The first result of a tile, in each dimension. */
FF_DEVICE void locate_tile(const ff_filter_fused_args *args, unsigned tile,
                           int64_t origin[FF_FILTER_DIMS]) {
    const int order[] = {FF_CHANNEL, FF_X, FF_Y, FF_Z, FF_BATCH};
    const int extent[] = {args->width, args->height * (args->steps_along_y ? args->steps : 1),
                          args->steps_along_y ? 1 : args->steps, args->channels.value, 1};
    FF_UNROLL
    for (int i = 0; i < FF_FILTER_DIMS; i++) {
        const int d = order[i];
        origin[d] = 0;
        if (args->tiles[d] == 1) continue;
        const unsigned rest = d == FF_BATCH ? 0 : tile / args->tiles[d];
        origin[d] = (int64_t)(tile - rest * args->tiles[d]) * extent[d];
        tile = rest;
    }
}

FF_DEVICE ff_real *shared_at(int offset) {
    return (ff_real *)ff_shared_memory() + offset;
}

/* The thread's column in plane 0 of the input. It has no rows if no result needs it. */
FF_DEVICE column_rows source_column(const ff_filter_fused_args *args, const int64_t *origin,
                                    const int32_t *rows) {
    const ff_filter_dim *dim = args->dim;
    const tile_column own = own_column(args, args->loaded);
    const int64_t x = origin[FF_X] + own.x, channel = origin[FF_CHANNEL] + own.channel;
    const bool is_needed = own.rank < args->loaders && channel < dim[FF_CHANNEL].size &&
                           x < dim[FF_X].size + dim[FF_X].count - 1;
    const int groups = (args->height + (int)dim[FF_Y].count + FF_ROW_GROUP - 2) / FF_ROW_GROUP;
    const ff_folded sample = ff_fold(dim[FF_X].bound, x + dim[FF_X].first, dim[FF_X].n);
    const column_rows column = {
        args->arrays.in + sample.index * dim[FF_X].in_stride + channel * dim[FF_CHANNEL].in_stride +
            origin[FF_BATCH] * dim[FF_BATCH].in_stride,
        (const row_group *)rows + own.rank, (const row_group *)rows + (is_needed ? groups : 0),
        shared_at(FF_FUSED_SAMPLES_AT + own.rank * FF_ROW_GROUP * args->y_pitch +
                  own.channel * args->row_pitch + own.x),
        sample.sign};
    return column;
}

/* Where a thread's first results go, and its sums along x. `rows` counts the results from its first
 * to the end of the axis, or is 0 if it has none. */
typedef struct {
    char *to;
    const ff_real *sums;
    int rows;
} result_column;

FF_DEVICE result_column target_column(const ff_filter_fused_args *args, const int64_t *origin) {
    const ff_filter_dim *dim = args->dim;
    const tile_column own = own_column(args, args->summed);
    const int row = own.rank * RESULTS;
    const int64_t at[] = {origin[FF_X] + own.x, origin[FF_Y] + row, origin[FF_Z],
                          origin[FF_CHANNEL] + own.channel, origin[FF_BATCH]};
    result_column column = {
        args->arrays.out,
        shared_at(args->sums_at + own.x * args->x_pitch + own.channel * args->channel_pitch + row),
        0};
    FF_UNROLL
    for (int d = 0; d < FF_FILTER_DIMS; d++) column.to += at[d] * dim[d].out_stride;
    if (row < args->height && at[FF_X] < dim[FF_X].size && at[FF_CHANNEL] < dim[FF_CHANNEL].size)
        column.rows = (int)(dim[FF_Y].size - at[FF_Y]);
    return column;
}

FF_DEVICE void sum_window(const ff_filter_fused_args *args, int d, ff_real sum[RESULTS],
                          const ff_real *samples) {
    const ff_real *weights = shared_at(d * FF_FUSED_WEIGHTS + FF_FIRST_WEIGHT);
    if (args->has_zeros[d]) {
        correlate_window(RESULTS, true, sum, samples, weights, (int)args->dim[d].count);
    } else {
        correlate_window(RESULTS, false, sum, samples, weights, (int)args->dim[d].count);
    }
}

/* Consecutive threads take consecutive rows, and transpose their sums. */
FF_DEVICE void sum_along_x(const ff_filter_fused_args *args) {
    FF_NO_UNROLL
    for (int window = (int)threadIdx.x; window < args->windows; window += FF_BLOCK_THREADS) {
        const int segment = ff_small_quotient(window, args->rows), x = segment * RESULTS;
        const int row = window - segment * args->rows.value;
        const int y = ff_small_quotient(row, args->channels);
        const int channel = row - y * args->channels.value;
        ff_real sum[RESULTS];
        sum_window(args, FF_X, sum, shared_at(FF_FUSED_SAMPLES_AT + row * args->row_pitch + x));
        ff_real *to =
            shared_at(args->sums_at + x * args->x_pitch + channel * args->channel_pitch + y);
        FF_UNROLL
        for (int i = 0; i < RESULTS; i++, to += args->x_pitch) *to = sum[i];
    }
}

/* ring[k] has the partial sums that are k planes from complete. This adds a plane to each, moves
 * them along, and replaces the plane with the complete ones. */
FF_DEVICE void turn_ring(const ff_filter_fused_args *args, bool has_zeros,
                         ff_real ring[RING_TAPS][RESULTS], ff_real plane[RESULTS]) {
    FF_UNROLL
    for (int k = 0; k < RING_TAPS; k++) {
        if (k % 2 == 1 && k >= (int)args->dim[FF_Z].count) break;
        const ff_real weight =
            WEIGHTS(args->weights)[FF_Z * FF_FUSED_WEIGHTS + FF_FIRST_WEIGHT + k];
        FF_UNROLL
        for (int i = 0; i < RESULTS; i++) {
            const ff_real before = k + 1 < RING_TAPS ? ring[k + 1][i] : 0;
            ring[k][i] = has_zeros && weight == 0 ? before : before + weight * plane[i];
        }
    }
    FF_UNROLL
    for (int i = 0; i < RESULTS; i++) plane[i] = ring[0][i];
}

FF_DEVICE void store_column(const ff_filter_fused_args *args, result_column column,
                            const ff_real sum[RESULTS]) {
    const int32_t stride = args->out_row_stride;
    if (column.rows >= RESULTS && is_real(args->arrays.out_type)) {
        store_results(FF_REAL, RESULTS, sum, column.to, stride, RESULTS);
    } else {
        WITH_TYPE(args->arrays.out_type, store_results, RESULTS, sum, column.to, stride,
                  column.rows);
    }
}

FF_DEVICE void filter_tile(bool has_ring, const ff_filter_fused_args *args, const int64_t *origin) {
    const ff_filter_dim *dim = args->dim;
    const bool along_y = !has_ring && args->steps_along_y;
    const int dy = along_y ? args->height : 0, delay = has_ring ? (int)dim[FF_Z].count - 1 : 0;
    const int left = (int)(along_y ? dim[FF_Y].size - origin[FF_Y] : dim[FF_Z].size - origin[FF_Z]);
    const int steps = delay + min(args->steps, along_y ? (left - 1) / dy + 1 : left);

    int32_t *rows = (int32_t *)shared_at(args->tables_at), *planes = rows + args->row_entries;
    tabulate(planes, along_y ? 1 : steps, &dim[FF_Z], origin[FF_Z]);
    const bool negates_rows =
        __syncthreads_or(tabulate(rows, args->row_entries, &dim[FF_Y], origin[FF_Y]));
    const column_rows source = source_column(args, origin, rows);
    result_column target = target_column(args, origin);
    ff_real ring[RING_TAPS][RESULTS] = {{0}};

    /* Each step starts to load the next plane as soon as it has read its own. */
    FF_NO_UNROLL
    for (int next = 0; next <= steps; next++) {
        if (next > 0) {
            ff_wait_for_copies();
            __syncthreads();
            sum_along_x(args);
            __syncthreads();
        }
        if (next < steps) {
            const int32_t plane = planes[along_y ? 0 : next];
            column_rows column = source;
            column.from += index_of_entry(plane) * dim[FF_Z].in_stride;
            column.sign *= sign_of_entry(plane);
            column.rows += next * (dy / FF_ROW_GROUP);
            column.end += next * (dy / FF_ROW_GROUP);
            load_column(args, column, negates_rows);
        }
        if (next == 0 || target.rows <= 0) continue;
        ff_real sum[RESULTS];
        sum_window(args, FF_Y, sum, target.sums);
        if (has_ring && args->has_zeros[FF_Z]) {
            turn_ring(args, true, ring, sum);
        } else if (has_ring) {
            turn_ring(args, false, ring, sum);
        }
        if (next <= delay) continue;
        store_column(args, target, sum);
        target.to += along_y ? dy * dim[FF_Y].out_stride : dim[FF_Z].out_stride;
        target.rows -= dy;
    }
}

FF_DEVICE void filter_fused(bool has_ring, const ff_filter_fused_args *args) {
    if (threadIdx.x < FF_FUSED_SAMPLES_AT)
        *shared_at((int)threadIdx.x) = WEIGHTS(args->weights)[threadIdx.x];
    FF_NO_UNROLL
    for (unsigned tile = blockIdx.x; tile < args->total; tile += gridDim.x) {
        int64_t origin[FF_FILTER_DIMS];
        locate_tile(args, tile, origin);
        filter_tile(has_ring, args, origin);
    }
}

#endif

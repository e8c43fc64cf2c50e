/* filter: up to three axes in one pass. A block loads a plane of its tile, sums along x and then y
 * through shared memory, and adds the results to a ring of partial sums along z, in registers. */
#ifndef FF_CUDA_FILTER_FUSED_H
#define FF_CUDA_FILTER_FUSED_H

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

/* What a thread loads from each plane, or stores in it. */
typedef struct {
    int64_t offset; /* in the array, without y and z */
    int shared, row, sign;
    bool exists;
} column_access;

FF_DEVICE column_access loaded_column(const ff_filter_fused_args *args, const int64_t *origin) {
    const ff_filter_dim *dim = args->dim;
    const tile_column own = own_column(args, args->loaded);
    const int64_t x = origin[FF_X] + own.x, channel = origin[FF_CHANNEL] + own.channel;
    const ff_folded sample = ff_fold(dim[FF_X].bound, x + dim[FF_X].first, dim[FF_X].n);
    const column_access column = {
        sample.index * dim[FF_X].in_stride + channel * dim[FF_CHANNEL].in_stride +
            origin[FF_BATCH] * dim[FF_BATCH].in_stride,
        (own.rank * args->channels.value + own.channel) * args->row_pitch + own.x, own.rank,
        sample.sign,
        own.rank < args->loaders.value && channel < dim[FF_CHANNEL].size &&
            x < dim[FF_X].size + dim[FF_X].count - 1};
    return column;
}

FF_DEVICE column_access stored_column(const ff_filter_fused_args *args, const int64_t *origin) {
    const ff_filter_dim *dim = args->dim;
    const tile_column own = own_column(args, args->summed);
    const int64_t x = origin[FF_X] + own.x, channel = origin[FF_CHANNEL] + own.channel;
    const int row = own.rank * RESULTS;
    const column_access column = {
        x * dim[FF_X].out_stride + channel * dim[FF_CHANNEL].out_stride +
            origin[FF_BATCH] * dim[FF_BATCH].out_stride + row * dim[FF_Y].out_stride,
        args->sums_at + own.x * args->x_pitch + own.channel * args->channel_pitch + row, row, 1,
        row < args->height && channel < dim[FF_CHANNEL].size && x < dim[FF_X].size};
    return column;
}

/* The rows of results in the tile that starts at y. */
FF_DEVICE int height_at(const ff_filter_fused_args *args, int64_t y) {
    return (int)ff_min(args->height, args->dim[FF_Y].size - y);
}

FF_DEVICE void load_plane(const ff_filter_fused_args *args, column_access column, int64_t y,
                          int64_t z) {
    const ff_filter_dim *dim = args->dim;
    const ff_folded plane = ff_fold(dim[FF_Z].bound, z + dim[FF_Z].first, dim[FF_Z].n);
    const shared_run to = {(ff_real *)ff_shared_memory() + column.shared,
                           args->loaders.value * args->channels.value * args->row_pitch};
    load_line(&args->arrays, &dim[FF_Y], column.offset + plane.index * dim[FF_Z].in_stride,
              column.sign * plane.sign, y + dim[FF_Y].first + column.row,
              height_at(args, y) + (int)dim[FF_Y].count - 1 - column.row, args->loaders, to);
}

/* Consecutive threads take consecutive rows, and transpose their sums. */
FF_DEVICE void sum_along_x(const ff_filter_fused_args *args) {
    ff_real *shared = (ff_real *)ff_shared_memory();
    const int windows = args->rows.value * ((args->width + RESULTS - 1) / RESULTS);
    FF_NO_UNROLL
    for (int window = (int)threadIdx.x; window < windows; window += FF_BLOCK_THREADS) {
        const int segment = ff_small_quotient(window, args->rows), x = segment * RESULTS;
        const int row = window - segment * args->rows.value;
        const int y = ff_small_quotient(row, args->channels);
        const int channel = row - y * args->channels.value;
        ff_real sum[RESULTS];
        correlate_window(RESULTS, sum, shared + row * args->row_pitch + x,
                         WEIGHTS(args->weights[FF_X]), (int)args->dim[FF_X].count);
        ff_real *to =
            shared + args->sums_at + x * args->x_pitch + channel * args->channel_pitch + y;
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
        const ff_real weight = WEIGHTS(args->weights[FF_Z])[k];
        FF_UNROLL
        for (int i = 0; i < RESULTS; i++) {
            const ff_real before = k + 1 < RING_TAPS ? ring[k + 1][i] : 0;
            ring[k][i] = has_zeros && weight == 0 ? before : before + weight * plane[i];
        }
    }
    FF_UNROLL
    for (int i = 0; i < RESULTS; i++) plane[i] = ring[0][i];
}

FF_DEVICE void filter_tile(bool has_ring, const ff_filter_fused_args *args, const int64_t *origin) {
    const ff_filter_dim *dim = args->dim;
    const column_access source = loaded_column(args, origin), target = stored_column(args, origin);
    const bool along_y = !has_ring && args->steps_along_y;
    const int dy = along_y ? args->height : 0, dz = !along_y;
    const int delay = has_ring ? (int)dim[FF_Z].count - 1 : 0;
    const int steps =
        delay +
        (along_y
             ? ((int)ff_min((int64_t)args->steps * dy, dim[FF_Y].size - origin[FF_Y]) + dy - 1) / dy
             : (int)ff_min(args->steps, dim[FF_Z].size - origin[FF_Z]));
    ff_real ring[RING_TAPS][RESULTS] = {{0}};

    /* Each step starts to load the next plane as soon as it has read its own. */
    FF_NO_UNROLL
    for (int step = -1; step < steps; step++) {
        const int64_t y = origin[FF_Y] + (int64_t)step * dy, z = origin[FF_Z] + (int64_t)step * dz;
        if (step >= 0) {
            ff_wait_for_copies();
            __syncthreads();
            sum_along_x(args);
            __syncthreads();
        }
        if (source.exists && step + 1 < steps) load_plane(args, source, y + dy, z + dz);
        if (step < 0 || !target.exists) continue;
        ff_real sum[RESULTS];
        correlate_window(RESULTS, sum, (const ff_real *)ff_shared_memory() + target.shared,
                         WEIGHTS(args->weights[FF_Y]), (int)dim[FF_Y].count);
        if (has_ring && args->ring_has_zeros) {
            turn_ring(args, true, ring, sum);
        } else if (has_ring) {
            turn_ring(args, false, ring, sum);
        }
        if (step < delay) continue;
        store_results(&args->arrays, RESULTS, sum,
                      target.offset + y * dim[FF_Y].out_stride + (z - delay) * dim[FF_Z].out_stride,
                      dim[FF_Y].out_stride, height_at(args, y) - target.row);
    }
}

FF_DEVICE void filter_fused(bool has_ring, const ff_filter_fused_args *args) {
    FF_NO_UNROLL
    for (unsigned tile = blockIdx.x; tile < args->total; tile += gridDim.x) {
        int64_t origin[FF_FILTER_DIMS];
        locate_tile(args, tile, origin);
        filter_tile(has_ring, args, origin);
    }
}

#endif

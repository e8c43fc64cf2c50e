/* resize: one tile. A block fills its tap tables, and then steps through it along axis 0. */
#ifndef FF_CUDA_RESIZE_RESAMPLE_H
#define FF_CUDA_RESIZE_RESAMPLE_H

#include "passes.h"

/* Stores the first `count` planes, `step` bytes apart. */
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

#define STORE_AS(unused, type) \
    case type: store_as(type, to, step, count, sum); break;

/* Float32 planes are two packs, which are passed in registers only if they are passed apart. */
FF_DEVICE_CALLED void store_compact(ff_type type, char *to, int64_t step, int count, real_pack low,
                                    real_pack high) {
    const planes sum = {{low, high}};
    switch (type) {
        FF_EACH_COMPACT(STORE_AS, ~)
    default: break;
    }
}

FF_DEVICE void store(const ff_resize_args *args, const tile_origin *tile,
                     const thread_position *own, int plane, planes sum) {
    const int64_t step = args->axis[0].map.out_stride;
    const int64_t out = own->out + plane * (ff_index)step;
    const int count = planes_of(args, tile) - plane;
    if (FF_REAL_BITS == 32 && args->out_type != FF_FLOAT32) {
        const int bytes = ff_type_bytes(args->out_type);
        store_compact(args->out_type, (char *)args->out + out * bytes, step * bytes, count,
                      sum.pack[0], sum.pack[1]);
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

/* The common case: all the taps of the tile fit in its tables. */
FF_DEVICE void sum_whole(ff_leaf leaf, const ff_resize_args *args, const tile_origin *tile,
                         const thread_position *own, const int *count) {
    FF_NO_UNROLL
    for (int plane = 0; plane < planes_of(args, tile); plane += PLANES) {
        sum_axis_0(true, args, plane, count, false);
        __syncthreads();
        if (!is_loop(leaf, 1)) {
            sum_axis_1(args, count, false);
            __syncthreads();
        }
        if (own->exists) store(args, tile, own, plane, sum_axis_2(args, own));
        if (is_loop(leaf, 1)) __syncthreads();
    }
}

/* A buffer accumulates at most this many chunks before the next pass reads it, so that only the
 * last sum, which is in float64, can be long. */
enum { MAX_HELD = 8 };

/* The state of a tile whose taps are taken in chunks. */
typedef struct {
    int plane;
    ff_index done[FF_MAX_DIM];
    int stale;    /* a bit for each axis whose tables hold another chunk */
    int held[2];  /* the chunks accumulated in each buffer */
    bool has_sum; /* clearing the sum instead would make every tile spill it */
    double sum[PLANES];
} progress;

/* Adds one chunk to buffer 0, and runs each later pass whose input buffer is complete or full. */
FF_DEVICE void add_chunk(ff_leaf leaf, const ff_resize_args *args, const thread_position *own,
                         const int *count, const bool *is_last, progress *at) {
    sum_axis_0(false, args, at->plane, count, at->held[0] > 0);
    __syncthreads();
    if (++at->held[0] < MAX_HELD && !is_last[0]) return;
    at->held[0] = 0;
    if (!is_loop(leaf, 1)) {
        sum_axis_1(args, count, at->held[1] > 0);
        __syncthreads();
        if (++at->held[1] < MAX_HELD && !(is_last[0] && is_last[1])) return;
        at->held[1] = 0;
    }
    if (!own->exists) return;
    const planes part = sum_axis_2(args, own);
    FF_UNROLL
    for (int u = 0; u < PLANES; u++)
        at->sum[u] = (at->has_sum ? at->sum[u] : args->zero) + PLANE(part, u);
    at->has_sum = true;
}

/* Adds one chunk, and advances to the next, axis 0 fastest. */
FF_DEVICE void sum_chunk(ff_leaf leaf, const ff_resize_args *args, const tile_origin *tile,
                         const thread_position *own, const int *count, const bool *is_last,
                         progress *at) {
    add_chunk(leaf, args, own, count, is_last, at);
    at->stale = 0;
    FF_UNROLL
    for (int d = 0; d < FF_MAX_DIM; d++) {
        at->stale |= (at->done[d] > 0 || !is_last[d]) << d;
        at->done[d] = is_last[d] ? 0 : at->done[d] + count[d];
        if (!is_last[d]) return;
    }
    if (at->has_sum) {
        planes sum;
        FF_UNROLL
        for (int u = 0; u < PLANES; u++) PLANE(sum, u) = (ff_real)at->sum[u];
        store(args, tile, own, at->plane, sum);
    }
    at->plane += PLANES;
    at->has_sum = false;
}

FF_DEVICE void resample_tile(ff_leaf leaf, const ff_resize_args *args, const tile_origin *tile) {
    find_windows(leaf, args, tile);
    progress at;
    at.plane = at.done[0] = at.done[1] = at.done[2] = at.held[0] = at.held[1] = 0;
    at.stale = (1 << FF_MAX_DIM) - 1;
    at.has_sum = false;
    while (at.plane < planes_of(args, tile)) {
        fill_tables(leaf, args, tile, at.stale, at.done);
        const thread_position own = locate_thread(args, tile);
        int count[FF_MAX_DIM];
        bool is_last[FF_MAX_DIM], is_whole = true;
        FF_UNROLL
        for (int d = 0; d < FF_MAX_DIM; d++) {
            count[d] = chunk_after(args, d, at.done[d], &is_last[d]).count;
            if (d == 0 && is_loop(leaf, 0)) count[d] = 1, is_last[d] = true;
            is_whole &= is_last[d] && at.done[d] == 0;
        }
        if (is_whole) {
            sum_whole(leaf, args, tile, &own, count);
            return;
        }
        sum_chunk(leaf, args, tile, &own, count, is_last, &at);
    }
}

#endif

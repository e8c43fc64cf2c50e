/* pushpull: pull and its slopes from corners. */
#ifndef FF_CPU_PUSHPULL_LINEAR_READ_H
#define FF_CPU_PUSHPULL_LINEAR_READ_H

#include "compact_read.h"
#include "compact_write.h"
#include "linear.h"

/* The first voxel of a channel, as each row of a window has it. */
typedef struct {
    const char *row[2][2];
    ptrdiff_t ahead;
} ff_corner_rows;

FF_INLINE ff_corner_rows ff_corner_rows_of(const ff_tile *tile, int ndim, ptrdiff_t bytes,
                                           ptrdiff_t channel) {
    const ff_operand *operand = &tile->job->field;
    const char *first = tile->field + channel * operand->channel_stride * bytes;
    const char *next = ndim == 3 ? first + operand->stride[0] * bytes : first;
    const ptrdiff_t line = operand->stride[ndim - 2] * bytes;
    return (ff_corner_rows){{{first, first + line}, {next, next + line}},
                            tile->block->ahead->field};
}

/* The first `count` voxels of one row of each window. */
FF_INLINE void ff_load_corners(ff_type type, const char *row, const ff_corners *at, int count,
                               ff_vec x[FF_LANES_128]) {
#if FF_REAL_BITS == 32
    if (type != FF_REAL) {
        const ff_words words =
            ff_gather_words(row, at->offset, ff_type_bytes(type), count * ff_type_bytes(type));
        for (int e = 0; e < count; e++) x[e] = ff_decode_words(type, words, e);
    }
#endif
    if (type == FF_REAL) ff_load_across((const ff_real *)row, at->offset, count, x);
}

FF_INLINE ff_vec ff_weigh_pair(const ff_vec weight[2], ff_vec a, ff_vec b) {
    return ff_madd(weight[0], a, weight[1] * b);
}

FF_INLINE ff_vec ff_pull_vector(ff_type type, int ndim, int order, const ff_corner_rows *rows,
                                const ff_corners *at) {
    ff_vec near[FF_LANES_128], far[FF_LANES_128], plane[2];
    if (order == 0) {
        ff_load_corners(type, rows->row[0][0], at, 1, near);
        return ff_where(at->weight[0][0] != 0, near[0]);
    }
    FF_UNROLL
    for (int a = 0; a < ndim - 1; a++) {
        ff_load_corners(type, rows->row[a][0], at, 2, near);
        ff_load_corners(type, rows->row[a][1], at, 2, far);
        plane[a] = ff_weigh_pair(at->weight[ndim - 1],
                                 ff_weigh_pair(at->weight[ndim - 2], near[0], far[0]),
                                 ff_weigh_pair(at->weight[ndim - 2], near[1], far[1]));
    }
    return ndim == 2 ? plane[0] : ff_weigh_pair(at->weight[0], plane[0], plane[1]);
}

/* Returns 0 in the lanes whose every result is finite. */
FF_INLINE ff_vec ff_pull_run(ff_type type, int ndim, int order, const ff_corner_rows *rows,
                             const ff_corners *at, ptrdiff_t vectors, ff_real *to,
                             ptrdiff_t ahead) {
    ff_vec spoiled = {0};
    for (const ff_corners *end = at + vectors; at < end; at++, to += FF_LANES) {
        ff_prefetch(to, ahead);
        ff_prefetch_corners(rows->row[0][0], ff_type_bytes(type), at, rows->ahead);
        const ff_vec result = ff_pull_vector(type, ndim, order, rows, at);
        if (order > 0 && !ff_is_integer(type)) spoiled = ff_madd(result, ff_splat(0), spoiled);
        ff_store(to, result);
    }
    return spoiled;
}

#if FF_REAL_BITS == 32
static ff_vec ff_pull_compact_run(const ff_pushpull_job *job, int order, const ff_corner_rows *rows,
                                  const ff_corners *at, ptrdiff_t vectors, ff_real *to,
                                  ptrdiff_t ahead) {
#define RUN(unused, type)                                                             \
    case type:                                                                        \
        if (order == 0) return ff_pull_run(type, 2, 0, rows, at, vectors, to, ahead); \
        return job->ndim == 2 ? ff_pull_run(type, 2, 1, rows, at, vectors, to, ahead) \
                              : ff_pull_run(type, 3, 1, rows, at, vectors, to, ahead);
    switch (job->field_type) {
        FF_EACH_COMPACT(RUN, ~)
    default: __builtin_unreachable();
    }
#undef RUN
}
#else
#define ff_pull_compact_run(...) (__builtin_unreachable(), ff_splat(0))
#endif

FF_INLINE void ff_write_pulled(const ff_tile *tile, ptrdiff_t channel, ff_column *column) {
    const ff_operand *operand = &tile->job->values;
    ff_fill_dropped(tile, column, 1, (ff_real)tile->job->fill);
    if (tile->job->values_type != FF_REAL && operand->stride[2] == 1 && !tile->padding) {
        ff_write_compact_rows(tile, channel, column);
        return;
    }
    for (ptrdiff_t v = 0; channel == 0 && v < tile->vectors; v++)
        ff_prefetch_lines(tile->values, tile->block->ahead->values, v);
    if (tile->job->values_type == FF_REAL) {
        ff_write_columns(
            tile->block,
            (ff_selection){operand, (ff_index)(channel * operand->channel_stride), 0, 1}, column,
            false);
    } else {
        ff_write_compact(tile, ((ff_channels){(ff_index)channel, 1}), column);
    }
}

/* Turns linear corners that are on voxels into those of order 0. */
FF_INLINE void ff_make_nearest(int ndim, const ff_tile *tile, ff_corners *corners) {
    for (ff_corners *at = corners; at < corners + tile->vectors; at++) {
        ff_offsets offsets;
        ff_vec weight = ff_splat(1);
        memcpy(&offsets, at->offset, sizeof offsets);
        FF_UNROLL
        for (int d = 0; d < ndim; d++)
            ff_move_to_voxel(at->weight[d][0], at->weight[d][1], tile->job->field.stride[d],
                             &offsets, &weight);
        memcpy(at->offset, &offsets, sizeof offsets);
        at->weight[0][0] = weight;
    }
}

/* Writes straight to `values` if whole vectors fit there. The job must not accumulate. */
FF_INLINE void ff_pull_corners(int ndim, int order, const ff_tile *tile, ff_corners *corners) {
    const ff_pushpull_job *job = tile->job;
    const ff_block *block = tile->block;
    const bool straight = job->values.stride[2] == 1 && job->values_type == FF_REAL &&
                          !tile->padding && !tile->dropped;
    const ptrdiff_t runs = straight ? block->rows : 1,
                    ahead = straight ? block->ahead->values[0] : 0;
    const ptrdiff_t vectors = straight ? block->length / FF_LANES : tile->vectors;
    const ff_windows all = ff_windows_of_corners(job, corners, tile->vectors);
    const bool copies = order > 0 && ff_are_on_voxels(&all);
    if (copies) ff_make_nearest(ndim, tile, corners);
    for (ptrdiff_t c = 0; c < job->field.channels; c++) {
        const ff_corner_rows rows =
            ff_corner_rows_of(tile, ndim, ff_type_bytes(job->field_type), c);
        ff_column column;
        for (ptrdiff_t run = 0; run < runs; run++) {
            const ff_corners *at = &corners[run * vectors];
            ff_real *to = straight ? (ff_real *)tile->values + (c * job->values.channel_stride +
                                                                run * job->values.stride[1])
                                   : column.at;
            const ff_windows windows = ff_windows_of_corners(job, at, vectors);
            const ff_vec spoiled =
                job->field_type != FF_REAL
                    ? ff_pull_compact_run(job, copies ? 0 : order, &rows, at, vectors, to, ahead)
                : copies ? ff_pull_run(FF_REAL, ndim, 0, &rows, at, vectors, to, ahead)
                         : ff_pull_run(FF_REAL, ndim, order, &rows, at, vectors, to, ahead);
            if (order > 0 && !ff_all(spoiled == 0)) ff_mend_reads(&windows, rows.row[0][0], to);
        }
        if (!straight) ff_write_pulled(tile, c, &column);
    }
}

FF_INLINE void ff_slope_vectors(int ndim, const ff_corner_rows *rows, const ff_corners *at,
                                ff_vec slope[FF_MAX_DIM]) {
    const int line = ndim - 2, last = ndim - 1;
    ff_vec value[2], across[2], along[2];
    FF_UNROLL
    for (int a = 0; a < ndim - 1; a++) {
        ff_vec near[FF_LANES_128], far[FF_LANES_128];
        ff_load_corners(FF_REAL, rows->row[a][0], at, 2, near);
        ff_load_corners(FF_REAL, rows->row[a][1], at, 2, far);
        const ff_vec left = ff_weigh_pair(at->weight[line], near[0], far[0]);
        const ff_vec right = ff_weigh_pair(at->weight[line], near[1], far[1]);
        value[a] = ff_weigh_pair(at->weight[last], left, right);
        along[a] = ff_weigh_pair(at->slope[last], left, right);
        across[a] = ff_weigh_pair(at->weight[last], ff_weigh_pair(at->slope[line], near[0], far[0]),
                                  ff_weigh_pair(at->slope[line], near[1], far[1]));
    }
    if (ndim == 3) slope[0] = ff_weigh_pair(at->slope[0], value[0], value[1]);
    slope[line] = ndim == 2 ? across[0] : ff_weigh_pair(at->weight[0], across[0], across[1]);
    slope[last] = ndim == 2 ? along[0] : ff_weigh_pair(at->weight[0], along[0], along[1]);
}

/* Chains one channel from vector `first` on, where some voxels are not finite. */
FF_INLINE void ff_chain_holes(int ndim, const ff_tile *tile, const ff_corners *corners,
                              ptrdiff_t channel, const ff_column *values, ptrdiff_t first,
                              ff_column *dx) {
    const ff_corner_rows rows = ff_corner_rows_of(tile, ndim, sizeof(ff_real), channel);
    ff_column slopes[FF_MAX_DIM];
    for (ptrdiff_t v = first; v < tile->vectors; v++) {
        ff_prefetch_corners(rows.row[0][0], sizeof(ff_real), &corners[v], rows.ahead);
        ff_vec slope[FF_MAX_DIM];
        ff_slope_vectors(ndim, &rows, &corners[v], slope);
        FF_UNROLL
        for (int d = 0; d < ndim; d++) slopes[d].vec[v] = ff_where(values->vec[v] != 0, slope[d]);
    }
    FF_KEEP_ROLLED
    for (int d = 0; d < ndim; d++) {
        ff_windows windows =
            ff_windows_of_corners(tile->job, &corners[first], tile->vectors - first);
        windows.weight[d] = corners[first].slope[d];
        ff_mend_reads(&windows, rows.row[0][0], &slopes[d].at[first * FF_LANES]);
        for (ptrdiff_t v = first; v < tile->vectors; v++) {
            const ff_vec *weight = corners[v].weight[d];
            dx[d].vec[v] =
                ff_madd(values->vec[v], ff_flatten_slope(weight[0], weight[1], slopes[d].vec[v]),
                        channel > 0 ? dx[d].vec[v] : ff_splat(-0.0F));
        }
    }
}

/* These two set dx for FF_OP_PULL_TO_COORDS. At order 0 it is 0 for any finite point. */
FF_INLINE bool ff_chain_nearest(const ff_tile *tile, ff_column *dx) {
    if (!ff_stays_narrow(tile->job)) return false;
    ff_load_narrow_coords(tile, dx);
    for (int v = 0; v < tile->vectors; v++) {
        ff_prefetch_lines(tile->coords, tile->block->ahead->coords, v);
        ff_vec zero_or_nan = {0};
        for (int d = 0; d < tile->job->ndim; d++) zero_or_nan += dx[d].vec[v] * 0;
        for (int d = 0; d < tile->job->ndim; d++) dx[d].vec[v] = zero_or_nan;
    }
    return true;
}

FF_INLINE void ff_chain_corners(int ndim, const ff_tile *tile, const ff_corners *corners,
                                ff_column *dx) {
    const ff_pushpull_job *job = tile->job;
    const ff_lookahead *ahead = tile->block->ahead;
    for (ptrdiff_t c = 0; c < job->field.channels; c++) {
        const ff_corner_rows rows = ff_corner_rows_of(tile, ndim, sizeof(ff_real), c);
        ff_column values;
        ff_load_channel(tile, c, &values);
        for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
            ff_prefetch_corners(rows.row[0][0], sizeof(ff_real), &corners[v], rows.ahead);
            ff_vec slope[FF_MAX_DIM];
            ff_slope_vectors(ndim, &rows, &corners[v], slope);
            if (__builtin_expect(!ff_all(ff_is_finite(slope[0])), 0)) {
                ff_chain_holes(ndim, tile, corners, c, &values, v, dx);
                break;
            }
            if (c > 0) {
                for (int d = 0; d < ndim; d++)
                    dx[d].vec[v] = ff_madd(values.vec[v], slope[d], dx[d].vec[v]);
                continue;
            }
            for (int d = 0; d < ndim; d++) dx[d].vec[v] = values.vec[v] * slope[d];
            ff_prefetch_lines(tile->values, ahead->values, v);
            ff_prefetch_lines(tile->d_coords, ahead->coords, v);
        }
    }
}

#endif

/* pushpull: pull and its backward pass to the points, on the fast path of linear.h. */
#ifndef FF_CPU_PUSHPULL_LINEAR_READ_H
#define FF_CPU_PUSHPULL_LINEAR_READ_H

#include "compact_read.h"
#include "compact_write.h"
#include "linear.h"

/* A channel's base address for each row of a window, and the prefetch offset. */
typedef struct {
    const char *row[2][2];
    ptrdiff_t ahead;
} ff_linear_rows;

FF_INLINE ff_linear_rows ff_linear_rows_of(const ff_tile *tile, int ndim, ptrdiff_t bytes,
                                           ptrdiff_t channel) {
    const ff_operand *operand = &tile->job->field;
    const char *first = tile->field + channel * operand->channel_stride * bytes;
    const char *next = ndim == 3 ? first + operand->stride[0] * bytes : first;
    const ptrdiff_t line = operand->stride[ndim - 2] * bytes;
    return (ff_linear_rows){{{first, first + line}, {next, next + line}},
                            tile->block->ahead->field};
}

/* The first `count` voxels of one row of each window. */
FF_INLINE void ff_load_linear_row(ff_type type, const char *row, const ff_linear_taps *at,
                                  int count, ff_vec x[FF_LANES_128]) {
#if FF_REAL_BITS == 32
    if (type != FF_REAL) {
        const ff_words words =
            ff_gather_words(row, at->offset, ff_type_bytes(type), count * ff_type_bytes(type));
        for (int e = 0; e < count; e++) x[e] = ff_decode_words(type, words, e);
    }
#endif
    if (type == FF_REAL) ff_load_across((const ff_real *)row, at->offset, count, x);
}

FF_INLINE ff_vec ff_weighted_pair(const ff_vec weight[2], ff_vec a, ff_vec b) {
    return ff_madd(weight[0], a, weight[1] * b);
}

FF_INLINE ff_vec ff_pull_vector(ff_type type, int ndim, int order, const ff_linear_rows *rows,
                                const ff_linear_taps *at) {
    ff_vec near[FF_LANES_128], far[FF_LANES_128], plane[2];
    if (order == 0) {
        ff_load_linear_row(type, rows->row[0][0], at, 1, near);
        return ff_where(at->weight[0][0] != 0, near[0]);
    }
    FF_UNROLL
    for (int a = 0; a < ndim - 1; a++) {
        ff_load_linear_row(type, rows->row[a][0], at, 2, near);
        ff_load_linear_row(type, rows->row[a][1], at, 2, far);
        plane[a] = ff_weighted_pair(at->weight[ndim - 1],
                                    ff_weighted_pair(at->weight[ndim - 2], near[0], far[0]),
                                    ff_weighted_pair(at->weight[ndim - 2], near[1], far[1]));
    }
    return ndim == 2 ? plane[0] : ff_weighted_pair(at->weight[0], plane[0], plane[1]);
}

/* Returns 0 in the lanes whose every result is finite. */
FF_INLINE ff_vec ff_pull_run(ff_type type, int ndim, int order, const ff_linear_rows *rows,
                             const ff_linear_taps *at, ptrdiff_t vectors, ff_real *to,
                             ptrdiff_t ahead) {
    ff_vec nan_check = {0};
    for (const ff_linear_taps *end = at + vectors; at < end; at++, to += FF_LANES) {
        ff_prefetch(to, ahead);
        ff_prefetch_linear(rows->row[0][0], ff_type_bytes(type), at, rows->ahead);
        const ff_vec result = ff_pull_vector(type, ndim, order, rows, at);
        if (order > 0 && !ff_is_integer(type)) nan_check = ff_madd(result, ff_splat(0), nan_check);
        ff_store(to, result);
    }
    return nan_check;
}

#if FF_REAL_BITS == 32
static ff_vec ff_pull_compact_run(const ff_pushpull_job *job, int order, const ff_linear_rows *rows,
                                  const ff_linear_taps *at, ptrdiff_t vectors, ff_real *to,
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

FF_INLINE void ff_write_pulled(const ff_tile *tile, ptrdiff_t channel, ff_soa *buffer) {
    const ff_operand *operand = &tile->job->values;
    ff_fill_dropped(tile, buffer, 1, (ff_real)tile->job->fill);
    if (tile->job->values_type != FF_REAL && operand->stride[2] == 1 && !tile->padding) {
        ff_write_compact_rows(tile, channel, buffer);
        return;
    }
    for (ptrdiff_t v = 0; channel == 0 && v < tile->vectors; v++)
        ff_prefetch_lines(tile->values, tile->block->ahead->values, v);
    if (tile->job->values_type == FF_REAL) {
        ff_write_soa(tile->block,
                     (ff_selection){operand, (ff_index)(channel * operand->channel_stride), 0, 1},
                     buffer, false);
    } else {
        ff_write_compact(tile, ((ff_channels){(ff_index)channel, 1}), buffer);
    }
}

/* Converts linear taps to those of order 0, when every point is on a voxel. */
FF_INLINE void ff_make_nearest(int ndim, const ff_tile *tile, ff_linear_taps *taps) {
    for (ff_linear_taps *at = taps; at < taps + tile->vectors; at++) {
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

/* Writes directly to `values` if its rows are contiguous whole vectors. job->adds must be false. */
FF_INLINE void ff_linear_pull(int ndim, int order, const ff_tile *tile, ff_linear_taps *taps) {
    const ff_pushpull_job *job = tile->job;
    const ff_block *block = tile->block;
    const bool direct = job->values.stride[2] == 1 && job->values_type == FF_REAL &&
                        !tile->padding && !tile->dropped;
    const ptrdiff_t runs = direct ? block->rows : 1, ahead = direct ? block->ahead->values[0] : 0;
    const ptrdiff_t vectors = direct ? block->length / FF_LANES : tile->vectors;
    const ff_windows all = ff_windows_of_linear(job, taps, tile->vectors);
    const bool copies = order > 0 && ff_are_on_voxels(&all);
    if (copies) ff_make_nearest(ndim, tile, taps);
    for (ptrdiff_t c = 0; c < job->field.channels; c++) {
        const ff_linear_rows rows =
            ff_linear_rows_of(tile, ndim, ff_type_bytes(job->field_type), c);
        ff_soa buffer;
        for (ptrdiff_t run = 0; run < runs; run++) {
            const ff_linear_taps *at = &taps[run * vectors];
            ff_real *to = direct ? (ff_real *)tile->values + (c * job->values.channel_stride +
                                                              run * job->values.stride[1])
                                 : buffer.at;
            const ff_windows windows = ff_windows_of_linear(job, at, vectors);
            const ff_vec nan_check =
                job->field_type != FF_REAL
                    ? ff_pull_compact_run(job, copies ? 0 : order, &rows, at, vectors, to, ahead)
                : copies ? ff_pull_run(FF_REAL, ndim, 0, &rows, at, vectors, to, ahead)
                         : ff_pull_run(FF_REAL, ndim, order, &rows, at, vectors, to, ahead);
            if (order > 0 && !ff_all(nan_check == 0))
                ff_reread_masked(&windows, rows.row[0][0], to);
        }
        if (!direct) ff_write_pulled(tile, c, &buffer);
    }
}

FF_INLINE void ff_linear_gradient(int ndim, const ff_linear_rows *rows, const ff_linear_taps *at,
                                  ff_vec gradient[FF_MAX_DIM]) {
    const int line = ndim - 2, last = ndim - 1;
    ff_vec value[2], across[2], along[2];
    FF_UNROLL
    for (int a = 0; a < ndim - 1; a++) {
        ff_vec near[FF_LANES_128], far[FF_LANES_128];
        ff_load_linear_row(FF_REAL, rows->row[a][0], at, 2, near);
        ff_load_linear_row(FF_REAL, rows->row[a][1], at, 2, far);
        const ff_vec left = ff_weighted_pair(at->weight[line], near[0], far[0]);
        const ff_vec right = ff_weighted_pair(at->weight[line], near[1], far[1]);
        value[a] = ff_weighted_pair(at->weight[last], left, right);
        along[a] = ff_weighted_pair(at->d_weight[last], left, right);
        across[a] = ff_weighted_pair(at->weight[last],
                                     ff_weighted_pair(at->d_weight[line], near[0], far[0]),
                                     ff_weighted_pair(at->d_weight[line], near[1], far[1]));
    }
    if (ndim == 3) gradient[0] = ff_weighted_pair(at->d_weight[0], value[0], value[1]);
    gradient[line] = ndim == 2 ? across[0] : ff_weighted_pair(at->weight[0], across[0], across[1]);
    gradient[last] = ndim == 2 ? along[0] : ff_weighted_pair(at->weight[0], along[0], along[1]);
}

/* The backward pass of one channel from vector `first` on, where some voxels are not finite. */
FF_INLINE void ff_linear_backward_masked(int ndim, const ff_tile *tile, const ff_linear_taps *taps,
                                         ptrdiff_t channel, const ff_soa *values, ptrdiff_t first,
                                         ff_soa *dx) {
    const ff_linear_rows rows = ff_linear_rows_of(tile, ndim, sizeof(ff_real), channel);
    ff_soa gradients[FF_MAX_DIM];
    for (ptrdiff_t v = first; v < tile->vectors; v++) {
        ff_prefetch_linear(rows.row[0][0], sizeof(ff_real), &taps[v], rows.ahead);
        ff_vec gradient[FF_MAX_DIM];
        ff_linear_gradient(ndim, &rows, &taps[v], gradient);
        FF_UNROLL
        for (int d = 0; d < ndim; d++)
            gradients[d].vec[v] = ff_where(values->vec[v] != 0, gradient[d]);
    }
    FF_KEEP_ROLLED
    for (int d = 0; d < ndim; d++) {
        ff_windows windows = ff_windows_of_linear(tile->job, &taps[first], tile->vectors - first);
        windows.weight[d] = taps[first].d_weight[d];
        ff_reread_masked(&windows, rows.row[0][0], &gradients[d].at[first * FF_LANES]);
        for (ptrdiff_t v = first; v < tile->vectors; v++) {
            const ff_vec *weight = taps[v].weight[d];
            dx[d].vec[v] =
                ff_madd(values->vec[v],
                        ff_fix_derivative_at_knots(weight[0], weight[1], gradients[d].vec[v]),
                        channel > 0 ? dx[d].vec[v] : ff_splat(-0.0F));
        }
    }
}

/* These two set dx for FF_OP_PULL_TO_COORDS. At order 0 it is 0 for any finite point. */
FF_INLINE bool ff_nearest_backward(const ff_tile *tile, ff_soa *dx) {
    if (!ff_coords_stay_narrow(tile->job)) return false;
    ff_load_narrow_coords(tile, dx);
    for (int v = 0; v < tile->vectors; v++) {
        ff_prefetch_lines(tile->coords, tile->block->ahead->coords, v);
        ff_vec zero_or_nan = {0};
        for (int d = 0; d < tile->job->ndim; d++) zero_or_nan += dx[d].vec[v] * 0;
        for (int d = 0; d < tile->job->ndim; d++) dx[d].vec[v] = zero_or_nan;
    }
    return true;
}

FF_INLINE void ff_linear_backward(int ndim, const ff_tile *tile, const ff_linear_taps *taps,
                                  ff_soa *dx) {
    const ff_pushpull_job *job = tile->job;
    const ff_lookahead *ahead = tile->block->ahead;
    for (ptrdiff_t c = 0; c < job->field.channels; c++) {
        const ff_linear_rows rows = ff_linear_rows_of(tile, ndim, sizeof(ff_real), c);
        ff_soa values;
        ff_load_channel(tile, c, &values);
        for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
            ff_prefetch_linear(rows.row[0][0], sizeof(ff_real), &taps[v], rows.ahead);
            ff_vec gradient[FF_MAX_DIM];
            ff_linear_gradient(ndim, &rows, &taps[v], gradient);
            if (__builtin_expect(!ff_all(ff_is_finite(gradient[0])), 0)) {
                ff_linear_backward_masked(ndim, tile, taps, c, &values, v, dx);
                break;
            }
            if (c > 0) {
                for (int d = 0; d < ndim; d++)
                    dx[d].vec[v] = ff_madd(values.vec[v], gradient[d], dx[d].vec[v]);
                continue;
            }
            for (int d = 0; d < ndim; d++) dx[d].vec[v] = values.vec[v] * gradient[d];
            ff_prefetch_lines(tile->values, ahead->values, v);
            ff_prefetch_lines(tile->d_coords, ahead->coords, v);
        }
    }
}

#endif

/* pushpull: pull and its slopes from corners. A voxel that is not finite would spoil the folded
 * windows that hold it with no weight, so these give up on such a block too. */
#ifndef FF_CPU_PUSHPULL_CORNER_READ_H
#define FF_CPU_PUSHPULL_CORNER_READ_H

#include "pushpull_corners.h"

/* The first voxel of a channel, as each row of a window has it. */
typedef struct {
    const ff_real *row[2][2];
    ptrdiff_t ahead;
} ff_corner_rows;

FF_INLINE ff_corner_rows ff_corner_rows_of(const ff_tile *tile, int ndim, ptrdiff_t channel) {
    const ff_view *view = &tile->job->field;
    const ff_real *first = tile->field + channel * view->channel;
    const ff_real *next = ndim == 3 ? first + view->axis[0] : first;
    const ptrdiff_t line = view->axis[ndim - 2];
    return (ff_corner_rows){{{first, first + line}, {next, next + line}},
                            tile->block->ahead->field};
}

FF_INLINE ff_vec ff_weigh_pair(const ff_vec weight[2], ff_vec a, ff_vec b) {
    return ff_madd(weight[0], a, weight[1] * b);
}

FF_INLINE ff_vec ff_pull_vector(int ndim, int order, const ff_corner_rows *rows,
                                const ff_corners *at) {
    ff_vec near[FF_STRIP], far[FF_STRIP], plane[2];
    if (order == 0) {
        ff_load_across(rows->row[0][0], at->offset, 1, near);
        return ff_where(at->weight[0][0] != 0, near[0]);
    }
    FF_UNROLL
    for (int a = 0; a < ndim - 1; a++) {
        ff_load_across(rows->row[a][0], at->offset, 2, near);
        ff_load_across(rows->row[a][1], at->offset, 2, far);
        plane[a] = ff_weigh_pair(at->weight[ndim - 1],
                                 ff_weigh_pair(at->weight[ndim - 2], near[0], far[0]),
                                 ff_weigh_pair(at->weight[ndim - 2], near[1], far[1]));
    }
    return ndim == 2 ? plane[0] : ff_weigh_pair(at->weight[0], plane[0], plane[1]);
}

/* Returns 0 in the lanes whose every result is finite. */
FF_INLINE ff_vec ff_pull_run(int ndim, int order, const ff_corner_rows *rows, const ff_corners *at,
                             ptrdiff_t vectors, ff_real *to, ptrdiff_t ahead) {
    ff_vec spoiled = {0};
    for (const ff_corners *end = at + vectors; at < end; at++, to += FF_LANES) {
        ff_prefetch(to, ahead);
        ff_prefetch_corners(rows->row[0][0], at, rows->ahead);
        const ff_vec result = ff_pull_vector(ndim, order, rows, at);
        if (order > 0) spoiled = ff_madd(result, ff_splat(0), spoiled);
        ff_store(to, result);
    }
    return spoiled;
}

/* Writes straight to `values` if whole vectors fit there. The job must not accumulate. */
FF_INLINE bool ff_pull_corners(int ndim, int order, ff_tile *tile) {
    const ff_pushpull_job *job = tile->job;
    const ff_block *block = tile->block;
    ff_corners corners[FF_BLOCK_VECTORS];
    if (!ff_find_corners((ff_corner_form){ndim, order, FF_OP_PULL}, tile, corners)) return false;
    const bool straight = job->values.axis[2] == 1 && !tile->padding && !tile->dropped;
    const ptrdiff_t runs = straight ? block->rows : 1;
    const ptrdiff_t vectors = straight ? block->length / FF_LANES : tile->vectors;
    ff_vec spoiled = {0};
    for (ptrdiff_t c = 0; c < job->channels; c++) {
        const ff_corner_rows rows = ff_corner_rows_of(tile, ndim, c);
        const ptrdiff_t channel = c * job->values.channel;
        ff_column column;
        ff_real *to = straight ? (ff_real *)tile->values + channel : column.at;
        for (ptrdiff_t run = 0; run < runs; run++)
            spoiled +=
                ff_pull_run(ndim, order, &rows, &corners[run * vectors], vectors,
                            to + run * job->values.axis[1], straight ? block->ahead->values[0] : 0);
        if (straight) continue;
        for (ptrdiff_t v = 0; c == 0 && v < vectors; v++)
            ff_prefetch_lines(tile->values, block->ahead->values, v);
        ff_fill_slots(&column, 1, tile->dropped, (ff_real)job->fill);
        ff_write_columns(block, (ff_selection){&job->values, (ff_index)channel, 0, 1}, &column,
                         false);
    }
    return !tile->any_folded || ff_all(spoiled == 0);
}

FF_INLINE void ff_slope_vectors(int ndim, const ff_corner_rows *rows, const ff_corners *at,
                                ff_vec slope[FF_MAX_DIM]) {
    const int line = ndim - 2, last = ndim - 1;
    ff_vec value[2], across[2], along[2];
    FF_UNROLL
    for (int a = 0; a < ndim - 1; a++) {
        ff_vec near[FF_STRIP], far[FF_STRIP];
        ff_load_across(rows->row[a][0], at->offset, 2, near);
        ff_load_across(rows->row[a][1], at->offset, 2, far);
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

/* Sets dx for FF_OP_PULL_TO_COORDS. */
FF_INLINE bool ff_chain_corners(int ndim, int order, ff_tile *tile, ff_column *dx) {
    const ff_pushpull_job *job = tile->job;
    const ff_lookahead *ahead = tile->block->ahead;
    ff_corners corners[FF_BLOCK_VECTORS];
    if (!ff_find_corners((ff_corner_form){ndim, order, FF_OP_PULL_TO_COORDS}, tile, corners))
        return false;
    if (order == 0) memset(dx, 0, ndim * sizeof *dx);
    ff_vec spoiled = {0};
    for (ptrdiff_t c = 0; order > 0 && c < job->channels; c++) {
        const ff_corner_rows rows = ff_corner_rows_of(tile, ndim, c);
        ff_column values;
        ff_load_channel(tile, c, &values);
        for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
            ff_prefetch_corners(rows.row[0][0], &corners[v], rows.ahead);
            ff_vec slope[FF_MAX_DIM];
            ff_slope_vectors(ndim, &rows, &corners[v], slope);
            spoiled = ff_madd(slope[0], ff_splat(0), spoiled);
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
    return !tile->any_folded || ff_all(spoiled == 0);
}

#endif

/* pushpull: gathering from the windows.
 *
 * Rows are summed with the weights of the outer axes while still in memory order, 128 bits at a
 * time. Only that sum is transposed to one point a lane, where the weights of the last axis are
 * applied. */
#ifndef FF_CPU_PUSHPULL_READ_H
#define FF_CPU_PUSHPULL_READ_H

#include "rows.h"

/* sum[e] becomes the weighted sum over the rows of their element e, for vector v of the points.
 * Narrow rows would leave half of each 128-bit lane empty, so they are transposed as they are
 * loaded. */
FF_INLINE void ff_sum_narrow_rows(ff_leaf leaf, const ff_rows *rows, const ff_real *field,
                                  const ff_index *offset, int v, int width, ff_vec *sum) {
    sum[0] = sum[1] = ff_splat(-0.0F);
    for (int a = 0; a < rows->planes; a++) {
        for (int b = 0; b < rows->lines; b++) {
            ff_vec row[FF_LANES_128], weight = rows->plane_weight[a].vec[v];
            if (leaf.ndim == 3) weight *= rows->line_weight[b].vec[v];
            ff_load_across(field + (rows->plane_step[a] + rows->line_step[b]), offset, width, row);
            sum[0] = ff_madd(row[0], weight, sum[0]);
            if (width == 2) sum[1] = ff_madd(row[1], weight, sum[1]);
        }
    }
}

/* The same for point j of each 128-bit lane, left in memory order. */
FF_INLINE ff_vec ff_sum_wide_rows(ff_leaf leaf, const ff_rows *rows, const ff_real *field,
                                  const ff_index *offset, int v, int width, int j) {
    ff_vec sum = ff_splat(-0.0F);
    for (int a = 0; a < rows->planes; a++) {
        const ff_real *from[FF_VEC128S];
        FF_UNROLL
        for (int s = 0; s < FF_VEC128S; s++)
            from[s] = field + offset[s * FF_LANES_128 + j] + rows->plane_step[a];
        ff_vec plane = ff_load_vec128s(from, 0, width);
        if (leaf.ndim == 3) plane *= ff_spread_lane(rows->line_weight[0].vec[v], j);
        for (int b = 1; b < rows->lines; b++)
            plane = ff_madd(ff_load_vec128s(from, rows->line_step[b], width),
                            ff_spread_lane(rows->line_weight[b].vec[v], j), plane);
        sum = ff_madd(plane, ff_spread_lane(rows->plane_weight[a].vec[v], j), sum);
    }
    return sum;
}

/* Buffer e of `sums` becomes the weighted sum over the rows of their element e. With `last_weight`,
 * the `width` elements are a whole row of one channel, and the one buffer of `sums` is the
 * result. */
FF_INLINE void ff_sum_vec128(ff_leaf leaf, const ff_tile *tile, const ff_term *term,
                             const ff_real *field, int width, const ff_soa *last_weight,
                             ff_soa *sums) {
    ff_rows rows;
    ff_rows_of(leaf, tile, term, &rows);
    const ff_lookahead *ahead = tile->block->ahead;
    for (int v = 0, vectors = tile->vectors; v < vectors; v++) {
        const ff_index *offset = &tile->offset[v * FF_LANES];
        ff_prefetch_ahead(tile, ahead, field, sizeof *field, v);
        ff_vec sum[FF_LANES_128];
        if (2 * width <= FF_LANES_128) {
            ff_sum_narrow_rows(leaf, &rows, field, offset, v, width, sum);
        } else {
            FF_UNROLL
            for (int j = 0; j < FF_LANES_128; j++)
                sum[j] = ff_sum_wide_rows(leaf, &rows, field, offset, v, width, j);
            ff_transpose(sum);
        }
        if (last_weight) sum[0] *= last_weight[0].vec[v];
        FF_UNROLL
        for (int e = 1; e < width; e++) {
            if (last_weight) {
                sum[0] = ff_madd(sum[e], last_weight[e].vec[v], sum[0]);
            } else {
                sums[e].vec[v] = sum[e];
            }
        }
        sums[0].vec[v] = sum[0];
    }
}

FF_INLINE void ff_sum_run(ff_leaf leaf, const ff_tile *tile, const ff_term *term,
                          const ff_real *field, int length, const ff_soa *last_weight,
                          ff_soa *sums) {
    int e = 0;
    for (; e + FF_LANES_128 <= length; e += FF_LANES_128)
        ff_sum_vec128(leaf, tile, term, field + e, FF_LANES_128, last_weight, sums + e);
    if (length - e == 1) ff_sum_vec128(leaf, tile, term, field + e, 1, last_weight, sums + e);
    if (length - e == 2 && FF_LANES_128 > 2)
        ff_sum_vec128(leaf, tile, term, field + e, 2, last_weight, sums + e);
    if (length - e == 3 && FF_LANES_128 > 3)
        ff_sum_vec128(leaf, tile, term, field + e, 3, last_weight, sums + e);
}

/* Applies the weights of the last axis to the summed rows of one group of channels. */
FF_INLINE void ff_apply_row_weights(ff_leaf leaf, const ff_tile *tile, const ff_term *term,
                                    ff_row_layout row, const ff_soa *sums, ff_soa *values) {
    const ff_soa *weight = term->weight[leaf.ndim - 1];
    const ptrdiff_t vectors = tile->vectors;
    const bool is_static = leaf.order != FF_ORDER_ANY;
    for (int c = 0; c < row.group; c++) {
        ff_soa *value = &values[c * term->pitch];
        for (ptrdiff_t v = 0; v < vectors; v++) {
            ff_vec sum = weight[0].vec[v] * sums[c].vec[v];
            for (int k = 1; (!is_static || k <= leaf.order) && k < row.taps; k++)
                sum = ff_madd(weight[k].vec[v], sums[k * row.group + c].vec[v], sum);
            value->vec[v] = sum;
        }
    }
}

/* Sets term->values from the field. */
FF_INLINE void ff_read_windows(ff_leaf leaf, const ff_tile *tile, const ff_term *term) {
    const ff_row_layout row = ff_row_layout_of(leaf, tile, term->channels);
    const ff_soa *weight = term->weight[leaf.ndim - 1];
    const bool one_vec128 = row.length == row.taps && row.runs == 1 && row.taps <= FF_LANES_128;
    ff_soa sums[FF_MAX_TAPS * FF_CHUNK_CHANNELS];
    for (int first = 0; first < term->channels; first += row.group) {
        ff_soa *values = &term->values[first * term->pitch];
        for (int run = 0; run < row.runs; run++)
            ff_sum_run(leaf, tile, term, ff_run_start(leaf, tile, term, first, run), row.length,
                       one_vec128 ? weight : NULL, one_vec128 ? values : sums + run * row.length);
        if (!one_vec128) ff_apply_row_weights(leaf, tile, term, row, sums, values);
    }
}

#endif

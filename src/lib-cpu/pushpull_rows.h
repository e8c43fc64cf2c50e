/* pushpull: reading and writing the windows, a strip of a row at a time.
 *
 * A row of a window is its taps along the last axis, for a few channels. The rows are summed with
 * the weights of the other, outer, axes while still in memory order. Only that sum is transposed,
 * to meet the last axis's weights. A 1-D field is read as a 2-D one, with rows of a single tap. */
#ifndef FF_CPU_PUSHPULL_ROWS_H
#define FF_CPU_PUSHPULL_ROWS_H

#include "pushpull_tile.h"

/* One term of a derivative, for a chunk of channels. */
typedef struct {
    ff_real *field; /* the first channel */
    int channels;
    const ff_column *weight[FF_MAX_DIM];
    ff_column *values; /* one column a channel, `pitch` apart */
    int pitch;
} ff_term;

FF_INLINE int ff_taps_of(ff_leaf leaf, const ff_tile *tile, int d) {
    return ff_leaf_order(leaf, tile->job->axis[d].order) + 1;
}

/* How a row lies in memory: each group of channels is `runs` runs of `length` adjacent elements. */
typedef struct {
    int taps, group, runs, length;
} ff_row_layout;

FF_INLINE ff_row_layout ff_row_layout_of(ff_leaf leaf, const ff_tile *tile, int channels) {
    const ff_pushpull_job *job = tile->job;
    const int last = leaf.ndim - 1, taps = last < job->ndim ? ff_taps_of(leaf, tile, last) : 1;
    const int group = job->field.channel == 1 ? channels : 1;
    if (job->field.axis[last] == group && job->axis[last].size >= taps)
        return (ff_row_layout){taps, group, 1, taps * group};
    return (ff_row_layout){taps, group, taps, group};
}

FF_INLINE ff_real *ff_run_start(ff_leaf leaf, const ff_tile *tile, const ff_term *term, int channel,
                                int run) {
    return term->field + (channel * tile->job->field.channel + tile->step[leaf.ndim - 1][run]);
}

/* The rows of a window: its taps on the outer axes. */
typedef struct {
    int planes, lines;
    ptrdiff_t plane_step[FF_MAX_TAPS], line_step[FF_MAX_TAPS];
    const ff_column *plane_weight, *line_weight;
} ff_rows;

FF_INLINE void ff_rows_of(ff_leaf leaf, const ff_tile *tile, const ff_term *term, ff_rows *rows) {
    rows->planes = ff_taps_of(leaf, tile, 0);
    rows->lines = leaf.ndim == 3 ? ff_taps_of(leaf, tile, 1) : 1;
    rows->plane_step[0] = rows->line_step[0] = 0;
    FF_UNROLL
    for (int a = 1; a < rows->planes; a++) rows->plane_step[a] = tile->step[0][a];
    FF_UNROLL
    for (int b = 1; b < rows->lines; b++) rows->line_step[b] = tile->step[1][b];
    rows->plane_weight = term->weight[0];
    rows->line_weight = term->weight[leaf.ndim == 3];
}

/* sum[e] becomes the weighted sum over the rows of their element e, for vector v of the points.
 * Narrow rows would leave strips half empty, so they are transposed as they are loaded. */
FF_INLINE void ff_sum_narrow_rows(ff_leaf leaf, const ff_rows *rows, const ff_real *field,
                                  const ff_index *offset, int v, int width, ff_vec *sum) {
    sum[0] = sum[1] = ff_splat(-0.0F);
    for (int a = 0; a < rows->planes; a++) {
        for (int b = 0; b < rows->lines; b++) {
            ff_vec row[FF_STRIP], weight = rows->plane_weight[a].vec[v];
            if (leaf.ndim == 3) weight *= rows->line_weight[b].vec[v];
            ff_load_across(field + (rows->plane_step[a] + rows->line_step[b]), offset, width, row);
            sum[0] = ff_madd(row[0], weight, sum[0]);
            if (width == 2) sum[1] = ff_madd(row[1], weight, sum[1]);
        }
    }
}

/* The same for point j of each strip, left in memory order. */
FF_INLINE ff_vec ff_sum_wide_rows(ff_leaf leaf, const ff_rows *rows, const ff_real *field,
                                  const ff_index *offset, int v, int width, int j) {
    ff_vec sum = ff_splat(-0.0F);
    for (int a = 0; a < rows->planes; a++) {
        const ff_real *from[FF_STRIPS];
        FF_UNROLL
        for (int s = 0; s < FF_STRIPS; s++)
            from[s] = field + offset[s * FF_STRIP + j] + rows->plane_step[a];
        ff_vec plane = ff_load_strips(from, 0, width);
        if (leaf.ndim == 3) plane *= ff_spread_lane(rows->line_weight[0].vec[v], j);
        for (int b = 1; b < rows->lines; b++)
            plane = ff_madd(ff_load_strips(from, rows->line_step[b], width),
                            ff_spread_lane(rows->line_weight[b].vec[v], j), plane);
        sum = ff_madd(plane, ff_spread_lane(rows->plane_weight[a].vec[v], j), sum);
    }
    return sum;
}

/* Column e of `sums` becomes the weighted sum over the rows of their element e. With `last_weight`,
 * the strip is a whole row of one channel, and the one column of `sums` is the result. */
FF_INLINE void ff_sum_strip(ff_leaf leaf, const ff_tile *tile, const ff_term *term,
                            const ff_real *field, int width, const ff_column *last_weight,
                            ff_column *sums) {
    ff_rows rows;
    ff_rows_of(leaf, tile, term, &rows);
    const ff_lookahead *ahead = tile->block->ahead;
    for (int v = 0, vectors = tile->vectors; v < vectors; v++) {
        const ff_index *offset = &tile->offset[v * FF_LANES];
        FF_UNROLL
        for (int i = 0; i < FF_LANES; i += FF_STRIP) ff_prefetch(field + offset[i], ahead->field);
        ff_prefetch_points(tile, ahead, v);
        ff_vec sum[FF_STRIP];
        if (2 * width <= FF_STRIP) {
            ff_sum_narrow_rows(leaf, &rows, field, offset, v, width, sum);
        } else {
            FF_UNROLL
            for (int j = 0; j < FF_STRIP; j++)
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
                          const ff_real *field, int length, const ff_column *last_weight,
                          ff_column *sums) {
    int e = 0;
    for (; e + FF_STRIP <= length; e += FF_STRIP)
        ff_sum_strip(leaf, tile, term, field + e, FF_STRIP, last_weight, sums + e);
    if (length - e == 1) ff_sum_strip(leaf, tile, term, field + e, 1, last_weight, sums + e);
    if (length - e == 2 && FF_STRIP > 2)
        ff_sum_strip(leaf, tile, term, field + e, 2, last_weight, sums + e);
    if (length - e == 3 && FF_STRIP > 3)
        ff_sum_strip(leaf, tile, term, field + e, 3, last_weight, sums + e);
}

/* Sets term->values from the field. */
FF_INLINE void ff_read_windows(ff_leaf leaf, const ff_tile *tile, const ff_term *term) {
    const ff_row_layout row = ff_row_layout_of(leaf, tile, term->channels);
    const ff_column *weight = term->weight[leaf.ndim - 1];
    const bool one_strip = row.length == row.taps && row.runs == 1 && row.taps <= FF_STRIP;
    const int vectors = tile->vectors;
    ff_column sums[FF_MAX_TAPS * FF_CHUNK_CHANNELS];
    for (int first = 0; first < term->channels; first += row.group) {
        ff_column *values = &term->values[first * term->pitch];
        for (int run = 0; run < row.runs; run++)
            ff_sum_run(leaf, tile, term, ff_run_start(leaf, tile, term, first, run), row.length,
                       one_strip ? weight : NULL, one_strip ? values : sums + run * row.length);
        for (int c = 0; !one_strip && c < row.group; c++) {
            for (int v = 0; v < vectors; v++) {
                ff_vec sum = weight[0].vec[v] * sums[c].vec[v];
                for (int k = 1; k < ff_taps_of(leaf, tile, leaf.ndim - 1) && k < row.taps; k++)
                    sum = ff_madd(weight[k].vec[v], sums[k * row.group + c].vec[v], sum);
                values[c * term->pitch].vec[v] = sum;
            }
        }
    }
}

/* A load that overlaps a recent store, but not exactly, waits for that store to reach the cache.
 * Neighbouring points do just that, so points are taken this far apart. */
#define FF_SCATTER_STRIDE 8

FF_INLINE void ff_add_to_plane(const ff_rows *rows, ff_real *plane, int width,
                               const ff_strip *lines, ff_real weight) {
    for (int b = 0; b < rows->lines; b++) {
        ff_real *to = plane + rows->line_step[b];
        ff_store_strip(to, width, ff_strip_madd(lines[b], weight, ff_load_strip(to, width)));
    }
}

/* Adds each point's strip to every row of its window that lies in the slab. */
FF_INLINE void ff_add_strips(ff_leaf leaf, const ff_tile *tile, const ff_term *term, ff_real *field,
                             int width, const ff_strip *strips, ff_slab slab) {
    ff_rows rows;
    ff_rows_of(leaf, tile, term, &rows);
    const ff_lookahead *ahead = tile->block->ahead;
    const ptrdiff_t slots = tile->vectors * FF_LANES, plane_step = tile->job->field.axis[0];
    const int64_t thickness = slab.end - slab.begin;
    const uint64_t whole_windows = (uint64_t)ff_max(thickness - rows.planes + 1, 0);
    for (ptrdiff_t start = 0; start < FF_SCATTER_STRIDE; start++) {
        for (ptrdiff_t v = start; v < tile->vectors; v += FF_SCATTER_STRIDE) {
            ff_prefetch_points(tile, ahead, v);
            FF_UNROLL
            for (int i = 0; i < FF_LANES; i += FF_STRIP)
                ff_prefetch(field + tile->offset[v * FF_LANES + i], ahead->field);
        }
        for (ptrdiff_t i = start; i < slots; i += FF_SCATTER_STRIDE) {
            const int64_t depth = tile->plane[i] - slab.begin;
            ff_real *window = field + tile->offset[i];
            ff_strip lines[FF_MAX_TAPS];
            for (int b = 0; b < rows.lines; b++)
                lines[b] = leaf.ndim == 3 ? strips[i] * rows.line_weight[b].at[i] : strips[i];
            if (leaf.order != FF_ORDER_ANY &&
                __builtin_expect((uint64_t)depth < whole_windows, 1)) {
                for (int a = 0; a < rows.planes; a++)
                    ff_add_to_plane(&rows, window + a * plane_step, width, lines,
                                    rows.plane_weight[a].at[i]);
                continue;
            }
            for (int64_t a = ff_max(-depth, 0); a < ff_min(thickness - depth, rows.planes); a++)
                ff_add_to_plane(&rows, window + a * plane_step, width, lines,
                                rows.plane_weight[a].at[i]);
        }
    }
}

/* Each point's values times its weights on the last axis, for `width` elements of a row. */
FF_INLINE void ff_make_strips(ff_leaf leaf, const ff_tile *tile, const ff_term *term, int channel,
                              int group, int element, int width, ff_strip *strips) {
    static const ff_index in_order[16] = {0,
                                          1 * FF_STRIP,
                                          2 * FF_STRIP,
                                          3 * FF_STRIP,
                                          4 * FF_STRIP,
                                          5 * FF_STRIP,
                                          6 * FF_STRIP,
                                          7 * FF_STRIP,
                                          8 * FF_STRIP,
                                          9 * FF_STRIP,
                                          10 * FF_STRIP,
                                          11 * FF_STRIP,
                                          12 * FF_STRIP,
                                          13 * FF_STRIP,
                                          14 * FF_STRIP,
                                          15 * FF_STRIP};
    const ff_column *value[FF_STRIP], *weight[FF_STRIP];
    FF_UNROLL
    for (int j = 0; j < FF_STRIP; j++) {
        const int e = element + (j < width ? j : 0);
        value[j] = &term->values[(channel + e % group) * term->pitch];
        weight[j] = &term->weight[leaf.ndim - 1][e / group];
    }
    for (int v = 0, vectors = tile->vectors; v < vectors; v++) {
        ff_vec x[FF_STRIP];
        FF_UNROLL
        for (int j = 0; j < FF_STRIP; j++) x[j] = value[j]->vec[v] * weight[j]->vec[v];
        ff_store_across((ff_real *)&strips[v * FF_LANES], in_order, FF_STRIP, x);
    }
}

/* Adds term->values to the field: the transpose of ff_read_windows. */
FF_INLINE void ff_write_windows(ff_leaf leaf, const ff_tile *tile, const ff_term *term,
                                ff_slab slab) {
    const ff_row_layout row = ff_row_layout_of(leaf, tile, term->channels);
    ff_strip strips[FF_BLOCK_POINTS];
    for (int first = 0; first < term->channels; first += row.group) {
        for (int run = 0; run < row.runs; run++) {
            for (int e = 0; e < row.length; e += FF_STRIP) {
                const int width = (int)ff_min(row.length - e, FF_STRIP);
                ff_real *to = ff_run_start(leaf, tile, term, first, run) + e;
                ff_make_strips(leaf, tile, term, first, row.group, run * row.length + e, width,
                               strips);
                if (width == FF_STRIP) {
                    ff_add_strips(leaf, tile, term, to, FF_STRIP, strips, slab);
                } else if (width == 1) {
                    ff_add_strips(leaf, tile, term, to, 1, strips, slab);
                } else if (width == 2 && FF_STRIP > 2) {
                    ff_add_strips(leaf, tile, term, to, 2, strips, slab);
                } else if (FF_STRIP > 3) {
                    ff_add_strips(leaf, tile, term, to, 3, strips, slab);
                }
            }
        }
    }
}

#endif

/* pushpull: reading and writing the windows, a strip of a row at a time.
 *
 * A row of a window is its taps along the last axis, for a few channels. The rows are summed with
 * the weights of the other, outer, axes while still in memory order. Only that sum is transposed,
 * to meet the last axis's weights. A 1-D field has one outer axis, and rows of a single tap. */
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
    const int last = leaf.ndim - 1, taps = last > 0 ? ff_taps_of(leaf, tile, last) : 1;
    const int group = job->field.channel == 1 ? channels : 1;
    if (job->field.axis[last] == group && job->axis[last].size >= taps)
        return (ff_row_layout){taps, group, 1, taps * group};
    return (ff_row_layout){taps, group, taps, group};
}

FF_INLINE ff_real *ff_run_start(ff_leaf leaf, const ff_tile *tile, const ff_term *term, int channel,
                                int run) {
    return term->field + (channel * tile->job->field.channel + tile->step[leaf.ndim - 1][run]);
}

/* Adds one row of each point's window to `sum`, which is laid out in strips. */
FF_INLINE void ff_add_row(const ff_real *from[FF_STRIP][FF_STRIPS], ptrdiff_t offset, int width,
                          ff_vec weight, bool is_first, ff_vec *sum) {
    FF_UNROLL
    for (int j = 0; j < FF_STRIP; j++) {
        const ff_vec row = ff_load_strips(from[j], offset, width), w = ff_spread_lane(weight, j);
        sum[j] = is_first ? row * w : ff_madd(row, w, sum[j]);
    }
}

/* rows[e] becomes the weighted sum of element e of the strip, over the outer axes. */
FF_INLINE void ff_sum_strip(ff_leaf leaf, const ff_tile *tile, const ff_term *term,
                            const ff_real *field, int width, ff_column *rows) {
    const int planes = ff_taps_of(leaf, tile, 0),
              lines = leaf.ndim == 3 ? ff_taps_of(leaf, tile, 1) : 1;
    const ff_column *w0 = term->weight[0], *w1 = term->weight[1];
    for (int v = 0, vectors = tile->vectors; v < vectors; v++) {
        const ff_real *from[FF_STRIP][FF_STRIPS];
        FF_UNROLL
        for (int j = 0; j < FF_STRIP; j++) {
            FF_UNROLL
            for (int s = 0; s < FF_STRIPS; s++)
                from[j][s] = field + tile->offset[v * FF_LANES + s * FF_STRIP + j];
        }
        ff_vec sum[FF_STRIP];
        FF_UNROLL
        for (int j = 0; j < FF_STRIP; j++) sum[j] = ff_splat(-0.0F);
        for (int a = 0; a < planes; a++) {
            if (leaf.ndim < 3) {
                ff_add_row(from, tile->step[0][a], width, w0[a].vec[v], false, sum);
                continue;
            }
            FF_UNROLL
            for (int b = 0; b < lines; b++)
                ff_add_row(from, tile->step[0][a] + tile->step[1][b], width,
                           w0[a].vec[v] * w1[b].vec[v], false, sum);
        }
        ff_transpose(sum);
        FF_UNROLL
        for (int e = 0; e < width; e++) rows[e].vec[v] = sum[e];
    }
}

FF_INLINE void ff_sum_run(ff_leaf leaf, const ff_tile *tile, const ff_term *term,
                          const ff_real *field, int length, ff_column *rows) {
    int e = 0;
    for (; e + FF_STRIP <= length; e += FF_STRIP)
        ff_sum_strip(leaf, tile, term, field + e, FF_STRIP, rows + e);
    if (length - e == 1) ff_sum_strip(leaf, tile, term, field + e, 1, rows + e);
    if (length - e == 2 && FF_STRIP > 2) ff_sum_strip(leaf, tile, term, field + e, 2, rows + e);
    if (length - e == 3 && FF_STRIP > 3) ff_sum_strip(leaf, tile, term, field + e, 3, rows + e);
}

/* Sets term->values from the field. */
FF_INLINE void ff_read_windows(ff_leaf leaf, const ff_tile *tile, const ff_term *term) {
    const ff_row_layout row = ff_row_layout_of(leaf, tile, term->channels);
    const ff_column *weight = term->weight[leaf.ndim - 1];
    const int vectors = tile->vectors;
    ff_column rows[FF_MAX_TAPS * FF_CHUNK_CHANNELS];
    for (int first = 0; first < term->channels; first += row.group) {
        for (int run = 0; run < row.runs; run++)
            ff_sum_run(leaf, tile, term, ff_run_start(leaf, tile, term, first, run), row.length,
                       rows + run * row.length);
        for (int c = 0; c < row.group; c++) {
            ff_column *value = &term->values[(first + c) * term->pitch];
            for (int v = 0; v < vectors; v++) {
                ff_vec sum = leaf.ndim > 1 ? weight[0].vec[v] * rows[c].vec[v] : rows[c].vec[v];
                FF_UNROLL
                for (int k = 1; k < row.taps; k++)
                    sum = ff_madd(weight[k].vec[v], rows[k * row.group + c].vec[v], sum);
                value->vec[v] = sum;
            }
        }
    }
}

/* A load that overlaps a recent store, but not exactly, waits for that store to reach the cache.
 * Neighbouring points do just that, so points are taken this far apart. */
#define FF_SCATTER_STRIDE 8

/* Adds each point's strip to every row of its window that lies in the slab. */
FF_INLINE void ff_add_strips(ff_leaf leaf, const ff_tile *tile, const ff_term *term, ff_real *field,
                             int width, const ff_strip *strips, ff_slab slab) {
    const int planes = ff_taps_of(leaf, tile, 0),
              lines = leaf.ndim == 3 ? ff_taps_of(leaf, tile, 1) : 1;
    const int slots = tile->vectors * FF_LANES;
    const ff_column *w0 = term->weight[0], *w1 = term->weight[1];
    const ptrdiff_t plane_step = tile->job->field.axis[0];
    const uint64_t thickness = (uint64_t)(slab.end - slab.begin);
    ptrdiff_t line_step[FF_MAX_TAPS] = {0};
    for (int b = 1; b < lines; b++) line_step[b] = tile->step[1][b];
    for (int start = 0; start < FF_SCATTER_STRIDE; start++) {
        for (int i = start; i < slots; i += FF_SCATTER_STRIDE) {
            const int64_t depth = tile->plane[i] - slab.begin;
            ff_real *window = field + tile->offset[i];
            ff_strip line[FF_MAX_TAPS];
            FF_UNROLL
            for (int b = 0; b < lines; b++)
                line[b] = leaf.ndim == 3 ? strips[i] * w1[b].at[i] : strips[i];
            FF_UNROLL
            for (int a = 0; a < planes; a++) {
                if ((uint64_t)(depth + a) >= thickness) continue;
                const ff_real weight = w0[a].at[i];
                FF_UNROLL
                for (int b = 0; b < lines; b++) {
                    ff_real *to = window + (a * plane_step + line_step[b]);
                    ff_store_strip(to, width, ff_load_strip(to, width) + line[b] * weight);
                }
            }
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
        for (int j = 0; j < FF_STRIP; j++)
            x[j] = leaf.ndim > 1 ? value[j]->vec[v] * weight[j]->vec[v] : value[j]->vec[v];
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

/* pushpull: adding to the rows of the windows. */
#ifndef FF_CPU_PUSHPULL_WRITE_H
#define FF_CPU_PUSHPULL_WRITE_H

#include "pushpull_rows.h"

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
        ff_transpose(x);
        ff_real *to[FF_STRIPS];
        FF_UNROLL
        for (int s = 0; s < FF_STRIPS; s++) to[s] = (ff_real *)&strips[v * FF_LANES + s * FF_STRIP];
        FF_UNROLL
        for (int j = 0; j < FF_STRIP; j++) ff_store_strips(to, j * FF_STRIP, FF_STRIP, x[j]);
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

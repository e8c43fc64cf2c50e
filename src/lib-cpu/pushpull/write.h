/* pushpull: scattering to the windows, the transpose of read.h. Rows are updated 128 bits at a
 * time, one point after another. */
#ifndef FF_CPU_PUSHPULL_WRITE_H
#define FF_CPU_PUSHPULL_WRITE_H

#include "rows.h"

/* A load that partly overlaps a recent store cannot be forwarded from it, and stalls. Neighbouring
 * points overlap in that way, so consecutive updates are this many points apart. */
enum { FF_SCATTER_STRIDE = FF_LANES > 8 ? FF_LANES : 8 };

/* Element e of 128 bits of a row receives value[e] * weight[e], times the row's own weight. */
typedef struct {
    const ff_soa *value[FF_LANES_128], *weight[FF_LANES_128];
} ff_vec128_source;

/* What each point adds to 128 bits of a row, with its elements adjacent. If the rows are narrow and
 * few, the products for every row are formed in advance, in full vectors. Otherwise there is one
 * list, to which the row weights are applied later. */
#define FF_FEW_ROWS 4
typedef union {
    ff_vec128 unweighted[FF_BLOCK_POINTS];
    ff_real by_row[FF_FEW_ROWS][FF_BLOCK_POINTS * FF_LANES_128 / 2];
} ff_contributions;

FF_INLINE bool ff_contributions_are_by_row(ff_leaf leaf, int width) {
    return 2 * width <= FF_LANES_128 && (leaf.order == 0 || leaf.order == 1);
}

/* Stores vectors that hold `width` elements of each point. It overwrites x. */
FF_INLINE void ff_store_contributions(ff_real *to, int width, ff_vec *x) {
    if (width == FF_LANES_128) ff_transpose(x);
    if (width > 1 && width < FF_LANES_128) ff_interleave(x, width);
    FF_UNROLL
    for (int j = 0; j < width; j++) ff_store(to + j * FF_LANES, x[j]);
}

/* A point's index in the output of ff_store_contributions, whose shuffles stay within 128-bit
 * lanes. */
FF_INLINE size_t ff_contribution_index(size_t point, size_t width) {
    const size_t per_vec128 = FF_LANES_128 / width, lane = point % FF_LANES,
                 j = lane % FF_LANES_128;
    return point - lane + (j / per_vec128 * FF_VEC128S + lane / FF_LANES_128) * per_vec128 +
           j % per_vec128;
}

FF_INLINE void ff_find_contributions(ff_leaf leaf, const ff_tile *tile, const ff_rows *rows,
                                     const ff_vec128_source *source, int width,
                                     ff_contributions *contributions) {
    const bool by_row = ff_contributions_are_by_row(leaf, width);
    const ff_vec128_source from = *source;
    for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
        ff_vec x[FF_LANES_128] = {0};
        FF_UNROLL
        for (int e = 0; e < width; e++) x[e] = from.value[e]->vec[v] * from.weight[e]->vec[v];
        if (!by_row)
            ff_store_contributions((ff_real *)&contributions->unweighted[v * FF_LANES],
                                   FF_LANES_128, x);
        for (int row = 0; by_row && row < rows->planes * rows->lines; row++) {
            ff_vec weight = rows->plane_weight[row / rows->lines].vec[v];
            if (leaf.ndim == 3) weight *= rows->line_weight[row % rows->lines].vec[v];
            ff_vec products[FF_LANES_128] = {x[0] * weight, x[1] * weight};
            ff_store_contributions(&contributions->by_row[row][v * FF_LANES * width], width,
                                   products);
        }
    }
}

/* Adds point i's contributions to planes [begin, end) of its window. */
FF_INLINE void ff_add_contributions(ff_leaf leaf, const ff_rows *rows,
                                    const ff_contributions *contributions, int width, ptrdiff_t i,
                                    size_t index, ff_real *window, int64_t begin, int64_t end) {
    const bool by_row = ff_contributions_are_by_row(leaf, width);
    ff_vec128 lines[FF_MAX_TAPS];
    for (int b = 0; !by_row && b < rows->lines; b++)
        lines[b] = leaf.ndim == 3 ? contributions->unweighted[index] * rows->line_weight[b].at[i]
                                  : contributions->unweighted[index];
    for (int64_t a = begin; a < end; a++) {
        const ff_real weight = rows->plane_weight[a].at[i];
        ff_real *plane = window + rows->plane_step[a];
        if (!by_row) FF_OPAQUE(plane);
        for (int b = 0; b < rows->lines; b++) {
            ff_real *to = plane + rows->line_step[b];
            const ff_vec128 old = ff_load_vec128(to, width);
            ff_store_vec128(
                to, width,
                by_row
                    ? old + ff_load_vec128(
                                &contributions->by_row[a * rows->lines + b][index * width], width)
                    : ff_vec128_madd(lines[b], weight, old));
        }
    }
}

/* The same for a whole window of a static order. Planes are often a multiple of 4 kB apart, where a
 * load stalls on a store to the previous plane (4K aliasing), so each line is loaded from all
 * planes first. The planes must be distinct, as they are when the window fits in the slab. */
FF_INLINE void ff_add_whole_window(ff_leaf leaf, const ff_rows *rows, ff_vec128 contribution,
                                   int width, ptrdiff_t i, ff_real *window) {
    ff_real weight[FF_MAX_TAPS];
    for (int a = 0; a < rows->planes; a++) weight[a] = rows->plane_weight[a].at[i];
    for (int b = 0; b < rows->lines; b++) {
        const ff_vec128 line =
            leaf.ndim == 3 ? contribution * rows->line_weight[b].at[i] : contribution;
        ff_real *to = window + rows->line_step[b];
        FF_OPAQUE(to);
        ff_vec128 sum[FF_MAX_TAPS];
        for (int a = 0; a < rows->planes; a++)
            sum[a] =
                ff_vec128_madd(line, weight[a], ff_load_vec128(to + rows->plane_step[a], width));
        for (int a = 0; a < rows->planes; a++)
            ff_store_vec128(to + rows->plane_step[a], width, sum[a]);
    }
}

/* Whether every window of the block lies wholly in the slab. */
static bool ff_all_in_slab(const ff_tile *tile, int planes, ff_slab slab) {
    const int32_t low = (int32_t)ff_min(slab.begin, INT32_MAX),
                  high = (int32_t)ff_min(slab.end - planes, INT32_MAX);
    ff_int_vec outside = {0};
    for (int v = 0; v < tile->vectors; v++) {
        ff_int_vec plane;
        memcpy(&plane, &tile->start[0][v * FF_LANES], sizeof plane);
        outside |= (plane < low) | (plane > high);
    }
    return !ff_bits(__builtin_convertvector(outside, ff_mask));
}

/* Adds to `width` elements of every row of the windows, within the slab. */
FF_INLINE void ff_add_vec128(ff_leaf leaf, const ff_tile *tile, const ff_term *term, ff_real *field,
                             const ff_vec128_source *source, int width, ff_slab slab) {
    ff_rows rows = {0};
    ff_contributions contributions;
    ff_rows_of(leaf, tile, term, &rows);
    ff_find_contributions(leaf, tile, &rows, source, width, &contributions);
    const ff_lookahead *ahead = tile->block->ahead;
    const ptrdiff_t vectors = tile->vectors, slots = vectors * FF_LANES;
    const int64_t thickness = slab.end - slab.begin;
    const uint64_t whole_windows = (uint64_t)ff_max(thickness - rows.planes + 1, 0);
    /* With so few rows, a slab test for each point would be a large part of the work. */
    const bool untested =
        ff_contributions_are_by_row(leaf, width) && ff_all_in_slab(tile, rows.planes, slab);
    for (ptrdiff_t start = 0; start < FF_SCATTER_STRIDE; start++) {
        for (ptrdiff_t v = start; v < vectors; v += FF_SCATTER_STRIDE)
            ff_prefetch_ahead(tile, ahead, field, sizeof *field, v);
        size_t index = ff_contribution_index(
            start, ff_contributions_are_by_row(leaf, width) ? width : FF_LANES_128);
        ptrdiff_t i = start;
        for (; untested && i < slots; i += FF_SCATTER_STRIDE, index += FF_SCATTER_STRIDE)
            ff_add_contributions(leaf, &rows, &contributions, width, i, index,
                                 field + tile->offset[i], 0, rows.planes);
        for (; i < slots; i += FF_SCATTER_STRIDE, index += FF_SCATTER_STRIDE) {
            const int64_t depth = tile->start[0][i] - slab.begin;
            ff_real *window = field + tile->offset[i];
            if (leaf.order != FF_ORDER_ANY &&
                __builtin_expect((uint64_t)depth < whole_windows, 1)) {
                if (ff_contributions_are_by_row(leaf, width)) {
                    ff_add_contributions(leaf, &rows, &contributions, width, i, index, window, 0,
                                         rows.planes);
                } else {
                    ff_add_whole_window(leaf, &rows, contributions.unweighted[index], width, i,
                                        window);
                }
            } else if (depth > -rows.planes && depth < thickness) {
                ff_add_contributions(leaf, &rows, &contributions, width, i, index, window,
                                     ff_max(-depth, 0), ff_min(thickness - depth, rows.planes));
            }
        }
    }
}

/* Adds term->values to the field. */
FF_INLINE void ff_write_windows(ff_leaf leaf, const ff_tile *tile, const ff_term *term,
                                ff_slab slab) {
    const ff_row_layout row = ff_row_layout_of(leaf, tile, term->channels);
    for (int first = 0; first < term->channels; first += row.group) {
        for (int run = 0, tap = 0, c = 0; run < row.runs; run++) {
            for (int done = 0; done < row.length; done += FF_LANES_128) {
                const int width = (int)ff_min(row.length - done, FF_LANES_128);
                ff_vec128_source source = {0};
                for (int e = 0; e < width; e++) {
                    source.value[e] = &term->values[(first + c) * term->pitch];
                    source.weight[e] = &term->weight[leaf.ndim - 1][tap];
                    if (++c == row.group) c = 0, tap++;
                }
                ff_real *to = ff_run_start(leaf, tile, term, first, run) + done;
                if (width == FF_LANES_128)
                    ff_add_vec128(leaf, tile, term, to, &source, FF_LANES_128, slab);
                if (width == 1) ff_add_vec128(leaf, tile, term, to, &source, 1, slab);
                if (width == 2 && FF_LANES_128 > 2)
                    ff_add_vec128(leaf, tile, term, to, &source, 2, slab);
                if (width == 3 && FF_LANES_128 > 3)
                    ff_add_vec128(leaf, tile, term, to, &source, 3, slab);
            }
        }
    }
}

#endif

/* resize: the pass along the innermost axis. A band of rows is transposed so that each row has a
 * lane. Every tap is then a contiguous load with one weight, for any scale, boundary or channels.
 */
#ifndef FF_CPU_RESIZE_COLUMNS_H
#define FF_CPU_RESIZE_COLUMNS_H

#include "lib-cpu/simd/rows.h"
#include "lib-cpu/simd/transpose.h"
#include "plan.h"

enum { FF_BAND_VECTORS = FF_BAND / FF_LANES };

/* One element of each row of a band. */
typedef struct {
    ff_vec v[FF_BAND_VECTORS];
} ff_band_column;

static void ff_transpose_band(ff_band_column *transposed, const ff_real *const row[FF_BAND],
                              ptrdiff_t length) {
    if (length < FF_LANES_128) {
        for (ptrdiff_t i = 0; i < length; i++)
            for (int r = 0; r < FF_BAND; r++)
                transposed[i].v[r / FF_LANES][r % FF_LANES] = row[r][i];
        return;
    }
    for (int b = 0; b < FF_BAND_VECTORS; b++) {
        const ff_real *from[FF_LANES_128][FF_VEC128S];
        for (int j = 0; j < FF_LANES_128; j++)
            for (int s = 0; s < FF_VEC128S; s++)
                from[j][s] = row[b * FF_LANES + s * FF_LANES_128 + j];
        for (ptrdiff_t next = 0; next < length; next += FF_LANES_128) {
            const ptrdiff_t i = ff_min(next, length - FF_LANES_128);
            ff_vec v[FF_LANES_128];
            FF_UNROLL
            for (int j = 0; j < FF_LANES_128; j++) v[j] = ff_load_vec128s(from[j], i, FF_LANES_128);
            ff_transpose(v);
            FF_UNROLL
            for (int j = 0; j < FF_LANES_128; j++) transposed[i + j].v[b] = v[j];
        }
    }
}

/* A position in a row of the result, which runs over the channels of each column in turn. */
typedef struct {
    const ff_band_column *transposed; /* with a column of -0 before it, for FF_NO_TAP */
    const int32_t *start, *index;
    const ff_real *weight;
    ptrdiff_t channels, channel;
} ff_column_cursor;

FF_INLINE void ff_add_tap(ff_band_column *sum, const ff_column_cursor *w, ptrdiff_t t,
                          bool is_first) {
    const ff_band_column *from = &w->transposed[w->index[t] * w->channels + w->channel];
    const ff_vec weight = ff_splat(w->weight[t]);
    FF_UNROLL_FULLY
    for (int b = 0; b < FF_BAND_VECTORS; b++)
        sum->v[b] = is_first ? from->v[b] * weight : ff_madd(from->v[b], weight, sum->v[b]);
}

FF_INLINE ff_band_column ff_sum_pairs(const ff_column_cursor *w, ptrdiff_t t, ptrdiff_t end) {
    ff_band_column sum;
    ff_add_tap(&sum, w, t, true);
    ff_add_tap(&sum, w, t + 1, false);
    for (t += 2; t < end; t += 2) {
        ff_add_tap(&sum, w, t, false);
        ff_add_tap(&sum, w, t + 1, false);
    }
    return sum;
}

/* The element at the cursor, for any number of taps. */
FF_INLINE ff_band_column ff_sum_blocks(const ff_column_cursor *w) {
    const ptrdiff_t first = w->start[0], end = w->start[1];
    ff_band_column sum = ff_sum_pairs(w, first, ff_min(first + FF_SUM_BLOCK, end)), excess = {0};
    for (ptrdiff_t t = first + FF_SUM_BLOCK; t < end; t += FF_SUM_BLOCK) {
        const ff_band_column block = ff_sum_pairs(w, t, ff_min(t + FF_SUM_BLOCK, end));
        FF_UNROLL_FULLY
        for (int b = 0; b < FF_BAND_VECTORS; b++)
            excess.v[b] = ff_add_block(&sum.v[b], block.v[b] - excess.v[b]);
    }
    return sum;
}

FF_INLINE void ff_next_element(ff_column_cursor *w) {
    if (++w->channel < w->channels) return;
    w->channel = 0;
    w->start++;
}

/* One element at a time, for the end of a row. */
static void ff_finish_band(ff_real *const row[FF_BAND], ff_column_cursor w, ptrdiff_t i,
                           ptrdiff_t length) {
    for (; i < length; i++, ff_next_element(&w)) {
        const ff_band_column sum = ff_sum_blocks(&w);
        for (int r = 0; r < FF_BAND; r++) row[r][i] = sum.v[r / FF_LANES][r % FF_LANES];
    }
}

/* Writes 16 bytes of each row at a time. Returns where it stopped, with less than that left. */
FF_INLINE ptrdiff_t ff_resample_vectors(bool has_blocks, ff_real *const row[FF_BAND],
                                        ff_column_cursor *w, ptrdiff_t length) {
    ff_real *to[FF_BAND_VECTORS][FF_LANES_128][FF_VEC128S];
    for (int r = 0; r < FF_BAND; r++)
        to[r / FF_LANES][r % FF_LANES_128][r % FF_LANES / FF_LANES_128] = row[r];
    ptrdiff_t i = 0;
    for (; i + FF_LANES_128 <= length; i += FF_LANES_128) {
        ff_band_column sum[FF_LANES_128];
        FF_UNROLL
        for (int j = 0; j < FF_LANES_128; j++) {
            sum[j] = has_blocks ? ff_sum_blocks(w) : ff_sum_pairs(w, w->start[0], w->start[1]);
            ff_next_element(w);
        }
        FF_UNROLL_FULLY
        for (int b = 0; b < FF_BAND_VECTORS; b++) {
            ff_vec v[FF_LANES_128];
            FF_UNROLL
            for (int j = 0; j < FF_LANES_128; j++) v[j] = sum[j].v[b];
            ff_transpose(v);
            FF_UNROLL
            for (int j = 0; j < FF_LANES_128; j++)
                ff_store_vec128s(to[b][j], i, FF_LANES_128, v[j]);
        }
    }
    return i;
}

/* Writes `columns` columns of each row, starting at the cursor. */
static void ff_resample_band(ff_real *const row[FF_BAND], ff_column_cursor w, ptrdiff_t columns,
                             bool has_blocks) {
    const ptrdiff_t length = columns * w.channels;
    ptrdiff_t done = 0;
    if (has_blocks) {
        done = ff_resample_vectors(true, row, &w, length);
    } else if (w.channels == 1) {
        ff_column_cursor single = {w.transposed, w.start, w.index, w.weight, 1, 0};
        done = ff_resample_vectors(false, row, &single, length);
        w.start = single.start;
    } else {
        done = ff_resample_vectors(false, row, &w, length);
    }
    if (done < length) ff_finish_band(row, w, done, length);
}

#endif

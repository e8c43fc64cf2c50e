/* resize: the separable SIMD passes over one tile of the output, row by row. Each pass pulls the
 * rows that it needs from the previous one, and a small cache keeps them for the next output row.
 *
 * `ndim` is a constant. 1 resamples only columns, 2 also rows, and 3 also planes. */
#ifndef FF_CPU_RESIZE_PASSES_H
#define FF_CPU_RESIZE_PASSES_H

#include "columns.h"
#include "state.h"

_Static_assert((int)FF_MAX_SUMMED <= FF_MAX_DECODED, "each term of a sum may need its own row");

/* Some columns of one input row: in the input itself if they are dense reals, else in `storage`. */
static const ff_real *input_row(const pass *p, ff_index plane, ff_index row, ff_index column,
                                ff_index columns, ff_real *storage) {
    const ff_cpu_resize_plan *plan = p->plan;
    const char *from = p->in + p->in_bytes * (plane * (ff_index)plan->planes.axis.in_stride +
                                              row * (ff_index)plan->rows.axis.in_stride +
                                              column * p->in_layout.column_stride);
    if (ff_is_dense_real(&p->in_layout)) return (const ff_real *)from;
    ff_read_row(storage, from, &p->in_layout, columns);
    return storage;
}

static const ff_real *sum_planes(const pass *p, ff_index row, ff_index column, ff_index columns,
                                 ff_real *storage) {
    const tap_range *taps = &p->planes;
    if (is_copy(taps))
        return input_row(p, taps->origin + taps->index[0], row, column, columns, storage);
    const ptrdiff_t length = columns * p->in_layout.channels;
    for (ff_index block = 0; block == 0 || block < taps->count; block += FF_SUM_BLOCK) {
        ff_real *to = block == 0 ? storage : buffer(p, FF_SPARE, 0);
        ff_terms terms;
        ff_terms_start(&terms, ff_is_dense_real(&p->in_layout) ? p->in_layout.ahead : 0, 0);
        if (block > FF_SUM_BLOCK) ff_terms_add(&terms, to, -1);
        for (ff_index t = block; t < ff_min(block + FF_SUM_BLOCK, taps->count); t++) {
            if (terms.count == FF_MAX_SUMMED) ff_terms_flush(&terms, to, length);
            ff_real *decoded =
                buffer(p, FF_DECODED, ff_is_dense_real(&p->in_layout) ? 0 : terms.count);
            ff_terms_add(&terms, input_row(p, taps->index[t], row, column, columns, decoded),
                         taps->weight[t]);
        }
        ff_sum_terms(to, &terms, length);
        if (block > 0) ff_add_block_row(storage, to, length);
    }
    return storage;
}

FF_INLINE const ff_real *read_run(bool sums_planes, const pass *p, ff_index row, ff_index column,
                                  ff_index columns, ff_real *storage) {
    return sums_planes ? sum_planes(p, row, column, columns, storage)
                       : input_row(p, p->planes.origin, row, column, columns, storage);
}

/* The tile's window of one row. A window that wraps around is read in two runs. */
FF_INLINE const ff_real *read_window(bool sums_planes, const pass *p, ff_index row,
                                     ff_real *storage) {
    const ff_index first = (ff_index)p->window.first, count = (ff_index)p->window.count;
    const ff_index before_end = (ff_index)p->plan->columns.in_size - first;
    if (count <= before_end) return read_run(sums_planes, p, row, first, count, storage);
    for (int wraps = 0; wraps < 2; wraps++) {
        const ff_index columns = wraps ? count - before_end : before_end;
        ff_real *to = storage + wraps * before_end * p->in_layout.channels;
        const ff_real *run = read_run(sums_planes, p, row, wraps ? 0 : first, columns, to);
        if (run != to) memcpy(to, run, columns * p->in_layout.channels * sizeof *to);
    }
    return storage;
}

static const ff_real *window_of_one_plane(const pass *p, ff_index row, ff_real *storage) {
    return read_window(false, p, row, storage);
}

static const ff_real *window_of_summed_planes(const pass *p, ff_index row, ff_real *storage) {
    return read_window(true, p, row, storage);
}

/* The input of the passes over rows and columns: one row, with the planes resampled. */
FF_INLINE const ff_real *source_row(int ndim, const pass *p, ff_index row, ff_real *storage) {
    return (ndim == 3 ? window_of_summed_planes : window_of_one_plane)(p, row, storage);
}

/* The lanes past `count` repeat the first row. */
static void resample_columns(const pass *p, ff_real **to, const ff_real **from, int count) {
    const ff_tap_list *list = &p->plan->columns.list;
    for (int r = count; r < FF_BAND; r++) {
        from[r] = from[0];
        to[r] = to[0];
    }
    ff_band_column *transposed =
        (ff_band_column *)buffer(p, FF_TRANSPOSED, 0) + p->plan->channel_tile;
    ff_transpose_band(transposed, from, p->in_length);
    const ff_column_cursor cursor = {
        transposed, list->start + p->tile.column, list->index, list->weight, p->tile.channels, 0};
    ff_resample_band(to, cursor, p->tile.columns, p->plan->columns.max_taps > FF_SUM_BLOCK);
}

/* A band of source rows, with their columns resampled. */
FF_INLINE const ff_real *source_band(int ndim, const pass *p, ff_index band, int slot) {
    const int count = (int)ff_min(FF_BAND, p->plan->rows.in_size - band * FF_BAND);
    const ff_real *from[FF_BAND] = {0};
    ff_real *to[FF_BAND] = {0};
    for (int r = 0; r < count; r++) {
        from[r] = source_row(ndim, p, band * FF_BAND + r, buffer(p, FF_STAGED, r));
        to[r] = buffer(p, FF_CACHED, slot * FF_BAND + r);
    }
    resample_columns(p, to, from, count);
    return to[0];
}

/* Sums one block of a row's taps, from the cache. The pending terms are summed before one of them
 * is evicted. If `compact` is not NULL, there are two taps, and their sum is encoded there. */
FF_INLINE void sum_rows(int ndim, pass *p, bool caches_bands, const tap_range *taps, ff_index begin,
                        ff_real *to, char *compact) {
    const ptrdiff_t length = caches_bands ? p->out_length : p->in_length;
    const ptrdiff_t pitch = caches_bands ? p->plan->buffer[FF_CACHED].pitch : 0;
    uint32_t slots_in_use = 0;
    ff_terms terms;
    ff_terms_start(&terms, p->rows_ahead, p->sum_ahead);
    if (begin > FF_SUM_BLOCK) ff_terms_add(&terms, to, -1); /* see ff_add_block_row */
    const int last_slot = p->plan->cache_size - 1;
    for (ptrdiff_t t = begin, end = ff_min(begin + FF_SUM_BLOCK, taps->count); t < end; t++) {
        const ff_unsigned row = taps->origin + taps->index[t];
        const ff_index key = (ff_index)(caches_bands ? row / FF_BAND : row);
        const int slot = (int)(key & last_slot);
        const bool is_cached = p->cache[slot].key == key;
        if (terms.count == FF_MAX_SUMMED || (!is_cached && slots_in_use >> slot & 1)) {
            ff_terms_flush(&terms, to, length);
            slots_in_use = 0;
        }
        if (!is_cached) {
            p->cache[slot].key = key;
            p->cache[slot].row = caches_bands
                                     ? source_band(ndim, p, key, slot)
                                     : source_row(ndim, p, key, buffer(p, FF_CACHED, slot));
        }
        slots_in_use |= 1U << slot;
        ff_terms_add(&terms, p->cache[slot].row + row % FF_BAND * pitch, taps->weight[t]);
    }
    if (compact && terms.count == 2) {
        ff_encode_run(compact, &terms, &p->out_layout, length);
    } else {
        ff_sum_terms(to, &terms, length);
    }
}

/* A sum of several blocks. The code for 3 axes serves any ndim. */
FF_RARE void sum_row_blocks(pass *p, bool caches_bands, tap_range taps, ff_real *storage) {
    for (ff_index block = 0; block < taps.count; block += FF_SUM_BLOCK) {
        ff_real *to = block == 0 ? storage : buffer(p, FF_SPARE, 1);
        sum_rows(FF_MAX_DIM, p, caches_bands, &taps, block, to, NULL);
        if (block > 0) ff_add_block_row(storage, to, caches_bands ? p->out_length : p->in_length);
    }
}

/* Returns output row j, or NULL if it was encoded directly into `compact`, which may be NULL. */
FF_INLINE const ff_real *resample_rows(int ndim, pass *p, bool caches_bands, int64_t j,
                                       ff_real *storage, char *compact) {
    const tap_range taps = ndim == 1 ? identity_tap(j) : taps_of(&p->plan->rows, j);
    if (!caches_bands && (ndim == 1 || is_copy(&taps)))
        return source_row(ndim, p, taps.origin + taps.index[0], storage);
    if (taps.count != 2) compact = NULL;
    if (taps.count > FF_SUM_BLOCK) {
        sum_row_blocks(p, caches_bands, taps, storage);
    } else {
        sum_rows(ndim, p, caches_bands, &taps, 0, storage, compact);
    }
    return compact ? NULL : storage;
}

static char *out_row(const pass *p, int64_t j) {
    return p->out + j * p->out_row_bytes;
}

/* Where to compute row j: in the output itself, if that needs no conversion. */
static ff_real *destination_of(const pass *p, int64_t j, int result_row) {
    return p->writes_in_place ? (ff_real *)out_row(p, j) : buffer(p, FF_RESULTS, result_row);
}

static void store_row(const pass *p, int64_t j, const ff_real *row) {
    char *to = out_row(p, j);
    if ((const char *)row != to)
        ff_write_row(to, row, &p->out_layout, (ff_index)p->tile.columns, p->job->mode);
}

FF_INLINE void finish_with_columns(int ndim, pass *p, int64_t first) {
    const int count = (int)ff_min(FF_BAND, p->tile.end_row - first);
    const ff_real *from[FF_BAND] = {0};
    ff_real *to[FF_BAND] = {0};
    for (int r = 0; r < count; r++) {
        from[r] = resample_rows(ndim, p, false, first + r, buffer(p, FF_STAGED, r), NULL);
        to[r] = destination_of(p, first + r, r);
    }
    resample_columns(p, to, from, count);
    for (int r = 0; r < count; r++) store_row(p, first + r, to[r]);
}

FF_INLINE void finish_with_rows(int ndim, pass *p, bool caches_bands) {
    const bool encodes = FF_REAL_BITS == 32 && p->out_layout.is_dense &&
                         ff_is_compact(p->out_layout.type) && p->out_length >= FF_LANES;
    for (int64_t j = p->tile.row; j < p->tile.end_row; j++) {
        const ff_real *row = resample_rows(ndim, p, caches_bands, j, destination_of(p, j, 0),
                                           encodes ? out_row(p, j) : NULL);
        if (row) store_row(p, j, row);
    }
}

FF_INLINE void resize_tiles(int ndim, const ff_resize_job *job, const ff_cpu_resize_plan *plan,
                            void *scratch, int64_t begin, int64_t end) {
    pass p;
    start_pass(&p, job, plan, scratch);
    for (; begin < end; begin += p.tile.units) {
        p.tile = ff_plane_tile_at(plan, begin, end);
        start_tile(&p);
        if (plan->method == FF_ROWS_FIRST) {
            for (int64_t j = p.tile.row; j < p.tile.end_row; j += FF_BAND)
                finish_with_columns(ndim, &p, j);
        } else if (plan->method == FF_COLUMNS_FIRST) {
            finish_with_rows(ndim, &p, true);
        } else {
            finish_with_rows(ndim, &p, false);
        }
    }
}

#endif

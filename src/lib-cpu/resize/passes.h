/* resize in vectors: one sheet of the output at a time, row by row. Each pass asks the one before
 * it for the rows that it needs, and a small cache keeps those that the next row needs too. */
#ifndef FF_CPU_RESIZE_PASSES_H
#define FF_CPU_RESIZE_PASSES_H

#include "columns.h"
#include "convert.h"

typedef struct {
    ff_index count;
    const int32_t *index;
    const ff_real *weight;
    ff_index origin; /* which the indices count from */
} tap_range;

FF_INLINE tap_range taps_of(const ff_tap_table *table, int64_t j) {
    static const int32_t zero = 0;
    static const ff_real one = 1;
    if (table->is_identity) return (tap_range){1, &zero, &one, (ff_index)j};
    const ff_tap_list *list = &table->list;
    const int32_t first = list->start[j];
    return (tap_range){list->start[j + 1] - first, list->index + first,
                       (const ff_real *)list->weight + first, 0};
}

static bool is_copy(const tap_range *taps) {
    return taps->count == 1 && taps->weight[0] == 1;
}

typedef struct {
    const ff_resize_job *job;
    const ff_cpu_resize_plan *plan;
    ff_real *scratch;
    ff_plane_tile tile;
    ff_row_layout in_layout, out_layout;
    ptrdiff_t in_bytes, out_row_bytes;
    bool writes_in_place;            /* the output needs no conversion */
    ptrdiff_t rows_ahead, sum_ahead; /* for the sums of rows */
    const char *in;                  /* the batch item */
    char *out;                       /* the sheet's first column, in row 0 */
    tap_range planes;
    ff_tap_window window;
    ptrdiff_t in_length, out_length; /* of a row, before and after its columns are resampled */
    struct {
        ff_index key; /* the row or the band, or -1 */
        const ff_real *row;
    } cache[FF_MAX_CACHED];
} pass;

static ff_real *buffer(const pass *p, int which, ptrdiff_t row) {
    return p->scratch + p->plan->buffer[which].offset + row * p->plan->buffer[which].pitch;
}

/* The window of one row of the input, where it lies if it can be, or else in `storage`. */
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

/* The window of one row, with the planes resampled. */
static const ff_real *source_row(const pass *p, ff_index row, ff_real *storage) {
    const ff_index first = (ff_index)p->window.first, count = (ff_index)p->window.count;
    const ff_index before_end = (ff_index)p->plan->columns.in_size - first;
    if (count <= before_end) return sum_planes(p, row, first, count, storage);
    for (int wraps = 0; wraps < 2; wraps++) {
        const ff_index columns = wraps ? count - before_end : before_end;
        ff_real *to = storage + wraps * before_end * p->in_layout.channels;
        const ff_real *run = sum_planes(p, row, wraps ? 0 : first, columns, to);
        if (run != to) memcpy(to, run, columns * p->in_layout.channels * sizeof *to);
    }
    return storage;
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
    const ff_column_cursor walk = {
        transposed, list->start + p->tile.column, list->index, list->weight, p->tile.channels, 0};
    ff_resample_band(to, walk, p->tile.columns, p->plan->columns.max_taps > FF_SUM_BLOCK);
}

/* A band of source rows, with their columns resampled. */
static const ff_real *source_band(const pass *p, ff_index band, int slot) {
    const int count = (int)ff_min(FF_BAND, p->plan->rows.in_size - band * FF_BAND);
    const ff_real *from[FF_BAND] = {0};
    ff_real *to[FF_BAND] = {0};
    for (int r = 0; r < count; r++) {
        from[r] = source_row(p, band * FF_BAND + r, buffer(p, FF_STAGED, r));
        to[r] = buffer(p, FF_CACHED, slot * FF_BAND + r);
    }
    resample_columns(p, to, from, count);
    return to[0];
}

/* Adds up some taps of the rows, from the cache. A sum is settled before it would lose a term. If
 * `compact` is not NULL, there are two taps, and their sum is encoded there. */
FF_INLINE void sum_rows(pass *p, bool caches_bands, const tap_range *taps, ff_index begin,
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
            p->cache[slot].row = caches_bands ? source_band(p, key, slot)
                                             : source_row(p, key, buffer(p, FF_CACHED, slot));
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

/* Returns the row, or NULL if it went straight to `compact`, which may be NULL. */
FF_INLINE const ff_real *resample_rows(pass *p, bool caches_bands, int64_t j, ff_real *storage,
                                       char *compact) {
    const tap_range taps = taps_of(&p->plan->rows, j);
    if (!caches_bands && is_copy(&taps)) return source_row(p, taps.origin + taps.index[0], storage);
    if (taps.count != 2) compact = NULL;
    for (ff_index block = 0; block == 0 || block < taps.count; block += FF_SUM_BLOCK) {
        ff_real *to = block == 0 ? storage : buffer(p, FF_SPARE, 1);
        sum_rows(p, caches_bands, &taps, block, to, compact);
        if (block > 0) ff_add_block_row(storage, to, caches_bands ? p->out_length : p->in_length);
    }
    return compact ? NULL : storage;
}

static char *out_row(const pass *p, int64_t j) {
    return p->out + j * p->out_row_bytes;
}

/* Where row j of the result is best put. */
static ff_real *destination_of(const pass *p, int64_t j, int result_row) {
    return p->writes_in_place ? (ff_real *)out_row(p, j) : buffer(p, FF_RESULTS, result_row);
}

static void store_row(const pass *p, int64_t j, const ff_real *row) {
    char *to = out_row(p, j);
    if ((const char *)row != to)
        ff_write_row(to, row, &p->out_layout, (ff_index)p->tile.columns, p->job->mode);
}

static void finish_with_columns(pass *p, int64_t first) {
    const int count = (int)ff_min(FF_BAND, p->tile.end_row - first);
    const ff_real *from[FF_BAND] = {0};
    ff_real *to[FF_BAND] = {0};
    for (int r = 0; r < count; r++) {
        from[r] = resample_rows(p, false, first + r, buffer(p, FF_STAGED, r), NULL);
        to[r] = destination_of(p, first + r, r);
    }
    resample_columns(p, to, from, count);
    for (int r = 0; r < count; r++) store_row(p, first + r, to[r]);
}

FF_INLINE void finish_with_rows(pass *p, bool caches_bands) {
    const bool encodes = FF_REAL_BITS == 32 && p->out_layout.is_dense &&
                         ff_is_compact(p->out_layout.type) && p->out_length >= FF_LANES;
    for (int64_t j = p->tile.row; j < p->tile.end_row; j++) {
        const ff_real *row = resample_rows(p, caches_bands, j, destination_of(p, j, 0),
                                           encodes ? out_row(p, j) : NULL);
        if (row) store_row(p, j, row);
    }
}

/* Whole rows, as many as take a while to go through. */
static ptrdiff_t bytes_ahead(ptrdiff_t row_stride, ptrdiff_t length) {
    return row_stride * ff_max(2, 768 / length);
}

static void choose_prefetches(pass *p) {
    const ff_cpu_resize_plan *plan = p->plan;
    p->in_layout.ahead = bytes_ahead(plan->rows.axis.in_stride * p->in_bytes, p->in_length);
    p->out_layout.ahead = bytes_ahead(p->out_row_bytes, p->out_length);
    const bool sums_input = ff_is_dense_real(&p->in_layout) && is_copy(&p->planes);
    p->rows_ahead = sums_input && plan->method != FF_COLUMNS_FIRST ? p->in_layout.ahead : 0;
    p->sum_ahead = p->writes_in_place && plan->method != FF_ROWS_FIRST ? p->out_layout.ahead : 0;
}

static void start_tile(pass *p) {
    const ff_plane_tile *tile = &p->tile;
    const ff_cpu_resize_plan *plan = p->plan;
    const ff_tap_table *columns = &plan->columns;
    p->in_layout.channels = p->out_layout.channels = (ff_index)tile->channels;
    p->in = (const char *)p->job->in + tile->in_offset * p->in_bytes;
    p->out = (char *)p->job->out + (tile->out_offset + tile->plane * plan->planes.axis.out_stride +
                                    tile->column * columns->axis.out_stride) *
                                       ff_type_bytes(p->out_layout.type);
    p->planes = taps_of(&plan->planes, tile->plane);
    p->window = columns->is_identity ? (ff_tap_window){tile->column, tile->columns}
                                     : columns->window[tile->column / columns->tile];
    p->in_length = p->window.count * tile->channels;
    p->out_length = tile->columns * tile->channels;
    for (int slot = 0; slot < plan->cache_size; slot++) p->cache[slot].key = -1;
    choose_prefetches(p);
}

static void resize_tiles(const ff_resize_job *job, const ff_cpu_resize_plan *plan, void *scratch,
                         int64_t begin, int64_t end) {
    const ff_resize_axis *columns = &plan->columns.axis;
    pass p = {.job = job,
              .plan = plan,
              .scratch = scratch,
              .in_layout = {job->in_type, plan->in_is_dense, 0, (ff_index)plan->channels.in_stride,
                            (ff_index)columns->in_stride, 0},
              .out_layout = {job->out_type, plan->out_is_dense, 0,
                             (ff_index)plan->channels.out_stride, (ff_index)columns->out_stride, 0},
              .in_bytes = ff_type_bytes(job->in_type),
              .out_row_bytes = plan->rows.axis.out_stride * ff_type_bytes(job->out_type)};
    p.writes_in_place = ff_is_dense_real(&p.out_layout) && job->mode == FF_MODE_SET;
    for (ptrdiff_t i = 0; plan->method != FF_ROWS_ONLY && i < FF_BAND * plan->channel_tile; i++)
        buffer(&p, FF_TRANSPOSED, 0)[i] = -0.0F; /* for FF_NO_TAP */
    for (; begin < end; begin += p.tile.units) {
        p.tile = ff_plane_tile_at(plan, begin, end);
        start_tile(&p);
        if (plan->method == FF_ROWS_FIRST) {
            for (int64_t j = p.tile.row; j < p.tile.end_row; j += FF_BAND)
                finish_with_columns(&p, j);
        } else if (plan->method == FF_COLUMNS_FIRST) {
            finish_with_rows(&p, true);
        } else {
            finish_with_rows(&p, false);
        }
    }
}

#endif

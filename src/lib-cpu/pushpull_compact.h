/* pushpull: reading fields and writing values whose elements are not ff_real. Only float32
 * templates have these. Several narrow elements of a row come in one word. */
#ifndef FF_CPU_PUSHPULL_COMPACT_H
#define FF_CPU_PUSHPULL_COMPACT_H

#include "elements.h"
#include "pushpull_read.h"

#if FF_REAL_BITS == 32

/* Lane i is the `width` bytes, 1, 2 or 4, at element offset[i] of an array of `bytes` each. */
FF_INLINE ff_words ff_gather_words(const char *base, const ff_index *offset, int bytes, int width) {
    typedef uint16_t any_short __attribute__((aligned(1), may_alias));
    typedef uint32_t any_word __attribute__((aligned(1), may_alias));
#define LANE(type, i) *(const type *)(base + (ptrdiff_t)offset[i] * bytes)
#define STRIP(s, type) \
    LANE(type, 4 * s), LANE(type, 4 * s + 1), LANE(type, 4 * s + 2), LANE(type, 4 * s + 3)
    if (width == 4) return (ff_words){FF_EACH_STRIP(STRIP, any_word)};
    if (width == 1) return (ff_words){FF_EACH_STRIP(STRIP, uint8_t)};
    const ff_shorts shorts = {FF_EACH_STRIP(STRIP, any_short)};
    return ff_load_words(&shorts, 2);
#undef STRIP
#undef LANE
}

/* Column e of `sums` becomes the weighted sum over the rows of their element e, for one word. */
FF_INLINE void ff_sum_words(ff_type type, int width, const ff_tile *tile, const ff_rows *rows,
                            const char *field, ff_column *sums) {
    const int bytes = ff_type_bytes(type), elements = width / bytes;
    const ptrdiff_t count = (ptrdiff_t)rows->planes * rows->lines;
    const bool has_lines = tile->job->ndim == 3;
    for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
        ff_prefetch_ahead(tile, tile->block->ahead, field, bytes, v);
        ff_vec sum[4];
        FF_UNROLL
        for (int e = 0; e < elements; e++) sum[e] = ff_splat(-0.0F);
        for (ptrdiff_t row = 0, a = 0, b = 0; row < count; row++) {
            ff_vec weight = rows->plane_weight[a].vec[v];
            if (has_lines) weight *= rows->line_weight[b].vec[v];
            const ff_words words =
                ff_gather_words(field + (rows->plane_step[a] + rows->line_step[b]) * bytes,
                                &tile->offset[v * FF_LANES], bytes, width);
            FF_UNROLL
            for (int e = 0; e < elements; e++)
                sum[e] = ff_madd(ff_decode_words(type, words, e), weight, sum[e]);
            if (++b == rows->lines) b = 0, a++;
        }
        FF_UNROLL
        for (int e = 0; e < elements; e++) sums[e].vec[v] = sum[e];
    }
}

FF_INLINE void ff_sum_compact_run(ff_type type, const ff_tile *tile, const ff_rows *rows,
                                  const char *field, int length, ff_column *sums) {
    const int bytes = ff_type_bytes(type), end = length * bytes;
    int at = 0;
    for (; at + 4 <= end; at += 4) ff_sum_words(type, 4, tile, rows, field + at, sums + at / bytes);
    if (end & 2) ff_sum_words(type, 2, tile, rows, field + at, sums + at / bytes);
    if (end & 1) ff_sum_words(type, 1, tile, rows, field + end - 1, sums + end - 1);
}

/* ff_read_windows for a compact field, at any order. */
static void ff_read_compact_windows(const ff_tile *tile, const ff_term *term) {
    const ff_pushpull_job *job = tile->job;
    const ff_leaf leaf = FF_LEAF(job->ndim == 3 ? 3 : 2, ANY, ANY);
    const ff_row_layout row = ff_row_layout_of(leaf, tile, term->channels);
    ff_rows rows;
    ff_rows_of(leaf, tile, term, &rows);
    ff_column sums[FF_MAX_TAPS * FF_CHUNK_CHANNELS];
    for (int first = 0; first < term->channels; first += row.group) {
        for (int run = 0; run < row.runs; run++) {
            const char *start = (const char *)term->field + ff_run_offset(leaf, tile, first, run) *
                                                                ff_type_bytes(job->field_type);
#define SUM(unused, type)          \
    if (job->field_type == (type)) \
        ff_sum_compact_run(type, tile, &rows, start, row.length, sums + run * row.length);
            FF_EACH_COMPACT(SUM, ~)
#undef SUM
        }
        ff_weigh_rows(leaf, tile, term, row, sums, &term->values[first * term->pitch]);
    }
}

/* One row of points, from the low `width` bytes of each word to places `pitch` bytes apart. */
FF_INLINE void ff_store_word_row(char *to, ptrdiff_t pitch, int width, const ff_real *words,
                                 ptrdiff_t count) {
    ptrdiff_t i = 0;
    if (pitch == width && width != 3)
        for (; i + FF_LANES <= count; i += FF_LANES)
            ff_store_words(to + i * width, width, (ff_words)ff_load(words + i));
    /* The next point overwrites the byte too many. */
    if (pitch == 3 && width == 3)
        for (; i + 1 < count; i++) memcpy(to + 3 * i, words + i, 4);
    for (; i < count; i++) memcpy(to + i * pitch, words + i, width);
}

/* Writes a column of words to `values`, `offset` bytes after each point's first element. */
static void ff_write_words(const ff_tile *tile, ptrdiff_t offset, int width,
                           const ff_column *words) {
    const ff_view *view = &tile->job->values;
    const ptrdiff_t bytes = ff_type_bytes(tile->job->values_type), pitch = view->axis[2] * bytes;
    const ptrdiff_t length = tile->block->length, slots = ff_row_slots(tile->block);
    for (ptrdiff_t row = 0; row < tile->block->rows; row++) {
        char *to = (char *)tile->values + (offset + row * view->axis[1] * bytes);
        if (width == 1) ff_store_word_row(to, pitch, 1, &words->at[row * slots], length);
        if (width == 2) ff_store_word_row(to, pitch, 2, &words->at[row * slots], length);
        if (width == 3) ff_store_word_row(to, pitch, 3, &words->at[row * slots], length);
        if (width == 4) ff_store_word_row(to, pitch, 4, &words->at[row * slots], length);
    }
}

FF_INLINE void ff_encode_column(ff_type type, ptrdiff_t vectors, ff_column *column) {
    for (ptrdiff_t v = 0; v < vectors; v++)
        column->vec[v] = (ff_vec)ff_encode_words(type, column->vec[v]);
}

/* Writes channels to compact `values`, adjacent ones a word at a time. It overwrites the columns.
 */
static void ff_write_compact(const ff_tile *tile, ff_channels channels, ff_column *columns) {
    const ff_pushpull_job *job = tile->job;
    const int bytes = ff_type_bytes(job->values_type),
              together = job->values.channel == 1 ? 4 / bytes : 1;
    for (int c = 0; c < channels.count; c++) {
#define ENCODE(unused, type) \
    if (job->values_type == (type)) ff_encode_column(type, tile->vectors, &columns[c]);
        FF_EACH_COMPACT(ENCODE, ~)
#undef ENCODE
        const int place = c & (together - 1), shift = 8 * bytes * place;
        ff_column *joined = &columns[c - place];
        for (int v = 0; place > 0 && v < tile->vectors; v++)
            joined->vec[v] = (ff_vec)(((ff_words)joined->vec[v] & ((1U << shift) - 1)) |
                                      (ff_words)columns[c].vec[v] << shift);
        if (place + 1 == together || c + 1 == channels.count)
            ff_write_words(tile, (channels.first + c - place) * job->values.channel * bytes,
                           (place + 1) * bytes, joined);
    }
}

#else

/* A float64 job never gets to these. */
#define ff_read_compact_windows(tile, term) __builtin_unreachable()
#define ff_write_compact(tile, channels, columns) __builtin_unreachable()

#endif
#endif

/* pushpull: gathering from fields of compact (8-bit and 16-bit) types, in float32 templates. Each
 * 32-bit load brings several elements of a row. */
#ifndef FF_CPU_PUSHPULL_COMPACT_READ_H
#define FF_CPU_PUSHPULL_COMPACT_READ_H

#include "lib-cpu/simd/elements.h"
#include "read.h"

#if FF_REAL_BITS == 32

/* Lane i is the `width` bytes, 1, 2 or 4, at element offset[i] of an array of `bytes` each. */
FF_INLINE ff_words ff_gather_words(const char *base, const ff_index *offset, int bytes, int width) {
    typedef uint16_t any_short __attribute__((aligned(1), may_alias));
    typedef uint32_t any_word __attribute__((aligned(1), may_alias));
    typedef uint32_t vec128_words __attribute__((vector_size(16)));
    ff_shorts shorts = {0};
    ff_vec128 vec128s[FF_VEC128S];
    /* Lane by lane, since gcc would join the parts of a constructor by a tree of shuffles. */
    FF_UNROLL
    for (int s = 0; s < FF_VEC128S; s++) {
        vec128_words words = {0};
        FF_UNROLL
        for (int j = 0; j < FF_LANES_128; j++) {
            const char *from = base + (ptrdiff_t)offset[s * FF_LANES_128 + j] * bytes;
            if (width == 2) shorts[s * FF_LANES_128 + j] = *(const any_short *)from;
            if (width != 2)
                words[j] = width == 1 ? *(const uint8_t *)from : *(const any_word *)from;
        }
        vec128s[s] = (ff_vec128)words;
    }
    return width == 2 ? ff_load_words(&shorts, 2) : (ff_words)ff_join_vec128s(vec128s);
}

/* Two rows of the windows, and their weights. */
typedef struct {
    const char *first[2];
    const ff_soa *weight[2];
} ff_row_pair;

/* Adds to buffer e of `sums` the rows' element e, for the word at byte offset `at`. */
FF_INLINE void ff_sum_words(ff_type type, int width, const ff_tile *tile, ff_row_pair rows,
                            ptrdiff_t at, ff_soa *sums) {
    const int bytes = ff_type_bytes(type), elements = width / bytes;
    for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
        const ff_index *offset = &tile->offset[v * FF_LANES];
        const ff_words near = ff_gather_words(rows.first[0] + at, offset, bytes, width);
        const ff_words far = ff_gather_words(rows.first[1] + at, offset, bytes, width);
        const ff_vec near_weight = rows.weight[0]->vec[v], far_weight = rows.weight[1]->vec[v];
        FF_UNROLL
        for (int e = 0; e < elements; e++) {
            ff_vec *sum = &sums[at / bytes + e].vec[v];
            *sum = ff_madd(ff_decode_words(type, far, e), far_weight,
                           ff_madd(ff_decode_words(type, near, e), near_weight, *sum));
        }
    }
}

FF_INLINE void ff_sum_compact_run(ff_type type, const ff_tile *tile, ff_row_pair rows, int length,
                                  ff_soa *sums) {
    const int end = length * ff_type_bytes(type);
    for (int at = 0; at + 4 <= end; at += 4) ff_sum_words(type, 4, tile, rows, at, sums);
    if (end & 2) ff_sum_words(type, 2, tile, rows, end & -4, sums);
    if (end & 1) ff_sum_words(type, 1, tile, rows, end - 1, sums);
}

/* Rows are summed in pairs. An odd last row is taken twice, at half its weight. */
static void ff_sum_compact_rows(const ff_tile *tile, const ff_rows *rows, const char *field,
                                int length, ff_soa *sums) {
    const ff_type stored = tile->job->field_type;
    const ptrdiff_t vectors = tile->vectors;
    const int count = rows->planes * rows->lines;
    for (int e = 0; e < length; e++) {
        FF_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++) sums[e].vec[v] = ff_splat(-0.0F);
    }
    for (int row = 0; row < count; row += 2) {
        ff_row_pair pair;
        ff_soa product[2];
        for (int i = 0; i < 2; i++) {
            const int taken = (int)ff_min(row + i, count - 1), a = taken / rows->lines,
                      b = taken % rows->lines;
            pair.first[i] =
                field + (rows->plane_step[a] + rows->line_step[b]) * ff_type_bytes(stored);
            pair.weight[i] = &rows->plane_weight[a];
            if (tile->job->ndim == 3) {
                for (ptrdiff_t v = 0; v < vectors; v++)
                    product[i].vec[v] = pair.weight[i]->vec[v] * rows->line_weight[b].vec[v];
                pair.weight[i] = &product[i];
            }
            if (row + 1 < count) continue;
            for (ptrdiff_t v = 0; v < vectors; v++)
                product[i].vec[v] = pair.weight[i]->vec[v] * 0.5F;
            pair.weight[i] = &product[i];
        }
#define SUM(unused, type) \
    if (stored == (type)) ff_sum_compact_run(type, tile, pair, length, sums);
        FF_EACH_COMPACT(SUM, ~)
#undef SUM
    }
}

/* All of a block's prefetches at once, for the loops that have no registers to spare for them. */
static void ff_prefetch_block(const ff_tile *tile, const void *field) {
    const int bytes = ff_type_bytes(tile->job->field_type);
    for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++)
        ff_prefetch_ahead(tile, tile->block->ahead, field, bytes, v);
}

/* ff_read_windows for a compact field, at any order. */
static void ff_read_compact_windows(const ff_tile *tile, const ff_term *term) {
    const ff_pushpull_job *job = tile->job;
    const ff_leaf leaf = FF_LEAF(job->ndim == 3 ? 3 : 2, ANY, ANY);
    const ff_row_layout row = ff_row_layout_of(leaf, tile, term->channels);
    ff_rows rows;
    ff_rows_of(leaf, tile, term, &rows);
    ff_soa sums[FF_MAX_TAPS * FF_CHUNK_CHANNELS];
    for (int first = 0; first < term->channels; first += row.group) {
        for (int run = 0; run < row.runs; run++) {
            const char *start = (const char *)term->field + ff_run_offset(leaf, tile, first, run) *
                                                                ff_type_bytes(job->field_type);
            if (run == 0) ff_prefetch_block(tile, start);
            ff_sum_compact_rows(tile, &rows, start, row.length, sums + run * row.length);
        }
        ff_soa *values = &term->values[first * term->pitch];
        if (row.taps == 2)
            ff_apply_row_weights(FF_LEAF(leaf.ndim, 1, ANY), tile, term, row, sums, values);
        if (row.taps != 2) ff_apply_row_weights(leaf, tile, term, row, sums, values);
    }
}

#else

#define ff_read_compact_windows(tile, term) __builtin_unreachable()

#endif
#endif

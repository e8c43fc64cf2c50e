/* Conversion between dense rows of reals and array rows that are compact or strided. */
#ifndef FF_CPU_SIMD_CONVERT_H
#define FF_CPU_SIMD_CONVERT_H

#include "elements.h"
#include "rows.h"

/* The type and strides of a row of an array. */
typedef struct {
    ff_type type;
    bool is_dense;
    ff_index channels, channel_stride, column_stride;
    ptrdiff_t ahead; /* the prefetch distance, in bytes */
} ff_row_layout;

FF_INLINE bool ff_is_dense_real(const ff_row_layout *layout) {
    return layout->is_dense && (FF_REAL_BITS == 64 || layout->type == FF_FLOAT32);
}

#if FF_REAL_BITS == 32

enum { FF_BURST = 4 * FF_LANES }; /* elements converted between prefetches */

FF_INLINE void ff_decode_vectors(ff_type type, float *to, const char *from, ptrdiff_t count,
                                 ptrdiff_t ahead) {
    const ptrdiff_t bytes = ff_type_bytes(type);
    ptrdiff_t i = 0;
    for (; i + FF_BURST <= count; i += FF_BURST) {
        ff_prefetch(from + i * bytes, ahead);
        FF_UNROLL
        for (int v = 0; v < FF_BURST; v += FF_LANES)
            ff_store(to + i + v, ff_load_compact(type, from + (i + v) * bytes));
    }
    for (; i < count; i += FF_LANES) {
        const ptrdiff_t at = ff_min(i, count - FF_LANES);
        ff_store(to + at, ff_load_compact(type, from + at * bytes));
    }
}

typedef struct {
    const float *row[2];
    ff_vec weight[2];
} ff_blend;

FF_INLINE ff_vec ff_blend_at(const ff_blend *blend, ptrdiff_t i) {
    return ff_sum_at(2, blend->row, blend->weight, i);
}

FF_INLINE void ff_encode_burst(ff_type type, char *to, const ff_blend *from, ptrdiff_t i) {
#if defined(__x86_64__) && FF_VECTOR_BYTES == 32
    /* The packs saturate, and a NaN converts to the least integer. */
    if (type == FF_UINT8) {
        __m256i whole[4];
        FF_UNROLL
        for (int v = 0; v < 4; v++)
            whole[v] = _mm256_cvtps_epi32(
                _mm256_min_ps(ff_splat(255), ff_blend_at(from, i + v * FF_LANES)));
        const __m256i mixed = _mm256_packus_epi16(_mm256_packs_epi32(whole[0], whole[1]),
                                                  _mm256_packs_epi32(whole[2], whole[3]));
        const __m256i bytes =
            _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        memcpy(to, &bytes, sizeof bytes);
        return;
    }
#endif
    FF_UNROLL
    for (int v = 0; v < FF_BURST; v += FF_LANES)
        ff_store_compact(type, to + v * ff_type_bytes(type), ff_blend_at(from, i + v));
}

FF_INLINE void ff_encode_vectors(ff_type type, char *to, const ff_terms *pair, ptrdiff_t count,
                                 ptrdiff_t ahead) {
    const ff_blend from = {{pair->row[0], pair->row[1]},
                           {ff_splat(pair->weight[0]), ff_splat(pair->weight[1])}};
    const ptrdiff_t bytes = ff_type_bytes(type);
    ptrdiff_t i = 0;
    for (; i + FF_BURST <= count; i += FF_BURST) {
        ff_prefetch(to + i * bytes, ahead);
        ff_encode_burst(type, to + i * bytes, &from, i);
    }
    for (; i < count; i += FF_LANES) {
        const ptrdiff_t at = ff_min(i, count - FF_LANES);
        ff_store_compact(type, to + at * bytes, ff_blend_at(&from, at));
    }
}

#define FF_CONVERT_CASE(convert, to, from, count, last, TYPE) \
    case TYPE:                                                \
        convert(TYPE, to, from, count, last);                 \
        return;
#define FF_CONVERT_CASES(...) FF_EACH_COMPACT(FF_CONVERT_CASE, __VA_ARGS__)
#else
#define FF_CONVERT_CASES(...)
#endif

/* A run is `count` contiguous elements, at least one vector of them. */
static void ff_decode_run(ff_real *to, const char *from, const ff_row_layout *layout,
                          ptrdiff_t count) {
    switch (layout->type) {
        FF_CONVERT_CASES(ff_decode_vectors, to, from, count, layout->ahead)
    default: memcpy(to, from, count * sizeof *to);
    }
}

/* A compact type stores the sum of two terms, which saves a pass at order 1. A real type stores
 * the first row unchanged. */
static void ff_encode_run(char *to, const ff_terms *from, const ff_row_layout *layout,
                          ptrdiff_t count) {
    switch (layout->type) {
        FF_CONVERT_CASES(ff_encode_vectors, to, from, count, layout->ahead)
    default: memcpy(to, from->row[0], count * sizeof(ff_real));
    }
}

/* The number of columns in each run, or 0 if runs would be shorter than a vector. */
FF_INLINE ff_index ff_columns_in_run(const ff_row_layout *layout, ff_index columns) {
    if (layout->is_dense) return columns * layout->channels >= FF_LANES ? columns : 0;
    return layout->channel_stride == 1 && layout->channels >= FF_LANES;
}

FF_INLINE void ff_decode_elements(ff_type type, ff_real *to, const char *from, ff_index columns,
                                  ff_row_layout f) {
    for (ff_index c = 0; c < f.channels; c++) {
        for (ff_index x = 0; x < columns; x++) {
            const ff_index offset = x * f.column_stride + c * f.channel_stride;
            to[x * f.channels + c] = type == FF_REAL ? ((const ff_real *)from)[offset]
                                                     : ff_load_element(type, from, offset);
        }
    }
}

FF_INLINE void ff_encode_elements(ff_type type, char *to, const ff_real *from, ff_index columns,
                                  ff_row_layout f) {
    for (ff_index c = 0; c < f.channels; c++) {
        for (ff_index x = 0; x < columns; x++)
            ff_store_element(type, to, x * f.column_stride + c * f.channel_stride,
                             (float)from[x * f.channels + c]);
    }
}

static void ff_read_row(ff_real *to, const char *from, const ff_row_layout *layout,
                        ff_index columns) {
    const ff_row_layout f = *layout;
    const ff_index run = ff_columns_in_run(layout, columns);
    const ptrdiff_t bytes = ff_type_bytes(f.type);
    for (ff_index x = 0; run && x < columns; x += run)
        ff_decode_run(to + x * f.channels, from + x * f.column_stride * bytes, layout,
                      run * f.channels);
    if (run) return;
    switch (f.type) {
        FF_CONVERT_CASES(ff_decode_elements, to, from, columns, f)
    default: ff_decode_elements(FF_REAL, to, from, columns, f);
    }
}

/* Only reals take a mode other than FF_MODE_SET. */
static void ff_write_row(char *to, const ff_real *from, const ff_row_layout *layout,
                         ff_index columns, int mode) {
    const ff_row_layout f = *layout;
    const ff_index run = ff_columns_in_run(layout, columns);
    const ptrdiff_t bytes = ff_type_bytes(f.type);
    const ff_real sign = mode == FF_MODE_SUBTRACT ? -1 : 1;
    for (ff_index x = 0; run && x < columns; x += run) {
        char *first = to + x * f.column_stride * bytes;
        if (mode == FF_MODE_SET) {
            const ff_real *row = from + x * f.channels;
            const ff_terms halves = {2, {row, row}, {0.5F, 0.5F}, 0, 0};
            ff_encode_run(first, &halves, layout, run * f.channels);
        } else {
            ff_add_row((ff_real *)first, from + x * f.channels, sign, run * f.channels);
        }
    }
    if (run) return;
    switch (f.type) {
        FF_CONVERT_CASES(ff_encode_elements, to, from, columns, f)
    default: break;
    }
    for (ff_index c = 0; c < f.channels; c++) {
        for (ff_index x = 0; x < columns; x++) {
            ff_real *element = (ff_real *)to + x * f.column_stride + c * f.channel_stride;
            const ff_real value = from[x * f.channels + c];
            *element = mode == FF_MODE_SET ? value : *element + sign * value;
        }
    }
}

#endif

/* pushpull: storing results of compact (8-bit and 16-bit) types, and labels, in float32
 * templates. */
#ifndef FF_CPU_PUSHPULL_COMPACT_WRITE_H
#define FF_CPU_PUSHPULL_COMPACT_WRITE_H

#include "lib-cpu/simd/elements.h"
#include "tile.h"

#if FF_REAL_BITS == 32

/* Stores the first `width` bytes of each of `count` records, to places `pitch` bytes apart. */
FF_INLINE void ff_store_records(char *to, ptrdiff_t pitch, int width, const char *from,
                                ptrdiff_t count) {
    const int size = width > 4 ? 8 : 4;
    ptrdiff_t i = 0;
    if (pitch == width && (width & (width - 1)) == 0) {
        for (; i + FF_VECTOR_BYTES / size <= count; i += FF_VECTOR_BYTES / size)
            ff_store_words(to + i * width, (int)ff_min(width, 4),
                           ff_load_words(from + i * size, 4));
    } else if (pitch == width) { /* the next record overwrites the excess bytes */
        FF_UNROLL
        for (; i < count - 1; i++) memcpy(to + i * width, from + i * size, size);
    }
    for (; i < count; i++) memcpy(to + i * pitch, from + i * size, width);
}

/* Writes `width` bytes of each point to `values`, `offset` bytes after its first element. They come
 * from one buffer of 32-bit words, or from two. */
static void ff_write_words(const ff_tile *tile, ptrdiff_t offset, int width, const ff_soa *words) {
    const ff_operand *operand = &tile->job->values;
    const ptrdiff_t bytes = ff_type_bytes(tile->job->values_type),
                    pitch = operand->stride[2] * bytes;
    const ptrdiff_t length = tile->block->length,
                    row_bytes = ff_row_slots(tile->block) * (width > 4 ? 8 : 4);
    ff_real joined[2 * FF_BLOCK_POINTS];
    if (width > 4) ff_store_packed(joined, 2, tile->vectors, words, 0);
    const char *from = (const char *)(width > 4 ? joined : words->at);
    char *to = (char *)tile->values + offset;
    for (ptrdiff_t row = 0; row < tile->block->rows; row++) {
#define STORE(WIDTH)                                                          \
    if (width == (WIDTH))                                                     \
        ff_store_records(to + row * operand->stride[1] * bytes, pitch, WIDTH, \
                         from + row * row_bytes, length);
        STORE(1) STORE(2) STORE(3) STORE(4) STORE(6) STORE(8)
#undef STORE
    }
}

/* Encodes a buffer into the bytes of `words` that start at `place`, keeping those before. */
FF_INLINE void ff_encode_soa(ff_type type, ptrdiff_t vectors, const ff_soa *buffer, int place,
                             ff_soa *words) {
    const uint32_t kept = (1U << 8 * place) - 1;
    for (ptrdiff_t v = 0; v < vectors; v++)
        words->vec[v] = (ff_vec)(((ff_words)words->vec[v] & kept) |
                                 ff_encode_words(type, buffer->vec[v]) << 8 * place);
}

/* Writes up to four channels to compact `values`, together if they are adjacent. It overwrites the
 * buffers. */
static void ff_write_compact(const ff_tile *tile, ff_channels channels, ff_soa *buffers) {
    const ff_pushpull_job *job = tile->job;
    const int bytes = ff_type_bytes(job->values_type),
              together = job->values.channel_stride == 1 ? channels.count : 1;
    for (int first = 0; first < channels.count; first += together) {
        for (int c = 0; c < together; c++) {
#define ENCODE(unused, type)                                                  \
    if (job->values_type == (type))                                           \
        ff_encode_soa(type, tile->vectors, &buffers[first + c], c *bytes % 4, \
                      &buffers[first + c * bytes / 4]);
            FF_EACH_COMPACT(ENCODE, ~)
#undef ENCODE
        }
        ff_write_words(tile, (channels.first + first) * job->values.channel_stride * bytes,
                       together * bytes, &buffers[first]);
    }
}

/* The same for one channel whose rows are whole vectors of adjacent elements. */
FF_INLINE void ff_store_compact_rows(ff_type type, const ff_tile *tile, ptrdiff_t channel,
                                     const ff_vec *from) {
    const ff_operand *operand = &tile->job->values;
    const ptrdiff_t bytes = ff_type_bytes(type), ahead = tile->block->ahead->values[0];
    const ptrdiff_t rows = tile->block->rows, length = tile->block->length * bytes,
                    down = operand->stride[1] * bytes;
    char *first = (char *)tile->values + channel * operand->channel_stride * bytes;
    for (ptrdiff_t row = 0; row < rows; row++) {
        for (char *to = first + row * down, *end = to + length; to < end; to += FF_LANES * bytes) {
            ff_prefetch(to, ahead);
            ff_store_compact(type, to, *from++);
        }
    }
}

static void ff_write_compact_rows(const ff_tile *tile, ptrdiff_t channel, const ff_soa *buffer) {
#define STORE(unused, type) \
    if (tile->job->values_type == (type)) ff_store_compact_rows(type, tile, channel, buffer->vec);
    FF_EACH_COMPACT(STORE, ~)
#undef STORE
}

#else

#define ff_write_compact_rows(tile, channel, buffer) __builtin_unreachable()
#define ff_write_compact(tile, channels, buffers) __builtin_unreachable()

#endif
#endif

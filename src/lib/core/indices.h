/* An index array: inline when small, on the heap when not. */
#ifndef FF_LIB_CORE_INDICES_H
#define FF_LIB_CORE_INDICES_H

#include "context.h"

/* Its owner supplies the inline storage, which can have any size and needs no initialisation:
 *
 *   int64_t storage[64];
 *   FF_SCOPED(ff_indices_release) ff_indices indices = FF_INDICES_INLINE(storage);
 *
 * All zeros is an array with no inline storage. */
typedef struct ff_indices {
    void *at;
    size_t capacity;        /* in bytes */
    ff_context *heap_owner; /* NULL while `at` is inline */
} ff_indices;

#define FF_INDICES_INLINE(storage) ((ff_indices){(storage), sizeof(storage), NULL})

/* Grows the array to at least this size. Its contents are not kept. */
ff_status ff_indices_reserve(ff_indices *indices, ff_context *ctx, size_t bytes);
void ff_indices_release(ff_indices *indices);

#endif

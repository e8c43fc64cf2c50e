/* An index array: inline when small, on the heap when not. */
#ifndef FF_LIB_CORE_INDICES_H
#define FF_LIB_CORE_INDICES_H

#include "context.h"

/* Declare it as `FF_SCOPED(ff_indices_release) ff_indices indices = {0}`. */
typedef struct ff_indices {
    void *at;
    ff_context *heap_owner;
    int64_t inline_storage[384];
} ff_indices;

/* Call this once. */
ff_status ff_indices_reserve(ff_indices *indices, ff_context *ctx, size_t bytes);
void ff_indices_release(ff_indices *indices);

#endif

#include "indices.h"

ff_status ff_indices_reserve(ff_indices *indices, ff_context *ctx, size_t bytes) {
    if (bytes <= indices->capacity) return FF_OK;
    ff_indices_release(indices);
    void *memory = NULL;
    FF_TRY(ff_host_allocate(ctx, &memory, bytes));
    *indices = (ff_indices){memory, bytes, ctx};
    return FF_OK;
}

void ff_indices_release(ff_indices *indices) {
    if (indices->heap_owner) ff_host_release(indices->heap_owner, indices->at);
    *indices = (ff_indices){0};
}

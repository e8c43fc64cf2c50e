#include "indices.h"

ff_status ff_indices_reserve(ff_indices *indices, ff_context *ctx, size_t bytes) {
    indices->at = indices->inline_storage;
    if (bytes <= sizeof indices->inline_storage) return FF_OK;
    FF_TRY(ff_host_allocate(ctx, &indices->at, bytes));
    indices->heap_owner = ctx;
    return FF_OK;
}

void ff_indices_release(ff_indices *indices) {
    if (indices->heap_owner) ff_host_release(indices->heap_owner, indices->at);
}

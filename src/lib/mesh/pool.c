/* The blocks form a linked list: each starts with the address of the previous one. */
#include "pool.h"

#include <stddef.h>
#include <string.h>

void *ff_pool_allocate(ff_pool *pool, size_t bytes) {
    void *block = NULL;
    if (ff_host_allocate(pool->ctx, &block, sizeof(max_align_t) + bytes) != FF_OK) return NULL;
    *(void **)block = pool->last;
    pool->last = block;
    return memset((max_align_t *)block + 1, 0, bytes);
}

void ff_pool_release(ff_pool *pool) {
    while (pool->last) {
        void *block = pool->last;
        pool->last = *(void **)block;
        ff_host_release(pool->ctx, block);
    }
}

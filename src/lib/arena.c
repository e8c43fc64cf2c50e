/* Each block starts with the address of the one before. */
#include "arena.h"

#include <stddef.h>
#include <string.h>

void *ff_arena_take(ff_arena *arena, size_t bytes) {
    void *block = NULL;
    if (ff_host_allocate(arena->ctx, &block, sizeof(max_align_t) + bytes) != FF_OK) return NULL;
    *(void **)block = arena->last;
    arena->last = block;
    return memset((max_align_t *)block + 1, 0, bytes);
}

void ff_arena_release(ff_arena *arena) {
    while (arena->last) {
        void *block = arena->last;
        arena->last = *(void **)block;
        ff_host_release(arena->ctx, block);
    }
}

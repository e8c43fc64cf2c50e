/* Host scratch for many arrays that are released together. */
#ifndef FF_LIB_ARENA_H
#define FF_LIB_ARENA_H

#include "context.h"

typedef struct {
    ff_context *ctx;
    void *last;
} ff_arena;

/* The memory is zeroed. It is NULL, with the message set, if there is none. */
void *ff_arena_take(ff_arena *arena, size_t bytes);
void ff_arena_release(ff_arena *arena);

/* Points `array` to `count` zeroed elements, or returns from the caller. */
#define FF_TAKE(arena, array, count)                                                   \
    FF_TRY(((array) = ff_arena_take(arena, (size_t)(count) * sizeof *(array))) ? FF_OK \
                                                                               : FF_ERROR_MEMORY)

#endif

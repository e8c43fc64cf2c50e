/* Host memory for many arrays that are released together. Each is allocated when its size is known,
 * unlike those of ff_arena (lib/core/field.h), which are counted first and may be on a GPU. */
#ifndef FF_LIB_MESH_POOL_H
#define FF_LIB_MESH_POOL_H

#include "lib/core/context.h"

typedef struct {
    ff_context *ctx;
    void *last;
} ff_pool;

/* Returns zeroed memory, or NULL with the error message set. */
void *ff_pool_allocate(ff_pool *pool, size_t bytes);
void ff_pool_release(ff_pool *pool);

/* Points `array` to `count` zeroed elements. On failure, the calling function returns the error. */
#define FF_POOL_ARRAY(pool, array, count)                                        \
    FF_TRY(((array) = ff_pool_allocate(pool, (size_t)(count) * sizeof *(array))) \
               ? FF_OK                                                           \
               : FF_ERROR_MEMORY)

#endif

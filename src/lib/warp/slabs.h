/* warp: cuts an output into slabs whose temporaries stay in cache, and shares them among threads.
 * The slabs do not depend on the number of threads. */
#ifndef FF_LIB_WARP_SLABS_H
#define FF_LIB_WARP_SLABS_H

#include "kernels/dispatch/warp_dispatch.h"
#include "view.h"

typedef struct {
    int64_t capacity; /* the most points in a slab */
    ff_field buffers; /* one item for each thread */
} ff_slabs;

/* One box of the output, and what its thread may use. */
typedef struct {
    const ff_call *call;
    ff_field out;
    int64_t first[FF_MAX_DIM]; /* its first voxel in the whole output */
    ff_arena arena;
    ff_chain_report *report; /* or NULL */
} ff_slab;

/* Takes buffers from the arena, for outputs of at most this many elements. A slab may then take
 * a few fields from its own arena, with this many bytes for each point of the capacity. */
ff_slabs ff_slabs_make(ff_arena *arena, const ff_call *call, DLDevice device, int64_t max_elements,
                       int point_bytes);

typedef ff_status ff_slab_task(const void *state, ff_slab *slab);

/* A task must not allocate. `report` may be NULL. */
ff_status ff_slabs_run(const ff_slabs *slabs, const ff_call *call, const ff_field *out,
                       ff_slab_task *task, const void *state, ff_chain_report *report);

#endif

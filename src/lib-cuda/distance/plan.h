/* Distance transforms on CUDA: how the lines of a pass are divided among blocks and threads. */
#ifndef FF_CUDA_DISTANCE_PLAN_H
#define FF_CUDA_DISTANCE_PLAN_H

#include "kernels/dispatch/distance_dispatch.h"
#include "lib-cuda/runtime/launch.h"

/* A block takes a tile of 2^width_shift whole lines. Each is cut into `bands` bands of consecutive
 * samples, and a thread works on one band at a time. The envelope kernel has no bands:
 * 2^width_shift threads of a block take a line each. */
typedef struct {
    ff_distance_job job;
    float spacing_f32; /* so that float32 kernels convert nothing */
    int width_shift, bands;
    bool is_transposed; /* consecutive threads copy different lines, so that accesses coalesce */
    char *workspace;    /* NULL if the tile is in shared memory */
    int64_t tile_bytes;
} ff_distance_args;

/* A band of a mask. Sample i is an edge if only one of samples i - 1 and i is zero. */
enum { FF_MASK_BAND = 32 };
typedef struct __attribute__((aligned(16))) {
    uint32_t nonzeros, edges; /* a bit for each sample */
    int last_edge;            /* in this band or an earlier one */
    int first_edge;           /* in this band or a later one */
} ff_mask_band;

/* The samples in a band of costs. */
#define FF_COST_BAND(real_bits) (512 / (real_bits))

/* The length of a tile's arrays of samples, with room for either layout of cost_tile.h. */
FF_INLINE int ff_cost_slots(int real_bits, int tile_bands) {
    return ((tile_bands + FF_WARP_THREADS - 1) & -FF_WARP_THREADS) * (FF_COST_BAND(real_bits) + 1);
}

/* The size of the arrays that cost_tile_of lays out. */
static inline int64_t ff_cost_tile_bytes(const ff_distance_job *job, int tile_bands) {
    const int64_t slots = ff_cost_slots(job->real_bits, tile_bands);
    return (slots + tile_bands) * 2 * (job->real_bits / 8) +
           (2 * (int64_t)tile_bands + (job->nearest.data ? slots : 0)) * (int64_t)sizeof(int);
}

enum { FF_MASK_KERNEL, FF_SHARED_COST_KERNEL, FF_WORKSPACE_COST_KERNEL, FF_ENVELOPE_KERNEL };

FF_BEGIN_C
FF_DISTANCE_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_distance_kernels)
FF_END_C

#endif

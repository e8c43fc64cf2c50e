/* Covering three axes with tiles. A block takes one tile at a time, and each of its threads a few
 * points in it, moving along axis 0. */
#ifndef FF_CUDA_RUNTIME_TILES_H
#define FF_CUDA_RUNTIME_TILES_H

#include "kernels/common/variant.h"
#include "launch.h"

/* Threads take several points only while this many tiles remain, to keep a large GPU busy. */
#ifndef FF_MIN_TILES
#define FF_MIN_TILES 512
#endif

/* The points for each thread by that rule, from 2 to `most`, if one each would fill `blocks`. */
static inline int64_t ff_tile_steps(int64_t blocks, int most) {
    return ff_min(ff_max(blocks / FF_MIN_TILES, 2), most);
}

/* Its axes are the caller's, except that axis `moved` is swapped with axis 0. */
typedef struct {
    int64_t size[3], tiles[3], total;
    int extent[3];            /* of a tile */
    int shift[3], low_bit[3]; /* the `shift` bits of a thread's number that place it on an axis */
    int moved;
} ff_tiling;

FF_BEGIN_C

/* Consecutive threads go along axis 2, for 2^width_shift points if the other axes can make up a
 * block. A thread has at most max_steps points. */
ff_tiling ff_tiling_make(const int64_t size[3], int width_shift, int max_steps);

/* The tiling's number for one of the caller's axes. */
int ff_tiling_axis(const ff_tiling *tiling, int axis);

/* Puts an array's strides in the order of the tiling's axes. */
void ff_tiling_arrange(const ff_tiling *tiling, int64_t stride[3]);

FF_END_C

/* Steps `tile` through the block's tiles of args->tiling. */
#define FF_FOR_EACH_TILE(tile, args)                                                    \
    FF_NO_UNROLL                                                                        \
    for (ff_index tile = (ff_index)blockIdx.x; (tile) < (ff_index)(args)->tiling.total; \
         (tile) += (ff_index)gridDim.x)

/* Finds the first point of one thread in a tile, and returns where its points end on axis 0. */
FF_INLINE ff_index ff_tile_start(const ff_tiling *tiling, ff_index tile, int thread,
                                 ff_index at[3]) {
    ff_unsigned number = (ff_unsigned)tile;
    FF_UNROLL
    for (int a = 2; a >= 0; a--) {
        const ff_unsigned tiles = (ff_unsigned)tiling->tiles[a], rest = a > 0 ? number / tiles : 0;
        at[a] = (ff_index)(number - rest * tiles) * tiling->extent[a] +
                (thread >> tiling->low_bit[a] & ((1 << tiling->shift[a]) - 1));
        number = rest;
    }
    if (at[1] >= (ff_index)tiling->size[1] || at[2] >= (ff_index)tiling->size[2]) return 0;
    const ff_index end = at[0] + tiling->extent[0], size = (ff_index)tiling->size[0];
    return end < size ? end : size;
}

/* From the tiling's axes to the caller's. */
FF_INLINE void ff_tile_unpermute(const ff_tiling *tiling, const ff_index point[3], ff_index at[3]) {
    at[0] = tiling->moved == 0 ? point[0] : tiling->moved == 1 ? point[1] : point[2];
    at[1] = tiling->moved == 1 ? point[0] : point[1];
    at[2] = tiling->moved == 2 ? point[0] : point[2];
}

FF_INLINE int ff_tile_step(const ff_tiling *tiling) {
    return 1 << tiling->shift[0];
}

#endif

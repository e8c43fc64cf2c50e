/* Covering three axes with tiles. A block takes one tile at a time, and each of its threads a few
 * points in it, along one axis. */
#ifndef FF_CUDA_TILES_H
#define FF_CUDA_TILES_H

#include "kernels/variant.h"
#include "launch.h"

typedef struct {
    int64_t size[3], tiles[3], total;
    int shift[3];  /* a block has 2^shift threads along each axis */
    int extent[3]; /* of a tile */
    int axis;      /* along which a thread moves */
    int step[3];   /* from one of its points to the next */
} ff_tiling;

/* Tiles are 2^width_shift points wide on axis 2 where the other axes can make up a block, and a
 * thread has at most max_steps points. */
FF_BEGIN_C
ff_tiling ff_tiling_make(const int64_t size[3], int width_shift, int max_steps);
FF_END_C

/* Finds the first point of one thread in a tile, and returns how many it has. */
FF_INLINE int ff_tile_start(const ff_tiling *tiling, ff_index tile, int thread, ff_index at[3]) {
    bool inside = true;
    int points = 0;
    FF_UNROLL
    for (int a = 2; a >= 0; a--) {
        const ff_index tiles = (ff_index)tiling->tiles[a];
        const ff_index rest = a == 0 ? 0 : tiles == 1 ? tile : tile / tiles;
        at[a] =
            (tile - rest * tiles) * tiling->extent[a] + (thread & ((1 << tiling->shift[a]) - 1));
        tile = rest;
        thread >>= tiling->shift[a];
        const ff_index left = (ff_index)tiling->size[a] - at[a];
        inside = inside && left > 0;
        const int room = left < tiling->extent[a] ? (int)left : tiling->extent[a];
        if (a == tiling->axis) points = ((room - 1) >> tiling->shift[a]) + 1;
    }
    return inside ? points : 0;
}

FF_INLINE void ff_tile_step(const ff_tiling *tiling, ff_index at[3]) {
    FF_UNROLL
    for (int a = 0; a < 3; a++) at[a] += tiling->step[a];
}

#endif

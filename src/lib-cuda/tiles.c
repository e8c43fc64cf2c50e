#include "tiles.h"

/* Threads take several points only while this many tiles remain, to keep a large GPU busy. */
#ifndef FF_MIN_TILES
#define FF_MIN_TILES 512
#endif

static bool has_room(const ff_tiling *tiling, int a) {
    return tiling->size[a] > (int64_t)1 << tiling->shift[a];
}

/* The axis that gets the next doubling of the block. Axis 0 comes last, as threads move along it.
 */
static int axis_to_widen(const ff_tiling *tiling, int width_shift) {
    if (has_room(tiling, 2) && tiling->shift[2] < width_shift) return 2;
    if (has_room(tiling, 1) && (tiling->shift[1] < 3 || !has_room(tiling, 0))) return 1;
    return has_room(tiling, 0) ? 0 : 2;
}

static void count_tiles(ff_tiling *tiling, int steps) {
    tiling->total = 1;
    for (int a = 0; a < 3; a++) {
        tiling->extent[a] = (a == tiling->axis ? steps : 1) << tiling->shift[a];
        tiling->tiles[a] = ff_ceil_div(tiling->size[a], tiling->extent[a]);
        tiling->total *= tiling->tiles[a];
    }
}

ff_tiling ff_tiling_make(const int64_t size[3], int width_shift, int max_steps) {
    ff_tiling tiling = {.size = {size[0], size[1], size[2]}};
    for (int i = 0; i < FF_BLOCK_SHIFT; i++) tiling.shift[axis_to_widen(&tiling, width_shift)]++;
    tiling.axis = has_room(&tiling, 0) ? 0 : has_room(&tiling, 1) ? 1 : 2;
    tiling.step[tiling.axis] = 1 << tiling.shift[tiling.axis];
    count_tiles(&tiling, max_steps);
    for (int steps = max_steps / 2; steps > 0 && tiling.total < FF_MIN_TILES; steps /= 2)
        count_tiles(&tiling, steps);
    return tiling;
}

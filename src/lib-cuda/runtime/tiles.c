#include "tiles.h"

/* Whether axis a has more points than the block has threads along it. */
static bool is_longer(const int64_t *size, const int *shift, int a) {
    return size[a] > (int64_t)1 << shift[a];
}

/* The axis that gets the next doubling of the block. Axis 0 comes last: threads move along it. */
static int axis_to_widen(const int64_t *size, const int *shift, int width_shift) {
    if (is_longer(size, shift, 2) && shift[2] < width_shift) return 2;
    if (is_longer(size, shift, 1) && (shift[1] < 3 || !is_longer(size, shift, 0))) return 1;
    return is_longer(size, shift, 0) ? 0 : 2;
}

static void count_tiles(ff_tiling *tiling, int steps) {
    tiling->total = 1;
    for (int a = 0; a < 3; a++) {
        tiling->extent[a] = (a == 0 ? steps : 1) << tiling->shift[a];
        tiling->tiles[a] = ff_ceil_div(tiling->size[a], tiling->extent[a]);
        tiling->total *= tiling->tiles[a];
    }
}

ff_tiling ff_tiling_make(const int64_t size[3], int width_shift, int max_steps) {
    int shift[3] = {0};
    for (int i = 0; i < FF_BLOCK_SHIFT; i++) shift[axis_to_widen(size, shift, width_shift)]++;
    const int low_bit[3] = {shift[1] + shift[2], shift[2], 0};
    ff_tiling tiling = {.moved = is_longer(size, shift, 0) ? 0 : is_longer(size, shift, 1) ? 1 : 2};
    for (int a = 0; a < 3; a++) {
        const int own = ff_tiling_axis(&tiling, a);
        tiling.size[own] = size[a];
        tiling.shift[own] = shift[a];
        tiling.low_bit[own] = low_bit[a];
    }
    count_tiles(&tiling, max_steps);
    for (int steps = max_steps / 2; steps > 0 && tiling.total < FF_MIN_TILES; steps /= 2)
        count_tiles(&tiling, steps);
    return tiling;
}

int ff_tiling_axis(const ff_tiling *tiling, int axis) {
    return axis == tiling->moved ? 0 : axis == 0 ? tiling->moved : axis;
}

void ff_tiling_arrange(const ff_tiling *tiling, int64_t stride[3]) {
    const int64_t first = stride[0];
    stride[0] = stride[tiling->moved];
    stride[tiling->moved] = first;
}

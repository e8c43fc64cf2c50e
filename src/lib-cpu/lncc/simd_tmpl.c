/* LNCC in SIMD. A tile streams along axis 0, and keeps only the planes that a block of windows
 * holds. So nothing of the image's size is stored. */
#include "backward.h"
#include "scans.h"

static void compute_tile(const ff_lncc_plan *plan, const ff_lncc_image *image, int64_t number,
                         void *scratch) {
    tile t;
    open_tile(&t, plan, image, number, scratch);
    const tile_axis *axis = &t.axis[0];
    for (ptrdiff_t z = axis->own.first; z < axis->own.end;) {
        const block_part part = part_from(axis, z, axis->own.end);
        evaluate_boxes(&t, z + part.count + axis->radius);
        for (int side = 0; side < 2; side++)
            if (ff_lncc_differentiates(t.job, side)) write_block(&t, side, z, part);
        z += part.count;
    }
}

const ff_lncc_table FF_VARIANT(ff_lncc, FF_TARGET) = {
    true, scratch_bytes, normalisation, find_range, find_spread, compute_tile, add_floor_gradients};

/* Copies a plane of a tile to and from a buffer in SoA layout. Its rows follow one another there,
 * so that short rows still fill the SIMD vectors. */
#ifndef FF_CPU_DEFORM_PLANES_H
#define FF_CPU_DEFORM_PLANES_H

#include "lib-cpu/simd/planar.h"
#include "plan.h"

/* The two spare vectors take what is read or written past the last row. */
enum { FF_PLANE_VECTORS = FF_DEFORM_PLANE_BYTES / FF_VECTOR_BYTES + 2 };
enum { FF_PLANE_PITCH = FF_PLANE_VECTORS * FF_LANES };

/* One channel. */
typedef union {
    ff_vec vec[FF_PLANE_VECTORS];
    ff_real at[FF_PLANE_PITCH];
} ff_plane;

FF_INLINE int ff_plane_voxels(const ff_deform_tile *tile) {
    return (int)(tile->size[1] * tile->size[2]);
}

/* The part of a row of the grid that the tile covers. It prefetches that of the next plane, or if
 * the tile has only one, that of the next tile. */
FF_INLINE ff_run ff_tile_row(const ff_operand *field, const ff_deform_tile *tile, int64_t plane,
                             int64_t row) {
    const ff_index at[3] = {(ff_index)plane, (ff_index)row, (ff_index)tile->at[2]};
    const int64_t ahead = tile->size[0] > 1  ? field->stride[0]
                          : field->stride[1] ? tile->size[1] * field->stride[1]
                                             : tile->size[2] * field->stride[2];
    return (ff_run){ff_operand_at(field, (ff_index)tile->item, at),
                    tile->size[2],
                    field->stride[2],
                    field->channels,
                    field->channel_stride,
                    ahead * (ptrdiff_t)sizeof(ff_real)};
}

/* Row r of the buffer starts at first + r * pitch. Rows with no gap are copied as one. */
static void ff_copy_plane(bool store, const ff_operand *field, const ff_deform_tile *tile,
                          int64_t plane, ff_real *first, int64_t pitch) {
    const bool joins = pitch == tile->size[2] && field->stride[1] == pitch * field->stride[2];
    for (int64_t r = 0; r < (joins ? 1 : tile->size[1]); r++) {
        ff_run run = ff_tile_row(field, tile, plane, tile->at[1] + r);
        const ff_planar rows = {first + r * pitch, FF_PLANE_PITCH};
        if (joins) run.length *= tile->size[1];
        if (store) ff_store_run(&run, rows, FF_MODE_SET, rows);
        if (!store) ff_load_run(&run, rows);
    }
}

/* The rest of the last vector becomes 0. */
FF_INLINE void ff_load_plane(ff_plane *channels, const ff_operand *field,
                             const ff_deform_tile *tile, int64_t plane) {
    ff_copy_plane(false, field, tile, plane, (ff_real *)channels, tile->size[2]);
    for (int c = 0; c < field->channels; c++)
        ff_store(channels[c].at + ff_plane_voxels(tile), ff_splat(0));
}

FF_INLINE void ff_store_plane(const ff_operand *field, const ff_deform_tile *tile, int64_t plane,
                              ff_plane *channels) {
    ff_copy_plane(true, field, tile, plane, (ff_real *)channels, tile->size[2]);
}

#endif

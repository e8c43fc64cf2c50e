/* Displacement field operations: a thread's line of voxels, and its loads and stores.
 *
 * An access costs time for each cache line that its warp touches, and 32 interleaved voxels span
 * several. So the tuned variant moves those in aligned pairs of floats. */
#ifndef FF_CUDA_DEFORM_ACCESS_H
#define FF_CUDA_DEFORM_ACCESS_H

#include "kernels/deform/voxel.h"
#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

/* The voxels that a thread has left in a tile, and the offsets of the first. Those are unsigned
 * because they step past the end of the line. */
typedef struct {
    ff_index at[3];
    ff_unsigned out, v;
    int count;
} voxel_line;

FF_DEVICE ff_unsigned offset_of(const ff_operand *field, ff_unsigned item, const ff_index at[3]) {
    ff_unsigned offset = item * (ff_unsigned)field->item_stride;
    FF_UNROLL
    for (int d = 0; d < 3; d++) offset += (ff_unsigned)at[d] * (ff_unsigned)field->stride[d];
    return offset;
}

FF_DEVICE voxel_line find_line(int ndim, const ff_deform_args *args, ff_unsigned item,
                               ff_unsigned tile) {
    ff_index point[3];
    const ff_index end = ff_tile_start(&args->tiling, (ff_index)tile, (int)threadIdx.x, point);
    voxel_line line = {{0, 0, 0}, 0, 0, 0};
    if (point[0] < end) line.count = ((int)(end - point[0] - 1) >> args->tiling.shift[0]) + 1;
    ff_tile_unpermute(&args->tiling, point, line.at);
    FF_UNROLL
    for (int d = 0; d < 3 - ndim; d++) line.at[d] = 0; /* so that it is a constant */
    line.out = offset_of(&args->job.out, item, line.at);
    line.v = offset_of(&args->job.v, item, line.at);
    return line;
}

FF_DEVICE void advance(int ndim, const ff_deform_args *args, voxel_line *line) {
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) line->at[d] += args->step[d];
    line->out += (ff_unsigned)args->out.step;
    line->count--;
}

FF_DEVICE ff_real scale_of(const ff_deform_args *args) {
    return FF_REAL_BITS == 32 ? args->float_scale : (ff_real)args->job.scale;
}

/* nvcc would repeat a plain float product at each of its uses. */
FF_DEVICE ff_real scaled(const ff_deform_args *args, ff_real x) {
    return FF_REAL_BITS == 32 ? ff_float_product(args->float_scale, (float)x) : scale_of(args) * x;
}

FF_DEVICE ff_real *element_of(const ff_line_field *field, int c, ff_unsigned offset) {
    return (ff_real *)field->component[c] + (ff_index)offset;
}

/* Each call reads the line's next voxel, so it can run ahead of advance(). */
FF_DEVICE void load_v(int ndim, const ff_deform_args *args, voxel_line *line, ff_real v[3]) {
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) v[c] = *element_of(&args->v, c, line->v);
    line->v += (ff_unsigned)args->v.step;
}

FF_DEVICE void store(int ndim, const ff_deform_args *args, ff_unsigned offset, const ff_real v[3]) {
    if (FF_TUNED(ndim == 3, false) && args->stores_pairs) {
        const ff_unsigned odd = offset & 1;
        const float2 pair = {(float)(odd ? v[1] : v[0]), (float)(odd ? v[2] : v[1])};
        *(float2 *)element_of(&args->out, 0, offset + odd) = pair;
        *element_of(&args->out, 0, odd ? offset : offset + 2) = odd ? v[0] : v[2];
        return;
    }
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) *element_of(&args->out, c, offset) = v[c];
}

/* ff_load_corners in 12 or 16 loads, for a cell whose ends along axis 2 are adjacent. If the cell
 * starts at an odd index, the first pair begins with the last float of the voxel before it. */
FF_DEVICE void load_corner_pairs(const ff_components *u, const ff_corners *corners, ff_cell *cell) {
    const bool odd = corners->offset[2][0] & 1;
    ff_corners aligned = *corners;
    aligned.offset[2][0] &= ~1;
    FF_HIDE_INDEX(aligned.offset[2][0]);
    FF_UNROLL
    for (int k = 0; k < 8; k += 2) {
        const float2 *pairs = (const float2 *)(u->of[0] + ff_offset_of_corner(&aligned, k));
        const float2 a = pairs[0], b = pairs[1], c = pairs[2];
        const float row[7] = {a.x, a.y, b.x, b.y, c.x, c.y, odd ? *(const float *)(pairs + 3) : 0};
        FF_UNROLL
        for (int i = 0; i < 6; i++) cell->corner[i % 3][k + i / 3] = odd ? row[i + 1] : row[i];
    }
}

/* Cells at the boundary share the loads of the others, so that a warp does not run two copies of
 * them. */
FF_DEVICE void load_corners(int ndim, const ff_deform_args *args, const ff_components *u,
                            const ff_corners *corners, ff_cell *cell) {
    if (FF_TUNED(ndim == 3, false) && args->loads_pairs &&
        corners->offset[2][1] - corners->offset[2][0] == 3) {
        load_corner_pairs(u, corners, cell);
    } else {
        ff_load_corners(ndim, u, corners, cell->corner);
    }
    ff_apply_signs(ndim, corners, cell->corner);
}

/* The cell of u around at + v. */
FF_DEVICE void load_cell(int ndim, const ff_deform_args *args, const ff_components *u,
                         const ff_index at[3], const ff_real v[3], ff_cell *cell,
                         ff_real fraction[3]) {
    ff_real whole[3];
    ff_split_shift(v, whole, fraction);
    const ff_corners corners =
        ff_find_corners(ndim, &args->job, u->origin, args->job.u.stride, at, whole);
    load_corners(ndim, args, u, &corners, cell);
}

#endif

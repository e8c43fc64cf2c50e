/* Regularisers: loads the layers of a ring. Ghost voxels are filled in on the way, so the stencils
 * test no boundary. */
#ifndef FF_CUDA_REG_RING_LOADER_H
#define FF_CUDA_REG_RING_LOADER_H

#include "ring.h"

/* A thread loads one column of every few rows, and holds the values in registers while it computes
 * the previous layer. Bit k of a mask is for load number k. */
typedef struct {
    const ff_real *column;
    int bound[2], column_sign;
    ff_index offset[FF_RING_LOADS];
    unsigned negated, zeroed;
    int plane_sign;
    ff_real value[FF_RING_LOADS];
} ff_loader;

FF_DEVICE bool ff_loader_is_idle(void) {
    return threadIdx.x >= FF_RING_ROWS_AT_ONCE * FF_RING_PITCH;
}

FF_DEVICE bool ff_loader_has(const ff_ring *r, int k) {
    const int rows_left = FF_RING_ROWS + 2 * r->radius - k * FF_RING_ROWS_AT_ONCE;
    return rows_left >= FF_RING_ROWS_AT_ONCE || (int)threadIdx.x < rows_left * FF_RING_PITCH;
}

FF_DEVICE void ff_loader_find_rows(ff_loader *l, const ff_ring *r, ff_index layer) {
    const int d = ff_ring_row_axis(r);
    const ff_index first = ff_ring_row(r, layer) - r->radius + (int)threadIdx.x / FF_RING_PITCH;
    l->negated = l->zeroed = 0;
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++) {
        const ff_folded row = ff_reg_fold(r->bound, l->bound[d], first + k * FF_RING_ROWS_AT_ONCE,
                                          (ff_index)r->job->axis[d].size);
        l->offset[k] = row.index * (ff_index)r->job->x.stride[d];
        l->negated |= (unsigned)(row.sign * l->column_sign < 0) << k;
        l->zeroed |= (unsigned)(row.sign * l->column_sign == 0) << k;
    }
}

FF_DEVICE int ff_ring_channel_bound(const ff_ring *r, int d, ff_index channel) {
    const ff_reg_axis *axis = &r->job->axis[d];
    return r->kind == FF_REG_FLOW && axis->component == channel ? axis->own_bound : axis->bound;
}

FF_DEVICE void ff_loader_open(ff_loader *l, const ff_ring *r, ff_index layer) {
    const ff_reg_job *job = r->job;
    const ff_ring_element column =
        ff_ring_column(r, (int)threadIdx.x % FF_RING_PITCH - FF_RING_HALO);
    const ff_folded folded = ff_reg_fold(r->bound, ff_ring_channel_bound(r, 2, column.channel),
                                         column.position, (ff_index)job->axis[2].size);
    const ff_index at[3] = {0, 0, folded.index};
    l->column =
        ff_operand_at(&job->x, r->item, at) + column.channel * (ff_index)job->x.channel_stride;
    l->column_sign = folded.sign;
    FF_UNROLL
    for (int d = 0; d < 2; d++) l->bound[d] = ff_ring_channel_bound(r, d, column.channel);
    ff_loader_find_rows(l, r, layer);
}

/* In 2-D, moves from the previous band to this one. Away from the faces, that is one stride. */
FF_DEVICE void ff_loader_advance(ff_loader *l, const ff_ring *r, ff_index layer) {
    if (layer < 2 || (layer + 2) * FF_RING_ROWS > (ff_index)r->job->axis[0].size) {
        ff_loader_find_rows(l, r, layer);
        return;
    }
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++)
        l->offset[k] += FF_RING_ROWS * (ff_index)r->job->x.stride[0];
}

FF_DEVICE void ff_loader_fetch(ff_loader *l, const ff_ring *r, ff_index layer) {
    ff_folded plane = {0, 1};
    if (r->ndim == 3)
        plane = ff_reg_fold(r->bound, l->bound[0], layer, (ff_index)r->job->axis[0].size);
    const ff_real *column = l->column + plane.index * (ff_index)r->job->x.stride[0];
    FF_HIDE_GLOBAL(column);
    l->plane_sign = plane.sign;
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++)
        if (ff_loader_has(r, k)) l->value[k] = column[l->offset[k]];
}

FF_DEVICE void ff_loader_store(ff_loader *l, const ff_ring *r, ff_real *layer) {
    if (ff_reg_has_signs(r->bound) && (l->negated || l->zeroed || l->plane_sign != 1)) {
        FF_UNROLL
        for (int k = 0; k < FF_RING_LOADS; k++) {
            if ((l->negated >> k & 1) != (l->plane_sign < 0)) l->value[k] = -l->value[k];
            if (l->zeroed >> k & 1 || l->plane_sign == 0) l->value[k] = 0;
        }
    }
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++)
        if (ff_loader_has(r, k))
            layer[threadIdx.x + k * FF_RING_ROWS_AT_ONCE * FF_RING_PITCH] = l->value[k];
}

#endif

/* Regularisers: loads the layers of a ring. Ghost voxels are filled in on the way, so the stencils
 * test no boundary. */
#ifndef FF_CUDA_REG_RING_LOADER_H
#define FF_CUDA_REG_RING_LOADER_H

#include "ring.h"

/* A thread loads one column of every few rows, and holds the values in registers while it computes
 * the previous layer. Bit k of a mask is set if load number k is negated, and bit FF_ZERO_SHIFT + k
 * if it is 0. */
typedef struct {
    ff_index channel, column_offset;
    int column_sign;
    ff_index offset[FF_RING_LOADS];
    unsigned row_mask, value_mask; /* for the column and rows, and for the layer too */
    ff_real value[FF_RING_LOADS];
} ff_loader;

enum { FF_ZERO_SHIFT = 16 };

FF_DEVICE unsigned ff_sign_mask(int sign) {
    return sign == 0 ? 1U << FF_ZERO_SHIFT : sign < 0;
}

FF_DEVICE bool ff_loader_is_idle(void) {
    return threadIdx.x >= FF_RING_ROWS_AT_ONCE * FF_RING_PITCH;
}

FF_DEVICE bool ff_loader_has(const ff_ring *r, int k) {
    const int rows_left = FF_RING_ROWS + 2 * r->spec.radius - k * FF_RING_ROWS_AT_ONCE;
    return rows_left >= FF_RING_ROWS_AT_ONCE || (int)threadIdx.x < rows_left * FF_RING_PITCH;
}

FF_DEVICE void ff_loader_find_rows(ff_loader *l, const ff_ring *r, const ff_operand *operand,
                                   ff_index layer) {
    const int d = ff_ring_row_axis(r);
    const ff_index first =
        ff_ring_row(r, layer) - r->spec.radius + (int)(threadIdx.x / FF_RING_PITCH);
    l->row_mask = 0;
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++) {
        const ff_folded row =
            ff_args_source(r->args, d, first + k * FF_RING_ROWS_AT_ONCE, l->channel);
        l->offset[k] = l->column_offset + row.index * (ff_index)operand->stride[d];
        l->row_mask |= ff_sign_mask(row.sign * l->column_sign) << k;
    }
}

FF_DEVICE void ff_loader_open(ff_loader *l, const ff_ring *r, const ff_operand *operand,
                              ff_index layer) {
    const ff_ring_element column =
        ff_ring_column(r, (int)(threadIdx.x % FF_RING_PITCH) - FF_RING_HALO);
    const ff_folded source = ff_args_source(r->args, 2, column.position, column.channel);
    l->channel = column.channel;
    l->column_offset = r->item * (ff_index)operand->item_stride +
                       source.index * (ff_index)operand->stride[2] +
                       column.channel * (ff_index)operand->channel_stride;
    l->column_sign = source.sign;
    ff_loader_find_rows(l, r, operand, layer);
}

/* In 2-D, moves from the previous band to this one. Away from the faces, that is one stride. */
FF_DEVICE void ff_loader_advance(ff_loader *l, const ff_ring *r, const ff_operand *operand,
                                 ff_index layer) {
    if (layer < 2 || (layer + 2) * FF_RING_ROWS > (ff_index)r->job->axis[0].size) {
        ff_loader_find_rows(l, r, operand, layer);
        return;
    }
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++)
        l->offset[k] += FF_RING_ROWS * (ff_index)operand->stride[0];
}

FF_DEVICE void ff_loader_fetch(ff_loader *l, const ff_ring *r, const ff_operand *operand,
                               ff_index layer) {
    ff_folded plane = {0, 1};
    if (r->spec.ndim == 3) plane = ff_args_source(r->args, 0, layer, l->channel);
    const ff_real *from =
        (const ff_real *)operand->data + plane.index * (ff_index)operand->stride[0];
    FF_HIDE_GLOBAL(from);
    const unsigned plane_mask = ff_sign_mask(plane.sign) * ((1U << FF_RING_LOADS) - 1);
    l->value_mask = plane.sign < 0 ? l->row_mask ^ plane_mask : l->row_mask | plane_mask;
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++) {
        FF_HIDE_INDEX(l->offset[k]); /* or it is kept as 64 bits, which take two additions */
        if (ff_loader_has(r, k)) l->value[k] = from[l->offset[k]];
    }
}

/* `to` is the thread's first element of a slot. Weights take no signs. */
FF_DEVICE void ff_loader_store(ff_loader *l, const ff_ring *r, bool has_signs, ff_real *to) {
    if (has_signs && l->value_mask) {
        FF_UNROLL
        for (int k = 0; k < FF_RING_LOADS; k++) {
            if (l->value_mask >> k & 1) l->value[k] = -l->value[k];
            if (l->value_mask >> (FF_ZERO_SHIFT + k) & 1) l->value[k] = 0;
        }
    }
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++)
        if (ff_loader_has(r, k)) to[k * FF_RING_ROWS_AT_ONCE * FF_RING_PITCH] = l->value[k];
}

/* Stores the layer that was fetched last, and starts to fetch `next` if that is below `end`. */
FF_DEVICE void ff_loader_step(ff_loader *l, const ff_ring *r, const ff_operand *operand,
                              bool has_signs, ff_real *to, ff_index next, ff_index end) {
    ff_loader_store(l, r, has_signs, to);
    if (next >= end) return;
    if (r->spec.ndim == 2) ff_loader_advance(l, r, operand, next);
    ff_loader_fetch(l, r, operand, next);
}

#endif

/* Regularisers: a thread's part of a ring's layer. */
#ifndef FF_CUDA_REG_RING_SEGMENT_H
#define FF_CUDA_REG_RING_SEGMENT_H

#include <stdlib.h>

#include "ring.h"

/* One channel of `count` voxels in consecutive rows, from `at`. The count may be 0 or less. */
typedef struct {
    ff_reg_terms terms;
    ff_index at[3], channel, count;
    ff_index out_origin; /* ff_segment_origin of the output */
} ff_segment;

/* The thread's first row within a layer. */
FF_DEVICE int ff_segment_row(void) {
    return (int)(threadIdx.x / FF_RING_COLUMNS) * FF_RING_OUTPUTS;
}

FF_DEVICE void ff_segment_count(ff_segment *s, const ff_ring *r) {
    const int d = ff_ring_row_axis(r);
    const ff_index rows_left = (ff_index)r->job->axis[d].size - s->at[d];
    s->count = rows_left < FF_RING_OUTPUTS ? rows_left : FF_RING_OUTPUTS;
    if (s->at[2] >= (ff_index)r->job->axis[2].size) s->count = 0;
    FF_HIDE_INDEX(s->count);
}

/* The offset of one channel of the first voxel, if it were at 0 on axis 0. The count must be above
 * 0. */
FF_DEVICE ff_index ff_segment_origin(const ff_segment *s, const ff_ring *r,
                                     const ff_operand *operand, ff_index channel) {
    return r->item * (ff_index)operand->item_stride + channel * (ff_index)operand->channel_stride +
           s->at[1] * (ff_index)operand->stride[1] + s->at[2] * (ff_index)operand->stride[2];
}

/* The segment of layer 0. */
FF_DEVICE ff_segment ff_segment_open(const ff_ring *r) {
    const ff_ring_element element = ff_ring_column(r, (int)(threadIdx.x % FF_RING_COLUMNS));
    ff_segment s = {ff_args_channel_terms(r->args, element.channel),
                    {0, 0, element.position},
                    element.channel,
                    0,
                    0};
    s.at[ff_ring_row_axis(r)] = ff_ring_row(r, 0) + ff_segment_row();
    ff_segment_count(&s, r);
    if (s.count > 0) s.out_origin = ff_segment_origin(&s, r, &r->job->out, s.channel);
    FF_HIDE_INDEX(s.out_origin);
    return s;
}

FF_DEVICE void ff_segment_move(ff_segment *s, const ff_ring *r, ff_index layer) {
    s->at[0] = r->spec.ndim == 3 ? layer : ff_ring_row(r, layer) + ff_segment_row();
    if (r->spec.ndim == 2) ff_segment_count(s, r);
}

/* Where the thread's first voxel is in a slot. */
FF_DEVICE int ff_segment_offset(const ff_ring *r) {
    return (r->spec.radius + ff_segment_row()) * FF_RING_PITCH + FF_RING_HALO +
           (int)(threadIdx.x % FF_RING_COLUMNS);
}

/* Where the segment's first voxel is in the ring. */
typedef struct {
    ff_real *const *layer; /* element i is its place in the layer i after its own */
    int step[2];           /* to its place in the layers before and after */
} ff_segment_place;

/* The values that one stencil reads, by layer, row and position. They are registers, because every
 * index is a constant once the loops are unrolled. */
typedef struct {
    ff_real value[FF_REG_WIDTH][FF_REG_WIDTH][FF_REG_WIDTH];
} ff_window;

/* `step` is to the next layer, row and position. */
FF_DEVICE ff_patch ff_ring_patch(const ff_ring *r, const ff_real *centre, const int step[3]) {
    ff_patch u = {true, false, centre, {{0}}, {{0}}};
    FF_UNROLL_FULLY
    for (int k = -FF_REG_MAX_RADIUS; k <= FF_REG_MAX_RADIUS; k++) {
        u.step[0][2 + k] = k * step[0];
        u.step[ff_ring_row_axis(r)][2 + k] = k * step[1];
        u.step[2][2 + k] = k * step[2];
    }
    return u;
}

/* Loads the window around the element `offset` after the first voxel, and returns it as a patch.
 * Compared with a patch of the ring itself, this halves the address arithmetic. */
FF_DEVICE ff_patch ff_window_load(ff_window *window, const ff_ring *r, ff_segment_place place,
                                  int offset) {
    const int radius = r->spec.radius, halo = ff_ring_halo_layers(r), middle = FF_REG_MAX_RADIUS;
    FF_UNROLL_FULLY
    for (int i = -halo; i <= halo; i++) {
        FF_UNROLL_FULLY
        for (int k = -radius; k <= radius; k++) {
            const ff_real *column = place.layer[i] + k * r->group;
            FF_UNROLL_FULLY
            for (int row = -radius; row <= radius; row++)
                if (abs(i) + abs(k) + abs(row) <= radius)
                    window->value[middle + i][middle + row][middle + k] =
                        column[offset + row * FF_RING_PITCH];
        }
    }
    const int step[3] = {FF_REG_WIDTH * FF_REG_WIDTH, FF_REG_WIDTH, 1};
    return ff_ring_patch(r, &window->value[middle][middle][middle], step);
}

/* The patch around the first voxel in the ring itself, to a radius of 1. */
FF_DEVICE ff_patch ff_place_patch(const ff_ring *r, ff_segment_place place) {
    const int step[3] = {0, FF_RING_PITCH, r->group};
    ff_patch u = ff_ring_patch(r, place.layer[0], step);
    if (r->spec.ndim == 3) {
        u.step[0][1] = place.step[0];
        u.step[0][3] = place.step[1];
    }
    return u;
}

/* The patch of voxel j, from that of the first. */
FF_DEVICE ff_patch ff_segment_patch(ff_patch first, int j) {
    first.centre += j * FF_RING_PITCH;
    return first;
}

FF_DEVICE ff_index ff_segment_position(const ff_segment *s, const ff_ring *r, int d, int j) {
    return s->at[d] + (d == ff_ring_row_axis(r) ? j : 0);
}

FF_DEVICE ff_real *ff_segment_first(const ff_segment *s, const ff_operand *operand,
                                    ff_index origin) {
    return (ff_real *)operand->data + (origin + s->at[0] * (ff_index)operand->stride[0]);
}

FF_DEVICE ff_real *ff_segment_next(const ff_ring *r, const ff_operand *operand, ff_real *element) {
    ff_index stride = (ff_index)operand->stride[ff_ring_row_axis(r)];
    FF_HIDE_INDEX(stride);
    return element + stride;
}

FF_DEVICE void ff_segment_load(const ff_segment *s, const ff_ring *r, const ff_operand *operand,
                               ff_index channel, ff_real value[FF_RING_OUTPUTS]) {
    ff_real *from = ff_segment_first(s, operand, ff_segment_origin(s, r, operand, channel));
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++, from = ff_segment_next(r, operand, from))
        if (j < s->count) value[j] = *from;
}

FF_DEVICE void ff_segment_put(const ff_segment *s, const ff_ring *r, int mode,
                              const ff_real value[FF_RING_OUTPUTS]) {
    ff_real *to = ff_segment_first(s, &r->job->out, s->out_origin);
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++, to = ff_segment_next(r, &r->job->out, to))
        if (j < s->count) ff_put(mode, to, value[j]);
}

/* ff_reg_voxel_fraction of each voxel. */
FF_DEVICE void ff_segment_fractions(const ff_segment *s, const ff_ring *r,
                                    ff_real fraction[FF_RING_OUTPUTS]) {
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) fraction[j] = 1;
    if (r->spec.bound == FF_BOUND_ANY && !r->args->plan.ring.has_fractions) return;
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) {
        const ff_index at[3] = {ff_segment_position(s, r, 0, j), ff_segment_position(s, r, 1, j),
                                s->at[2]};
        fraction[j] = ff_reg_voxel_fraction(r->spec.bound, r->spec.ndim, r->job, at);
    }
}

#endif

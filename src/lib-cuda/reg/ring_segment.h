/* Regularisers: a thread's part of a ring's layer. */
#ifndef FF_CUDA_REG_RING_SEGMENT_H
#define FF_CUDA_REG_RING_SEGMENT_H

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

FF_DEVICE ff_index ff_segment_position(const ff_segment *s, const ff_ring *r, int d, int j) {
    return s->at[d] + (d == ff_ring_row_axis(r) ? j : 0);
}

FF_DEVICE ff_real *ff_segment_first(const ff_segment *s, const ff_operand *operand,
                                    ff_index origin) {
    return (ff_real *)operand->data + (origin + s->at[0] * (ff_index)operand->stride[0]);
}

/* The element of the next voxel. With the stride hidden, that is one instruction. */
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

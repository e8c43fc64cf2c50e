/* Regularisers: finds a segment in the slots of a ring, and makes the patches of its stencils. */
#ifndef FF_CUDA_REG_RING_PATCHES_H
#define FF_CUDA_REG_RING_PATCHES_H

#include <stdlib.h>

#include "ring_segment.h"

/* The slots of the ring, in the order of their layers. The last is the one to fill next. */
typedef struct {
    ff_real *place[FF_REG_WIDTH + 1]; /* of the segment's first voxel in each */
    int own;                          /* the number of the slot of the segment's layer */
} ff_slots;

FF_DEVICE int ff_last_slot(ff_ring_spec spec) {
    return ff_ring_slots(spec.ndim, spec.radius) - 1;
}

FF_DEVICE void ff_slots_open(ff_slots *slots, const ff_ring *r) {
    FF_UNROLL_FULLY
    for (int k = 0; k <= ff_last_slot(r->spec); k++)
        slots->place[k] =
            (ff_real *)ff_shared_memory() + k * ff_ring_slot_size(r) + ff_segment_offset(r);
    slots->own = ff_last_slot(r->spec) - ff_ring_halo_layers(r);
}

FF_DEVICE void ff_slots_rotate(ff_slots *slots, const ff_ring *r) {
    const int last = ff_last_slot(r->spec);
    ff_real *const oldest = slots->place[0];
    FF_UNROLL_FULLY
    for (int k = 0; k < last; k++) slots->place[k] = slots->place[k + 1];
    slots->place[last] = oldest;
    slots->own = slots->own < last ? slots->own + 1 : 0;
}

/* Where the segment's first voxel is in the ring. */
typedef struct {
    ff_real *const *layer; /* element i is its place in the layer i after its own */
    int step[2];           /* to its place in the layers before and after */
} ff_segment_place;

FF_DEVICE ff_segment_place ff_slots_place(const ff_slots *slots, const ff_ring *r) {
    const int last = ff_last_slot(r->spec), size = ff_ring_slot_size(r);
    const ff_segment_place place = {
        &slots->place[last - ff_ring_halo_layers(r)],
        {slots->own > 0 ? -size : last * size, slots->own < last ? size : -last * size}};
    return place;
}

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

#endif

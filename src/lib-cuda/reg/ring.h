/* Regularisers: the layout of the ring kernels' buffer in shared memory.
 *
 * A block sweeps through a tile one layer at a time: a plane in 3-D, and a band of rows in 2-D. The
 * ring buffer holds the last few layers and their halo. A column is one channel of one position on
 * axis 2, so a warp reads and writes whole cache lines of an interleaved field. */
#ifndef FF_CUDA_REG_RING_H
#define FF_CUDA_REG_RING_H

#include "args.h"

enum {
    FF_RING_OUTPUTS = FF_RING_THREAD_BYTES / sizeof(ff_real), /* of a thread, in one layer */
    FF_RING_ROWS = FF_BLOCK_THREADS / FF_RING_COLUMNS * FF_RING_OUTPUTS,
    FF_RING_ROWS_AT_ONCE = FF_BLOCK_THREADS / FF_RING_PITCH,
    FF_RING_LOADS = (FF_RING_ROWS + 2 * FF_REG_MAX_RADIUS - 1) / FF_RING_ROWS_AT_ONCE + 1
};

typedef enum {
    FF_RING_PRODUCT,  /* out = L x */
    FF_RING_SYSTEM,   /* any FF_REG_MATVEC without weights */
    FF_RING_WEIGHTED, /* any with weights, which have a second ring */
    FF_RING_ENERGY
} ff_ring_operation;

/* The constants that a kernel is built for. The kind matters only for cross terms: a kernel for
 * fields takes any job without them, and one for flows any job at all, unless it is a product. */
typedef struct {
    int operation, kind, ndim, bound, radius;
} ff_ring_spec;

FF_DEVICE ff_ring_spec ff_ring_spec_make(int operation, int kind, int ndim, int bound, int radius) {
    const ff_ring_spec spec = {operation, kind, ndim, bound, radius};
    return spec;
}

/* One tile of one group of channels. */
typedef struct {
    ff_ring_spec spec;
    const ff_reg_args *args;
    const ff_reg_job *job;
    int group;
    ff_index item, first_channel, first_row, first_column;
} ff_ring;

FF_DEVICE bool ff_ring_has_cross(const ff_ring *r) {
    return r->spec.kind == FF_REG_FLOW &&
           (r->spec.operation == FF_RING_PRODUCT || r->args->terms[0].cross > 0);
}

/* Whether the kernel takes a Hessian, `other` and a mode. */
FF_DEVICE bool ff_ring_has_system(const ff_ring *r) {
    return r->spec.operation == FF_RING_SYSTEM || r->spec.operation == FF_RING_WEIGHTED;
}

FF_DEVICE int ff_ring_row_axis(const ff_ring *r) {
    return r->spec.ndim == 3 ? 1 : 0;
}

/* The first row of a layer. */
FF_DEVICE ff_index ff_ring_row(const ff_ring *r, ff_index layer) {
    return r->spec.ndim == 3 ? r->first_row : layer * FF_RING_ROWS;
}

/* The layers that a stencil reads on each side of its own. */
FF_DEVICE int ff_ring_halo_layers(const ff_ring *r) {
    return r->spec.ndim == 3 ? r->spec.radius : 0;
}

/* The elements of one slot of the buffer. */
FF_DEVICE int ff_ring_slot_size(const ff_ring *r) {
    return (FF_RING_ROWS + 2 * r->spec.radius) * FF_RING_PITCH;
}

/* The elements of a whole ring, which is how far that of the weights is from that of x. */
FF_DEVICE int ff_ring_size(const ff_ring *r) {
    return ff_ring_slots(r->spec.ndim, r->spec.radius) * ff_ring_slot_size(r);
}

typedef struct {
    ff_index position, channel;
} ff_ring_element;

/* `column` counts from the tile's first, and may be in its halo. */
FF_DEVICE ff_ring_element ff_ring_column(const ff_ring *r, int column) {
    const ff_unsigned group = (ff_unsigned)r->group;
    const ff_unsigned shifted = (ff_unsigned)(r->first_column + column + FF_RING_HALO * r->group);
    const ff_ring_element found = {(ff_index)(shifted / group) - FF_RING_HALO,
                                   r->first_channel + (ff_index)(shifted % group)};
    return found;
}

#endif

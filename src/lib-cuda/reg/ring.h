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

/* One tile of one group of channels. */
typedef struct {
    int kind, ndim, bound, radius; /* constants, where the kernel is built for them */
    const ff_reg_job *job;
    ff_index item, first_channel, first_row, first_column;
    int group;
    bool has_fractions;
} ff_ring;

FF_DEVICE int ff_ring_row_axis(const ff_ring *r) {
    return r->ndim == 3 ? 1 : 0;
}

/* The first row of a layer. */
FF_DEVICE ff_index ff_ring_row(const ff_ring *r, ff_index layer) {
    return r->ndim == 3 ? r->first_row : layer * FF_RING_ROWS;
}

/* The offset of the layer in this slot. A negative slot counts from the end. */
FF_DEVICE int ff_ring_offset(const ff_ring *r, int slot) {
    return (slot < 0 ? slot + ff_ring_layers(r->ndim, r->radius) : slot) *
           (FF_RING_ROWS + 2 * r->radius) * FF_RING_PITCH;
}

typedef struct {
    ff_index position, channel;
} ff_ring_element;

/* `column` counts from the tile's first, and may be in its halo. */
FF_DEVICE ff_ring_element ff_ring_column(const ff_ring *r, int column) {
    const ff_index shifted = r->first_column + column + FF_RING_HALO * r->group;
    const ff_ring_element found = {shifted / r->group - FF_RING_HALO,
                                   r->first_channel + shifted % r->group};
    return found;
}

#endif

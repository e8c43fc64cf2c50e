/* Regularisers: the order of a Gauss-Seidel sweep, which has two levels of colours.
 *
 * The grid is cut into bricks, and a block takes one brick at a time. Bricks are coloured by the
 * parity of their positions, and each colour is one launch. No stencil reaches along all three axes
 * at once, so bricks that meet only at a corner share a colour, which leaves 4. Without diagonal
 * taps, so do those that meet at an edge, which leaves 2.
 *
 * Within a brick, voxel (i, j, k) has the colour (2 i + 3 j + k) mod (2 ndim + 1). Two voxels of
 * one colour are then at least 3 steps apart, as in a perfect Lee code, and no stencil couples
 * them. A thread has a run of consecutive voxels along axis 2, one of each colour. */
#ifndef FF_CUDA_REG_BRICK_PLAN_H
#define FF_CUDA_REG_BRICK_PLAN_H

#include "kernels/dispatch/reg_dispatch.h"
#include "lib-cuda/runtime/launch.h"

enum { FF_COLOUR_STEP_0 = 2, FF_COLOUR_STEP_1 = 3, FF_BRICK_PARITIES = 8, FF_BRICK_COLOURS = 4 };

FF_INLINE int ff_voxel_colours(int ndim) {
    return 2 * ndim + 1;
}

/* A staged brick is copied to shared memory with its halo, as one array of cells for each channel
 * and for the weights. This is the distance between those arrays. */
FF_INLINE int ff_brick_capacity(int arrays, int real_bits) {
    return FF_MAX_SHARED_BYTES / (real_bits / 8) / arrays;
}

/* The channels that a staged brick has at once. */
FF_INLINE int ff_brick_channels(int kind, int ndim) {
    return kind == FF_REG_FLOW ? ndim : 1;
}

typedef struct {
    int64_t count;
    int64_t longer; /* how many of the first bricks have extent + 1 voxels */
    int extent;
    bool wraps; /* the first and last bricks are neighbours */
} ff_brick_axis;

typedef struct {
    ff_brick_axis axis[3];
    int colours;    /* of voxels; 1 if they are not coupled */
    int rows, runs; /* a block's threads are planes of this many rows, of this many runs */
    int64_t groups; /* of channels, each with bricks of its own */
    int halo_axes;  /* the most axes that one tap of a stencil moves along */
    bool is_staged;
    int pitch[2];       /* in cells, of a staged brick's planes and rows */
    int planes_at_once; /* that a block copies */
    size_t shared_bytes;

    /* The bricks of one launch, by parity. Bit d of a parity is for axis d. */
    int parities, parity[FF_BRICK_PARITIES];
    int64_t pairs[3]; /* of consecutive bricks, on each axis */
    int64_t total;    /* the product of the pairs, parities and groups */
} ff_brick_plan;

FF_BEGIN_C

/* For FF_REG_RELAX or FF_REG_PRECOND. */
ff_brick_plan ff_brick_plan_make(const ff_reg_job *job, bool is_staged);

/* Selects the bricks of one colour, below FF_BRICK_COLOURS. If it has none, `total` is 0. */
void ff_brick_plan_select(ff_brick_plan *plan, int colour);

FF_END_C

#endif

/* Regularisers: how a job is cut up for the kernels, and what a leaf holds. */
#ifndef FF_CUDA_REG_PLAN_H
#define FF_CUDA_REG_PLAN_H

#include "kernels/dispatch/reg_dispatch.h"
#include "kernels/reg/colouring.h"
#include "lib-cuda/runtime/tiles.h"

enum {
    FF_REG_INLINE_TERMS = 16, /* channels whose terms fit in a kernel's arguments */

    /* A ring's rows interleave a group of channels, and have a halo on each side. */
    FF_RING_GROUP = 4,
    FF_RING_COLUMNS = 64,
    FF_RING_HALO = FF_REG_MAX_RADIUS * FF_RING_GROUP,
    FF_RING_PITCH = FF_RING_COLUMNS + 2 * FF_RING_HALO,
    FF_RING_THREAD_BYTES = 16 /* of results, in one column of one layer */
};

FF_INLINE int ff_ring_rows(int real_bits) {
    return FF_BLOCK_THREADS / FF_RING_COLUMNS * (8 * FF_RING_THREAD_BYTES / real_bits);
}

/* The layers that a stencil reads, and the one that is being loaded. */
FF_INLINE int ff_ring_layers(int ndim, int radius) {
    return ndim == 3 ? 2 * radius + 2 : 2;
}

FF_INLINE int ff_axis_colours(const ff_reg_axis *axis, int period) {
    return ff_colour_count((ff_index)axis->size, period, axis->bound == FF_BOUND_DFT);
}

FF_INLINE ff_colour ff_axis_colour(const ff_reg_axis *axis, int period, int colour) {
    return ff_colour_of((ff_index)axis->size, period, axis->bound == FF_BOUND_DFT, colour);
}

/* The rows of a kernel's grid are batch items, times groups of channels for a ring kernel. */
typedef struct {
    ff_reg_job job;
    void *terms;          /* in the workspace, if there are more than fit inline */
    void *thread_scratch; /* see runtime/thread_scratch.h */
    double *energies;     /* each block's partial sum, by item */

    /* A voxel kernel tiles the positions of one colour on each axis. It may take several colours of
     * axis 2 in turn. The period is 1 except in a relaxation. */
    ff_tiling tiling;
    int period, first_colour, end_colour;
    int64_t first[2];

    /* A ring's tile has `depth` layers: planes in 3-D, and bands of rows in 2-D. */
    int group, depth;
    bool has_fractions; /* some voxels are only partly inside */
    int64_t layers, tiles[3];
} ff_reg_kernel_plan;

typedef struct {
    /* These two compute the stencil's terms, in the variant's floating-point type. */
    ff_status (*store_terms)(const ff_context *ctx, const ff_reg_kernel_plan *plan);
    ff_status (*launch)(const ff_context *ctx, ff_kernel kernel, ff_grid grid,
                        const ff_reg_kernel_plan *plan);
    ff_kernel by_operation[FF_REG_RELAX + 1]; /* voxel kernels */
    ff_kernel ring[FF_REG_MAX_RADIUS];        /* ring kernels, by radius from 1; none in 1-D */
} ff_reg_leaf;

FF_BEGIN_C
FF_REG_VARIANTS(FF_DECLARE_TABLE, ff_reg_leaf, ff_reg_leaves)

/* Adds up `count` partial sums for each item. */
ff_status ff_cuda_add_energies(const ff_context *ctx, const ff_reg_kernel_plan *plan,
                               int64_t count);

ff_status ff_cuda_add_sparse(ff_context *ctx, const ff_sparse_job *job);
FF_END_C

#endif

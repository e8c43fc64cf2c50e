/* Regularisers: how a job is cut up for the kernels, and what a leaf holds. */
#ifndef FF_CUDA_REG_PLAN_H
#define FF_CUDA_REG_PLAN_H

#include "brick_plan.h"
#include "lib-cuda/runtime/tiles.h"

enum {
    FF_REG_INLINE_TERMS = 12, /* channels whose terms fit in a kernel's arguments */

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
FF_INLINE int ff_ring_slots(int ndim, int radius) {
    return ndim == 3 ? 2 * radius + 2 : 2;
}

/* A ring's tile has `depth` layers of `group` channels. A layer is a plane in 3-D, and a band of
 * rows in 2-D. */
typedef struct {
    int group, depth;
    bool has_fractions; /* some voxels are only partly inside */
    int64_t groups, layers, tiles[3], total;
} ff_ring_plan;

/* The rows of a kernel's grid are batch items, and its columns are tiles or bricks. */
typedef struct {
    ff_reg_job job;
    void *terms;          /* in the workspace, if there are more than fit inline */
    void *thread_scratch; /* see runtime/thread_scratch.h */
    double *energies;     /* each block's partial sum, by item */
    ff_tiling tiling;     /* for a voxel kernel */
    ff_ring_plan ring;
    ff_brick_plan bricks;
} ff_reg_kernel_plan;

/* Kernels that serve common jobs faster than the general ones. Each is NULL where it is not built.
 * An index below FF_REG_MAX_RADIUS is the radius less 1. */
typedef struct {
    ff_kernel precond;       /* a voxel kernel, for ff_reg_solves_in_registers */
    ff_kernel ring_weighted; /* for radius 1 without cross terms; wider rings would not fit */
    ff_kernel ring_energy[FF_REG_MAX_RADIUS];
    ff_kernel ring_product[2][FF_REG_MAX_RADIUS]; /* without and with cross terms */
    ff_kernel staged_relax[2][FF_REG_MAX_RADIUS]; /* without and with weights */
} ff_reg_tuned_kernels;

typedef struct {
    /* These two tabulate a kernel's arguments, in the variant's types. */
    ff_status (*store_terms)(const ff_context *ctx, const ff_reg_kernel_plan *plan);
    ff_status (*launch)(const ff_context *ctx, ff_kernel kernel, ff_grid grid,
                        const ff_reg_kernel_plan *plan);
    ff_kernel matvec, diag, density;          /* voxel kernels; the last also sums an energy */
    ff_kernel solve;                          /* FF_REG_PRECOND and FF_REG_RELAX, by bricks */
    ff_kernel ring_system[FF_REG_MAX_RADIUS]; /* none in 1-D */
    ff_reg_tuned_kernels tuned;
} ff_reg_leaf;

/* Whether a voxel's system is a flow's, or else one for each channel. */
static inline bool ff_reg_solves_in_registers(const ff_reg_job *job) {
    return job->kind == FF_REG_FLOW || !ff_reg_is_packed(job);
}

FF_BEGIN_C
FF_REG_VARIANTS(FF_DECLARE_TABLE, ff_reg_leaf, ff_reg_leaves)

/* Adds up `count` partial sums for each item. */
ff_status ff_cuda_add_energies(const ff_context *ctx, const ff_reg_kernel_plan *plan,
                               int64_t count);

ff_status ff_cuda_add_sparse(ff_context *ctx, const ff_sparse_job *job);
FF_END_C

#endif

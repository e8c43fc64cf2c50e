/* pushpull: what the loops over blocks ask of a table of leaves. */
#ifndef FF_CPU_PUSHPULL_LEAF_H
#define FF_CPU_PUSHPULL_LEAF_H

#include "kernels/dispatch/pushpull_dispatch.h"

/* The most points in a block. Its weights and partial sums then stay in the first-level cache. */
#define FF_BLOCK_POINTS 128

#define FF_LOOKAHEAD_LINES 64

/* What a block prefetches for one that comes a few microseconds later, as offsets in bytes. */
typedef struct {
    int64_t field; /* from a window to voxels that later points are the first to touch */
    /* From the block's first point to the later block's cache lines. The spare ones are 0. */
    int64_t coords[FF_LOOKAHEAD_LINES], values[FF_LOOKAHEAD_LINES];
} ff_lookahead;

/* `rows` steps along point axis 1, of `length` points each along axis 2. With each row padded to
 * whole vectors, they number at most FF_BLOCK_POINTS. */
typedef struct {
    int64_t batch, at[3];
    int rows, length;
    const ff_lookahead *ahead;
    const struct ff_accumulators *accumulators; /* of a scatter, or NULL */
} ff_block;

/* How many voxels of an axis a point's window spans. */
static inline int ff_window_taps(const ff_field_axis *axis) {
    return (int)ff_min(axis->order + 1, axis->size);
}

/* The indices [begin, end) along axis 0 of the field. */
typedef struct {
    int64_t begin, end;
} ff_slab;

/* Bounds on a block's first taps along axis 0 of the field, before folding; empty if low > high. */
typedef struct {
    double low, high;
} ff_extent;

typedef struct {
    /* Every operation but the scatters. `d_affine` is a partial sum to add to. */
    void (*gather)(const ff_pushpull_job *job, const ff_block *block, ff_matrix *d_affine);
    /* Writes inside the slab only, and there exactly what it would write for any larger slab. */
    void (*scatter)(const ff_pushpull_job *job, const ff_block *block, ff_slab slab);
} ff_pushpull_leaf;

typedef struct {
    int lanes; /* points in a vector */
    ff_extent (*extent)(const ff_pushpull_job *job, const ff_block *block);
    const ff_pushpull_leaf *leaves;
} ff_pushpull_table;

#endif

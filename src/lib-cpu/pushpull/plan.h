/* pushpull: how a job's points are cut into blocks, the order of the blocks, and what a leaf is
 * given.
 *
 * The innermost loop follows the points' memory along one axis, a segment at a time. A second axis
 * is cut into bands, and each band is traversed along point axis 0. So the part of the field that a
 * band touches stays in cache from one plane to the next, even if the points are rotated relative
 * to the field. The order depends only on the arguments and the instruction set, never on the
 * number of threads. */
#ifndef FF_CPU_PUSHPULL_PLAN_H
#define FF_CPU_PUSHPULL_PLAN_H

#include "kernels/dispatch/pushpull_dispatch.h"

/* The most points in a block. Its weights and partial sums then stay in the first-level cache. */
#define FF_BLOCK_POINTS 128

#define FF_LOOKAHEAD_LINES 64

/* Byte offsets at which a block prefetches data for the block a few microseconds later. */
typedef struct {
    int64_t field; /* from a point's taps to voxels that later points will touch first */
    /* From the block's first point to the later block's cache lines. Unused entries are 0. */
    int64_t coords[FF_LOOKAHEAD_LINES], values[FF_LOOKAHEAD_LINES];
} ff_lookahead;

/* A block: `rows` steps along point axis 1, of `length` points each along axis 2. With each row
 * padded to whole vectors, it has at most FF_BLOCK_POINTS points. */
typedef struct {
    int64_t batch, at[3];
    int rows, length;
    const ff_lookahead *ahead;
    const struct ff_accumulators *accumulators; /* of a scatter, or NULL */
} ff_block;

/* A point's window is the box of voxels that holds its taps. This is its size along one axis. */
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
    /* Writes only inside the slab. What it writes there does not depend on the slab's bounds. */
    void (*scatter)(const ff_pushpull_job *job, const ff_block *block, ff_slab slab);
} ff_pushpull_leaf;

typedef struct {
    int lanes; /* points in a vector */
    ff_extent (*extent)(const ff_pushpull_job *job, const ff_block *block);
    const ff_pushpull_leaf *leaves;
} ff_pushpull_table;

/* The loops over blocks, innermost first. A block's number has one mixed-radix digit for each. */
enum { FF_SEGMENT, FF_IN_BAND, FF_PLANE, FF_BAND, FF_ITEM, FF_DIGITS };

typedef struct {
    ff_pushpull_job job;
    const ff_pushpull_table *table;
    const ff_pushpull_leaf *leaf;
    int threads;
    /* Vectors always run along point axis 2, which is chosen to follow the field's rows. If that is
     * not the points' contiguous axis, the traversal is transposed: segments are cut from axis 1,
     * and bands from axis 2. */
    bool transposed;
    int rows, length; /* of a whole block */
    int64_t radix[FF_DIGITS];
    int64_t blocks; /* in one batch item */
    const ff_lookahead *ahead;
    ff_lookahead lookahead;
    const struct ff_accumulators *accumulators;
} ff_blocks;

typedef struct {
    int64_t digit[FF_DIGITS];
} ff_cursor;

/* The batch items of a scatter have a field each, or else all add to one. */
static inline int64_t ff_count_fields(const ff_pushpull_job *job) {
    return job->field.item_stride ? job->batch : 1;
}

/* Threads divide a scatter along axis 0 of the field. If that axis is short, this swaps it with a
 * longer one. */
void ff_choose_slab_axis(ff_pushpull_job *job);

/* The default plan reads no array data, so it can size the workspace. The full plan refines it with
 * a Jacobian estimate, and has about as many blocks. */
void ff_blocks_default_plan(ff_blocks *blocks, const struct ff_context *ctx,
                            const ff_pushpull_job *job);
void ff_blocks_plan(ff_blocks *blocks, const struct ff_context *ctx, const ff_pushpull_job *job);

/* Blocks are numbered through all batch items. */
ff_cursor ff_blocks_seek(const ff_blocks *blocks, int64_t number);

/* Sets the block at the cursor, and advances. It returns false for the empty blocks that may pad
 * the last band. */
static inline bool ff_blocks_next(const ff_blocks *blocks, ff_cursor *cursor, ff_block *block) {
    int64_t *digit = cursor->digit;
    const int64_t banded = digit[FF_BAND] * blocks->radix[FF_IN_BAND] + digit[FF_IN_BAND];
    const int64_t row = (blocks->transposed ? digit[FF_SEGMENT] : banded) * blocks->rows;
    const int64_t column = (blocks->transposed ? banded : digit[FF_SEGMENT]) * blocks->length;
    *block = (ff_block){digit[FF_ITEM],
                        {digit[FF_PLANE], row, column},
                        (int)ff_min(blocks->rows, blocks->job.points[1] - row),
                        (int)ff_min(blocks->length, blocks->job.points[2] - column),
                        blocks->ahead,
                        blocks->accumulators};
    for (int i = 0; i < FF_DIGITS && ++digit[i] == blocks->radix[i]; i++) digit[i] = 0;
    return block->rows > 0 && block->length > 0;
}

#endif

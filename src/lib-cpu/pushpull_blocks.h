/* pushpull: the blocks of points of a job, and the order in which they are visited.
 *
 * Point axis 1 is cut into bands. A band is walked along axis 0, so the part of the field that it
 * meets stays in cache from one step to the next, even if the points are rotated against the field.
 * The order depends on the job and the instruction set alone, never on the number of threads. */
#ifndef FF_CPU_PUSHPULL_BLOCKS_H
#define FF_CPU_PUSHPULL_BLOCKS_H

#include "pushpull_leaf.h"

/* The digits of a block's number, the fastest first. */
enum { FF_PIECE, FF_ROWS, FF_PLANE, FF_BAND, FF_ITEM, FF_DIGITS };

typedef struct {
    ff_pushpull_job job;
    const ff_pushpull_table *table;
    const ff_pushpull_leaf *leaf;
    int threads;
    int rows, length; /* of a whole block */
    int64_t radix[FF_DIGITS];
    int64_t blocks; /* in one batch item */
} ff_blocks;

typedef struct {
    int64_t digit[FF_DIGITS];
} ff_cursor;

void ff_blocks_plan(ff_blocks *blocks, const struct ff_context *ctx, const ff_pushpull_job *job);

/* Blocks are numbered through all batch items. */
ff_cursor ff_blocks_seek(const ff_blocks *blocks, int64_t number);

/* Returns the block at the cursor, which may have no rows, and steps on. */
static inline ff_block ff_blocks_next(const ff_blocks *blocks, ff_cursor *cursor) {
    int64_t *digit = cursor->digit;
    const int64_t row = (digit[FF_BAND] * blocks->radix[FF_ROWS] + digit[FF_ROWS]) * blocks->rows;
    const int64_t column = digit[FF_PIECE] * blocks->length;
    const ff_block block = {digit[FF_ITEM],
                            {digit[FF_PLANE], row, column},
                            (int)ff_max(0, ff_min(blocks->rows, blocks->job.points[1] - row)),
                            (int)ff_min(blocks->length, blocks->job.points[2] - column)};
    for (int i = 0; i < FF_DIGITS && ++digit[i] == blocks->radix[i]; i++) digit[i] = 0;
    return block;
}

#endif

/* pushpull: the scalar functions for one point. The scalar reference uses them for every point, and
 * the SIMD leaves for fallback points, which have no contiguous window. */
#ifndef FF_CPU_PUSHPULL_POINT_H
#define FF_CPU_PUSHPULL_POINT_H

#include "kernels/pushpull/coords.h"
#include "plan.h"

/* Channels are taken a few at a time, to bound the size of the results. */
#define FF_CHUNK_CHANNELS 4

typedef struct {
    ff_index first;
    int count;
} ff_channels;

FF_INLINE ff_channels ff_channels_from(const ff_pushpull_job *job, int64_t first) {
    return (ff_channels){(ff_index)first,
                         (int)ff_min(job->field.channels - first, FF_CHUNK_CHANNELS)};
}

typedef struct {
    /* Finds the position, and each channel's terms of the operation's derivative. */
    void (*gather)(const ff_pushpull_job *job, const ff_matrix *affine, ff_point point,
                   ff_channels channels, ff_position *pos, ff_real terms[][FF_MAX_TERMS]);
    void (*scatter)(const ff_pushpull_job *job, const ff_matrix *affine, ff_point point,
                    ff_channels channels, ff_slab slab, const struct ff_accumulators *accumulators);
} ff_point_leaf;

/* ff_locate, compiled once. */
#define FF_LOCATE_POINT FF_VARIANT(ff_locate_point, scalar)
void FF_LOCATE_POINT(const ff_pushpull_job *job, const ff_matrix *affine, ff_point point,
                     ff_position *pos);

/* Runs FF_OP_LABELS for one point, in every channel. */
#define FF_LABEL_POINT FF_VARIANT(ff_label_point, scalar)
void FF_LABEL_POINT(const ff_pushpull_job *job, const ff_matrix *affine, ff_point point);

extern const ff_point_leaf FF_VARIANT(ff_point_leaves, scalar)[];

FF_INLINE const ff_point_leaf *ff_point_leaf_of(const ff_pushpull_job *job) {
    return &FF_VARIANT(ff_point_leaves, scalar)[ff_pushpull_slot(job)];
}

FF_INLINE ff_point ff_block_point(const ff_block *block, int row, int column) {
    return (ff_point){(ff_index)block->batch,
                      {(ff_index)block->at[0], (ff_index)(block->at[1] + row),
                       (ff_index)(block->at[2] + column)}};
}

#endif

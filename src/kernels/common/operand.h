/* An array of a job that has three loops over voxels, and channels. */
#ifndef FF_KERNELS_COMMON_OPERAND_H
#define FF_KERNELS_COMMON_OPERAND_H

#include "lanes.h"

/* Strides are in elements, and 0 along whatever has size 1. An absent one is all zeros. */
typedef struct {
    void *data;
    int64_t channels, channel_stride;
    int64_t item_stride, stride[3];
    int64_t term_stride; /* pushpull's: between derivatives, or the columns of an affine */
} ff_operand;

/* Channel 0 of one voxel. */
FF_INLINE ff_real *ff_operand_at(const ff_operand *operand, ff_index item, const ff_index at[3]) {
    return (ff_real *)operand->data +
           (item * (ff_index)operand->item_stride + at[0] * (ff_index)operand->stride[0] +
            at[1] * (ff_index)operand->stride[1] + at[2] * (ff_index)operand->stride[2]);
}

/* An output is read only if the mode needs it. */
FF_INLINE void ff_put(int mode, ff_real *out, ff_real v) {
    *out = mode == FF_MODE_SET ? v : mode == FF_MODE_ADD ? *out + v : *out - v;
}

#endif

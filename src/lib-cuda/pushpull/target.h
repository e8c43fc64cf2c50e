/* pushpull: adding one contribution of a scatter to global memory. */
#ifndef FF_CUDA_PUSHPULL_TARGET_H
#define FF_CUDA_PUSHPULL_TARGET_H

#include "reproducible_sum.h"

/* The offset of one channel of the block's batch item. */
FF_DEVICE ff_index ff_target_channel(const ff_pushpull_args *args, ff_index channel) {
    return (ff_index)blockIdx.y * (ff_index)args->target.item_stride +
           channel * (ff_index)args->target.channel_stride;
}

FF_DEVICE_CALLED void ff_target_add_word(const ff_pushpull_args *args, ff_index offset,
                                         ff_real contribution) {
    ff_word_add(&args->pass, (ff_sum_word *)args->target.data + offset, contribution);
}

FF_DEVICE void ff_target_add(const ff_pushpull_args *args, ff_index offset, ff_real contribution) {
    if (contribution == 0) return;
    if (FF_REAL_BITS == 32 && args->pass.kind == FF_PASS_ACCUMULATOR) {
        atomicAdd((double *)args->target.data + offset, (double)contribution);
    } else if (args->pass.kind == FF_PASS_FIELD) {
        atomicAdd((ff_real *)args->target.data + offset, contribution);
    } else {
        ff_target_add_word(args, offset, contribution);
    }
}

#endif

/* pushpull: scattering directly to global memory, with one atomic for each tap. */
#ifndef FF_CUDA_PUSHPULL_GLOBAL_ADD_H
#define FF_CUDA_PUSHPULL_GLOBAL_ADD_H

#include "iterator.h"
#include "reproducible_sum.h"

/* Adds a contribution to a voxel of one channel of the block's batch item. */
FF_DEVICE void ff_global_add(const ff_pushpull_args *args, ff_index channel, ff_index offset,
                             ff_real contribution) {
    const ff_operand *field = &args->job.field;
    offset += (ff_index)blockIdx.y * (ff_index)field->item_stride +
              channel * (ff_index)field->channel_stride;
    if (contribution == 0) return;
    if (args->pass.kind == FF_PASS_FIELD) {
        atomicAdd((ff_real *)field->data + offset, contribution);
    } else if (FF_REAL_BITS == 32 && args->pass.kind == FF_PASS_ACCUMULATOR) {
        atomicAdd((double *)field->data + offset, (double)contribution);
    } else {
        ff_word_add(&args->pass, (ff_sum_word *)field->data + offset, contribution);
    }
}

/* Atomics are the bottleneck here, so the loops are not unrolled. */
FF_DEVICE void ff_global_add_taps(ff_leaf leaf, int derivative, const ff_pushpull_args *args,
                                  const ff_taps *taps, ff_index channel, const ff_real *terms) {
    const ff_pushpull_job *job = &args->job;
    FF_NO_UNROLL
    for (int i = 0; i < ff_tap_count(leaf, job, 0); i++) {
        FF_NO_UNROLL
        for (int j = 0; j < ff_tap_count(leaf, job, 1); j++) {
            FF_NO_UNROLL
            for (int k = 0; k < ff_tap_count(leaf, job, 2); k++)
                if (!ff_tap_is_outside(leaf, taps, i, j, k))
                    ff_global_add(args, channel, ff_tap_offset(job, taps, i, j, k),
                                  ff_tap_contribution(leaf.ndim, derivative, taps, terms, i, j, k));
        }
    }
}

#endif

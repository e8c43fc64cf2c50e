/* Distance transforms on CUDA: updates the feature transform after the search of a tile of costs.
 * Each sample copies the components of earlier passes from its nearest sample in this pass. */
#ifndef FF_CUDA_DISTANCE_NEAREST_H
#define FF_CUDA_DISTANCE_NEAREST_H

#include "cost_tile.h"

/* Copies one component to `staged`. `at` points to the thread's first index, of `bytes` bytes. */
FF_DEVICE void stage_component(const cost_tile *tile, thread_samples own, const char *at,
                               int64_t stride, int bytes, void *staged) {
    FF_NO_UNROLL
    for (int first = own.first; first < own.end; first += COPY_BATCH * own.step) {
        uint64_t index[COPY_BATCH];
        FF_UNROLL
        for (int k = 0; k < COPY_BATCH; k++, at += stride) {
            FF_HIDE_GLOBAL(at);
            index[k] = first + k * own.step < own.end ? ff_load_bits(at, bytes, 0) : 0;
        }
        FF_UNROLL
        for (int k = 0, i = first; k < COPY_BATCH; k++, i += own.step)
            if (i < own.end)
                ff_store_bits(staged, bytes, slot_of(tile, own.line, (unsigned)i), index[k]);
    }
    __syncthreads();
}

/* Writes the staged index of each nearest sample, or with no `staged`, that sample's position. */
FF_DEVICE void store_component(const cost_tile *tile, thread_samples own, char *at, int64_t stride,
                               int bytes, const void *staged) {
    FF_NO_UNROLL
    for (int i = own.first; i < own.end; i += own.step, at += stride) {
        FF_HIDE_GLOBAL(at);
        const int from = (int)tile->nearest[slot_of(tile, own.line, (unsigned)i)];
        uint64_t index = (uint64_t)(int64_t)from;
        if (staged && from >= 0)
            index = ff_load_bits(staged, bytes, slot_of(tile, own.line, (unsigned)from));
        ff_store_bits(at, bytes, 0, index);
    }
    __syncthreads();
}

/* It overwrites the tile's `cost` and `least`, which together have room for indices of any size. */
FF_DEVICE void store_nearest(const cost_tile *tile, thread_samples own, int64_t line, int bytes) {
    const ff_distance_job *job = &tile->args->job;
    char *at = (char *)job->nearest.data +
               (ff_line_offset(job, &job->nearest, line) + own.first * job->nearest.step) * bytes;
    int64_t stride = own.step * job->nearest.step * bytes;
    FF_HIDE_INDEX(stride);
    store_component(tile, own, at, stride, bytes, NULL);
    FF_NO_UNROLL
    for (int e = 0; e < job->earlier_count; e++) {
        stage_component(tile, own, at + job->earlier[e] * bytes, stride, bytes, tile->cost);
        store_component(tile, own, at + job->earlier[e] * bytes, stride, bytes, tile->cost);
    }
}

#endif

/* A thread's way through its block's part: every FF_BLOCK_THREADS-th voxel. */
#ifndef FF_CUDA_MUTUAL_INFORMATION_CURSOR_H
#define FF_CUDA_MUTUAL_INFORMATION_CURSOR_H

#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

typedef struct {
    ff_index at[3], step[3];
    int left; /* voxels */
} cursor;

FF_DEVICE ff_mi_task block_task(const ff_mi_wave *wave) {
    const unsigned channels = (unsigned)wave->channels;
    return ff_mi_task_of(wave, blockIdx.y / channels, blockIdx.y % channels, blockIdx.x);
}

FF_DEVICE cursor first_voxel(const ff_image_pair *pair, const ff_mi_task *task, bool is_row) {
    const int64_t first = task->begin + threadIdx.x;
    cursor c = {{0, 0, (ff_index)first},
                {0, 0, FF_BLOCK_THREADS},
                (int)((task->end - first + FF_BLOCK_THREADS - 1) >> FF_BLOCK_SHIFT)};
    if (is_row) return c;
    ff_mi_unravel(pair, first, c.at);
    ff_mi_unravel(pair, FF_BLOCK_THREADS, c.step);
    return c;
}

FF_DEVICE void next_voxel(cursor *c, const ff_image_pair *pair, bool is_row) {
    c->left--;
    FF_UNROLL
    for (int d = 2; d >= 0; d--) {
        c->at[d] += c->step[d];
        if (is_row || d == 0 || c->at[d] < (ff_index)pair->size[d]) continue;
        c->at[d] -= (ff_index)pair->size[d];
        c->at[d - 1]++;
    }
}

#define FOR_EACH_VOXEL(c, pair, task, is_row) \
    for (cursor c = first_voxel(pair, task, is_row); (c).left > 0; next_voxel(&(c), pair, is_row))

#endif

/* pushpull: pushing a tile of float32 points through a box in shared memory.
 *
 * The box is the bounding box of the tile's taps, before folding. Shared-memory atomics are far
 * faster on 32-bit integers than on floats, so a voxel is summed in fixed point, in a high and a
 * low word, on a scale set by the tile's largest value. Each voxel then costs one global atomic. A
 * point goes directly to global memory if the box is too large, or if its value is not finite or
 * too small for the scale. */
#ifndef FF_CUDA_PUSHPULL_BOX_H
#define FF_CUDA_PUSHPULL_BOX_H

#include "global_add.h"

enum {
    FF_HIGH_WORD_BITS = 30 - FF_BOX_POINT_BITS,
    FF_LOW_WORD_BITS = 31 - FF_BOX_POINT_BITS,
    FF_BOX_MIN_EXPONENT = -80, /* keeps every scale a normal float */
    FF_BOX_MAX_INDEX = 1 << 29 /* first taps are clamped to this, so that extents fit an int */
};

typedef struct {
    int low[FF_MAX_DIM], extent[FF_MAX_DIM];
    int voxels; /* 0 if there is no box */
} ff_box;

FF_DEVICE float ff_power_of_two(int exponent) {
    return __int_as_float((exponent + 127) << 23);
}

FF_DEVICE void ff_box_find_range(ff_kernel_spec spec, const ff_pushpull_args *args,
                                 ff_scatter_shared *shared, ff_index tile) {
    int low[FF_MAX_DIM] = {FF_BOX_MAX_INDEX, FF_BOX_MAX_INDEX, FF_BOX_MAX_INDEX};
    int high[FF_MAX_DIM] = {-FF_BOX_MAX_INDEX, -FF_BOX_MAX_INDEX, -FF_BOX_MAX_INDEX};
    ff_point_iterator it = ff_iterator_start(spec, args, &shared->affine, tile);
    FF_NO_UNROLL
    while (ff_iterator_has_next(&it)) {
        ff_position pos;
        ff_iterator_next(spec, args, &shared->affine, &it, &pos);
        if (pos.status != FF_POINT_KEPT) continue;
        FF_UNROLL
        for (int d = 0; d < spec.leaf.ndim; d++) {
            const int first =
                (int)ff_max(-FF_BOX_MAX_INDEX, ff_min(pos.first[d], FF_BOX_MAX_INDEX));
            low[d] = min(low[d], first);
            high[d] = max(high[d], first);
        }
    }
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++) {
        atomicMin(&shared->low[d], low[d]);
        atomicMax(&shared->high[d], high[d]);
    }
}

/* Finds the tile's box and sets it to zero. All the block's threads must call this. */
FF_DEVICE ff_box ff_box_open(ff_kernel_spec spec, const ff_pushpull_args *args,
                             ff_scatter_shared *shared, ff_index tile) {
    if (threadIdx.x < FF_MAX_DIM) {
        shared->low[threadIdx.x] = FF_BOX_MAX_INDEX;
        shared->high[threadIdx.x] = -FF_BOX_MAX_INDEX;
    }
    if (threadIdx.x == 0) shared->largest = 0;
    __syncthreads();
    ff_box_find_range(spec, args, shared, tile);
    __syncthreads();
    ff_box box = {{0, 0, 0}, {1, 1, 1}, 1};
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++) {
        box.low[d] = shared->low[d];
        box.extent[d] = shared->high[d] - box.low[d] + ff_tap_count(spec.leaf, &args->job, d);
        box.voxels *= max(0, min(box.extent[d], FF_BOX_VOXELS + 1));
        if (box.voxels > FF_BOX_VOXELS) box.voxels = 0;
    }
    FF_NO_UNROLL
    for (int v = (int)threadIdx.x; v < box.voxels; v += FF_BLOCK_THREADS)
        shared->high_word[v] = shared->low_word[v] = 0;
    return box;
}

/* The tile's finite values in this channel are below 2 to the power of the result. All the block's
 * threads must call this. */
FF_DEVICE int ff_box_exponent(int ndim, const ff_pushpull_args *args, ff_scatter_shared *shared,
                              ff_index tile, ff_index channel) {
    ff_point point = {(ff_index)blockIdx.y, {0}};
    const ff_index end = ff_tile_start(&args->tiling, tile, (int)threadIdx.x, point.at);
    float largest = 0;
    FF_UNROLL
    for (int k = 0; k < FF_BOX_STEPS; k++) {
        ff_real value = 0;
        if (point.at[0] < end) ff_load_values(&args->job, ndim, 0, point, channel, &value);
        if (fabsf((float)value) < INFINITY) largest = fmaxf(largest, fabsf((float)value));
        point.at[0] += ff_tile_step(&args->tiling);
    }
    atomicMax(&shared->largest, __float_as_int(largest));
    __syncthreads();
    return max((shared->largest >> 23) - 126, FF_BOX_MIN_EXPONENT);
}

/* Whether the point's taps are in the box, and the box's scale keeps every bit of its value. */
FF_DEVICE bool ff_box_accepts(ff_leaf leaf, const ff_pushpull_job *job, const ff_box *box,
                              int exponent, const ff_position *pos, float value) {
    const float least = ff_power_of_two(exponent - FF_HIGH_WORD_BITS - FF_LOW_WORD_BITS + 23);
    bool accepts = box->voxels > 0 && fabsf(value) >= least && fabsf(value) < INFINITY;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++)
        accepts &= pos->first[d] >= box->low[d] &&
                   pos->first[d] <= box->low[d] + box->extent[d] - ff_tap_count(leaf, job, d);
    return accepts;
}

/* Adding 1.5 * 2^23 rounds a float to an integer in its low bits, with no conversion. */
FF_DEVICE void ff_box_add_voxel(ff_scatter_shared *shared, int voxel, float contribution) {
    const float rounder = 0x1.8p23F;
    const float high_word = contribution + rounder;
    const float low_word =
        (contribution - (high_word - rounder)) * (1 << FF_LOW_WORD_BITS) + rounder;
    atomicAdd(&shared->high_word[voxel], __float_as_int(high_word) - __float_as_int(rounder));
    atomicAdd(&shared->low_word[voxel], __float_as_int(low_word) - __float_as_int(rounder));
}

FF_DEVICE void ff_box_add(ff_leaf leaf, const ff_pushpull_job *job, ff_scatter_shared *shared,
                          const ff_box *box, int exponent, const ff_position *pos, float value) {
    ff_taps taps;
    ff_find_taps(ff_unbounded(leaf), job, 0, pos, &taps);
    const ff_real scaled = value * ff_power_of_two(FF_HIGH_WORD_BITS - exponent);
    int corner = 0;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++)
        corner = corner * box->extent[d] + (int)(pos->first[d] - box->low[d]);
    for (int i = 0; i < ff_tap_count(leaf, job, 0); i++)
        for (int j = 0; j < ff_tap_count(leaf, job, 1); j++)
            for (int k = 0; k < ff_tap_count(leaf, job, 2); k++)
                ff_box_add_voxel(shared, corner + (i * box->extent[1] + j) * box->extent[2] + k,
                                 (float)(scaled * taps.weight[0][0][i] * taps.weight[1][0][j] *
                                         taps.weight[2][0][k]));
}

/* Folds a voxel's indices in place, and returns its sign. */
FF_DEVICE int ff_fold_voxel(int ndim, const ff_pushpull_job *job, ff_index *index) {
    int sign = 1;
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        const ff_folded tap = ff_fold(job->axis[d].bound, index[d], (ff_index)job->axis[d].size);
        index[d] = tap.index;
        sign *= tap.sign;
    }
    return sign;
}

/* Adds the box to the field, folding it at the boundaries, and resets it to zero. */
FF_DEVICE void ff_box_flush(int ndim, const ff_pushpull_args *args, ff_scatter_shared *shared,
                            const ff_box *box, int exponent, ff_index channel) {
    if (box->voxels == 0) return;
    const ff_pushpull_job *job = &args->job;
    const float unit = ff_power_of_two(exponent - FF_HIGH_WORD_BITS - FF_LOW_WORD_BITS);
    unsigned inverse[FF_MAX_DIM] = {0};
    bool folds = false;
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        if (d > 0) inverse[d] = (1U << FF_INVERSE_BITS) / (unsigned)box->extent[d] + 1;
        folds |= box->low[d] < 0 || box->low[d] + box->extent[d] > job->axis[d].size;
    }
    FF_NO_UNROLL
    for (int v = (int)threadIdx.x; v < box->voxels; v += FF_BLOCK_THREADS) {
        if ((shared->high_word[v] | shared->low_word[v]) == 0) continue;
        const int64_t sum =
            (int64_t)shared->high_word[v] * (1 << FF_LOW_WORD_BITS) + shared->low_word[v];
        shared->high_word[v] = shared->low_word[v] = 0;
        ff_index index[FF_MAX_DIM] = {0}, offset = 0;
        int rest = v, sign = 1;
        FF_UNROLL
        for (int d = ndim - 1; d >= 0; d--) {
            const int quotient = (int)((uint64_t)(unsigned)rest * inverse[d] >> FF_INVERSE_BITS);
            index[d] = box->low[d] + rest - quotient * box->extent[d];
            rest = quotient;
        }
        if (folds) sign = ff_fold_voxel(ndim, job, index);
        FF_UNROLL
        for (int d = 0; d < ndim; d++) offset += index[d] * (ff_index)job->field.stride[d];
        ff_global_add(args, channel, offset, (float)sum * ((float)sign * unit));
    }
}

#endif

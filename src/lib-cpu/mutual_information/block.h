/* A task's voxels, a block at a time, as dense rows that are padded to whole vectors. */
#ifndef FF_CPU_MUTUAL_INFORMATION_BLOCK_H
#define FF_CPU_MUTUAL_INFORMATION_BLOCK_H

#include "lib-cpu/simd/planar.h"
#include "plan.h"

enum { BLOCK = 256, BLOCK_VECTORS = BLOCK / FF_LANES, BLOCK_BYTES = BLOCK * sizeof(ff_real) };

typedef union {
    ff_vec vectors[BLOCK_VECTORS + 1]; /* the spare one is for reads that start within a vector */
    ff_real voxels[BLOCK];
} block_buffer;

typedef struct {
    const ff_image_pair *pair;
    const ff_mi_task *task;
    int64_t first;
    ptrdiff_t length;
    ff_index at[3];
    const ff_real *x[2], *weight; /* the padding has no weight */
    block_buffer buffers[3];
} block;

/* Steps `at` through the rows of a block, and returns the length of the next run in a row. */
FF_INLINE ptrdiff_t advance(const ff_image_pair *pair, ff_index at[3], ptrdiff_t done,
                            ptrdiff_t left) {
    at[2] += done;
    if (at[2] == pair->size[2]) {
        at[2] = 0;
        at[1] = at[1] + 1 < pair->size[1] ? at[1] + 1 : 0;
        at[0] += at[1] == 0;
    }
    return ff_min(left, pair->size[2] - at[2]);
}

static void copy_block(bool store, const block *b, const ff_operand *operand, ff_real *dense) {
    ff_index at[3] = {b->at[0], b->at[1], b->at[2]};
    for (ptrdiff_t i = 0, length = 0; (length = advance(b->pair, at, length, b->length - i));
         i += length) {
        const ff_run run = {
            ff_mi_element(operand, b->task, at), length, operand->stride[2], 1, 0, 0};
        if (store) ff_copy_run(true, run, (ff_planar){dense + i, 0});
        if (!store) ff_copy_run(false, run, (ff_planar){dense + i, 0});
    }
}

/* The block's place in an operand, if that is dense already, and otherwise the buffer. */
FF_INLINE ff_real *dense_row(const block *b, const ff_operand *operand, block_buffer *buffer) {
    const bool is_dense = operand->stride[2] == 1 && b->length % FF_LANES == 0 &&
                          b->at[2] + b->length <= b->pair->size[2];
    return is_dense ? ff_mi_element(operand, b->task, b->at) : buffer->voxels;
}

FF_INLINE ff_real *load_row(const block *b, const ff_operand *operand, block_buffer *buffer) {
    ff_real *row = dense_row(b, operand, buffer);
    if (row != buffer->voxels) {
        for (ptrdiff_t line = 0; line < BLOCK_BYTES; line += 64)
            ff_prefetch(row, 2 * BLOCK_BYTES + line);
        return row;
    }
    buffer->vectors[b->length / FF_LANES] = ff_splat(0);
    copy_block(false, b, operand, row);
    return row;
}

/* For a row from dense_row or load_row. */
FF_INLINE void store_row(const block *b, const ff_operand *operand, ff_real *row,
                         const block_buffer *buffer) {
    if (row == buffer->voxels) copy_block(true, b, operand, row);
}

/* Whether the vector at voxel i has the intensities of the one before it, as in a background. */
FF_INLINE bool repeats(const block *b, ptrdiff_t i) {
    return ff_all((ff_load(b->x[0] + i) == ff_load(b->x[0] + i - FF_LANES)) &
                  (ff_load(b->x[1] + i) == ff_load(b->x[1] + i - FF_LANES)));
}

static void start_blocks(block *b, const ff_mi_wave *wave, const ff_mi_task *task) {
    b->pair = &wave->job.joined;
    b->task = task;
    b->first = task->begin;
    b->length = 0;
    b->weight = b->buffers[2].voxels;
    for (int v = 0; v < BLOCK_VECTORS; v++) b->buffers[2].vectors[v] = ff_splat(1);
}

static bool next_block(block *b) {
    b->first += b->length;
    b->length = ff_min(BLOCK, b->task->end - b->first);
    if (b->length == 0) return false;
    ff_mi_unravel(b->pair, b->first, b->at);
    b->x[0] = load_row(b, &b->pair->a, &b->buffers[0]);
    b->x[1] = load_row(b, &b->pair->b, &b->buffers[1]);
    if (b->pair->weight.data) {
        b->weight = load_row(b, &b->pair->weight, &b->buffers[2]);
    } else {
        b->buffers[2].vectors[b->length / FF_LANES] =
            ff_where(ff_iota() < (ff_real)(b->length % FF_LANES), ff_splat(1));
    }
    return true;
}

#endif

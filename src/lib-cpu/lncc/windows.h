/* Sums over the windows of one axis.
 *
 * Across lines, a block of consecutive windows is summed together, as van Herk does for a maximum.
 * They all hold one line, the pivot, so each is a suffix that ends there plus a prefix that starts
 * after it. That costs about three additions a window. Unlike a running sum it never subtracts, so
 * no rounding error outlives its window.
 *
 * Blocks are aligned to the image, not the tile. A tile that has only part of one still uses its
 * pivot, so a window has the same bits in any tile. */
#ifndef FF_CPU_LNCC_WINDOWS_H
#define FF_CPU_LNCC_WINDOWS_H

#include "tile.h"

FF_INLINE ff_moments load_moments(bool is_counted, const ff_vec *from) {
    return (ff_moments){
        {from[0], from[1]}, {from[2], from[3]}, from[4], is_counted ? from[5] : ff_splat(0)};
}

FF_INLINE void store_moments(bool is_counted, ff_vec *to, ff_moments m) {
    to[0] = m.mean[0], to[1] = m.mean[1], to[2] = m.square[0], to[3] = m.square[1];
    to[4] = m.product;
    if (is_counted) to[5] = m.count;
}

FF_INLINE ff_coefficients load_coefficients(const ff_vec *from) {
    return (ff_coefficients){from[0], from[1], from[2]};
}

FF_INLINE void store_coefficients(ff_vec *to, ptrdiff_t step, ff_coefficients c) {
    to[0] = c.alpha, to[step] = c.beta, to[2 * step] = c.gamma;
}

/* From dense rows, whose fields are `pitch` elements apart. */
FF_INLINE ff_moments load_voxel(bool is_counted, const ff_real *from, ptrdiff_t pitch) {
    return ff_moments_of(ff_load(from), ff_load(from + pitch),
                         is_counted ? ff_load(from + 2 * pitch) : ff_splat(1));
}

/* Along axis 2, tap by tap. */
FF_INLINE void sum_voxels(bool is_counted, const tile *t, const ff_vec *voxels, ff_vec *to) {
    const int radius = t->axis[2].radius, fields = EQUAL_MOMENTS + is_counted;
    const ptrdiff_t pitch = t->pitch * FF_LANES, columns = t->columns;
    const ff_real inverse = 1 / (ff_real)(2 * radius + 1);
    for (ptrdiff_t v = 0; v < columns; v++) {
        const ff_real *centre = (const ff_real *)(voxels + v) + radius;
        const ff_moments pivot = load_voxel(is_counted, centre, pitch);
        ff_moments sum = ff_start_moments(is_counted, pivot);
        for (ptrdiff_t tap = 1; tap <= radius; tap++) {
            sum = ff_add_voxel(is_counted, sum, load_voxel(is_counted, centre - tap, pitch), pivot);
            sum = ff_add_voxel(is_counted, sum, load_voxel(is_counted, centre + tap, pitch), pivot);
        }
        store_moments(is_counted, to + v * fields,
                      ff_finish_moments(is_counted, sum, pivot, inverse));
    }
}

/* Consecutive windows of one block. The pivot is counted from the first one's first line. */
typedef struct {
    int count, pivot;
} block_part;

/* The windows from `at` to the end of their block, or to `end` if that is sooner. */
FF_INLINE block_part part_from(const tile_axis *axis, ptrdiff_t at, ptrdiff_t end) {
    const ptrdiff_t past = at % axis->block, left = past < 0 ? -past : axis->block - past;
    return (block_part){(int)ff_min(left, end - at), (int)left - 1};
}

/* Such a part, in some columns of each line. */
typedef struct {
    const ff_vec *const *lines;
    ptrdiff_t offset, columns;
    block_part part;
    int window;
    ff_vec *to;
    ptrdiff_t stride; /* between the results of two windows */
} window_block;

FF_INLINE void sum_moments(bool is_counted, window_block b) {
    const int fields = EQUAL_MOMENTS + is_counted;
    const ff_real inverse = 1 / (ff_real)b.window;
    for (ptrdiff_t at = b.offset; b.columns-- > 0; at += fields, b.to += fields) {
        ff_vec suffix[MAX_BLOCK][COUNTED_MOMENTS];
        const ff_moments pivot = load_moments(is_counted, b.lines[b.part.pivot] + at);
        ff_moments sum = ff_start_moments(is_counted, pivot);
        for (ptrdiff_t i = b.part.pivot;; i--) {
            store_moments(is_counted, suffix[i], sum);
            if (i == 0) break;
            sum = ff_add_moments(is_counted, sum, load_moments(is_counted, b.lines[i - 1] + at),
                                 pivot);
        }
        sum = ff_no_moments();
        for (ptrdiff_t i = b.part.pivot + 1; i < b.window; i++)
            sum = ff_add_moments(is_counted, sum, load_moments(is_counted, b.lines[i] + at), pivot);
        for (ptrdiff_t i = 0;; i++) {
            const ff_moments all =
                ff_join_moments(is_counted, load_moments(is_counted, suffix[i]), sum);
            store_moments(is_counted, b.to + i * b.stride,
                          ff_finish_moments(is_counted, all, pivot, inverse));
            if (i + 1 == b.part.count) break;
            sum = ff_add_moments(is_counted, sum,
                                 load_moments(is_counted, b.lines[b.window + i] + at), pivot);
        }
    }
}

/* A result's columns and fields have these steps. */
static void sum_coefficients(window_block b, ptrdiff_t column_step, ptrdiff_t field_step) {
    for (ptrdiff_t at = b.offset; b.columns-- > 0; at += COEFFICIENTS, b.to += column_step) {
        ff_vec suffix[MAX_BLOCK][COEFFICIENTS];
        ff_coefficients sum = ff_no_coefficients();
        for (ptrdiff_t i = b.part.pivot; i >= 0; i--) {
            sum = ff_add_coefficients(sum, load_coefficients(b.lines[i] + at));
            store_coefficients(suffix[i], 1, sum);
        }
        sum = ff_no_coefficients();
        for (ptrdiff_t i = b.part.pivot + 1; i < b.window; i++)
            sum = ff_add_coefficients(sum, load_coefficients(b.lines[i] + at));
        for (ptrdiff_t i = 0;; i++) {
            store_coefficients(b.to + i * b.stride, field_step,
                               ff_add_coefficients(load_coefficients(suffix[i]), sum));
            if (i + 1 == b.part.count) break;
            sum = ff_add_coefficients(sum, load_coefficients(b.lines[b.window + i] + at));
        }
    }
}

#endif

/* Regularisers: what the faces of an axis change.
 *
 * A stencil reads the field and the weight through their boundaries, and is the same everywhere but
 * for the factors here, which keep L symmetric. All are constant beyond 2 voxels from a face. */
#ifndef FF_KERNELS_REG_BOUNDARY_H
#define FF_KERNELS_REG_BOUNDARY_H

#include "kernels/common/bound.h"
#include "kernels/dispatch/reg_dispatch.h"

FF_INLINE int ff_reg_channel_bound(const ff_reg_axis *axis, int kind, ff_index channel) {
    return kind == FF_REG_FLOW && axis->component == channel ? axis->own_bound : axis->bound;
}

/* Weights take no sign, and go on where the field is 0. */
FF_INLINE int ff_reg_weight_bound(int bound) {
    if (ff_bound_has_zeros(bound)) return FF_BOUND_REPLICATE;
    return bound == FF_BOUND_DST2 ? FF_BOUND_DCT2 : bound;
}

FF_RARE ff_folded ff_reg_fold_outside(int bound, ff_index k, ff_index n) {
    return ff_fold(bound, k, n);
}

/* ff_fold, in little code. */
FF_INLINE ff_folded ff_reg_fold(int bound, ff_index k, ff_index n) {
    const ff_folded inside = {k, 1};
    return (ff_unsigned)k < (ff_unsigned)n ? inside : ff_reg_fold_outside(bound, k, n);
}

/* The extension of a unit impulse at i, k voxels on. The stencil makes the diagonal from it. */
FF_INLINE ff_real ff_reg_folded_impulse(int bound, ff_index n, ff_index i, int k) {
    const ff_folded folded = ff_fold(bound, i + k, n);
    return folded.index == i ? (ff_real)folded.sign : 0;
}

/* A voxel on a dct1 face is half inside. */
FF_INLINE ff_real ff_reg_inside_fraction(int bound, ff_index n, ff_index i) {
    return bound == FF_BOUND_DCT1 && (i == 0 || i == n - 1) ? 0.5F : 1;
}

FF_INLINE ff_real ff_reg_voxel_fraction(const ff_reg_job *job, int ndim, const ff_index at[3]) {
    ff_real fraction = 1;
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        if (ff_reg_has_axis(ndim, d))
            fraction *=
                ff_reg_inside_fraction(job->axis[d].bound, (ff_index)job->axis[d].size, at[d]);
    return fraction;
}

/* 1 if what lies on this side of i (-1 or 1) has no voxel but i to take its weight from. */
FF_INLINE ff_real ff_reg_zero_ghost(int bound, ff_index n, ff_index i, int side) {
    return (ff_real)(ff_bound_has_zeros(bound) && (i + side < 0 || i + side >= n));
}

/* A flow's cross term is the transpose of a central difference. That takes the other components'
 * divergence on this side of i with this factor, after their own extension and the voxel's share.
 */
FF_INLINE ff_real ff_reg_cross_factor(int bound, int own_bound, ff_index n, ff_index i, int side) {
    const ff_index j = i + side;
    if (bound == FF_BOUND_DCT1)
        return j <= 0 || j >= n - 1 ? 0 : 1 / ff_reg_inside_fraction(bound, n, i);
    return (j < 0 || j >= n) && bound == own_bound && bound != FF_BOUND_DFT ? -1 : 1;
}

/* A colouring of n positions in which two of one colour are at least `period` apart, around the
 * ends too if they wrap. Colours from `period` on have one position each, at the end. */
typedef struct {
    ff_index first, count; /* the positions are `period` apart */
} ff_colour;

FF_INLINE int ff_colour_count(ff_index n, int period, bool wraps) {
    return period + (wraps ? (int)(n % period) : 0);
}

FF_INLINE ff_colour ff_colour_of(ff_index n, int period, bool wraps, int colour) {
    const ff_index regular = n - (wraps ? n % period : 0);
    const ff_colour last = {regular + colour - period, 1};
    const ff_colour repeating = {colour, (regular - colour + period - 1) / period};
    return colour < period ? repeating : last;
}

#endif

/* Regularisers: boundary conditions.
 *
 * The stencil is the same everywhere. Beyond a face of the grid it reads ghost voxels, each of
 * which is a stored voxel times a sign. Near a face it also takes the factors here, which keep L
 * symmetric. They are constant from FF_REG_MAX_RADIUS voxels inside.
 *
 * `leaf_bound` is a constant: a leaf's static bound, or FF_BOUND_ANY to read it from the job. */
#ifndef FF_KERNELS_REG_BOUNDARY_H
#define FF_KERNELS_REG_BOUNDARY_H

#include "kernels/common/bound.h"
#include "kernels/dispatch/reg_dispatch.h"

FF_INLINE int ff_reg_bound(int leaf_bound, const ff_reg_axis *axis) {
    return leaf_bound == FF_BOUND_ANY ? axis->bound : leaf_bound;
}

/* Whether a ghost voxel may have a sign other than 1. */
FF_INLINE bool ff_reg_has_signs(int leaf_bound) {
    return leaf_bound == FF_BOUND_ANY || ff_bound_negates(leaf_bound) ||
           ff_bound_has_zeros(leaf_bound);
}

/* Whether no stencil at position i reads beyond the axis. */
FF_INLINE bool ff_reg_is_interior(const ff_reg_axis *axis, ff_index i) {
    return i >= FF_REG_MAX_RADIUS && i < (ff_index)axis->size - FF_REG_MAX_RADIUS;
}

/* The offsets of a voxel's neighbours along an axis: -2, -1, 1 and 2. */
enum { FF_REG_NEIGHBOURS = 2 * FF_REG_MAX_RADIUS };

FF_INLINE int ff_reg_neighbour_offset(int neighbour) {
    return neighbour - FF_REG_MAX_RADIUS + (neighbour >= FF_REG_MAX_RADIUS);
}

/* ff_fold without a division, for k within FF_REG_MAX_RADIUS of the axis. For any other k, it gives
 * an index that is safe to read. */
FF_INLINE ff_folded ff_reg_fold_near(int bound, ff_index k, ff_index n) {
    if (!ff_bound_repeats(bound)) return ff_fold_phase(bound, k, n);
    const ff_index period = ff_bound_period(bound, n);
    const ff_index phase = k < 0 ? k + period : k < period ? k : k - period;
    return ff_fold_phase(bound, (ff_unsigned)phase < (ff_unsigned)period ? phase : 0, n);
}

/* Out of line, because the code for all boundaries is long. */
FF_RARE ff_folded ff_reg_fold_any(int bound, ff_index k, ff_index n) {
    return ff_reg_fold_near(bound, k, n);
}

/* Folds k by the static bound if the leaf has one, and otherwise by `bound`. */
FF_INLINE ff_folded ff_reg_fold(int leaf_bound, int bound, ff_index k, ff_index n) {
    const ff_folded inside = {k, 1};
    if ((ff_unsigned)k < (ff_unsigned)n) return inside;
    return leaf_bound == FF_BOUND_ANY ? ff_reg_fold_any(bound, k, n)
                                      : ff_reg_fold_near(leaf_bound, k, n);
}

/* The stored voxel that position k stands for, in every channel and in the weights. Weights take no
 * sign, so they repeat their last value where the field is 0. */
FF_INLINE ff_folded ff_reg_source(int leaf_bound, const ff_reg_axis *axis, ff_index k) {
    return ff_reg_fold(leaf_bound, axis->own_bound, k, (ff_index)axis->size);
}

/* On a sliding axis, only the component along it takes the sign of a source. */
FF_INLINE bool ff_reg_slides(int leaf_bound, const ff_reg_axis *axis) {
    return leaf_bound == FF_BOUND_ANY && axis->own_bound != axis->bound;
}

/* The fraction of voxel i that is inside the domain, which is a half on a dct1 face. */
FF_INLINE ff_real ff_reg_inside_fraction(int bound, ff_index n, ff_index i) {
    return bound == FF_BOUND_DCT1 && (i == 0 || i == n - 1) ? 0.5F : 1;
}

/* Its product over the axes. */
FF_INLINE ff_real ff_reg_voxel_fraction(int leaf_bound, int ndim, const ff_reg_job *job,
                                        const ff_index at[3]) {
    ff_real fraction = 1;
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        if (ff_reg_has_axis(ndim, d))
            fraction *= ff_reg_inside_fraction(ff_reg_bound(leaf_bound, &job->axis[d]),
                                               (ff_index)job->axis[d].size, at[d]);
    return fraction;
}

/* 1 if the neighbour on this side of i (-1 or 1) is a ghost voxel that is always 0, and otherwise
 * 0. Differences with such a ghost take all their weight from voxel i. */
FF_INLINE ff_real ff_reg_zero_ghost(int bound, ff_index n, ff_index i, int side) {
    return (ff_real)(ff_bound_has_zeros(bound) && (i + side < 0 || i + side >= n));
}

/* A flow's cross term is the transpose of a central difference. It multiplies the divergence of the
 * other components, on this side of i, by this factor. Their own signs and the voxel's inside
 * fraction are not included. */
FF_INLINE ff_real ff_reg_cross_factor(int leaf_bound, const ff_reg_axis *axis, ff_index i,
                                      int side) {
    const int bound = ff_reg_bound(leaf_bound, axis);
    const ff_index n = (ff_index)axis->size, j = i + side;
    const bool slides = ff_reg_slides(leaf_bound, axis);
    if (bound == FF_BOUND_DCT1)
        return j <= 0 || j >= n - 1 ? 0 : 1 / ff_reg_inside_fraction(bound, n, i);
    return (j < 0 || j >= n) && !slides && bound != FF_BOUND_DFT ? -1 : 1;
}

#endif

/* Multilinear interpolation of a displacement field within one cell, with the Jacobian there. */
#ifndef FF_KERNELS_DEFORM_INTERPOLATE_H
#define FF_KERNELS_DEFORM_INTERPOLATE_H

#include "jacobian.h"

/* The 2 x 2 x 2 voxels around a point, for each component. Axis 0 is the highest bit. */
typedef struct {
    ff_lanes corner[3][8];
} ff_cell;

/* An end of weight 0 contributes nothing, even if it is not finite. */
FF_INLINE ff_lanes ff_masked_lerp(ff_lanes low, ff_lanes high, ff_lanes fraction) {
    const ff_lanes zero = ff_lanes_of(0), rest = 1 - fraction;
    return ff_lanes_madd(fraction, ff_lanes_if_greater(fraction, zero, high),
                         rest * ff_lanes_if_greater(rest, zero, low));
}

/* Multilinear interpolation of one component: returns its value within a cell, and sets its
 * gradient there. `masks` selects ff_masked_lerp. */
FF_INLINE ff_lanes ff_interpolate_corners(int ndim, bool masks, const ff_lanes corners[8],
                                          const ff_lanes fraction[3], ff_lanes gradient[3]) {
    ff_lanes x[8];
    FF_UNROLL_FULLY
    for (int corner = 0; corner < 8; corner++) x[corner] = corners[corner & ((1 << ndim) - 1)];
    /* Each axis in turn replaces a pair of corners by a value and a derivative. */
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        const int bit = 4 >> d;
        FF_UNROLL_FULLY
        for (int corner = 0; corner < 8; corner++) {
            if (corner & bit) continue;
            const ff_lanes low = x[corner], high = x[corner | bit];
            x[corner | bit] = high - low;
            x[corner] = masks ? ff_masked_lerp(low, high, fraction[d])
                              : ff_lanes_madd(fraction[d], high - low, low);
        }
    }
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) gradient[d] = x[4 >> d];
    return x[0];
}

/* Sets the displacement within a cell, and returns the Jacobian of the map there. */
FF_INLINE ff_jacobian ff_interpolate_cell(int ndim, bool masks, const ff_cell *cell,
                                          const ff_lanes fraction[3], ff_lanes value[3]) {
    ff_jacobian jacobian = ff_jacobian_identity();
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) {
        ff_lanes gradient[3];
        value[c] = ff_interpolate_corners(ndim, masks, cell->corner[c], fraction, gradient);
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++) jacobian.at[c][d] += gradient[d];
    }
    return jacobian;
}

/* `yes` where x is finite, and `no` elsewhere. */
FF_INLINE ff_lanes ff_if_finite(ff_lanes x, ff_lanes yes, ff_lanes no) {
    return ff_lanes_choose(ff_lanes_of(1), x * 0, yes, no);
}

/* The sum is finite only if every component is. */
FF_INLINE ff_lanes ff_component_sum(int ndim, const ff_lanes v[3]) {
    return ndim == 1 ? v[2] : ndim == 2 ? v[1] + v[2] : v[0] + v[1] + v[2];
}

/* Is 0 where some corner has weight 0. */
FF_INLINE ff_lanes ff_weight_product(int ndim, const ff_lanes fraction[3]) {
    ff_lanes product = ff_lanes_of(1);
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) product *= fraction[d] * (1 - fraction[d]);
    return product;
}

/* Recomputes the results of ff_interpolate_cell that are not finite, without the corners of weight
 * 0. The derivative towards such a corner is taken as 0. */
FF_INLINE void ff_interpolate_cell_masked(int ndim, const ff_cell *cell, const ff_lanes fraction[3],
                                          ff_lanes value[3], ff_jacobian *jacobian) {
    ff_lanes masked[3];
    const ff_jacobian found = ff_interpolate_cell(ndim, true, cell, fraction, masked);
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) {
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++)
            jacobian->at[c][d] = ff_if_finite(
                value[c], jacobian->at[c][d],
                ff_if_finite(found.at[c][d], found.at[c][d], ff_lanes_of((ff_real)(c == d))));
        value[c] = ff_if_finite(value[c], value[c], masked[c]);
    }
}

/* g . u at each corner. */
FF_INLINE void ff_corner_dots(int ndim, const ff_cell *cell, const ff_lanes g[3],
                              ff_lanes dots[8]) {
    const int count = 1 << ndim;
    FF_UNROLL_FULLY
    for (int k = 0; k < count; k++) {
        dots[k] = g[2] * cell->corner[2][k];
        FF_UNROLL
        for (int c = 3 - ndim; c < 2; c++)
            dots[k] = ff_lanes_madd(g[c], cell->corner[c][k], dots[k]);
    }
}

/* The gradient of g . u within the cell. Returns a sum that is finite only if that is right, and
 * otherwise ff_cell_backward_masked must follow. */
FF_INLINE ff_lanes ff_cell_backward(int ndim, const ff_lanes dots[8], const ff_lanes fraction[3],
                                    ff_lanes gradient[3]) {
    (void)ff_interpolate_corners(ndim, false, dots, fraction, gradient);
    return ff_component_sum(ndim, gradient) + fraction[2];
}

/* Recomputes it where that sum is not finite, without the components whose g is 0 or the corners
 * of weight 0. The derivative towards such a corner is taken as 0. */
FF_INLINE void ff_cell_backward_masked(int ndim, const ff_cell *cell, const ff_lanes fraction[3],
                                       const ff_lanes g[3], ff_lanes sum, ff_lanes gradient[3]) {
    const ff_lanes zero = ff_lanes_of(0), nan_if_lost = 0 * ff_component_sum(ndim, fraction);
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) gradient[d] = ff_if_finite(sum, gradient[d], zero);
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) {
        ff_lanes own[3];
        (void)ff_interpolate_corners(ndim, true, cell->corner[c], fraction, own);
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++) {
            const ff_lanes between_knots = fraction[d] * (1 - fraction[d]);
            const ff_lanes derivative =
                ff_if_finite(own[d], own[d], ff_if_nonzero(between_knots, own[d])) + nan_if_lost;
            gradient[d] += ff_if_finite(sum, zero, g[c] * ff_if_nonzero(g[c], derivative));
        }
    }
}

#endif

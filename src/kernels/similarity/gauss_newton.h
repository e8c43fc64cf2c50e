/* From a measure's derivative and curvature by b's intensity at a voxel, to the gradient and
 * Gauss-Newton Hessian by that voxel's displacement.
 *
 * Both are by `scale` times b, so that they can stay within range in any units. The curvature is
 * minus the second derivative, or a stand-in for it, and is never negative. Channel 0 sets the
 * outputs and the others add to them, so a voxel's channels must come in order. */
#ifndef FF_KERNELS_SIMILARITY_GAUSS_NEWTON_H
#define FF_KERNELS_SIMILARITY_GAUSS_NEWTON_H

#include "extremes.h"
#include "kernels/dispatch/similarity_dispatch.h"

typedef struct {
    ff_lanes gradient[3], hessian[6]; /* as the outputs' channels */
} ff_gauss_newton_terms;

/* The mean of the one-sided differences that are finite, or 0. Beyond a face, pass NaN. */
FF_INLINE ff_lanes ff_finite_slope(ff_lanes before, ff_lanes centre, ff_lanes after) {
    const ff_lanes back = centre - before, forward = after - centre, zero = ff_lanes_of(0);
    return ff_if_finite(back, ff_if_finite(forward, (back + forward) / 2, back),
                        ff_if_finite(forward, forward, zero));
}

/* Slopes are in the caller's order, and 0 beyond ndim. */
FF_INLINE ff_gauss_newton_terms ff_gauss_newton_of(int ndim, const ff_lanes slope[3],
                                                   ff_lanes derivative, ff_lanes curvature) {
    const ff_lanes x = curvature * slope[0], y = curvature * slope[1], z = curvature * slope[2];
    const ff_gauss_newton_terms terms = {
        {derivative * slope[0], derivative * slope[1], derivative * slope[2]},
        {x * slope[0], y * slope[1], ndim == 2 ? x * slope[1] : z * slope[2], x * slope[1],
         x * slope[2], y * slope[2]}};
    return terms;
}

#ifndef FF_SIMD /* SIMD code has lib-cpu/similarity/gauss_newton_row.h */

FF_INLINE ff_real ff_pair_slope(const ff_image_pair *pair, const ff_real *b, const ff_index at[3],
                                int d) {
    const ff_index stride = (ff_index)pair->b.stride[d];
    return ff_finite_slope(at[d] > 0 ? b[-stride] : (ff_real)NAN, *b,
                           at[d] + 1 < (ff_index)pair->size[d] ? b[stride] : (ff_real)NAN);
}

FF_INLINE void ff_put_terms(const ff_image_pair *pair, ff_index item, const ff_index at[3],
                            int ndim, int mode, ff_gauss_newton_terms terms) {
    ff_real *gradient = ff_operand_at(&pair->gradient, item, at);
    ff_real *hessian = ff_operand_at(&pair->hessian, item, at);
    FF_UNROLL_FULLY
    for (int c = 0; c < 6; c++) {
        if (c < ndim)
            ff_put(mode, gradient + c * (ff_index)pair->gradient.channel_stride,
                   terms.gradient[c % 3]);
        if (c < ndim * (ndim + 1) / 2)
            ff_put(mode, hessian + c * (ff_index)pair->hessian.channel_stride, terms.hessian[c]);
    }
}

FF_INLINE void ff_gauss_newton_voxel(const ff_image_pair *pair, ff_index item, ff_index channel,
                                     const ff_index at[3], ff_real scale, ff_real derivative,
                                     ff_real curvature) {
    const int ndim = pair->ndim, mode = channel == 0 ? FF_MODE_SET : FF_MODE_ADD;
    const ff_real *b =
        ff_operand_at(&pair->b, item, at) + channel * (ff_index)pair->b.channel_stride;
    ff_real slope[3] = {0, 0, 0};
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const ff_real along = scale * ff_pair_slope(pair, b, at, d);
        FF_UNROLL
        for (int c = 0; c < 3; c++) slope[c] = pair->spatial[d] == c ? along : slope[c];
    }
    if (ndim == 3 && mode == FF_MODE_SET) { /* the usual case, without its branches */
        ff_put_terms(pair, item, at, 3, FF_MODE_SET,
                     ff_gauss_newton_of(3, slope, derivative, curvature));
    } else {
        ff_put_terms(pair, item, at, ndim, mode,
                     ff_gauss_newton_of(ndim, slope, derivative, curvature));
    }
}

#endif
#endif

/* B-spline weights, of one point or of a vector of them. */
#ifndef FF_KERNELS_COMMON_SPLINE_H
#define FF_KERNELS_COMMON_SPLINE_H

#include "lanes.h"

/* Cox-de Boor: the weights of `degree` from those of the degree below, in place. */
FF_INLINE void ff_spline_raise(int degree, ff_lanes u, ff_lanes *w) {
    const ff_real scale = (ff_real)1 / (ff_real)degree;
    w[degree] = u * w[degree - 1] * scale;
    for (int j = degree - 1; j > 0; j--)
        w[j] = ((u + (ff_real)(degree - j)) * w[j - 1] + ((ff_real)(j + 1) - u) * w[j]) * scale;
    w[0] = ((ff_real)1 - u) * w[0] * scale;
}

FF_INLINE void ff_spline_basis(int degree, ff_lanes u, ff_lanes *w) {
    const ff_real half = 0.5F, sixth = (ff_real)(1.0 / 6), two_thirds = (ff_real)(2.0 / 3);
    const ff_lanes zero = {0}, one = zero + (ff_real)1, v = one - u;
    if (degree == 0) {
        w[0] = one;
    } else if (degree == 1) {
        w[0] = v;
        w[1] = u;
    } else if (degree == 2) {
        w[0] = half * v * v;
        w[1] = half + u * v;
        w[2] = half * u * u;
    } else {
        w[0] = (v * v) * (sixth * v);
        w[1] = two_thirds - (u * u) * (one - half * u);
        w[2] = two_thirds - (v * v) * (one - half * v);
        w[3] = (u * u) * (sixth * u);
        for (int q = 4; q <= degree; q++) ff_spline_raise(q, u, w);
    }
}

/* The order + 1 weights, or their derivatives, of a point that is u in [0, 1] past a knot. */
FF_INLINE void ff_spline_weights(int order, int derivative, ff_lanes u, ff_lanes *w) {
    if (derivative > order) {
        const ff_lanes zero = {0};
        for (int j = 0; j <= order; j++) w[j] = zero;
        return;
    }
    ff_spline_basis(order - derivative, u, w);
    for (int q = order - derivative + 1; q <= order; q++) {
        w[q] = w[q - 1];
        for (int j = q - 1; j > 0; j--) w[j] = w[j - 1] - w[j];
        w[0] = -w[0];
    }
}

#endif

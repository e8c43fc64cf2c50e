/* The value of one box, and its derivatives.
 *
 * Its derivative by a voxel y of one image, where the other has x, is proportional to
 * alpha x - beta y - gamma. So a voxel's gradient needs only the sums of those three coefficients
 * over the boxes that hold it. beta is also the Gauss-Newton curvature. */
#ifndef FF_KERNELS_LNCC_BOX_H
#define FF_KERNELS_LNCC_BOX_H

#include "statistics.h"

typedef struct {
    ff_lanes alpha, beta, gamma;
} ff_coefficients;

/* All of it is times the box's weight. */
typedef struct {
    ff_lanes value, by_floor[2];
    ff_coefficients of[2]; /* each side */
} ff_lncc_box;

/* `weight` is normalised. Where it is 0, the moments need only be finite. */
FF_INLINE ff_lncc_box ff_lncc_box_of(bool is_counted, const ff_lncc_constants *c, ff_moments m,
                                     ff_lanes weight) {
    const ff_lanes one = ff_lanes_of(1);
    const ff_lanes per_voxel =
        is_counted ? 1 / ff_lanes_max(m.count, one) : ff_lanes_of(c->inverse_box);
    const ff_lanes unit = is_counted ? per_voxel : one, covariance = unit * m.product;
    const ff_lanes variance[2] = {unit * m.square[0] + c->floor[0],
                                  unit * m.square[1] + c->floor[1]};
    const ff_lanes ratio = covariance / ff_lanes_madd(variance[0], variance[1], one * c->eps);
    const ff_lanes weighted = weight * ratio, alpha = weighted * per_voxel;
    ff_lncc_box box;
    box.value = weighted * covariance;
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        box.by_floor[side] = weighted * (ratio * variance[1 - side]);
        const ff_lanes beta = box.by_floor[side] * per_voxel;
        const ff_coefficients own = {alpha, beta,
                                     ff_lanes_madd(alpha, m.mean[1 - side], -beta * m.mean[side])};
        box.of[side] = own;
    }
    return box;
}

FF_INLINE ff_coefficients ff_no_coefficients(void) {
    const ff_coefficients none = {ff_lanes_of(0), ff_lanes_of(0), ff_lanes_of(0)};
    return none;
}

FF_INLINE ff_coefficients ff_add_coefficients(ff_coefficients x, ff_coefficients y) {
    const ff_coefficients sum = {x.alpha + y.alpha, x.beta + y.beta, x.gamma + y.gamma};
    return sum;
}

/* A box that is mirrored with a change of sign has the opposite means, and so the opposite gamma.
 */
FF_INLINE ff_coefficients ff_repeat_coefficients(ff_coefficients x, ff_real times, int sign) {
    const ff_coefficients all = {times * x.alpha, times * x.beta, (ff_real)sign * times * x.gamma};
    return all;
}

/* By a normalised voxel, from the sums over the boxes that hold it. */
FF_INLINE ff_lanes ff_lncc_derivative(ff_coefficients sum, ff_lanes voxel, ff_lanes other,
                                      ff_lanes gain) {
    return gain * ff_lanes_madd(-sum.beta, voxel, ff_lanes_madd(sum.alpha, other, -sum.gamma));
}

#endif

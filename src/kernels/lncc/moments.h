/* The means and central second moments of two images over a set of voxels.
 *
 * Raw moments would cancel: in float32, E[x^2] - E[x]^2 has no correct digit on a CT scan. So each
 * pass of a box combines central moments, and a flat box has a variance of exactly 0. */
#ifndef FF_KERNELS_LNCC_MOMENTS_H
#define FF_KERNELS_LNCC_MOMENTS_H

#include "kernels/common/lanes.h"

/* There are two forms. Sets of equal size have variances and a covariance, and no count. Counted
 * sets, which are slower, have sums over their voxels instead. */
typedef struct {
    ff_lanes mean[2], square[2], product, count;
} ff_moments;

FF_INLINE ff_moments ff_moments_of(ff_lanes a, ff_lanes b, ff_lanes count) {
    const ff_lanes zero = ff_lanes_of(0);
    const ff_moments voxel = {{a, b}, {zero, zero}, zero, count};
    return voxel;
}

FF_INLINE ff_moments ff_no_moments(void) {
    return ff_moments_of(ff_lanes_of(0), ff_lanes_of(0), ff_lanes_of(0));
}

/* Chan's update for counted sets. An empty one must have means of 0. */
FF_INLINE ff_moments ff_merge_counted(ff_moments x, ff_moments y) {
    const ff_lanes count = x.count + y.count;
    const ff_lanes fraction = ff_lanes_if_greater(y.count, ff_lanes_of(0), y.count / count);
    const ff_lanes a = y.mean[0] - x.mean[0], b = y.mean[1] - x.mean[1], pairs = x.count * fraction;
    const ff_moments both = {
        {ff_lanes_madd(fraction, a, x.mean[0]), ff_lanes_madd(fraction, b, x.mean[1])},
        {ff_lanes_madd(pairs * a, a, x.square[0] + y.square[0]),
         ff_lanes_madd(pairs * b, b, x.square[1] + y.square[1])},
        ff_lanes_madd(pairs * a, b, x.product + y.product),
        count};
    return both;
}

/* A window's sets are added to a `sum` that starts with no moments, and is then finished. Equal
 * sets are summed about the means of a pivot. That must be one of them, which bounds the
 * cancellation by the window's length. */
FF_INLINE ff_moments ff_add_moments(bool is_counted, ff_moments sum, ff_moments x,
                                    ff_moments pivot) {
    if (is_counted) return ff_merge_counted(sum, x);
    const ff_lanes a = x.mean[0] - pivot.mean[0], b = x.mean[1] - pivot.mean[1];
    const ff_moments more = {{sum.mean[0] + a, sum.mean[1] + b},
                             {sum.square[0] + ff_lanes_madd(a, a, x.square[0]),
                              sum.square[1] + ff_lanes_madd(b, b, x.square[1])},
                             sum.product + ff_lanes_madd(a, b, x.product),
                             sum.count};
    return more;
}

/* The same for a single voxel, whose second moments are 0. */
FF_INLINE ff_moments ff_add_voxel(bool is_counted, ff_moments sum, ff_moments x, ff_moments pivot) {
    if (is_counted) return ff_merge_counted(sum, x);
    const ff_lanes a = x.mean[0] - pivot.mean[0], b = x.mean[1] - pivot.mean[1];
    const ff_moments more = {
        {sum.mean[0] + a, sum.mean[1] + b},
        {ff_lanes_madd(a, a, sum.square[0]), ff_lanes_madd(b, b, sum.square[1])},
        ff_lanes_madd(a, b, sum.product),
        sum.count};
    return more;
}

/* The sum of only the pivot. */
FF_INLINE ff_moments ff_start_moments(bool is_counted, ff_moments pivot) {
    if (!is_counted) pivot.mean[0] = pivot.mean[1] = ff_lanes_of(0);
    return pivot;
}

/* Two sums about one pivot. */
FF_INLINE ff_moments ff_join_moments(bool is_counted, ff_moments x, ff_moments y) {
    if (is_counted) return ff_merge_counted(x, y);
    const ff_moments both = {{x.mean[0] + y.mean[0], x.mean[1] + y.mean[1]},
                             {x.square[0] + y.square[0], x.square[1] + y.square[1]},
                             x.product + y.product,
                             x.count};
    return both;
}

/* `inverse` is 1 over the number of sets. */
FF_INLINE ff_moments ff_finish_moments(bool is_counted, ff_moments sum, ff_moments pivot,
                                       ff_real inverse) {
    if (is_counted) return sum;
    const ff_lanes a = inverse * sum.mean[0], b = inverse * sum.mean[1];
    const ff_moments all = {{pivot.mean[0] + a, pivot.mean[1] + b},
                            {ff_lanes_madd(-a, a, inverse * sum.square[0]),
                             ff_lanes_madd(-b, b, inverse * sum.square[1])},
                            ff_lanes_madd(-a, b, inverse * sum.product),
                            sum.count};
    return all;
}

#endif

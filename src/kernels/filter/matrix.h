/* filter: the matrix of one axis, and its transpose. */
#ifndef FF_KERNELS_FILTER_MATRIX_H
#define FF_KERNELS_FILTER_MATRIX_H

#include "kernels/common/bound.h"
#include "kernels/dispatch/filter_dispatch.h"

/* The weight of tap t. On a device, `taps` must point at a copy there. */
FF_INLINE double ff_filter_weight(const ff_filter_axis *axis, int64_t t) {
    if (axis->taps) return axis->taps[t];
    if (t < axis->run[0].count) return axis->run[0].weight;
    return t < axis->run[0].count + axis->run[1].count ? axis->run[1].weight : axis->run[2].weight;
}

FF_INLINE bool ff_filter_is_identity(const ff_filter_axis *axis) {
    return !axis->taps && axis->count == 1 && axis->run[0].weight == 1;
}

/* The offset of the last tap. */
FF_INLINE int64_t ff_filter_last(const ff_filter_axis *axis) {
    return axis->first + axis->count - 1;
}

/* The positions from `begin` up to `end` of the extended axis, each `sign` times one sample. */
typedef struct {
    int64_t begin, end;
    int sign;
} ff_filter_images;

enum { FF_FILTER_SIDES = 3 };

/* Where the taps can find sample j of an axis that `transposes`: before the axis (side 0), at j
 * (side 1), and after it (side 2). Row j of the transpose is the sum, over those positions k, of
 *
 *   sign * the sum over t of weight(t) * (sample k - first - t, or 0 if that is not stored) */
FF_INLINE ff_filter_images ff_filter_images_of(const ff_filter_axis *axis, int64_t j, int side) {
    const ff_index n = (ff_index)axis->n;
    ff_filter_images images = {j, j + 1, 1};
    if (side == 1) return images;
    images.begin = side == 0 ? axis->first : n;
    images.end = side == 0 ? 0 : n + ff_filter_last(axis);
    if (axis->bound == FF_BOUND_REPLICATE) {
        if (j != (side == 0 ? 0 : n - 1)) images.end = images.begin;
        return images;
    }
    const int64_t k =
        ff_bound_mirror(axis->bound, n) - j - (side == 0 ? ff_bound_period(axis->bound, n) : 0);
    images.begin = ff_max(images.begin, k);
    images.end = ff_min(images.end, k + 1);
    images.sign = ff_bound_negates(axis->bound) ? -1 : 1;
    return images;
}

#endif

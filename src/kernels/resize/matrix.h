/* resize: the matrix of one axis, by rows and by columns. A tap is an index k of the extended
 * field, before ff_fold. One whose weight or sign is 0 must not be read.
 *
 * `order` and `bound` are the axis's own, passed separately so that they can be constants. */
#ifndef FF_KERNELS_RESIZE_MATRIX_H
#define FF_KERNELS_RESIZE_MATRIX_H

#include "kernels/common/bound.h"
#include "kernels/common/spline.h"
#include "kernels/dispatch/resize_dispatch.h"

/* The taps of one sample, which lies at cell + part / unit. With an anchor, part and unit are whole
 * numbers, so ties are exact. `first` and `last` never decrease with j. */
typedef struct {
    ff_index first, last, cell;
    double part, unit;
} ff_resize_window;

/* The width of one piece of the stretched spline, in the same units. */
FF_INLINE double ff_resize_stretch(const ff_resize_axis *axis) {
    return axis->den ? (double)axis->step : axis->scale;
}

FF_INLINE ff_resize_window ff_resize_locate(const ff_resize_axis *axis, ff_index j) {
    ff_resize_window w = {0, 0, 0, 0, 1};
    if (axis->den) {
        /* x > -1, so this divides no negative number. */
        const int64_t above = axis->step * j + axis->start + axis->den;
        w.cell = (ff_index)(above / axis->den - 1);
        w.part = (double)(above % axis->den);
        w.unit = (double)axis->den;
    } else {
        const double x = ff_product(axis->scale, (double)j) + axis->shift, cell = floor(x);
        w.cell = (ff_index)cell;
        w.part = x - cell;
    }
    return w;
}

FF_INLINE ff_resize_window ff_resize_window_of(const ff_resize_axis *axis, int order, int bound,
                                               ff_index j) {
    ff_resize_window w = ff_resize_locate(axis, j);
    if (!axis->antialias) {
        w.first = w.cell - order / 2 + (order % 2 == 0 && 2 * w.part >= w.unit);
        w.last = w.first + order;
        return w;
    }
    const double radius = ff_product(ff_resize_stretch(axis), 0.5 * (order + 1));
    w.first = w.cell + (ff_index)floor((w.part - radius) / w.unit) + 1;
    w.last = w.cell + (ff_index)floor((w.part + radius) / w.unit);
    if (bound == FF_BOUND_REPLICATE) {
        w.first = ff_fold(bound, w.first, (ff_index)axis->n).index;
        w.last = ff_fold(bound, w.last, (ff_index)axis->n).index;
    }
    return w;
}

/* The order + 1 weights on an axis that is not antialiased. */
FF_INLINE void ff_resize_weights(int order, const ff_resize_window *w, ff_real *weight) {
    const double fraction = w->part / w->unit;
    const double u = order % 2 ? fraction : fraction + (2 * w->part >= w->unit ? -0.5 : 0.5);
    ff_spline_basis(order, (ff_real)u, weight);
}

/* The weight of a tap in the window, before it is divided by ff_resize_total. */
FF_INLINE ff_real ff_resize_weight(const ff_resize_axis *axis, int order, const ff_resize_window *w,
                                   ff_index k) {
    if (w->first == w->last || order == 0) return 1;
    ff_real weight[FF_MAX_TAPS], chosen = 0;
    int tap = (int)(k - w->first);
    if (axis->antialias) {
        /* The spline is even, and its rising half keeps small weights accurate. */
        const double distance = fabs(w->part + (double)(w->cell - k) * w->unit);
        const double s = fmax(0.5 * (order + 1) - distance / ff_resize_stretch(axis), 0.0);
        tap = order - (int)s;
        ff_spline_basis(order, (ff_real)(s - floor(s)), weight);
    } else {
        ff_resize_weights(order, w, weight);
    }
    for (int t = 0; t <= order; t++) chosen = t == tap ? weight[t] : chosen;
    return chosen;
}

/* The sum of the weights. With antialiasing this visits every tap, so callers cache it. */
FF_INLINE double ff_resize_total(const ff_resize_axis *axis, int order, const ff_resize_window *w) {
    if (!axis->antialias) return 1;
    double total = 0;
    for (ff_index k = w->first; k <= w->last; k++) total += ff_resize_weight(axis, order, w, k);
    return total;
}

/* Column i is found through the images of i, the taps that fold onto it:
 *
 *   span = ff_resize_span(axis, order, bound);
 *   for (number = 0; number < span.images; number++) {
 *       image = ff_tap_image_of(axis, bound, &span, i, number);
 *       if (image.sign == 0) continue;
 *       for (j = ff_resize_first_reaching(axis, order, bound, image.first); j < m; j++) {
 *           w = ff_resize_window_of(axis, order, bound, j);
 *           if (w.first > image.last) break;
 *           for each k in both w and image: image.sign * ff_resize_weight(k) / ff_resize_total
 */
typedef struct {
    ff_index first, last; /* of the taps of all samples */
    ff_index origin;      /* the multiple of the period at or below `first` */
    ff_index images;
} ff_tap_span;

/* One tap, or with replicate all of those beyond an end. A sign of 0 means none. */
typedef struct {
    ff_index first, last;
    int sign;
} ff_tap_image;

FF_INLINE ff_tap_span ff_resize_span(const ff_resize_axis *axis, int order, int bound) {
    const ff_index n = (ff_index)axis->n, m = (ff_index)axis->m;
    ff_tap_span span = {ff_resize_window_of(axis, order, bound, 0).first,
                        ff_resize_window_of(axis, order, bound, m - 1).last, 0, 1};
    if (!ff_bound_repeats(bound)) return span;
    span.origin = span.first - ff_bound_phase(bound, span.first, n);
    span.images = 2 * ((span.last - span.origin) / ff_bound_period(bound, n) + 1);
    return span;
}

/* Each period has a direct image, and then may have a mirrored one. */
FF_INLINE ff_tap_image ff_tap_image_of(const ff_resize_axis *axis, int bound,
                                       const ff_tap_span *span, ff_index i, ff_index number) {
    const ff_index n = (ff_index)axis->n, period = ff_bound_period(bound, n);
    ff_tap_image image = {i, i, 1};
    if (bound == FF_BOUND_REPLICATE && i == 0 && span->first < 0) image.first = span->first;
    if (bound == FF_BOUND_REPLICATE && i == n - 1 && span->last > i) image.last = span->last;
    if (ff_bound_repeats(bound)) {
        const ff_index phase = number % 2 ? ff_bound_mirror(bound, n) - i : i;
        if (number % 2) image.sign = ff_bound_negates(bound) ? -1 : 1;
        if (number % 2 && (phase < n || phase >= period)) image.sign = 0;
        image.first = image.last = span->origin + number / 2 * period + phase;
    }
    if (image.last < span->first || image.first > span->last) image.sign = 0;
    return image;
}

/* The first sample whose last tap is k or above, or m. A linear search from an estimate. */
FF_INLINE ff_index ff_resize_first_reaching(const ff_resize_axis *axis, int order, int bound,
                                            ff_index k) {
    const double radius = (axis->antialias ? axis->scale : 1) * 0.5 * (order + 1);
    const double ahead = (double)k - radius - axis->shift, m = (double)axis->m;
    ff_index j = (ff_index)(ahead <= 0                ? 0
                            : ahead < axis->scale * m ? ceil(ahead / axis->scale)
                                                      : m);
    if (j > axis->m) j = (ff_index)axis->m;
    while (j > 0 && ff_resize_window_of(axis, order, bound, j - 1).last >= k) j--;
    while (j < axis->m && ff_resize_window_of(axis, order, bound, j).last < k) j++;
    return j;
}

#endif

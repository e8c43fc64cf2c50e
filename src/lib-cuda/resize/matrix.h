/* resize: the sparse matrix of one axis. Each row is a window of consecutive input positions.
 *
 * For a resize, a position is a tap: an index before the boundary is applied. For a restrict it is
 * a sample index, plus or minus the number of samples, so that a window can wrap around. A weight
 * of +0 means that its position is not read. */
#ifndef FF_CUDA_RESIZE_MATRIX_H
#define FF_CUDA_RESIZE_MATRIX_H

#include "kernels/resize/matrix.h"
#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

/* It is empty if last < first. */
typedef struct {
    ff_index first, last;
} row_window;

FF_DEVICE bool is_read(ff_real weight) {
    return FF_REAL_BITS == 32 ? __float_as_int((float)weight) != 0
                              : __double_as_longlong((double)weight) != 0;
}

FF_DEVICE int order_of(ff_leaf leaf, const ff_resize_axis *map) {
    return ff_leaf_order(leaf, map->order);
}

FF_DEVICE int bound_of(ff_leaf leaf, const ff_resize_axis *map) {
    return ff_leaf_bound(leaf, map->bound);
}

FF_DEVICE ff_resize_window window_of_sample(ff_leaf leaf, const ff_resize_axis *map, ff_index j) {
    return ff_resize_window_of(map, order_of(leaf, map), bound_of(leaf, map), j);
}

#define WEIGHT_AT_ORDER(map, p) \
    if ((map)->order == FF_ORDER_##p) return ff_resize_weight(map, FF_ORDER_##p, &w, k);

/* ff_resize_weight for a run-time order. It has a branch for each static order. */
FF_DEVICE_CALLED ff_real weight_at_any_order(const ff_resize_axis *map, ff_resize_window w,
                                             ff_index k) {
    FF_STATIC_ORDERS(WEIGHT_AT_ORDER, map)
    return ff_resize_weight(map, map->order, &w, k);
}

FF_DEVICE ff_real weight_of_tap(ff_leaf leaf, const ff_resize_axis *map, ff_resize_window w,
                                ff_index k) {
    return leaf.order == FF_ORDER_ANY ? weight_at_any_order(map, w, k)
                                      : ff_resize_weight(map, leaf.order, &w, k);
}

/* A partial ff_resize_total: the taps first + skipped, first + skipped + step, and so on. */
FF_DEVICE double total_of_taps(ff_leaf leaf, const ff_resize_axis *map, const ff_resize_window *w,
                               int skipped, int step) {
    double total = 0;
    FF_NO_UNROLL
    for (ff_index k = w->first + skipped; k <= w->last; k += step)
        total += weight_of_tap(leaf, map, *w, k);
    return total;
}

/* The samples that have a tap in the image. */
FF_DEVICE row_window samples_of(ff_leaf leaf, const ff_resize_axis *map,
                                const ff_tap_image *image) {
    row_window w = {0, 0};
    FF_NO_UNROLL
    for (int end = 0; end < (map->antialias ? 1 : 2); end++) {
        const ff_index k = end ? image->last + order_of(leaf, map) + 1 : image->first;
        w.last = ff_resize_first_reaching(map, order_of(leaf, map), bound_of(leaf, map), k) - 1;
        if (!end) w.first = w.last + 1;
    }
    FF_NO_UNROLL
    while (map->antialias && w.last + 1 < map->m &&
           window_of_sample(leaf, map, w.last + 1).first <= image->last)
        w.last++;
    return w;
}

/* Row i of a restrict: the smallest window that holds the samples of all the images of i. */
FF_DEVICE row_window column_window(ff_leaf leaf, const ff_resize_axis *map, ff_index i) {
    const ff_tap_span span = ff_resize_span(map, order_of(leaf, map), bound_of(leaf, map));
    const ff_index m = (ff_index)map->m, middle = span.first + (span.last - span.first) / 2;
    const ff_index middle_period =
        bound_of(leaf, map) == FF_BOUND_DFT ? (middle - span.origin) / (ff_index)map->n : 0;
    row_window all = {0, -1};
    FF_NO_UNROLL
    for (ff_index number = 0; number < span.images; number++) {
        const ff_tap_image image = ff_tap_image_of(map, bound_of(leaf, map), &span, i, number);
        if (image.sign == 0) continue;
        const row_window w = samples_of(leaf, map, &image);
        if (w.last < w.first) continue;
        const bool wraps = bound_of(leaf, map) == FF_BOUND_DFT && number / 2 != middle_period;
        const ff_index wrap = !wraps ? 0 : number / 2 < middle_period ? m : -m;
        const bool is_first = all.last < all.first;
        if (is_first || w.first + wrap < all.first) all.first = w.first + wrap;
        if (is_first || w.last + wrap > all.last) all.last = w.last + wrap;
    }
    const row_window whole = {0, m - 1};
    return all.last - all.first < m ? all : whole;
}

FF_DEVICE row_window window_of_row(ff_leaf leaf, const ff_resize_matrix *axis, ff_index row) {
    const ff_resize_axis *map = &axis->map;
    if (axis->transposes) return column_window(leaf, map, row);
    const ff_resize_window w = window_of_sample(leaf, map, row);
    const row_window taps = {w.first, w.last};
    return taps;
}

/* The element of the input at a position. */
FF_DEVICE ff_folded source_of(ff_leaf leaf, const ff_resize_matrix *axis, ff_index position) {
    const ff_resize_axis *map = &axis->map;
    return ff_fold(axis->transposes ? FF_BOUND_DFT : bound_of(leaf, map), position,
                   (ff_index)(axis->transposes ? map->m : map->n));
}

/* Like ff_resize_span, for the taps of one sample. */
FF_DEVICE ff_tap_span span_of_sample(ff_leaf leaf, const ff_resize_axis *map,
                                     const ff_resize_window *w) {
    ff_tap_span span = {w->first, w->last, 0, 1};
    if (!ff_bound_repeats(bound_of(leaf, map))) return span;
    const ff_index n = (ff_index)map->n;
    span.origin = span.first - ff_bound_phase(bound_of(leaf, map), span.first, n);
    span.images = 2 * ((span.last - span.origin) / ff_bound_period(bound_of(leaf, map), n) + 1);
    return span;
}

/* The weight of a position in the row's window, whose source is given. */
FF_DEVICE ff_real weight_of(ff_leaf leaf, const ff_resize_matrix *axis, ff_index row,
                            ff_index position, ff_folded source) {
    const ff_resize_axis *map = &axis->map;
    const ff_index j = axis->transposes ? source.index : row;
    const ff_resize_window w = window_of_sample(leaf, map, j);
    ff_tap_span span = {0, 0, 0, 1};
    if (axis->transposes) span = span_of_sample(leaf, map, &w);
    double sum = 0;
    bool has_terms = false;
    FF_NO_UNROLL
    for (ff_index number = 0; number < span.images; number++) {
        ff_tap_image image = {position, position, source.sign};
        if (axis->transposes) image = ff_tap_image_of(map, bound_of(leaf, map), &span, row, number);
        if (image.sign == 0) continue;
        const ff_index last = image.last < w.last ? image.last : w.last;
        FF_NO_UNROLL
        for (ff_index k = image.first > w.first ? image.first : w.first; k <= last; k++) {
            const ff_real weight = weight_of_tap(leaf, map, w, k);
            has_terms |= weight != 0;
            sum += image.sign < 0 ? -weight : weight;
        }
    }
    if (!has_terms) return 0;
    if (sum == 0) return (ff_real)-0.0; /* terms that cancel still propagate a NaN */
    if (!map->antialias) return (ff_real)sum;
    return (ff_real)(sum / (axis->totals ? (double)((const ff_real *)axis->totals)[j]
                                         : total_of_taps(leaf, map, &w, 0, 1)));
}

#endif

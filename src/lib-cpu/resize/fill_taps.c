/* resize: the stages that fill a tap table, one for each real type, order and boundary. */
#include "kernels/resize/matrix.h"
#include "taps.h"

FF_INLINE double rounded(int bits, double x) {
    return bits == 32 ? (float)x : x;
}

FF_INLINE double weight_at(int bits, const ff_tap_list *list, int32_t t) {
    return bits == 32 ? ((const float *)list->weight)[t] : ((const double *)list->weight)[t];
}

FF_INLINE void set_tap(int bits, const ff_tap_list *list, int32_t t, int64_t index, double weight) {
    list->index[t] = (int32_t)index;
    if (bits == 32) ((float *)list->weight)[t] = (float)weight;
    if (bits == 64) ((double *)list->weight)[t] = weight;
}

/* Moves the largest weight to the end, and sets it so that the rounded sum of the weights is
 * exactly 1. A field of ones then stays exactly ones. */
FF_INLINE void force_sum_to_1(int bits, const ff_tap_list *list, int32_t begin, int32_t end) {
    int32_t largest = end - 1;
    for (int32_t t = begin; t < end - 1; t++)
        if (weight_at(bits, list, t) > weight_at(bits, list, largest)) largest = t;
    const int32_t index = list->index[largest];
    set_tap(bits, list, largest, list->index[end - 1], weight_at(bits, list, end - 1));
    double sum = 0;
    for (int32_t t = begin; t < end - 1; t++) sum = rounded(bits, sum + weight_at(bits, list, t));
    set_tap(bits, list, end - 1, index, 1 - sum);
}

/* Appends the taps of sample j, from tap `begin` on, and returns where they end. */
FF_INLINE int32_t add_sample(ff_leaf leaf, int bits, const ff_tap_list *list, int32_t begin,
                             const ff_resize_axis *axis, int64_t j) {
    const int order = ff_leaf_order(leaf, axis->order), bound = ff_leaf_bound(leaf, axis->bound);
    const ff_resize_window w = ff_resize_window_of(axis, order, bound, j);
    double weights[FF_MAX_TAPS], total = 0;
    if (!axis->antialias) ff_resize_weights(order, &w, weights);
    bool sums_to_1 = true;
    int32_t end = begin;
    for (int64_t k = w.first; k <= w.last; k++) {
        const double weight =
            axis->antialias ? ff_resize_weight(axis, order, &w, k) : weights[k - w.first];
        if (weight < 0x1p-100) continue; /* float32 might round it to 0 */
        const ff_folded tap = ff_fold(bound, k, axis->n);
        total += weight;
        sums_to_1 &= tap.sign > 0;
        if (tap.sign != 0) set_tap(bits, list, end++, tap.index, tap.sign * weight);
    }
    for (int32_t t = begin; axis->antialias && t < end; t++)
        set_tap(bits, list, t, list->index[t], weight_at(bits, list, t) / total);
    if (sums_to_1 && end > begin && end - begin <= FF_MAX_TAPS)
        force_sum_to_1(bits, list, begin, end);
    return end;
}

/* The number of entries for `count` taps. */
static int32_t padded(bool pads, int32_t count) {
    return !pads ? count : count == 0 ? 2 : count + count % 2;
}

/* A pass reads FF_NO_TAP as -0, which changes no sum. These weights make an empty sum +0. */
FF_INLINE void pad(int bits, const ff_tap_list *list, int32_t begin, int32_t end, int32_t limit) {
    for (int32_t t = end; t < limit; t++) set_tap(bits, list, t, FF_NO_TAP, t == begin ? -0.0 : 0);
}

FF_INLINE void list_samples(ff_leaf leaf, int bits, const ff_tap_list *list,
                            const ff_resize_axis *axis, bool pads) {
    list->start[0] = 0;
    for (int64_t j = 0; j < axis->m; j++) {
        const int32_t begin = list->start[j], end = add_sample(leaf, bits, list, begin, axis, j);
        list->start[j + 1] = begin + padded(pads, end - begin);
        pad(bits, list, begin, end, list->start[j + 1]);
    }
}

/* A counting sort. While it scatters, start[i + 1] is the place of the next tap of result i. */
FF_INLINE void transpose(int bits, const ff_tap_table *table) {
    const ff_tap_list *from = &table->forward, *to = &table->list;
    memset(to->start, 0, (table->out_size + 1) * sizeof *to->start);
    for (int32_t t = 0; t < from->start[table->in_size]; t++) to->start[from->index[t] + 1]++;
    int32_t begin = 0;
    for (int64_t i = 0; i < table->out_size; i++) {
        const int32_t count = to->start[i + 1];
        to->start[i + 1] = begin;
        begin += padded(table->tile, count);
    }
    for (int64_t j = 0; j < table->in_size; j++)
        for (int32_t t = from->start[j]; t < from->start[j + 1]; t++)
            set_tap(bits, to, to->start[from->index[t] + 1]++, j, weight_at(bits, from, t));
    for (int64_t i = 0; i < table->out_size; i++) {
        const int32_t end = to->start[i + 1];
        to->start[i + 1] = to->start[i] + padded(table->tile, end - to->start[i]);
        pad(bits, to, to->start[i], end, to->start[i + 1]);
    }
}

/* The shortest window over these taps that does not cross the input `cut`. */
static ff_tap_window window_over(const int32_t *begin, const int32_t *end, int64_t size,
                                 int64_t cut) {
    int64_t low = 2 * size, high = -1;
    for (const int32_t *index = begin; index < end; index++) {
        if (*index == FF_NO_TAP) continue;
        const int64_t unwrapped = *index < cut ? *index + size : *index;
        low = ff_min(low, unwrapped);
        high = ff_max(high, unwrapped);
    }
    return (ff_tap_window){low % size, ff_max(high - low + 1, 1)};
}

/* Finds the window of each tile, and makes the indices relative to it. */
static void find_windows(const ff_tap_table *table) {
    const int64_t size = table->in_size;
    for (int64_t j = 0; j < table->out_size; j += table->tile) {
        int32_t *begin = table->list.index + table->list.start[j];
        int32_t *end =
            table->list.index + table->list.start[ff_min(j + table->tile, table->out_size)];
        ff_tap_window window = window_over(begin, end, size, 0);
        if (table->axis.bound == FF_BOUND_DFT) {
            const ff_tap_window wrapped = window_over(begin, end, size, size / 2);
            if (wrapped.count < window.count) window = wrapped;
        }
        for (int32_t *index = begin; index < end; index++)
            if (*index != FF_NO_TAP)
                *index += (int32_t)((*index < window.first ? size : 0) - window.first);
        table->window[j / table->tile] = window;
    }
}

/* The steps that depend on neither the order nor the boundary. */
static void finish_table(ff_tap_table *table, const ff_resize_job *job) {
    if (job->transposes && job->real_bits == 32) transpose(32, table);
    if (job->transposes && job->real_bits == 64) transpose(64, table);
    if (!table->tile) return;
    find_windows(table);
    int64_t most = 0;
    for (int64_t j = 0; j < table->out_size; j++)
        most = ff_max(most, table->list.start[j + 1] - table->list.start[j]);
    table->max_taps = most;
}

FF_INLINE void fill_indices(int bound, const ff_tap_table *table) {
    const ff_resize_axis *axis = &table->axis;
    for (int64_t j = 0; j < axis->m; j++) {
        const int64_t k = ff_resize_window_of(axis, 0, bound, j).first;
        const ff_folded tap = ff_fold(bound, k, axis->n);
        table->list.index[j] = tap.sign ? (int32_t)tap.index : FF_NO_TAP;
    }
}

FF_INLINE void fill_table(ff_leaf leaf, int bits, ff_tap_table *table, const ff_resize_job *job) {
    if (ff_leaf_order(leaf, 0) == 0 && job->copies) {
        if (table->source >= 0) fill_indices(ff_leaf_bound(leaf, table->axis.bound), table);
    } else if (!table->is_identity) {
        list_samples(leaf, bits, job->transposes ? &table->forward : &table->list, &table->axis,
                     table->tile && !job->transposes);
        finish_table(table, job);
    }
}

#define FILL_STAGE(bits, order, bound)                                                      \
    void FF_TAPS_FILL(bits, order, bound)(ff_tap_table * table, const ff_resize_job *job) { \
        fill_table(FF_LEAF(0, order, bound), bits, table, job);                             \
    }
FF_EACH_TAPS_FILL(FILL_STAGE)

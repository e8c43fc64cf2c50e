#include "taps.h"

#include "kernels/resize/matrix.h"

/* The most taps that one sample has. */
static int64_t width_of(const ff_resize_axis *axis) {
    if (!axis->antialias) return axis->order + 1;
    const int64_t width = (int64_t)(axis->scale * (axis->order + 1)) + 2;
    return axis->bound == FF_BOUND_REPLICATE ? ff_min(width, axis->n) : width;
}

void ff_taps_describe(ff_tap_table *table, const ff_resize_job *job, int source) {
    const ff_resize_axis *axis = &job->axis[source];
    *table = (ff_tap_table){.axis = *axis,
                            .source = source,
                            .is_identity = axis->den && axis->n == axis->m && axis->order < 2,
                            .in_size = ff_resize_in_size(job, source),
                            .out_size = ff_resize_out_size(job, source)};
    table->capacity = axis->m * (table->is_identity ? 1 : width_of(axis));
}

void ff_taps_describe_loop(ff_tap_table *table, const ff_resize_loop *loop) {
    *table = (ff_tap_table){.axis = {.in_stride = loop->in_stride, .out_stride = loop->out_stride},
                            .source = -1,
                            .is_identity = true,
                            .in_size = loop->size,
                            .out_size = loop->size,
                            .capacity = loop->size};
}

typedef struct {
    char *memory;
    size_t used;
} arena;

static void *take(arena *a, int64_t count, size_t size) {
    void *taken = a->memory ? a->memory + a->used : NULL;
    a->used += (count * size + 7) / 8 * 8;
    return taken;
}

static void place_list(ff_tap_list *list, arena *a, int64_t results, int64_t taps, int real_bits) {
    list->start = take(a, results + 1, sizeof *list->start);
    list->index = take(a, taps, sizeof *list->index);
    list->weight = take(a, taps, real_bits / 8);
}

size_t ff_taps_place(ff_tap_table *table, const ff_resize_job *job, char *memory) {
    arena a = {memory, 0};
    if (job->copies && table->source >= 0)
        table->list.index = take(&a, table->out_size, sizeof *table->list.index);
    if (job->copies || table->is_identity) return a.used;
    const int64_t padding = table->tile ? 2 * table->out_size : 0;
    place_list(&table->list, &a, table->out_size, table->capacity + padding, job->real_bits);
    if (job->transposes)
        place_list(&table->forward, &a, table->in_size, table->capacity, job->real_bits);
    if (table->tile)
        table->window = take(&a, ff_ceil_div(table->out_size, table->tile), sizeof *table->window);
    return a.used;
}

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

/* Moves the largest of a few weights to the end, and has it complete their rounded sum to exactly
 * 1, so that ones stay ones. */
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
FF_INLINE int32_t add_sample(int bits, const ff_tap_list *list, int32_t begin,
                             const ff_resize_axis *axis, int64_t j) {
    const ff_resize_window w = ff_resize_window_of(axis, axis->order, axis->bound, j);
    double plain[FF_MAX_TAPS], total = 0;
    if (!axis->antialias) ff_resize_weights(axis->order, &w, plain);
    bool sums_to_1 = true;
    int32_t end = begin;
    for (int64_t k = w.first; k <= w.last; k++) {
        const double weight =
            axis->antialias ? ff_resize_weight(axis, axis->order, &w, k) : plain[k - w.first];
        if (weight < 0x1p-100) continue; /* float32 might round it to 0 */
        const ff_folded tap = ff_fold(axis->bound, k, axis->n);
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

/* How many taps a result takes up. */
static int32_t padded(bool pads, int32_t count) {
    return !pads ? count : count == 0 ? 2 : count + count % 2;
}

/* A leaf reads FF_NO_TAP as -0, which changes no sum. These weights make an empty one +0. */
FF_INLINE void pad(int bits, const ff_tap_list *list, int32_t begin, int32_t end, int32_t limit) {
    for (int32_t t = end; t < limit; t++) set_tap(bits, list, t, FF_NO_TAP, t == begin ? -0.0 : 0);
}

FF_INLINE void list_samples(int bits, const ff_tap_list *list, const ff_resize_axis *axis,
                            bool pads) {
    list->start[0] = 0;
    for (int64_t j = 0; j < axis->m; j++) {
        const int32_t begin = list->start[j], end = add_sample(bits, list, begin, axis, j);
        list->start[j + 1] = begin + padded(pads, end - begin);
        pad(bits, list, begin, end, list->start[j + 1]);
    }
}

/* While the taps go in, start[i + 1] is where the next one of result i belongs. */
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

/* The shortest window over these taps that does not run across the input `cut`. */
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

FF_INLINE void fill_weighted(int bits, const ff_tap_table *table, bool transposes) {
    list_samples(bits, transposes ? &table->forward : &table->list, &table->axis,
                 table->tile && !transposes);
    if (transposes) transpose(bits, table);
}

static void fill_indices(const ff_tap_table *table) {
    const ff_resize_axis *axis = &table->axis;
    for (int64_t j = 0; j < axis->m; j++) {
        const int64_t k = ff_resize_window_of(axis, 0, axis->bound, j).first;
        const ff_folded tap = ff_fold(axis->bound, k, axis->n);
        table->list.index[j] = tap.sign ? (int32_t)tap.index : FF_NO_TAP;
    }
}

void ff_taps_fill(ff_tap_table *table, const ff_resize_job *job) {
    if (job->copies && table->source >= 0) fill_indices(table);
    if (job->copies || table->is_identity) return;
    if (job->real_bits == 32) fill_weighted(32, table, job->transposes);
    if (job->real_bits == 64) fill_weighted(64, table, job->transposes);
    if (!table->tile) return;
    find_windows(table);
    int64_t most = 0;
    for (int64_t j = 0; j < table->out_size; j++)
        most = ff_max(most, table->list.start[j + 1] - table->list.start[j]);
    table->max_taps = most;
}

int64_t ff_taps_widest_window(const ff_tap_table *table, const ff_resize_job *job) {
    const ff_resize_axis *axis = &table->axis;
    if (table->is_identity) return table->tile;
    if (!axis->den && job->transposes) return table->in_size;
    if (!axis->den) {
        /* One that wraps past the middle of the axis takes all of it. */
        const int64_t span = (int64_t)(axis->scale * (double)table->tile) + width_of(axis) + 2;
        return ff_min(axis->bound == FF_BOUND_DFT ? 2 * span : span, table->in_size);
    }
    int64_t widest = 0;
    for (int64_t tile = 0; tile * table->tile < table->out_size; tile++)
        widest = ff_max(widest, table->window[tile].count);
    return widest;
}

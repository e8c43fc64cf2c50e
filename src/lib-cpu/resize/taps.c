/* resize: the sizes and the memory of the tap tables. */
#include "taps.h"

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

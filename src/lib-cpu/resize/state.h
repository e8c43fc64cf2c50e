/* resize: one thread's state in the SIMD passes, and how it is set up for a job and for a tile. */
#ifndef FF_CPU_RESIZE_STATE_H
#define FF_CPU_RESIZE_STATE_H

#include "lib-cpu/simd/convert.h"
#include "plan.h"

typedef struct {
    ff_index count;
    const int32_t *index;
    const ff_real *weight;
    ff_index origin; /* added to each index */
} tap_range;

FF_INLINE tap_range identity_tap(int64_t j) {
    static const int32_t zero = 0;
    static const ff_real one = 1;
    return (tap_range){1, &zero, &one, (ff_index)j};
}

FF_INLINE tap_range taps_of(const ff_tap_table *table, int64_t j) {
    if (table->is_identity) return identity_tap(j);
    const ff_tap_list *list = &table->list;
    const int32_t first = list->start[j];
    return (tap_range){list->start[j + 1] - first, list->index + first,
                       (const ff_real *)list->weight + first, 0};
}

static bool is_copy(const tap_range *taps) {
    return taps->count == 1 && taps->weight[0] == 1;
}

typedef struct {
    const ff_resize_job *job;
    const ff_cpu_resize_plan *plan;
    ff_real *scratch;
    ff_plane_tile tile;
    ff_row_layout in_layout, out_layout;
    ptrdiff_t in_bytes, out_row_bytes;
    bool writes_in_place;            /* the output needs no conversion */
    ptrdiff_t rows_ahead, sum_ahead; /* for the sums of rows */
    const char *in;                  /* the batch item */
    char *out;                       /* the tile's first column, in row 0 */
    tap_range planes;
    ff_tap_window window;
    ptrdiff_t in_length, out_length; /* of a row, before and after its columns are resampled */
    struct {
        ff_index key; /* the row or the band, or -1 */
        const ff_real *row;
    } cache[FF_MAX_CACHED];
} pass;

static ff_real *buffer(const pass *p, int which, ptrdiff_t row) {
    return p->scratch + p->plan->buffer[which].offset + row * p->plan->buffer[which].pitch;
}

/* The prefetch distance: at least two rows, and about 768 elements. */
static ptrdiff_t bytes_ahead(ptrdiff_t row_stride, ptrdiff_t length) {
    return row_stride * ff_max(2, 768 / length);
}

static void choose_prefetches(pass *p) {
    const ff_cpu_resize_plan *plan = p->plan;
    p->in_layout.ahead = bytes_ahead(plan->rows.axis.in_stride * p->in_bytes, p->in_length);
    p->out_layout.ahead = bytes_ahead(p->out_row_bytes, p->out_length);
    const bool sums_input = ff_is_dense_real(&p->in_layout) && is_copy(&p->planes);
    p->rows_ahead = sums_input && plan->method != FF_COLUMNS_FIRST ? p->in_layout.ahead : 0;
    p->sum_ahead = p->writes_in_place && plan->method != FF_ROWS_FIRST ? p->out_layout.ahead : 0;
}

static void start_tile(pass *p) {
    const ff_plane_tile *tile = &p->tile;
    const ff_cpu_resize_plan *plan = p->plan;
    const ff_tap_table *columns = &plan->columns;
    p->in_layout.channels = p->out_layout.channels = (ff_index)tile->channels;
    p->in = (const char *)p->job->in + tile->in_offset * p->in_bytes;
    p->out = (char *)p->job->out + (tile->out_offset + tile->plane * plan->planes.axis.out_stride +
                                    tile->column * columns->axis.out_stride) *
                                       ff_type_bytes(p->out_layout.type);
    p->planes = taps_of(&plan->planes, tile->plane);
    p->window = columns->is_identity ? (ff_tap_window){tile->column, tile->columns}
                                     : columns->window[tile->column / columns->tile];
    p->in_length = p->window.count * tile->channels;
    p->out_length = tile->columns * tile->channels;
    for (int slot = 0; slot < plan->cache_size; slot++) p->cache[slot].key = -1;
    choose_prefetches(p);
}

static void start_pass(pass *p, const ff_resize_job *job, const ff_cpu_resize_plan *plan,
                       void *scratch) {
    const ff_resize_axis *columns = &plan->columns.axis;
    *p = (pass){.job = job,
                .plan = plan,
                .scratch = scratch,
                .in_layout = {job->in_type, plan->in_is_dense, 0,
                              (ff_index)plan->channels.in_stride, (ff_index)columns->in_stride, 0},
                .out_layout = {job->out_type, plan->out_is_dense, 0,
                               (ff_index)plan->channels.out_stride, (ff_index)columns->out_stride,
                               0},
                .in_bytes = ff_type_bytes(job->in_type),
                .out_row_bytes = plan->rows.axis.out_stride * ff_type_bytes(job->out_type)};
    p->writes_in_place = ff_is_dense_real(&p->out_layout) && job->mode == FF_MODE_SET;
    for (ptrdiff_t i = 0; plan->method != FF_ROWS_ONLY && i < FF_BAND * plan->channel_tile; i++)
        buffer(p, FF_TRANSPOSED, 0)[i] = -0.0F; /* for FF_NO_TAP */
}

#endif

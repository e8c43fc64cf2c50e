/* pushpull: the memory layout of windows, shared by the stages that read and write them.
 *
 * A row of a window is its taps along the last axis, for a few channels; the other axes are the
 * outer ones. A 1-D field is treated as a 2-D one, with rows of a single tap. */
#ifndef FF_CPU_PUSHPULL_ROWS_H
#define FF_CPU_PUSHPULL_ROWS_H

#include "tile.h"

/* One term of a derivative, for a chunk of channels. */
typedef struct {
    void *field; /* the first channel */
    int channels;
    const ff_soa *weight[FF_MAX_DIM];
    ff_soa *values; /* one buffer a channel, `pitch` apart */
    int pitch;
} ff_term;

FF_INLINE int ff_taps_of(ff_leaf leaf, const ff_tile *tile, int d) {
    return ff_leaf_order(leaf, tile->job->axis[d].order) + 1;
}

/* A row's layout: each group of channels is `runs` runs of `length` contiguous elements. */
typedef struct {
    int taps, group, runs, length;
} ff_row_layout;

FF_INLINE ff_row_layout ff_row_layout_of(ff_leaf leaf, const ff_tile *tile, int channels) {
    const ff_pushpull_job *job = tile->job;
    const int last = leaf.ndim - 1, taps = last < job->ndim ? ff_taps_of(leaf, tile, last) : 1;
    const int group = job->field.channel_stride == 1 ? channels : 1;
    if (job->field.stride[last] == group && job->axis[last].size >= taps)
        return (ff_row_layout){taps, group, 1, taps * group};
    return (ff_row_layout){taps, group, taps, group};
}

FF_INLINE ptrdiff_t ff_run_offset(ff_leaf leaf, const ff_tile *tile, int channel, int run) {
    return channel * tile->job->field.channel_stride + tile->step[leaf.ndim - 1][run];
}

FF_INLINE ff_real *ff_run_start(ff_leaf leaf, const ff_tile *tile, const ff_term *term, int channel,
                                int run) {
    return (ff_real *)term->field + ff_run_offset(leaf, tile, channel, run);
}

/* The rows of a window: its taps on the outer axes. */
typedef struct {
    int planes, lines;
    ptrdiff_t plane_step[FF_MAX_TAPS], line_step[FF_MAX_TAPS];
    const ff_soa *plane_weight, *line_weight;
} ff_rows;

FF_INLINE void ff_rows_of(ff_leaf leaf, const ff_tile *tile, const ff_term *term, ff_rows *rows) {
    rows->planes = ff_taps_of(leaf, tile, 0);
    rows->lines = leaf.ndim == 3 ? ff_taps_of(leaf, tile, 1) : 1;
    rows->plane_step[0] = rows->line_step[0] = 0;
    FF_UNROLL
    for (int a = 1; a < rows->planes; a++) rows->plane_step[a] = tile->step[0][a];
    FF_UNROLL
    for (int b = 1; b < rows->lines; b++) rows->line_step[b] = tile->step[1][b];
    rows->plane_weight = term->weight[0];
    rows->line_weight = term->weight[leaf.ndim == 3];
}

#endif

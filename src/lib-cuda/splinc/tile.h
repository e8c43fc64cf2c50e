/* splinc: a tile of lines in shared memory, and its copies to and from the arrays. */
#ifndef FF_CUDA_SPLINC_TILE_H
#define FF_CUDA_SPLINC_TILE_H

#include "kernels/splinc/sweep.h"
#include "lib-cuda/runtime/async_copy.h"
#include "plan.h"

enum { COPY_BATCH = 8 };

/* The samples [begin, begin + count) of the lines [first_line, first_line + lines). With dft, the
 * halos of a cut line go past its ends. */
typedef struct {
    ff_index first_line, begin;
    int lines, count;
} line_tile;

FF_DEVICE ff_real *tile_line(const ff_splinc_args *args, int line) {
    return (ff_real *)ff_shared_memory() + line * args->pitch;
}

/* The samples are `span` apart in shared memory, and `stride` apart in the array. */
FF_DEVICE void copy_samples(ff_real *shared, ff_real *global, int span, ff_index stride, int count,
                            bool is_store) {
    FF_UNROLL_BY(COPY_BATCH)
    for (int k = 0; k < count; k++, shared += span, global += stride) {
        FF_HIDE_GLOBAL(global);
        if (is_store) {
            *global = *shared;
        } else {
            ff_copy_async(shared, global);
        }
    }
}

/* Copies `count` samples of each line, from position `at` in the tile and sample `first` in the
 * array. */
FF_DEVICE void copy_lines(int ndim, const ff_splinc_args *args, line_tile tile, int at,
                          ff_index first, int count, bool is_store) {
    const unsigned thread = threadIdx.x, group = (unsigned)args->group, span = (unsigned)args->span,
                   team = group * span;
    const int lines_at_once = (int)(FF_BLOCK_THREADS / team * group),
              own_line = (int)(thread / team * group + thread % group),
              i = (int)(thread % team / group);
    if (own_line >= lines_at_once || i >= count) return;
    const int own_count = (int)((unsigned)(count - 1 - i) / span) + 1;
    const ff_index step = (ff_index)(is_store ? args->out_step : args->in_step);
    ff_real *start = (is_store ? (ff_real *)args->out : (ff_real *)args->in) + (first + i) * step;
    const ff_index stride = own_count > 1 ? args->span * step : 0;
    FF_NO_UNROLL
    for (int line = own_line; line < tile.lines; line += lines_at_once)
        copy_samples(tile_line(args, line) + at + i,
                     start + ff_line_offset(ndim, args->lines,
                                            is_store ? args->out_stride : args->in_stride,
                                            tile.first_line + line),
                     args->span, stride, own_count, is_store);
}

/* A tile that goes past an end of its lines is read in pieces. */
FF_DEVICE void load_tile(int ndim, const ff_splinc_args *args, line_tile tile) {
    const ff_index n = (ff_index)args->length;
    ff_index first = tile.begin < 0 ? tile.begin + n : tile.begin;
    FF_NO_UNROLL
    for (int at = 0; at < tile.count; first = 0) {
        const int count = n - first < tile.count - at ? (int)(n - first) : tile.count - at;
        copy_lines(ndim, args, tile, at, first, count, false);
        at += count;
    }
    ff_wait_for_copies();
    __syncthreads();
}

/* In place, earlier chunks have overwritten the halo before the chunk at `first`, and the start of
 * the line, which dft reads past the end. Restores both from copies that follow the tile. */
FF_DEVICE void restore_halos(const ff_splinc_args *args, line_tile tile, ff_index first) {
    const int halo = args->halo, at = (int)(first - tile.begin);
    const ff_index end = (ff_index)args->length - tile.begin;
    FF_NO_UNROLL
    for (int i = (int)threadIdx.x; i < tile.lines * halo; i += FF_BLOCK_THREADS) {
        ff_real *samples = tile_line(args, i / halo) + i % halo;
        ff_real *before = tile_line(args, args->width) + i, *start = before + args->width * halo;
        if (first == 0) {
            *start = samples[at];
        } else {
            *samples = *before;
            if (end + i % halo < tile.count) samples[end] = *start;
        }
        if (at + args->chunk < end) *before = samples[at + args->chunk - halo];
    }
    __syncthreads();
}

#endif

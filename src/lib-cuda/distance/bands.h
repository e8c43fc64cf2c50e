/* Distance transforms on CUDA: the bands and samples of a tile that a thread works on. */
#ifndef FF_CUDA_DISTANCE_BANDS_H
#define FF_CUDA_DISTANCE_BANDS_H

#include <stdlib.h>

#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

/* Steps `first_line` through the first lines of a block's tiles. */
#define FOR_EACH_TILE(first_line, args)                                   \
    for (int64_t first_line = (int64_t)blockIdx.x << (args)->width_shift; \
         (first_line) < ff_distance_lines(&(args)->job);                  \
         (first_line) += (int64_t)gridDim.x << (args)->width_shift)

/* Steps `band` through a thread's bands, which are all in one line. */
#define FOR_EACH_BAND(band, args)                                                    \
    FF_NO_UNROLL                                                                     \
    for (int band = (int)threadIdx.x >> (args)->width_shift; (band) < (args)->bands; \
         (band) += FF_BLOCK_THREADS >> (args)->width_shift)

FF_DEVICE ff_real spacing_of(const ff_distance_args *args) {
    return FF_REAL_BITS == 32 ? args->spacing_f32 : (ff_real)args->job.spacing;
}

/* The line of the tile that has this thread's bands. */
FF_DEVICE int line_of_bands(const ff_distance_args *args) {
    return (int)threadIdx.x & ((1 << args->width_shift) - 1);
}

/* The position of a band in the tile's arrays. Consecutive threads have consecutive ones. */
FF_DEVICE int band_index(const ff_distance_args *args, int line, int band) {
    return (band << args->width_shift) + line;
}

FF_DEVICE char *workspace_tile(const ff_distance_args *args) {
    return args->workspace + blockIdx.x * args->tile_bytes;
}

/* In one round of an in-place parallel scan (Sklansky's), the band whose result this one combines
 * with its own, or -1. `span` doubles from 1, and a backward scan starts from the last band. */
FF_DEVICE int scan_partner(const ff_distance_args *args, bool backward, int band, int span) {
    if (!backward) return band & span ? (band & -span) - 1 : -1;
    const int next = (band & -span) + span;
    return !(band & span) && next < args->bands ? next : -1;
}

/* For coalesced access to global memory, a thread takes the samples first, first + step and so on,
 * below `end`, of one line of the tile. `end` is 0 if the tile has no such line. */
typedef struct {
    int line, first, step, end;
} thread_samples;

FF_DEVICE thread_samples samples_of_thread(const ff_distance_args *args, int64_t first_line) {
    const int thread = (int)threadIdx.x, shift = FF_BLOCK_SHIFT - args->width_shift;
    const int line = args->is_transposed ? line_of_bands(args) : thread >> shift;
    const thread_samples own = {
        line, args->is_transposed ? thread >> args->width_shift : thread & ((1 << shift) - 1),
        1 << shift, first_line + line < ff_distance_lines(&args->job) ? (int)args->job.length : 0};
    return own;
}

FF_DEVICE ff_real *sample_address(const ff_distance_job *job, const ff_lines *lines, int64_t line,
                                  int i) {
    return (ff_real *)lines->data + ff_line_offset(job, lines, line) + i * lines->step;
}

#endif

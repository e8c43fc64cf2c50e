/* splinc: a block copies a tile to shared memory, sweeps it in both directions, and writes it back
 * without its halos. */
#ifndef FF_CUDA_SPLINC_FILTER_H
#define FF_CUDA_SPLINC_FILTER_H

#include "segment.h"

/* Filters the chunk that starts at sample `first`. */
FF_DEVICE void filter_chunk(ff_leaf leaf, int radius, const ff_splinc_args *args,
                            ff_index first_line, ff_index first) {
    const bool circulant = ff_leaf_bound(leaf, args->bound) == FF_BOUND_DFT;
    const ff_index rest = (ff_index)args->length - first;
    const int count = clamp_position(rest, args->chunk);
    const int before = circulant ? args->halo : clamp_position(first, args->halo),
              after = circulant ? args->halo : clamp_position(rest - count, args->halo);
    const line_tile tile = {first_line, first - before,
                            clamp_position((ff_index)args->line_count - first_line, args->width),
                            before + count + after};
    load_tile(leaf.ndim, args, tile);
    if (radius > 0) {
        if (args->keeps_halos) restore_halos(args, tile, first);
        sweep_tile(args, tile, radius, false, circulant);
        sweep_tile(args, tile, radius, true, circulant);
    }
    copy_lines(leaf.ndim, args, tile, before, first, count, true);
    __syncthreads();
}

/* A row of the grid takes one chunk of the lines, or every chunk in order if it is the only row. */
FF_DEVICE void filter(ff_leaf leaf, int radius, const ff_splinc_args *args) {
    FF_NO_UNROLL
    for (ff_index group = (ff_index)blockIdx.x; group < (ff_index)args->line_groups;
         group += (ff_index)gridDim.x) {
        FF_NO_UNROLL
        for (ff_index chunk = (ff_index)blockIdx.y; chunk < (ff_index)args->chunks;
             chunk += (ff_index)gridDim.y)
            filter_chunk(leaf, radius, args, group * args->width, chunk * args->chunk);
    }
}

#endif

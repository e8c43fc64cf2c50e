/* Distance transforms on CUDA: the L1 pass over a tile, by a forward and a backward scan. In each,
 * the best sample so far stays the best until the scan reaches one that is lower at its own
 * position. The scans are parallel across bands. */
#ifndef FF_CUDA_DISTANCE_CONES_H
#define FF_CUDA_DISTANCE_CONES_H

#include "cost_tile.h"

/* The cone of the sample at `apex`, at position i. */
FF_DEVICE ff_real cone(const cost_tile *tile, ff_real cost, int apex, int i) {
    return cost + tile->spacing * (ff_real)abs(i - apex);
}

/* Scans a band, starting with the sample at `best`, and returns the best one after it. */
FF_DEVICE int scan_band(const cost_tile *tile, int line, bool backward, int band, int best,
                        bool records) {
    ff_real cost = tile->cost[slot_of(tile, line, (unsigned)best)];
    FF_UNROLL_BY(4)
    for (int done = 0; done < BAND; done++) {
        const int k = backward ? BAND - 1 - done : done, i = band * BAND + k,
                  slot = slot_in_band(tile, line, band, k);
        ff_real least = cone(tile, cost, best, i);
        if (tile->cost[slot] <= least) {
            least = cost = tile->cost[slot];
            best = i;
        }
        if (records && key_of(least) < tile->least[slot]) {
            tile->least[slot] = key_of(least);
            if (tile->args->job.nearest.data) tile->nearest[slot] = (unsigned)best;
        }
    }
    return best;
}

FF_DEVICE void scan_lines(const cost_tile *tile, int line, bool backward) {
    const ff_distance_args *args = tile->args;
    const int start = backward ? BAND - 1 : 0;
    int *best = tile->band_link[backward];
    FOR_EACH_BAND(band, args) {
        best[band_index(args, line, band)] =
            scan_band(tile, line, backward, band, band * BAND + start, false);
    }
    __syncthreads();
    for (int span = 1; span < args->bands; span *= 2) {
        FOR_EACH_BAND(band, args) {
            const int partner = scan_partner(args, backward, band, span);
            if (partner < 0) continue;
            const int own = best[band_index(args, line, band)],
                      other = best[band_index(args, line, partner)];
            if (cone(tile, tile->cost[slot_of(tile, line, (unsigned)other)], other, own) <
                tile->cost[slot_of(tile, line, (unsigned)own)])
                best[band_index(args, line, band)] = other;
        }
        __syncthreads();
    }
    FOR_EACH_BAND(band, args) {
        const int previous = backward ? band + 1 : band - 1;
        const bool is_first = previous < 0 || previous == args->bands;
        scan_band(tile, line, backward, band,
                  is_first ? band * BAND + start : best[band_index(args, line, previous)], true);
    }
}

FF_DEVICE void search_cones(const cost_tile *tile) {
    scan_lines(tile, line_of_bands(tile->args), false);
    scan_lines(tile, line_of_bands(tile->args), true);
    __syncthreads();
}

#endif

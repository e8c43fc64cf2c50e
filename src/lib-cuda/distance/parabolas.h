/* Distance transforms on CUDA: the Euclidean pass over a tile, by divide and conquer.
 *
 * The index of the nearest sample never decreases along a line. So if source[b] is the band that
 * holds the nearest sample to the start of band b, then band b needs only the bands from source[b]
 * to source[b + 1]. Each band after the first of that range has b as its one `target`. Band b's
 * thread therefore compares two pairs of bands, whatever the costs are: source[b] with b, and b
 * with target[b]. The sources and targets are found by bisection, in the same way. */
#ifndef FF_CUDA_DISTANCE_PARABOLAS_H
#define FF_CUDA_DISTANCE_PARABOLAS_H

#include "cost_tile.h"

/* The two pairs of a band. They index band_link, which holds the other band of each. */
enum { SOURCE, TARGET, PAIRS };

FF_DEVICE ff_real lesser(ff_real a, ff_real b) {
    return FF_REAL_BITS == 32 ? fminf((float)a, (float)b) : a < b ? a : b;
}

/* The parabola of a sample, `steps` away. The fused multiply-add rounds once, which keeps integers
 * exact, and gives the same bits wherever it is inlined. */
FF_DEVICE ff_real parabola(const cost_tile *tile, ff_real cost, ff_real steps) {
    const ff_real length = tile->spacing * steps;
    return FF_REAL_BITS == 32 ? fmaf((float)length, (float)length, (float)cost)
                              : (ff_real)fma((double)length, (double)length, (double)cost);
}

/* Lowers the result at the start of band `to` to the least parabola of band `from`, and returns
 * that parabola's value. */
FF_DEVICE ff_real lower_start(const cost_tile *tile, int line, int from, int to) {
    const ff_real steps = (ff_real)((to - from) * BAND);
    ff_real least = INFINITE;
    FF_UNROLL
    for (int j = 0; j < BAND; j++)
        least = lesser(least, parabola(tile, tile->cost[slot_in_band(tile, line, from, j)],
                                       steps - (ff_real)j));
    if (least < INFINITE) atomicMin(&tile->least[slot_in_band(tile, line, to, 0)], key_of(least));
    return least;
}

/* Makes `from` the source of `to`, if its `value` has won. The first band wins a tie. */
FF_DEVICE void claim_start(const cost_tile *tile, int line, int from, int to, ff_real value) {
    if (value < INFINITE && key_of(value) == tile->least[slot_in_band(tile, line, to, 0)])
        atomicMin(&tile->band_link[SOURCE][band_index(tile->args, line, to)], from);
}

/* One round of bisection. Sources are known at the multiples of 2 * half, and each target is such
 * a multiple. Afterwards that holds for the multiples of `half`. */
FF_DEVICE void bisect(const cost_tile *tile, int line, int half) {
    const ff_distance_args *args = tile->args;
    int *source = tile->band_link[SOURCE], *target = tile->band_link[TARGET];
    FOR_EACH_BAND(band, args) {
        const int own = band_index(args, line, band), middle = target[own] + half;
        tile->band_value[TARGET][own] =
            middle < args->bands ? lower_start(tile, line, band, middle) : INFINITE;
        if ((band & (2 * half - 1)) == half)
            tile->band_value[SOURCE][own] =
                lower_start(tile, line, source[band_index(args, line, band - half)], band);
    }
    __syncthreads();
    FOR_EACH_BAND(band, args) {
        const int own = band_index(args, line, band);
        claim_start(tile, line, band, target[own] + half, tile->band_value[TARGET][own]);
        if ((band & (2 * half - 1)) == half)
            claim_start(tile, line, source[band_index(args, line, band - half)], band,
                        tile->band_value[SOURCE][own]);
    }
    __syncthreads();
    FOR_EACH_BAND(band, args) {
        const int own = band_index(args, line, band), middle = target[own] + half;
        if (middle < args->bands && band > source[band_index(args, line, middle)])
            target[own] = middle;
    }
}

/* Lowers every result of band `to` to the least parabola of a band with these costs. */
FF_DEVICE void lower_band(const cost_tile *tile, int line, const ff_real *cost, int from, int to) {
    const ff_real steps = (ff_real)((to - from) * BAND);
    FF_UNROLL
    for (int i = 0; i < BAND; i++) {
        ff_real least = parabola(tile, cost[0], steps + (ff_real)i);
        FF_UNROLL
        for (int j = 1; j < BAND; j++)
            least = lesser(least, parabola(tile, cost[j], steps + (ff_real)(i - j)));
        atomicMin(&tile->least[slot_in_band(tile, line, to, i)], key_of(least));
    }
}

/* Records each sample of band `from` that gives a result of band `to`. The first wins a tie. */
FF_DEVICE void claim_band(const cost_tile *tile, int line, const ff_real *cost, int from, int to) {
    const ff_real steps = (ff_real)((to - from) * BAND);
    FF_UNROLL
    for (int i = 0; i < BAND; i++) {
        const int slot = slot_in_band(tile, line, to, i);
        const ff_real least = value_of(tile->least[slot]);
        int found = -1;
        FF_UNROLL
        for (int j = BAND - 1; j >= 0; j--)
            if (parabola(tile, cost[j], steps + (ff_real)(i - j)) == least) found = j;
        if (found >= 0 && least < INFINITE)
            atomicMin(&tile->nearest[slot], (unsigned)(from * BAND + found));
    }
}

FF_DEVICE void compare_pairs(const cost_tile *tile, int line, bool claims) {
    FOR_EACH_BAND(band, tile->args) {
        const int own = band_index(tile->args, line, band);
        FF_NO_UNROLL
        for (int pair = 0; pair < (band > 0 ? PAIRS : 1); pair++) { /* band 0 is its own source */
            const int from = pair == SOURCE ? tile->band_link[SOURCE][own] : band,
                      to = pair == SOURCE ? band : tile->band_link[TARGET][own];
            ff_real cost[BAND], lowest = INFINITE;
            FF_UNROLL
            for (int j = 0; j < BAND; j++) {
                cost[j] = tile->cost[slot_in_band(tile, line, from, j)];
                lowest = lesser(lowest, cost[j]);
            }
            if (lowest == INFINITE) continue;
            if (claims) {
                claim_band(tile, line, cost, from, to);
            } else {
                lower_band(tile, line, cost, from, to);
            }
        }
    }
    __syncthreads();
}

FF_DEVICE void search_parabolas(const cost_tile *tile) {
    const ff_distance_args *args = tile->args;
    const int line = line_of_bands(args);
    FOR_EACH_BAND(band, args) {
        tile->band_link[SOURCE][band_index(args, line, band)] = band > 0 ? args->bands - 1 : 0;
        tile->band_link[TARGET][band_index(args, line, band)] = 0;
    }
    __syncthreads();
    for (int half = args->bands > 1 ? 1 << (31 - __clz(args->bands - 1)) : 0; half > 0; half /= 2)
        bisect(tile, line, half);
    compare_pairs(tile, line, false);
    if (args->job.nearest.data) compare_pairs(tile, line, true);
}

#endif

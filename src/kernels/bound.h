/* Boundaries: the stored voxel, and the sign, that any integer index stands for. */
#ifndef FF_KERNELS_BOUND_H
#define FF_KERNELS_BOUND_H

#include "variant.h"

FF_INLINE bool ff_bound_repeats(int bound) {
    return bound != FF_BOUND_ZERO && bound != FF_BOUND_REPLICATE;
}

FF_INLINE bool ff_bound_negates(int bound) {
    return bound == FF_BOUND_DST1 || bound == FF_BOUND_DST2;
}

/* The period of a boundary that repeats. */
FF_INLINE ff_index ff_bound_period(int bound, ff_index n) {
    if (bound == FF_BOUND_DFT) return n;
    if (bound == FF_BOUND_DCT1) return n > 1 ? 2 * n - 2 : 1;
    return bound == FF_BOUND_DST1 ? 2 * n + 2 : 2 * n;
}

/* Within one period, an index r >= n is the image of mirror - r. */
FF_INLINE ff_index ff_bound_mirror(int bound, ff_index n) {
    return bound == FF_BOUND_DCT1 ? 2 * n - 2 : bound == FF_BOUND_DST1 ? 2 * n : 2 * n - 1;
}

FF_OUTLINE ff_index ff_index_remainder(ff_index k, ff_index period) {
    return k % period;
}

FF_OUTLINE ff_index ff_cell_remainder(double cell, double period) {
    return (ff_index)fmod(cell, period);
}

/* The index is always in [0, n). A sign of 0 means that the voxel must not be touched. */
typedef struct {
    ff_index index;
    int sign;
} ff_folded;

FF_INLINE ff_folded ff_fold(int bound, ff_index k, ff_index n) {
    ff_folded folded = {k, 1};
    if (k >= 0 && k < n) return folded;
    if (ff_bound_repeats(bound)) {
        const ff_index period = ff_bound_period(bound, n);
        if (k < -period || k >= period) k = ff_index_remainder(k, period);
        if (k < 0) k += period;
        if (k >= n) {
            k = ff_bound_mirror(bound, n) - k;
            if (ff_bound_negates(bound)) folded.sign = -1;
        }
    }
    folded.index = k < 0 ? 0 : k >= n ? n - 1 : k;
    if (folded.index != k && bound != FF_BOUND_REPLICATE) folded.sign = 0;
    return folded;
}

/* An integer whose neighbours fold like those of origin + cell, for a whole `cell` of any size. */
FF_INLINE ff_index ff_bound_reduce(int bound, ff_index origin, double cell, ff_index n) {
    if (!ff_bound_repeats(bound)) {
        const double low = -2 * FF_MAX_TAPS, high = (double)n + 2 * FF_MAX_TAPS;
        cell += (double)origin;
        return (ff_index)(cell < low ? low : cell > high ? high : cell);
    }
    const double period = (double)ff_bound_period(bound, n);
    return origin + (fabs(cell) > period ? ff_cell_remainder(cell, period) : (ff_index)cell);
}

#endif

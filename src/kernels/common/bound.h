/* Boundary conditions. Folding maps any integer index to a stored voxel and a sign. */
#ifndef FF_KERNELS_COMMON_BOUND_H
#define FF_KERNELS_COMMON_BOUND_H

#include "variant.h"

FF_INLINE bool ff_bound_repeats(int bound) {
    return bound != FF_BOUND_ZERO && bound != FF_BOUND_REPLICATE;
}

FF_INLINE bool ff_bound_negates(int bound) {
    return bound == FF_BOUND_DST1 || bound == FF_BOUND_DST2;
}

FF_INLINE bool ff_bound_has_zeros(int bound) {
    return bound == FF_BOUND_ZERO || bound == FF_BOUND_DST1;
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

/* An index within the first period that folds like k, or k itself if there is no period. */
FF_INLINE ff_index ff_bound_phase(int bound, ff_index k, ff_index n) {
    if (!ff_bound_repeats(bound)) return k;
    const ff_index period = ff_bound_period(bound, n);
    if (k < -period || k >= period) k %= period;
    return k < 0 ? k + period : k;
}

FF_INLINE ff_index ff_bound_next_phase(int bound, ff_index phase, ff_index n) {
    return ff_bound_repeats(bound) && phase + 1 == ff_bound_period(bound, n) ? 0 : phase + 1;
}

/* The index is always in [0, n). A sign of 0 means that the voxel must not be touched. */
typedef struct {
    ff_index index;
    int sign;
} ff_folded;

FF_INLINE ff_folded ff_fold_phase(int bound, ff_index phase, ff_index n) {
    const bool mirrored = ff_bound_repeats(bound) && phase >= n;
    const ff_index k = mirrored ? ff_bound_mirror(bound, n) - phase : phase;
    ff_folded folded = {k, mirrored && ff_bound_negates(bound) ? -1 : 1};
    if (bound == FF_BOUND_REPLICATE || ff_bound_has_zeros(bound))
        folded.index = k < 0 ? 0 : k >= n ? n - 1 : k;
    if (folded.index != k && ff_bound_has_zeros(bound)) folded.sign = 0;
    return folded;
}

FF_INLINE ff_folded ff_fold(int bound, ff_index k, ff_index n) {
    const ff_folded inside = {k, 1};
    return k >= 0 && k < n ? inside : ff_fold_phase(bound, ff_bound_phase(bound, k, n), n);
}

/* fmod by long division, which is as exact. A GPU's own is larger than the rest of a kernel. */
FF_INLINE double ff_remainder(double x, double period) {
    double multiple = period;
    FF_NO_UNROLL
    while (multiple <= fabs(x) / 2) multiple *= 2;
    FF_NO_UNROLL
    while (fabs(x) >= period) {
        if (fabs(x) >= multiple) x -= copysign(multiple, x);
        multiple /= 2;
    }
    return x;
}

/* An integer whose neighbours fold like those of origin + cell, for a whole `cell` of any size. */
FF_INLINE ff_index ff_bound_reduce(int bound, ff_index origin, double cell, ff_index n) {
    if (!ff_bound_repeats(bound)) {
        const double low = -2 * FF_MAX_TAPS, high = (double)n + 2 * FF_MAX_TAPS;
        cell += (double)origin;
        return (ff_index)(cell < low ? low : cell > high ? high : cell);
    }
    const double period = (double)ff_bound_period(bound, n);
    return origin + (ff_index)(fabs(cell) > period ? ff_remainder(cell, period) : cell);
}

#endif

/* splinc: one step of the recursive filter that computes B-spline coefficients, and the indexing
 * of its factors and lines. A hole is a sample that is not finite, and a gap is a run of holes. */
#ifndef FF_KERNELS_SPLINC_SWEEP_H
#define FF_KERNELS_SPLINC_SWEEP_H

#include "kernels/common/lanes.h"
#include "kernels/dispatch/splinc_dispatch.h"

/* The row of the table for sample i of n. */
FF_INLINE int ff_factor_index(int bound, ff_index i, ff_index n) {
    if (bound == FF_BOUND_DFT) return FF_FACTOR_STEADY;
    if (n <= FF_FACTOR_ROWS || i <= FF_FACTOR_STEADY) return (int)i;
    const ff_index from_end = i - (n - FF_FACTOR_ROWS);
    return from_end > FF_FACTOR_STEADY ? (int)from_end : FF_FACTOR_STEADY;
}

/* An ff_factor_row in the type of the samples. */
typedef struct {
    ff_real scale, gain[FF_SPLINC_MAX_RADIUS];
} ff_recursion;

FF_INLINE ff_recursion ff_recursion_of(const ff_factor_row *row) {
    ff_recursion recursion = {(ff_real)row->scale, {0}};
    FF_UNROLL
    for (int j = 0; j < FF_SPLINC_MAX_RADIUS; j++) recursion.gain[j] = (ff_real)row->gain[j];
    return recursion;
}

/* The state of a sweep. It starts as zeros. */
typedef struct {
    ff_lanes past[FF_SPLINC_MAX_RADIUS]; /* its latest finite results, the newest first */
    ff_lanes gap;                        /* the holes since the newest */
} ff_sweep;

/* One step of a sweep that is not in a gap, for a finite value. */
FF_INLINE ff_lanes ff_sweep_sample(int radius, const ff_recursion *row, ff_lanes value,
                                   ff_lanes *past) {
    if (radius > 0) value *= row->scale;
    FF_UNROLL
    for (int j = radius - 1; j >= 0; j--) {
        value = ff_lanes_madd(ff_lanes_of(row->gain[j]), past[j], value);
        past[j] = j > 0 ? past[j - 1] : value;
    }
    return value;
}

/* The filter restarts after this many holes, so no coefficient depends on a distant sample. */
#define FF_WIDE_GAP 5

/* Given the widest gap in a warm-up, this is above 0 if it needs FF_HORIZONS_WITH_GAPS. */
FF_INLINE ff_lanes ff_needs_long_warm_up(ff_lanes widest_gap) {
    return ff_lanes_if_greater(ff_lanes_of(FF_WIDE_GAP), widest_gap, widest_gap);
}

/* One step for any value, with the same bits where ff_sweep_sample applies. A hole is returned
 * unchanged. After a gap, the sweep continues as if the gap had been filled by linear
 * interpolation, or with a constant if it is wide or starts the line. Either way the spline still
 * interpolates every sample that has no hole among its taps. */
FF_INLINE ff_lanes ff_sweep_any_sample(int radius, const ff_recursion *row, ff_real lead,
                                       bool is_first, ff_lanes value, ff_sweep *sweep) {
    const ff_lanes zero = ff_lanes_of(0), one = ff_lanes_of(1), gap = sweep->gap;
    const ff_lanes newest = sweep->past[0], nan_if_hole = value * zero;
    FF_UNROLL
    for (int j = 0; j < radius; j++) {
        /* With no gap and j = 0 this is newest + -0, which needs no select. */
        const ff_lanes fraction =
            ff_lanes_if_greater(ff_lanes_of(FF_WIDE_GAP), gap,
                                ff_lanes_of((ff_real)(j + 1) - lead) / (gap + (1 - lead)));
        const ff_lanes filled =
            ff_lanes_madd(fraction, newest, -ff_lanes_madd(fraction, value, -value));
        sweep->past[j] = j == 0 ? filled : ff_lanes_choose(gap, zero, filled, sweep->past[j]);
    }
    const ff_lanes result = ff_sweep_sample(radius, row, value, sweep->past);
    sweep->past[0] = ff_lanes_choose(one, nan_if_hole, result, newest);
    sweep->gap =
        ff_lanes_choose(one, nan_if_hole, zero, gap + (ff_real)(is_first ? FF_WIDE_GAP : 1));
    return ff_lanes_choose(one, nan_if_hole, result, value);
}

/* The offset of a line, given its number in C order over the last ndim line axes. */
FF_INLINE ff_index ff_line_offset(int ndim, const int64_t *lines, const int64_t *stride,
                                  ff_index line) {
    ff_index offset = 0;
    FF_UNROLL
    for (int a = 2; a > 3 - ndim; a--) {
        offset += line % (ff_index)lines[a] * (ff_index)stride[a];
        line /= (ff_index)lines[a];
    }
    return offset + line * (ff_index)stride[3 - ndim];
}

#endif

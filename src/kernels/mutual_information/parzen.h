/* Cubic B-spline Parzen windows, for one voxel or a vector of them. */
#ifndef FF_KERNELS_MUTUAL_INFORMATION_PARZEN_H
#define FF_KERNELS_MUTUAL_INFORMATION_PARZEN_H

#include "kernels/common/spline.h"
#include "kernels/similarity/extremes.h"
#include "wave.h"

#ifdef FF_SIMD
#define ff_mi_floor ff_floor
#elif FF_REAL_BITS == 32
#define ff_mi_floor floorf
#else
#define ff_mi_floor floor
#endif

/* ff_mi_extent in the working type. */
typedef struct {
    ff_lanes ends[2][2], heaviest;
} ff_mi_scan;

FF_INLINE ff_mi_scan ff_mi_scan_start(void) {
    const ff_lanes most = ff_lanes_of(INFINITY);
    const ff_mi_scan scan = {{{most, -most}, {most, -most}}, ff_lanes_of(0)};
    return scan;
}

FF_INLINE void ff_mi_scan_add(ff_mi_scan *scan, const ff_lanes x[2], ff_lanes weight) {
    const ff_lanes zero = ff_lanes_of(0);
    const ff_lanes left_out = ff_lanes_choose(weight, zero, zero, ff_lanes_of(NAN));
    FF_UNROLL
    for (int image = 0; image < 2; image++) {
        ff_lanes *ends = scan->ends[image];
        ends[FF_MI_LOW] = ff_lanes_min(x[image] + left_out, ends[FF_MI_LOW]);
        ends[FF_MI_HIGH] = ff_lanes_max(x[image] + left_out, ends[FF_MI_HIGH]);
    }
    /* The weight if all is well. Otherwise NaN, and then infinity. */
    const ff_lanes checked = ff_lanes_if_greater(weight, zero, x[0] * 0 + x[1] * 0) +
                             ff_lanes_choose(zero, weight, ff_lanes_of(NAN), weight);
    scan->heaviest = ff_lanes_max(ff_lanes_min(checked, ff_lanes_of(INFINITY)), scan->heaviest);
}

/* A slot's constants in the working type. */
typedef struct {
    ff_real unit[2], origin[2], scale[2], shift[2], ends[2][2];
    ff_real cells, weight_unit, gain;
} ff_mi_bins;

FF_INLINE ff_mi_bins ff_mi_bins_of(const ff_mi_wave *wave, int64_t number) {
    const ff_mi_slot *slot = &wave->slot[number];
    ff_mi_bins bins;
    FF_UNROLL
    for (int image = 0; image < 2; image++) {
        const ff_mi_axis *axis = &slot->axis[image];
        bins.unit[image] = (ff_real)axis->unit;
        bins.origin[image] = (ff_real)axis->origin;
        bins.scale[image] = (ff_real)axis->scale;
        bins.shift[image] = (ff_real)axis->shift;
        bins.ends[image][FF_MI_LOW] = (ff_real)axis->ends[FF_MI_LOW];
        bins.ends[image][FF_MI_HIGH] = (ff_real)axis->ends[FF_MI_HIGH];
    }
    bins.cells = (ff_real)ff_mi_cells(&wave->job);
    bins.weight_unit = (ff_real)slot->weight_unit;
    bins.gain = (ff_real)slot->gain;
    return bins;
}

/* The window covers the bins from `cell`, and is `fraction` past the cell's first knot. */
typedef struct {
    ff_lanes cell, fraction;
} ff_mi_window;

/* Any intensity, even NaN, gets a window inside the histogram. */
FF_INLINE ff_mi_window ff_mi_locate(const ff_mi_bins *bins, int image, ff_lanes x) {
    const ff_lanes above =
        ff_lanes_madd(x, ff_lanes_of(bins->unit[image]), ff_lanes_of(-bins->origin[image]));
    const ff_lanes unclamped =
        ff_lanes_madd(above, ff_lanes_of(bins->scale[image]), ff_lanes_of(bins->shift[image]));
    const ff_lanes at =
        ff_lanes_min(ff_lanes_max(unclamped, ff_lanes_of(1)), ff_lanes_of(bins->cells + 1));
    const ff_lanes knot = ff_lanes_min(ff_mi_floor(at), ff_lanes_of(bins->cells));
    const ff_mi_window window = {knot - 1, at - knot};
    return window;
}

/* The table is a bicubic spline. Under a voxel's windows it has 4 x 4 entries, which reduce to a
 * line of 4 along each image's axis by weighting them with the other image's window. */
typedef struct {
    ff_lanes window[2][FF_MI_TAPS], line[2][FF_MI_TAPS];
} ff_mi_lines;

FF_INLINE void ff_mi_start_lines(ff_mi_lines *lines, const ff_mi_window windows[2]) {
    ff_spline_basis(3, windows[0].fraction, lines->window[0]);
    ff_spline_basis(3, windows[1].fraction, lines->window[1]);
}

/* Takes in the entries for one bin of a. The rows come in order. */
FF_INLINE void ff_mi_add_row(ff_mi_lines *lines, int row, const ff_lanes entries[FF_MI_TAPS]) {
    FF_UNROLL
    for (int column = 0; column < FF_MI_TAPS; column++) {
        const ff_lanes entry = entries[column], of_a = lines->window[0][row],
                       of_b = lines->window[1][column];
        ff_lanes *along_a = &lines->line[0][row], *along_b = &lines->line[1][column];
        *along_a = column == 0 ? entry * of_b : ff_lanes_madd(entry, of_b, *along_a);
        *along_b = row == 0 ? entry * of_a : ff_lanes_madd(entry, of_a, *along_b);
    }
}

/* The first and second derivative of a line's spline, at the fraction u. */
typedef struct {
    ff_lanes first, second;
} ff_mi_slopes;

FF_INLINE ff_mi_slopes ff_mi_slopes_of(const ff_lanes line[FF_MI_TAPS], ff_lanes u) {
    const ff_lanes v = 1 - u, middle = line[2] - line[1];
    const ff_lanes before = v * (middle - (line[1] - line[0])),
                   after = u * ((line[3] - line[2]) - middle);
    const ff_mi_slopes slopes = {ff_lanes_madd(u * after - v * before, ff_lanes_of(0.5F), middle),
                                 before + after};
    return slopes;
}

/* From the table's slope to the value's derivative by `unit` times the intensity x. It is 0 where x
 * is clamped. */
FF_INLINE ff_lanes ff_mi_chain(const ff_mi_bins *bins, int image, ff_lanes x, ff_lanes weight) {
    const ff_lanes zero = ff_lanes_of(0), low = ff_lanes_of(bins->ends[image][FF_MI_LOW]),
                   high = ff_lanes_of(bins->ends[image][FF_MI_HIGH]);
    const ff_lanes beyond = ff_lanes_max(low - x, x - high);
    return ff_lanes_choose(beyond, zero, zero, weight * bins->weight_unit) *
           (bins->gain * bins->scale[image]);
}

/* Minus the second derivative with the table held fixed, where that is positive. */
FF_INLINE ff_lanes ff_mi_curvature(const ff_mi_bins *bins, ff_mi_slopes slopes, ff_lanes chain) {
    return ff_lanes_max(-slopes.second, ff_lanes_of(0)) * chain * bins->scale[1];
}

/* 1 for a voxel that counts and is at this end of the range, and otherwise 0. */
FF_INLINE ff_lanes ff_mi_is_tie(const ff_mi_bins *bins, int image, int end, ff_lanes x,
                                ff_lanes weight) {
    const ff_lanes counts = ff_lanes_if_greater(weight, ff_lanes_of(0), ff_lanes_of(1));
#ifdef FF_SIMD
    return ff_where(x == bins->ends[image][end], counts);
#else
    return x == bins->ends[image][end] ? counts : 0;
#endif
}

/* The terms of ff_mi_end, for both ends of one image's range. */
typedef struct {
    ff_lanes pull[2], ties[2];
} ff_mi_end_sums;

FF_INLINE void ff_mi_add_ends(ff_mi_end_sums *sums, const ff_mi_bins *bins, int image, ff_lanes x,
                              ff_lanes weight, ff_mi_window window, ff_lanes derivative) {
    const ff_lanes at = window.cell + window.fraction;
    FF_UNROLL
    for (int end = 0; end < 2; end++) {
        const ff_lanes lever = end == FF_MI_HIGH ? at : bins->cells - at;
        sums->pull[end] = ff_lanes_madd(derivative, lever, sums->pull[end]);
        sums->ties[end] += ff_mi_is_tie(bins, image, end, x, weight);
    }
}

#endif

/* splinc: which factors a sample takes, what a sweep does with them, and where a line starts. */
#ifndef FF_KERNELS_SPLINC_H
#define FF_KERNELS_SPLINC_H

#include "splinc_dispatch.h"
#include "variant.h"

/* The row of the table for sample i of n. */
FF_INLINE int ff_factor_index(int bound, ff_index i, ff_index n) {
    if (bound == FF_BOUND_DFT) return FF_FACTOR_STEADY;
    if (n <= FF_FACTOR_ROWS || i <= FF_FACTOR_STEADY) return (int)i;
    const ff_index from_end = i - (n - FF_FACTOR_ROWS);
    return from_end > FF_FACTOR_STEADY ? (int)from_end : FF_FACTOR_STEADY;
}

/* One step of a sweep. `past` holds its latest results, the newest first. */
FF_INLINE ff_real ff_sweep_sample(const ff_factor_row *row, int reach, bool backward, ff_real value,
                                  ff_real *past) {
    if (backward) value *= (ff_real)row->scale;
    for (int j = reach - 1; j >= 0; j--) {
        value -= (ff_real)(backward ? row->upper[j] : row->lower[j]) * past[j];
        past[j] = j > 0 ? past[j - 1] : value;
    }
    return value;
}

/* The offset of a line, given its number in C order over the last ndim line axes. */
FF_INLINE ff_index ff_line_offset(int ndim, const ff_splinc_job *job, const int64_t *stride,
                                  ff_index line) {
    ff_index offset = 0;
    FF_UNROLL
    for (int a = 2; a > 3 - ndim; a--) {
        offset += line % (ff_index)job->lines[a] * (ff_index)stride[a];
        line /= (ff_index)job->lines[a];
    }
    return offset + line * (ff_index)stride[3 - ndim];
}

#endif

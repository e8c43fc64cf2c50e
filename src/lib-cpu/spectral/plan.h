/* The spectral inverse: what the loops over lines and rows ask of a table. */
#ifndef FF_CPU_SPECTRAL_PLAN_H
#define FF_CPU_SPECTRAL_PLAN_H

#include "kernels/dispatch/spectral_dispatch.h"

/* The vector leaves take this many bytes of lines at once, one line in each lane. */
enum { FF_BAND_BYTES = 128 };

/* The scratch of a SIMD divide has 4 rows of symbols and 3 of values, each of whole cache lines. */
enum { FF_DIVIDE_SCRATCH_ROWS = 7 };

/* A band of lines passes between two buffers, each of the FFT's length. The scalar leaves' band is
 * one pair, and they need no mixes. */
typedef struct {
    const ff_transform_job *job;
    const void *mixes; /* the rows before the FFT, and then those after it */
    int64_t number;
    void *buffer[2];
} ff_band;

typedef struct {
    void (*list_mixes)(const ff_transform_job *job, void *mixes);
    void (*before_fft)(const ff_band *band); /* into buffer 1 */
    void (*after_fft)(const ff_band *band);  /* from buffer 0 */

    void (*divide)(const ff_divide_job *job, int64_t first_row, int64_t end_row, void *scratch);
} ff_spectral_table;

#endif

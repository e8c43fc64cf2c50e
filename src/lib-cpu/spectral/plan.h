/* The spectral inverse on the CPU: how a job is cut up, and what a leaf is given. */
#ifndef FF_CPU_SPECTRAL_PLAN_H
#define FF_CPU_SPECTRAL_PLAN_H

#include "kernels/dispatch/spectral_dispatch.h"

/* A transform runs in groups of lines. A SIMD leaf's group has one line in each lane, and this many
 * bytes in each row. A scalar leaf's group is one pair of lines. */
enum { FF_LINE_GROUP_BYTES = 128 };

/* The scratch of a SIMD divide has 4 rows of symbols and 3 of values, each of whole cache lines. */
enum { FF_DIVIDE_SCRATCH_ROWS = 7 };

/* A group passes between two buffers, each of the FFT's length. */
typedef struct {
    const ff_transform_job *job;
    const void *twiddles; /* those before the FFT, then those after it; SIMD only */
    int64_t number;
    void *buffer[2];
} ff_line_group;

typedef struct {
    void (*fill_twiddles)(const ff_transform_job *job, void *twiddles); /* SIMD only */
    void (*before_fft)(const ff_line_group *group);                     /* into buffer 1 */
    void (*after_fft)(const ff_line_group *group);                      /* from buffer 0 */

    void (*divide)(const ff_divide_job *job, int64_t first_row, int64_t end_row, void *scratch);
} ff_spectral_table;

#endif

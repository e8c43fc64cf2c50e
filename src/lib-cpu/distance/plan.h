/* Distance transforms on the CPU. The scalar leaf transforms one line. A SIMD leaf transforms a
 * band: a group of adjacent lines, with one in each lane. */
#ifndef FF_CPU_DISTANCE_PLAN_H
#define FF_CPU_DISTANCE_PLAN_H

#include "kernels/dispatch/distance_dispatch.h"

/* One sample of every line in a band takes BAND_BYTES. A SIMD leaf keeps BANDS buffers of a band
 * (values, minima and costs), each padded by MARGIN samples at both ends. */
enum { FF_DISTANCE_BAND_BYTES = 64, FF_DISTANCE_BANDS = 3, FF_DISTANCE_MARGIN = 7 };

/* The scalar leaf is used beyond these limits, where a band's scratch would be large compared with
 * the array, or its step counts inexact in float32. */
enum { FF_MIN_BAND_LINES = 4, FF_MAX_BAND_LENGTH = 1 << 16 };

/* `number` is that of a band or a line. The scratch holds any band buffers, and then an
 * envelope. */
typedef struct {
    void (*leaf)(const ff_distance_job *job, int64_t number, void *scratch);
    bool takes_bands;
} ff_distance_table;

#endif

/* Distance transforms: what the loop over lines asks of a table. */
#ifndef FF_CPU_DISTANCE_PLAN_H
#define FF_CPU_DISTANCE_PLAN_H

#include "kernels/dispatch/distance_dispatch.h"

/* A band is the lines that fill this many bytes, and the vector leaves keep this many copies, each
 * with this many samples past both ends. */
enum { FF_DISTANCE_BAND_BYTES = 64, FF_DISTANCE_BANDS = 3, FF_DISTANCE_MARGIN = 7 };

/* A leaf takes one band, or one line. Its scratch is any bands, and then an envelope's room. */
typedef struct {
    void (*leaf)(const ff_distance_job *job, int64_t number, void *scratch);
    bool takes_bands;
} ff_distance_table;

#endif

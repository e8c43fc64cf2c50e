/* Each operation of a point job, on one run. */
#ifndef FF_KERNELS_WARP_POINTS_H
#define FF_KERNELS_WARP_POINTS_H

#include "invert.h"
#include "map.h"
#include "turn.h"

FF_INLINE void ff_compute_run(ff_point_operation operation, const ff_point_job *job,
                              ff_point_run run, ff_chain_report *report) {
    if (operation == FF_POINTS_MAP) ff_map_run(job, run);
    if (operation == FF_POINTS_INVERT) ff_invert_run(job, run, report);
    if (operation == FF_POINTS_DIFFERENTIATE) ff_differentiate_run(job, run);
    if (operation == FF_POINTS_TURN) ff_turn_run(job, run);
}

#endif

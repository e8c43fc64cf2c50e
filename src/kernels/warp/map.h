/* The affine step from one field of a chain to the next, for a run of points. */
#ifndef FF_KERNELS_WARP_MAP_H
#define FF_KERNELS_WARP_MAP_H

#include "run.h"

/* The part of each component that is the same along a row of the box. */
FF_INLINE void ff_map_row_start(const ff_point_job *job, const int64_t at[3], double start[3]) {
    for (int c = 0; c < 3; c++) {
        const double *row = job->by_index.m[c];
        start[c] = row[3] + row[0] * (double)(job->first[0] + at[0]) +
                   row[1] * (double)(job->first[1] + at[1]);
    }
}

/* The index of each point of a run along the last loop. */
FF_INLINE ff_lanes ff_run_indices(const ff_point_job *job, int64_t first) {
#ifdef FF_SIMD
    return ff_iota() + (double)(job->first[2] + first);
#else
    return (double)(job->first[2] + first);
#endif
}

/* `point` and `value` are NULL if they are absent. */
FF_INLINE void ff_map_lanes(const ff_point_job *job, const double start[3], ff_lanes index,
                            const ff_lanes *point, const ff_lanes *value, ff_lanes out[3]) {
    FF_UNROLL
    for (int c = 0; c < 3; c++) {
        out[c] = ff_lanes_madd(ff_lanes_of(job->by_index.m[c][2]), index, ff_lanes_of(start[c]));
        if (point) out[c] = ff_add_row_product(out[c], job->by_point.m[c], point);
        if (value) out[c] = ff_add_row_product(out[c], job->by_value.m[c], value);
    }
    const ff_lanes none = ff_lanes_of(0), first = point ? point[0] : none,
                   second = value ? value[0] : none;
    if (!ff_any_lane_exceeds(first, DBL_MAX) && !ff_any_lane_exceeds(second, DBL_MAX)) return;
    const ff_lanes either = ff_lanes_choose(first, ff_lanes_of(DBL_MAX), first, second);
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        out[c] = ff_lanes_choose(either, ff_lanes_of(DBL_MAX), ff_lanes_of(job->undefined), out[c]);
}

FF_INLINE void ff_map_run(const ff_point_job *job, ff_point_run run) {
    double start[3];
    ff_lanes point[3], value[3], out[3];
    ff_map_row_start(job, run.at, start);
    ff_run_load_point(&job->points, job->points_bits, run, job->points_bits ? job->ndim : 0, point);
    ff_run_load_point(&job->values, job->values_bits, run, job->values_bits ? job->ndim : 0, value);
    ff_map_lanes(job, start, ff_run_indices(job, run.at[2]), point, value, out);
    ff_run_store_point(&job->out, job->out_bits, run, job->ndim, out);
}

#endif

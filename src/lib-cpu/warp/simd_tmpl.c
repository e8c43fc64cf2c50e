/* warp's point jobs, a vector of points at a time. */
#if FF_REAL_BITS == 64
#include "kernels/warp/points.h"
#include "plan.h"

/* Maps whole vectors of a 3-D row whose arrays are all contiguous. Returns where it stopped. */
FF_INLINE int64_t map_contiguous(const ff_point_job *job, bool has_points, int values_bits,
                                 ff_point_run run, int64_t end) {
    const int64_t points = ff_run_offset(&job->points, run) - run.at[2],
                  values = ff_run_offset(&job->values, run) - run.at[2];
    double *out = (double *)job->out.data + (ff_run_offset(&job->out, run) - run.at[2]);
    const ff_operand from_points = job->points, from_values = job->values;
    const int64_t out_stride = job->out.channel_stride;
    double start[3];
    ff_map_row_start(job, run.at, start);
    int64_t i = run.at[2];
    for (ff_vec index = ff_run_indices(job, i); i + FF_LANES <= end; i += FF_LANES) {
        ff_vec point[3], value[3], mapped[3];
        FF_UNROLL
        for (int c = 0; c < 3; c++) {
            if (has_points)
                point[c] = ff_load_adjacent(from_points.data, 64,
                                            points + i + c * from_points.channel_stride);
            if (values_bits)
                value[c] = ff_load_adjacent(from_values.data, values_bits,
                                            values + i + c * from_values.channel_stride);
        }
        ff_map_lanes(job, start, index, has_points ? point : NULL, values_bits ? value : NULL,
                     mapped);
        FF_UNROLL
        for (int c = 0; c < 3; c++) ff_store(out + i + c * out_stride, mapped[c]);
        index += (double)FF_LANES;
    }
    return i;
}

static int64_t map_quickly(const ff_point_job *job, ff_point_run run, int64_t end) {
    const bool has_points = job->points_bits;
    if (job->ndim != 3 || job->out_bits != 64 || job->out.stride[2] != 1 ||
        (has_points && (job->points_bits != 64 || job->points.stride[2] != 1)) ||
        (job->values_bits && job->values.stride[2] != 1))
        return run.at[2];
    if (job->values_bits == 32)
        return has_points ? map_contiguous(job, true, 32, run, end)
                          : map_contiguous(job, false, 32, run, end);
    if (job->values_bits == 64) return map_contiguous(job, has_points, 64, run, end);
    return map_contiguous(job, has_points, 0, run, end);
}

FF_INLINE void run_row(ff_point_operation operation, const ff_point_job *job, const int64_t at[3],
                       int64_t end, ff_chain_report *report) {
    ff_point_run run = {{at[0], at[1], at[2]}, 0};
    if (operation == FF_POINTS_MAP) run.at[2] = map_quickly(job, run, end);
    for (; run.at[2] < end; run.at[2] += FF_LANES) {
        run.count = (int)ff_min(FF_LANES, end - run.at[2]);
        ff_compute_run(operation, job, run, report);
    }
}

#define LEAF(OPERATION)                                                                    \
    static void run_##OPERATION(const ff_point_job *job, const int64_t at[3], int64_t end, \
                                ff_chain_report *report) {                                 \
        run_row(FF_POINTS_##OPERATION, job, at, end, report);                              \
    }
FF_POINT_OPERATIONS(LEAF)

#define SLOT(OPERATION) run_##OPERATION,
const ff_warp_table FF_VARIANT(ff_warp, FF_TARGET) = {{FF_POINT_OPERATIONS(SLOT)}};
#endif

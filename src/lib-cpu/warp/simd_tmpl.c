/* warp's point jobs, a vector of points at a time. */
#if FF_REAL_BITS == 64
#include "kernels/warp/points.h"
#include "plan.h"

/* One component of a vector of points, which are `stride` apart. */
FF_INLINE ff_vec load_whole(const void *data, int bits, int64_t offset, int64_t stride) {
    if (stride == 1) return ff_load_adjacent(data, bits, offset);
    ff_vec lanes = {0};
    FF_UNROLL_FULLY
    for (int i = 0; i < FF_LANES; i++) lanes[i] = ff_load_float(data, bits, offset + i * stride);
    return lanes;
}

/* Maps the whole vectors of a 3-D row, and returns where it stopped. */
FF_INLINE int64_t map_vectors(const ff_point_job *job, bool has_points, int values_bits,
                              ff_point_run run, int64_t end) {
    const ff_operand points = job->points, values = job->values, out = job->out;
    const int out_bits = job->out_bits;
    int64_t in_points = ff_run_offset(&points, run), in_values = ff_run_offset(&values, run),
            in_out = ff_run_offset(&out, run), i = run.at[2];
    const int64_t next_row = values.stride[1] * (values_bits / 8);
    double start[3];
    ff_map_row_start(job, run.at, start);
    for (ff_vec index = ff_run_indices(job, i); i + FF_LANES <= end; i += FF_LANES) {
        ff_vec point[3], value[3], mapped[3];
        FF_UNROLL
        for (int c = 0; c < 3; c++) {
            const int64_t offset = in_values + c * values.channel_stride;
            if (has_points)
                point[c] = ff_load_adjacent(points.data, 64, in_points + c * points.channel_stride);
            if (!values_bits) continue;
            value[c] = load_whole(values.data, values_bits, offset, values.stride[2]);
            ff_prefetch(values.data, offset * (values_bits / 8) + 2 * next_row);
        }
        ff_map_lanes(job, start, index, has_points ? point : NULL, values_bits ? value : NULL,
                     mapped);
        FF_UNROLL
        for (int c = 0; c < 3; c++)
            ff_store_adjacent(out.data, out_bits, in_out + c * out.channel_stride, mapped[c]);
        index += (double)FF_LANES;
        in_points += FF_LANES;
        in_values += FF_LANES * values.stride[2];
        in_out += FF_LANES;
    }
    return i;
}

/* The usual case, in which out and the points are planar. */
static int64_t map_planar(const ff_point_job *job, ff_point_run run, int64_t end) {
    const bool has_points = job->points_bits;
    if (job->ndim != 3 || job->out.stride[2] != 1 ||
        (has_points && (job->points_bits != 64 || job->points.stride[2] != 1)))
        return run.at[2];
    if (job->values_bits == 32)
        return has_points ? map_vectors(job, true, 32, run, end)
                          : map_vectors(job, false, 32, run, end);
    if (job->values_bits == 64) return map_vectors(job, has_points, 64, run, end);
    return map_vectors(job, has_points, 0, run, end);
}

FF_INLINE void run_row(ff_point_operation operation, const ff_point_job *job, const int64_t at[3],
                       int64_t end, ff_chain_report *report) {
    ff_point_run run = {{at[0], at[1], at[2]}, 0};
    if (operation == FF_POINTS_MAP) run.at[2] = map_planar(job, run, end);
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

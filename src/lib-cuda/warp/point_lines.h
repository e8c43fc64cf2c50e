/* warp's point jobs: each thread's lines of points. */
#ifndef FF_CUDA_WARP_POINT_LINES_H
#define FF_CUDA_WARP_POINT_LINES_H

#include "kernels/warp/points.h"
#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

FF_DEVICE char *address_in(const ff_operand *operand, int bits, ff_point_run run) {
    return (char *)operand->data + ff_run_offset(operand, run) * (bits / 8);
}

/* Loads a point, and moves on to the line's next. */
FF_DEVICE void take_point(const char **from, ff_line_steps steps, int bits, int ndim,
                          double point[3]) {
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        point[c] = c < 2 || ndim == 3 ? ff_load_float(*from + c * steps.component, bits, 0) : 0;
    *from += steps.point;
}

/* ff_map_run along a line, without the terms of an absent operand. */
FF_DEVICE void map_line(bool has_points, bool has_values, const ff_point_args *args,
                        ff_point_run run) {
    const ff_point_job *job = &args->job;
    const char *points = has_points ? address_in(&job->points, job->points_bits, run) : NULL,
               *values = has_values ? address_in(&job->values, job->values_bits, run) : NULL;
    char *to = address_in(&job->out, job->out_bits, run);
    double start[3];
    ff_map_row_start(job, run.at, start);
    FF_NO_UNROLL
    for (int i = (int)run.at[2]; i < (int)job->size[2]; i += args->step, to += args->out.point) {
        double point[3], value[3], out[3];
        if (has_points) take_point(&points, args->points, job->points_bits, job->ndim, point);
        if (has_values) take_point(&values, args->values, job->values_bits, job->ndim, value);
        ff_map_lanes(job, start, ff_run_indices(job, i), has_points ? point : NULL,
                     has_values ? value : NULL, out);
        FF_UNROLL
        for (int c = 0; c < 3; c++)
            if (c < 2 || job->ndim == 3)
                ff_store_float(to + c * args->out.component, job->out_bits, 0, out[c], false);
    }
}

FF_DEVICE void map_any_line(const ff_point_args *args, ff_point_run run) {
    const bool has_points = args->job.points_bits, has_values = args->job.values_bits;
    if (has_points && has_values) map_line(true, true, args, run);
    if (has_points && !has_values) map_line(true, false, args, run);
    if (!has_points && has_values) map_line(false, true, args, run);
    if (!has_points && !has_values) map_line(false, false, args, run);
}

/* An integer atomic serves for the residual: non-negative doubles sort as their bits do. */
FF_DEVICE void merge_report(ff_chain_report *total, const ff_chain_report *part) {
    typedef unsigned long long word;
    if (part->residual > *(volatile double *)&total->residual)
        atomicMax((word *)&total->residual, (word)__double_as_longlong(part->residual));
    if (part->unconverged) atomicAdd((word *)&total->unconverged, (word)part->unconverged);
}

FF_DEVICE void compute_points(ff_point_operation operation, const ff_point_args *args) {
    const unsigned width = (unsigned)args->job.size[0], height = (unsigned)args->job.size[1];
    for (unsigned i = blockIdx.x * FF_BLOCK_THREADS + threadIdx.x; i < (unsigned)args->threads;
         i += gridDim.x * FF_BLOCK_THREADS) {
        const ff_point_run run = {{i % width, i / width % height, i / width / height}, 1};
        if (operation == FF_POINTS_MAP) {
            map_any_line(args, run);
            continue;
        }
        ff_chain_report part = {0, 0};
        ff_compute_run(operation, &args->job, run, &part);
        if (operation == FF_POINTS_INVERT && args->report) merge_report(args->report, &part);
    }
}

#endif

/* The stages that look at one voxel at a time, for both the scalar and the SIMD template. */
#ifndef FF_CPU_LNCC_SCANS_H
#define FF_CPU_LNCC_SCANS_H

#include <string.h>

#include "plan.h"

enum { LANES = sizeof(ff_lanes) / (FF_REAL_BITS / 8) };

typedef union {
    ff_lanes vector[FF_LNCC_RUN / LANES];
    ff_real element[FF_LNCC_RUN];
} run_buffer;

typedef struct {
    const ff_lncc_image *image;
    int64_t at[3], length;
} scan_run;

/* Run i of a chunk. Past the chunk's end, its length is 0. */
static scan_run run_of(const ff_lncc_plan *plan, const ff_lncc_image *image, int64_t chunk,
                       int64_t i) {
    const int64_t number = chunk * plan->runs_per_chunk + i, *size = plan->job.joined.size;
    if (i == plan->runs_per_chunk || number == plan->runs) return (scan_run){0};
    const int64_t row = number / plan->runs_per_row;
    const int64_t first = number % plan->runs_per_row * FF_LNCC_RUN;
    return (scan_run){
        image, {row / size[1], row % size[1], first}, ff_min(FF_LNCC_RUN, size[2] - first)};
}

/* A run as whole vectors, which is copied only if it must be. An absent weight is 1. A weight is
 * padded with 0, and an image with its first voxel. */
static ff_real *dense_run(const ff_operand *operand, bool is_weight, const scan_run *run,
                          run_buffer *buffer) {
    const int64_t step = operand->stride[2], length = run->length;
    ff_real *first = operand->data ? ff_lncc_voxel(operand, run->image, run->at) : NULL;
    if (first && step == 1 && length % LANES == 0) return first;
    for (int64_t v = 0; !first && v * LANES < length; v++) buffer->vector[v] = ff_lanes_of(1);
    if (first && step == 1) memcpy(buffer, first, (size_t)length * sizeof *first);
    for (int64_t i = 0; first && step != 1 && i < length; i++) buffer->element[i] = first[i * step];
    for (int64_t i = length; i % LANES != 0; i++)
        buffer->element[i] = is_weight ? 0 : buffer->element[0];
    return buffer->element;
}

FF_INLINE double lane_of(ff_lanes x, int lane) {
    ff_real lanes[LANES];
    memcpy(lanes, &x, sizeof x);
    return lanes[lane];
}

FF_INLINE void widen_range(bool has_weight, const ff_image_pair *pair, const scan_run *run,
                           ff_lanes *range) {
    run_buffer buffers[3];
    const ff_real *a = dense_run(&pair->a, false, run, &buffers[0]);
    const ff_real *b = dense_run(&pair->b, false, run, &buffers[1]);
    const ff_real *weight = has_weight ? dense_run(&pair->weight, true, run, &buffers[2]) : a;
    ff_lanes own[FF_RANGE_SIZE];
    memcpy(own, range, sizeof own);
    for (int64_t i = 0; i < run->length; i += LANES)
        ff_widen_range(has_weight, own, ff_lanes_load(a + i), ff_lanes_load(b + i),
                       ff_lanes_load(weight + i));
    memcpy(range, own, sizeof own);
}

static void find_range(const ff_lncc_plan *plan, const ff_lncc_image *image, int64_t chunk,
                       void *scratch) {
    (void)scratch;
    const ff_image_pair *pair = &plan->job.joined;
    ff_lanes range[FF_RANGE_SIZE];
    for (int k = 0; k < FF_RANGE_SIZE; k++) range[k] = ff_lanes_of(-INFINITY);
    scan_run run;
    for (int64_t i = 0; (run = run_of(plan, image, chunk, i)).length > 0; i++) {
        if (pair->weight.data) {
            widen_range(true, pair, &run, range);
        } else {
            widen_range(false, pair, &run, range);
        }
    }
    for (int k = 0; k < FF_RANGE_SIZE; k++) {
        double most = -INFINITY;
        for (int lane = 0; lane < LANES; lane++)
            most = lane_of(range[k], lane) > most ? lane_of(range[k], lane) : most;
        image->partials[chunk].range[k] = most;
    }
}

static ff_lncc_statistics normalisation(const ff_lncc_job *job, const double range[FF_RANGE_SIZE]) {
    return ff_lncc_normalisation(job, range);
}

/* Each lane sums only a few voxels at a time, so that rounding does not build up. */
static void find_spread(const ff_lncc_plan *plan, const ff_lncc_image *image, int64_t chunk,
                        void *scratch) {
    (void)scratch;
    const ff_image_pair *pair = &plan->job.joined;
    const ff_lncc_constants c = ff_lncc_constants_of(&plan->job, &image->statistics);
    ff_moments all = ff_no_moments();
    scan_run run;
    for (int64_t r = 0; (run = run_of(plan, image, chunk, r)).length > 0; r++) {
        run_buffer buffers[3];
        const ff_real *a = dense_run(&pair->a, false, &run, &buffers[0]);
        const ff_real *b = dense_run(&pair->b, false, &run, &buffers[1]);
        const ff_real *weight = dense_run(&pair->weight, true, &run, &buffers[2]);
        ff_moments own = ff_no_moments();
        for (int64_t i = 0; i < run.length; i += LANES)
            own = ff_merge_counted(own,
                                   ff_weighted_voxel(&c, ff_lanes_load(a + i), ff_lanes_load(b + i),
                                                     ff_lanes_load(weight + i)));
        all = ff_merge_counted(all, own);
    }
    ff_lncc_spread spread = {0};
    for (int lane = 0; lane < LANES; lane++)
        spread = ff_merge_spreads(
            spread, (ff_lncc_spread){lane_of(all.count, lane),
                                     {lane_of(all.mean[0], lane), lane_of(all.mean[1], lane)},
                                     {lane_of(all.square[0], lane), lane_of(all.square[1], lane)}});
    image->partials[chunk].spread = spread;
}

static void add_floor_gradient(const ff_image_pair *pair, const ff_lncc_constants c, int side,
                               const scan_run *run) {
    const ff_operand *output = ff_lncc_output(pair, side);
    run_buffer buffers[3];
    const ff_real *x = dense_run(ff_lncc_input(pair, side), false, run, &buffers[0]);
    const ff_real *weight = dense_run(&pair->weight, true, run, &buffers[1]);
    ff_real *gradient = dense_run(output, false, run, &buffers[2]);
    for (int64_t i = 0; i < run->length; i += LANES) {
        const ff_lanes sum =
            ff_lanes_load(gradient + i) +
            ff_floor_gradient(&c, side, ff_lanes_load(x + i), ff_lanes_load(weight + i));
        memcpy(gradient + i, &sum, sizeof sum);
    }
    ff_real *first = ff_lncc_voxel(output, run->image, run->at);
    for (int64_t i = 0; gradient != first && i < run->length; i++)
        first[i * output->stride[2]] = gradient[i];
}

static void add_floor_gradients(const ff_lncc_plan *plan, const ff_lncc_image *image, int64_t chunk,
                                void *scratch) {
    (void)scratch;
    const ff_lncc_constants c = ff_lncc_constants_of(&plan->job, &image->statistics);
    scan_run run;
    for (int64_t i = 0; (run = run_of(plan, image, chunk, i)).length > 0; i++)
        for (int side = 0; side < 2; side++)
            if (ff_lncc_output(&plan->job.pair, side)->data)
                add_floor_gradient(&plan->job.joined, c, side, &run);
}

#endif

/* The kernels that find each image's statistics, and its item's value. */
#ifndef FF_CUDA_LNCC_SCANS_H
#define FF_CUDA_LNCC_SCANS_H

#include "lib-cuda/runtime/block_sum.h"
#include "plan.h"

/* Which one the block works on. */
typedef struct {
    ff_index item, channel;
} image_id;

FF_DEVICE image_id own_image(const ff_lncc_args *args) {
    const image_id id = {(ff_index)(args->first_item + blockIdx.y / (unsigned)args->channels),
                         (ff_index)(args->first_channel + blockIdx.y % (unsigned)args->channels)};
    return id;
}

FF_DEVICE ff_real *origin_of(const ff_operand *operand, image_id id) {
    ff_real *origin = (ff_real *)operand->data + (id.item * (ff_index)operand->item_stride +
                                                  id.channel * (ff_index)operand->channel_stride);
    FF_HIDE_GLOBAL(origin);
    return origin;
}

FF_DEVICE ff_index offset_of(const ff_operand *operand, const ff_index at[3]) {
    return at[0] * (ff_index)operand->stride[0] + at[1] * (ff_index)operand->stride[1] +
           at[2] * (ff_index)operand->stride[2];
}

FF_DEVICE ff_lncc_constants *own_constants(const ff_lncc_args *args) {
    return (ff_lncc_constants *)args->states[blockIdx.y].constants;
}

FF_DEVICE ff_lncc_partial *own_partial(const ff_lncc_args *args) {
    return &args->partials[(int64_t)blockIdx.y * args->parts + blockIdx.x];
}

/* A thread's voxels in one tile of a scan, in a, b and the weight. */
typedef struct {
    const ff_real *at[3];
    int count;
} scan_line;

FF_DEVICE scan_line line_of(bool has_weight, const ff_lncc_args *args, image_id id, ff_index tile) {
    ff_index at[3];
    const ff_index end = ff_tile_start(&args->scan, tile, (int)threadIdx.x, at);
    scan_line line = {{NULL, NULL, NULL}, 0};
    if (end <= at[0]) return line;
    line.count = ((int)(end - at[0] - 1) >> args->scan.shift[0]) + 1;
    FF_UNROLL
    for (int i = 0; i < 2 + has_weight; i++)
        line.at[i] = origin_of(&args->scanned[i], id) + offset_of(&args->scanned[i], at);
    return line;
}

FF_DEVICE ff_real voxel_of(const ff_lncc_args *args, const scan_line *line, int which, int step) {
    return line
        ->at[which][step * ff_tile_step(&args->scan) * (ff_index)args->scanned[which].stride[0]];
}

FF_DEVICE void widen_range(bool has_weight, const ff_lncc_args *args, ff_real *range) {
    const image_id id = own_image(args);
    FF_NO_UNROLL
    for (ff_index tile = (ff_index)blockIdx.x; tile < (ff_index)args->scan.total;
         tile += (ff_index)gridDim.x) {
        const scan_line line = line_of(has_weight, args, id, tile);
        FF_UNROLL_BY(4)
        for (int i = 0; i < line.count; i++)
            ff_widen_range(has_weight, range, voxel_of(args, &line, 0, i),
                           voxel_of(args, &line, 1, i),
                           has_weight ? voxel_of(args, &line, 2, i) : 1);
    }
}

FF_DEVICE void find_range(const ff_lncc_args *args) {
    ff_real range[FF_RANGE_SIZE];
    FF_UNROLL
    for (int k = 0; k < FF_RANGE_SIZE; k++) range[k] = -INFINITY;
    if (args->job.pair.weight.data) {
        widen_range(true, args, range);
    } else {
        widen_range(false, args, range);
    }
    FF_UNROLL
    for (int k = 0; k < FF_RANGE_SIZE; k++) {
        const ff_real most = ff_block_max(range[k]);
        if (threadIdx.x == 0) own_partial(args)->range[k] = most;
    }
}

FF_DEVICE ff_lncc_spread block_spread(ff_lncc_spread own) {
    ff_lncc_spread all = {ff_block_sum(own.weight), {0, 0}, {0, 0}};
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const double sum = ff_block_sum(own.weight * own.mean[side]);
        all.mean[side] = all.weight > 0 ? sum / all.weight : 0;
        const double step = own.mean[side] - all.mean[side];
        all.square[side] = ff_block_sum(own.square[side] + own.weight * step * step);
    }
    return all;
}

/* A thread sums only a few voxels at a time, so that rounding does not build up. */
FF_DEVICE void find_spread(const ff_lncc_args *args) {
    const bool has_weight = args->job.pair.weight.data;
    const ff_lncc_constants c = *own_constants(args);
    const image_id id = own_image(args);
    ff_moments all = ff_no_moments();
    FF_NO_UNROLL
    for (ff_index tile = (ff_index)blockIdx.x; tile < (ff_index)args->scan.total;
         tile += (ff_index)gridDim.x) {
        const scan_line line =
            has_weight ? line_of(true, args, id, tile) : line_of(false, args, id, tile);
        ff_moments own = ff_no_moments();
        FF_UNROLL_BY(4)
        for (int i = 0; i < line.count; i++)
            own = ff_merge_counted(
                own, ff_weighted_voxel(&c, voxel_of(args, &line, 0, i), voxel_of(args, &line, 1, i),
                                       has_weight ? voxel_of(args, &line, 2, i) : 1));
        all = ff_merge_counted(all, own);
    }
    const ff_lncc_spread own = {
        all.count, {all.mean[0], all.mean[1]}, {all.square[0], all.square[1]}};
    const ff_lncc_spread spread = block_spread(own);
    if (threadIdx.x == 0) own_partial(args)->spread = spread;
}

FF_DEVICE ff_lncc_totals block_totals(double value, double by_floor) {
    const ff_lncc_totals totals = {ff_block_sum(value), {0, ff_block_sum(by_floor)}};
    return totals;
}

/* One block combines an image's partial results, and brings its constants up to date. */
FF_DEVICE void reduce(const ff_lncc_args *args) {
    const ff_lncc_partial *partials = own_partial(args);
    ff_lncc_statistics *s = &args->states[blockIdx.y].statistics;
    if (args->reduction == FF_LNCC_RANGE) {
        double range[FF_RANGE_SIZE];
        FF_UNROLL
        for (int k = 0; k < FF_RANGE_SIZE; k++) {
            ff_real most = -INFINITY;
            FF_NO_UNROLL
            for (int i = (int)threadIdx.x; i < args->parts; i += FF_BLOCK_THREADS)
                most = ff_lanes_max((ff_real)partials[i].range[k], most);
            range[k] = ff_block_max(most);
        }
        if (threadIdx.x == 0) *s = ff_lncc_normalisation(&args->job, range);
    } else if (args->reduction == FF_LNCC_SPREAD) {
        ff_lncc_spread spread = {0, {0, 0}, {0, 0}};
        FF_NO_UNROLL
        for (int i = (int)threadIdx.x; i < args->parts; i += FF_BLOCK_THREADS)
            spread = ff_merge_spreads(spread, partials[i].spread);
        spread = block_spread(spread);
        if (threadIdx.x == 0) s->spread = spread;
    } else {
        ff_lncc_totals totals = {0, {0, 0}};
        for (int i = (int)threadIdx.x; i < args->parts; i += FF_BLOCK_THREADS)
            ff_add_totals(&totals, partials[i].totals);
        totals = block_totals(totals.value, totals.by_floor[1]);
        if (threadIdx.x == 0) s->totals = totals;
    }
    if (threadIdx.x == 0) *own_constants(args) = ff_lncc_constants_of(&args->job, s);
}

FF_DEVICE void write_values(const ff_lncc_args *args) {
    const ff_image_pair *pair = &args->job.pair;
    FF_FOR_EACH(item, args->items) {
        double sum = args->first_channel > 0 ? args->value_sums[item] : 0;
        FF_NO_UNROLL
        for (int c = 0; c < args->channels; c++)
            sum += ff_lncc_value(&args->states[item * args->channels + c].statistics);
        args->value_sums[item] = sum;
        ((ff_real *)pair->value.data)[(args->first_item + item) * pair->value.item_stride] =
            (ff_real)(sum / (double)pair->channels);
    }
}

#endif

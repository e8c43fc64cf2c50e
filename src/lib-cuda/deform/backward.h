/* Displacement field operations: the backward passes, on a thread's line of voxels. */
#ifndef FF_CUDA_DEFORM_BACKWARD_H
#define FF_CUDA_DEFORM_BACKWARD_H

#include "access.h"
#include "lib-cuda/pushpull/reproducible_sum.h"

/* From corners that hold indices to those in an array. */
FF_DEVICE ff_corners corners_in(int ndim, ff_corners corners, ff_index origin,
                                const int64_t stride[3]) {
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++) corners.offset[d][side] *= (ff_index)stride[d];
        corners.offset[0][side] += origin;
    }
    return corners;
}

FF_DEVICE_CALLED void add_to_word(const ff_scatter_pass *pass, double *sum, ff_real contribution) {
    if (contribution != 0) ff_word_add(pass, (ff_sum_word *)sum, contribution);
}

/* `is_plain` says that the cell has no signs, g is finite, and the sums are plain float64. */
FF_DEVICE void scatter(int ndim, bool is_plain, const ff_deform_args *args,
                       const ff_corners *corners, const ff_real fraction[3], const ff_real g[3]) {
    const int count = 1 << ndim;
    FF_UNROLL
    for (int k = 0; k < count; k++) {
        const ff_real weight = ff_corner_weight(ndim, fraction, k);
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++) {
            double *sum = args->sums[c] + ff_offset_of_corner(corners, k);
            if (is_plain) {
                atomicAdd(sum, (double)(weight * g[c]));
            } else if (args->pass.kind == FF_PASS_ACCUMULATOR) {
                atomicAdd(sum, (double)ff_corner_contribution(corners, c, k, weight, g[c]));
            } else {
                add_to_word(&args->pass, sum, ff_corner_contribution(corners, c, k, weight, g[c]));
            }
        }
    }
}

FF_DEVICE void compose_backward_line(int ndim, const ff_deform_args *args, const ff_components *u,
                                     ff_index item, voxel_line line) {
    const ff_deform_job *job = &args->job;
    const int64_t unit[3] = {1, 1, 1};
    ff_unsigned d_out = offset_of(&job->d_out, (ff_unsigned)item, line.at);
    FF_NO_UNROLL
    for (; line.count > 0; advance(ndim, args, &line), d_out += (ff_unsigned)args->d_out.step) {
        ff_real v[3] = {0, 0, 0}, g[3] = {0, 0, 0}, whole[3], fraction[3];
        load_v(ndim, args, &line, v);
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++) {
            v[c] = scaled(args, v[c]);
            g[c] = scaled(args, *element_of(&args->d_out, c, d_out));
        }
        ff_split_shift(v, whole, fraction);
        const ff_corners indices = ff_find_corners(ndim, job, 0, unit, line.at, whole);
        if (job->out.data) {
            const ff_corners corners = corners_in(ndim, indices, u->origin, job->u.stride);
            ff_cell cell;
            ff_real d_v[3] = {0, 0, 0};
            load_corners(ndim, args, u, &corners, &cell);
            ff_voxel_d_v(ndim, &cell, fraction, scale_of(args), g, d_v);
            store(ndim, args, line.out, d_v);
        }
        if (!job->d_u.data) continue;
        const ff_corners corners = corners_in(
            ndim, indices, item * (ff_index)args->sum_layout.item_stride, args->sum_layout.stride);
        if (FF_TUNED(true, false) && args->pass.kind == FF_PASS_ACCUMULATOR &&
            !(corners.zeros | corners.negated) &&
            isfinite(ff_component_sum(ndim, g) + ff_component_sum(ndim, fraction))) {
            scatter(ndim, true, args, &corners, fraction, g);
        } else {
            scatter(ndim, false, args, &corners, fraction, g);
        }
    }
}

/* Moves the sums of one pass to `out`, and readies them for the next pass or the next job. */
FF_DEVICE void flush_line(const ff_deform_args *args, ff_index item, voxel_line line) {
    FF_NO_UNROLL
    for (; line.count > 0; advance(3, args, &line)) {
        const ff_unsigned offset = offset_of(&args->sum_layout, (ff_unsigned)item, line.at);
        FF_UNROLL
        for (int c = 0; c < 3; c++) {
            if (c < 3 - args->job.ndim) continue;
            double *sum = args->sums[c] + offset, value = 0;
            if (args->pass.kind == FF_PASS_ACCUMULATOR) {
                value = *sum;
                *sum = 0;
            } else if (*(ff_sum_word *)sum != 0) {
                ff_sum_word *word = (ff_sum_word *)sum;
                value = ff_word_value(&args->pass, *word);
                *word = args->is_last_pass ? 0 : ff_word_with_exponent(*word);
            }
            ff_real *out = element_of(&args->out, c, line.out);
            *out = args->adds ? *out + (ff_real)value : (ff_real)value;
        }
    }
}

FF_DEVICE void determinant_backward_line(int ndim, const ff_deform_args *args,
                                         const ff_components *u, ff_index item, voxel_line line) {
    FF_NO_UNROLL
    for (; line.count > 0; advance(ndim, args, &line)) {
        ff_real d_u[3] = {0, 0, 0};
        ff_voxel_determinant_backward(ndim, &args->job, u, item, line.at, d_u);
        store(ndim, args, line.out, d_u);
    }
}

#endif

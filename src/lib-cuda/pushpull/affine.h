/* pushpull: applying an affine without float64 arithmetic at each point, which is 64 times as slow
 * as float32 on most cards. A thread finds its first point in float64, and steps from there in
 * fixed point. */
#ifndef FF_CUDA_PUSHPULL_AFFINE_H
#define FF_CUDA_PUSHPULL_AFFINE_H

#include "kernels/pushpull/coords.h"
#include "spec.h"

/* A grid or displacement goes through the affine in float32 while it is small, and otherwise its
 * whole part does so in fixed point. Past these limits on it, and on the sum of a row's entries,
 * only float64 is accurate enough. */
#define FF_SMALL_AFFINE_INPUT 8
#define FF_MAX_AFFINE_INPUT 2048
#define FF_MAX_AFFINE_GAIN 16

FF_DEVICE int64_t ff_fixed_point(double x) {
    return llrint(x * 0x1p32);
}

/* Whether the 23 bits that are kept of a fraction hold all of x's. */
FF_DEVICE bool ff_is_coarse(double x) {
    return x * 0x1p23 == rint(x * 0x1p23);
}

FF_DEVICE void ff_prepare_affine_row(int ndim, const ff_pushpull_args *args, const double *entry,
                                     ff_affine_row *row) {
    const ff_pushpull_job *job = &args->job;
    double reach = fabs(entry[ndim]), gain = 0, step = 0;
    bool is_exact = ff_is_coarse(entry[ndim]);
    FF_UNROLL
    for (int e = 0; e < ndim; e++) {
        const int a = job->axis[e].point_axis;
        reach += fabs(entry[e]) * (double)(job->axis[e].origin + (a < 0 ? 0 : job->points[a]));
        gain += fabs(entry[e]);
        step += entry[e] * args->fast.index_step[e];
        is_exact &= ff_is_coarse(entry[e]);
        const int64_t fixed = ff_fixed_point(entry[e]);
        row->fraction[e] = (int)fixed;
        row->whole[e] = (int)(fixed >> 32) + ((int)fixed < 0 && fixed < INT64_MAX / 2);
        row->entry[e] = (float)entry[e];
    }
    row->step = ff_fixed_point(step);
    const bool is_in_range =
        reach < 0.5 * FF_MAX_FAST_INDEX && (!job->coords.data || gain <= FF_MAX_AFFINE_GAIN);
    row->error = !is_in_range ? INFINITY : is_exact ? 0 : 0x1p-22F;
    row->input_error = 0x1p-19F * (1 + (float)gain);
}

FF_DEVICE bool ff_has_affine(ff_kernel_spec spec, const ff_pushpull_job *job) {
    return spec.source == FF_SOURCE_ANY ? job->affine.data != NULL : spec.source != FF_SOURCE_DENSE;
}

/* Loads the affine of the block's batch item. All the block's threads must call this. */
FF_DEVICE void ff_load_shared_affine(ff_kernel_spec spec, const ff_pushpull_args *args,
                                     ff_affine_shared *shared) {
    const ff_pushpull_job *job = &args->job;
    const int ndim = spec.leaf.ndim, d = (int)threadIdx.x;
    if (!ff_has_affine(spec, job)) return;
    if (d < ndim) {
        double entry[FF_MAX_DIM + 1] = {0};
        FF_UNROLL
        for (int e = 0; e <= ndim; e++)
            shared->affine.at[d][e] = entry[e] = ff_load_float(
                job->affine.data, job->affine_bits,
                ff_matrix_offset(job, &job->affine, ndim, (ff_index)blockIdx.y, d, e));
        ff_prepare_affine_row(ndim, args, entry, &shared->row[d]);
    }
    __syncthreads();
}

/* Row d at these indices, in fixed point. It includes the half unit that rounds the fraction to 23
 * bits, so a point that float64 puts on a knot is on it here too. */
FF_DEVICE uint64_t ff_affine_start(int ndim, const ff_affine_shared *shared, int d,
                                   const int *index) {
    double x = shared->affine.at[d][ndim];
    FF_UNROLL
    for (int e = 0; e < ndim; e++) x += shared->affine.at[d][e] * index[e];
    return (uint64_t)ff_fixed_point(x) + (1 << 8);
}

/* A coordinate, as cell + fraction. The fraction is from 0 to 1, and may round to 1. */
typedef struct {
    int cell;
    float fraction;
} ff_split;

/* Unsigned sums wrap. They do so only for coordinates that are then located in float64. */
FF_DEVICE ff_split ff_split_float(int origin, float x) {
    const int cell = __float2int_rd(x);
    const ff_split split = {(int)((unsigned)origin + (unsigned)cell), x - (float)cell};
    return split;
}

FF_DEVICE ff_split ff_split_double(int origin, double x) {
    const int cell = __double2int_rd(x);
    const ff_split split = {(int)((unsigned)origin + (unsigned)cell), (float)(x - cell)};
    return split;
}

FF_DEVICE ff_split ff_split_fixed(uint64_t x) {
    ff_index from_one = (int)((unsigned)x >> 9) + __float_as_int(1.0F);
    FF_HIDE_INDEX(from_one); /* or nvcc keeps a copy of x, to split it after a branch */
    const ff_split split = {(int)(x >> 32), __int_as_float((int)from_one) - 1};
    return split;
}

/* start + row . cells, in fixed point. */
FF_DEVICE uint64_t ff_add_cells(int ndim, const ff_affine_row *row, uint64_t start,
                                const int *cells) {
    unsigned whole = 0;
    FF_UNROLL
    for (int e = 0; e < ndim; e++) {
        start += (uint64_t)((int64_t)row->fraction[e] * cells[e]);
        whole += (unsigned)row->whole[e] * (unsigned)cells[e];
    }
    return start + ((uint64_t)whole << 32);
}

/* sum + row . x, for a small x. */
FF_DEVICE ff_split ff_add_small(int ndim, const ff_affine_row *row, ff_split sum, const float *x) {
    FF_UNROLL
    for (int e = 0; e < ndim; e++) sum.fraction = fmaf(row->entry[e], x[e], sum.fraction);
    return ff_split_float(sum.cell, sum.fraction);
}

#endif

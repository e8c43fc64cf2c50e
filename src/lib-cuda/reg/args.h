/* Regularisers: a kernel's arguments. The host tabulates the stencils' terms and the boundary
 * conditions in them, in one variant's types, so that no kernel has code for each boundary. */
#ifndef FF_CUDA_REG_ARGS_H
#define FF_CUDA_REG_ARGS_H

#include "kernels/reg/voxel.h"
#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

/* Along an axis, the boundary conditions tell five classes of position apart: the first two, the
 * interior, and the last two. */
enum { FF_INTERIOR_CLASS = FF_REG_MAX_RADIUS, FF_LAST_CLASS = 2 * FF_REG_MAX_RADIUS };

/* Where the channels of a voxel's system are, and the entries of its packed or diagonal matrix. */
typedef struct {
    ff_index x[FF_MAX_DIM], other[FF_MAX_DIM], hessian[FF_MAX_DIM * (FF_MAX_DIM + 1) / 2];
} ff_channel_offsets;

/* A staged flow's channels are numbered by the job's axes, in `terms` and `offsets`. */
typedef struct {
    ff_reg_kernel_plan plan;
    ff_reg_terms terms[FF_REG_INLINE_TERMS];
    ff_neighbours by_class[FF_LAST_CLASS + 1]; /* whose `fraction` is not used */
    ff_channel_offsets offsets;
} ff_reg_args;

/* Lists the terms of the channels from `first` that fit inline, and returns their number. */
static int64_t ff_list_terms(ff_reg_terms *terms, const ff_reg_job *job, int64_t first) {
    const int64_t count = ff_min(ff_reg_distinct_channels(job) - first, FF_REG_INLINE_TERMS);
    for (int64_t c = 0; c < count; c++) terms[c] = ff_reg_channel_terms(job, first + c);
    return count;
}

static void ff_tabulate_neighbours(int leaf_bound, ff_reg_args *args) {
    const ff_reg_job *job = &args->plan.job;
    for (int c = 0; c <= FF_LAST_CLASS; c++) {
        ff_index at[3];
        for (int d = 0; d < 3; d++) {
            const int64_t last = job->axis[d].size - 1;
            at[d] = (ff_index)(c < FF_INTERIOR_CLASS ? ff_min(c, last)
                                                     : ff_max(last - (FF_LAST_CLASS - c), 0));
        }
        ff_find_neighbours(leaf_bound, job->ndim, job, at, &args->by_class[c]);
    }
}

/* A staged brick has the far end of a periodic axis in its halo, where an interior voxel has its
 * neighbour. Any other ghost voxel is read at its source, so that it is never out of date. */
static void ff_wrap_into_halo(ff_neighbours *near) {
    for (int d = 0; d < 3; d++) {
        for (int k = 0; k < FF_REG_NEIGHBOURS; k++) {
            const int offset = ff_reg_neighbour_offset(k);
            if (ff_abs(near->shift[d][k]) > ff_abs(offset)) near->shift[d][k] = offset;
        }
    }
}

/* Channel c of the system becomes channel order[c] of the job, for its first n channels. */
static void ff_order_channels(ff_reg_args *args, int n, const int order[FF_MAX_DIM]) {
    const ff_reg_job *job = &args->plan.job;
    for (int c = 0; c < n; c++) {
        args->terms[c] = ff_reg_channel_terms(job, order[c]);
        args->offsets.x[c] = order[c] * (ff_index)job->x.channel_stride;
        args->offsets.other[c] = order[c] * (ff_index)job->other.channel_stride;
        for (int e = c; e < (ff_reg_is_packed(job) ? n : c + 1); e++)
            args->offsets.hessian[ff_sym_entry(n, c, e)] =
                ff_sym_entry(n, order[c], order[e]) * (ff_index)job->hessian.channel_stride;
    }
}

static ff_reg_args ff_reg_args_make(int kind, int leaf_bound, const ff_reg_kernel_plan *plan) {
    const ff_reg_job *job = &plan->job;
    ff_reg_args args;
    memset(&args, 0, sizeof args);
    args.plan = *plan;
    ff_list_terms(args.terms, job, 0);
    ff_tabulate_neighbours(leaf_bound, &args);
    for (int c = 0; plan->bricks.is_staged && c <= FF_LAST_CLASS; c++)
        ff_wrap_into_halo(&args.by_class[c]);
    if (kind == FF_REG_FLOW) {
        int order[FF_MAX_DIM] = {0, 1, 2};
        for (int d = 0, c = 0; plan->bricks.is_staged && d < 3; d++)
            if (ff_reg_has_axis(job->ndim, d)) order[c++] = job->axis[d].component;
        ff_order_channels(&args, job->ndim, order);
    }
    return args;
}

FF_DEVICE const ff_reg_terms *ff_args_terms(const ff_reg_args *args) {
    return args->plan.terms ? (const ff_reg_terms *)args->plan.terms : args->terms;
}

FF_DEVICE ff_index ff_args_terms_step(const ff_reg_args *args) {
    return ff_reg_distinct_channels(&args->plan.job) > 1;
}

FF_DEVICE ff_reg_terms ff_args_channel_terms(const ff_reg_args *args, ff_index channel) {
    return ff_args_terms(args)[channel * ff_args_terms_step(args)];
}

/* The table's entry for position i, which must not be negative. Only its axis d applies. */
FF_DEVICE const ff_neighbours *ff_args_class(const ff_reg_args *args, int d, ff_index i) {
    const ff_index after = (ff_index)args->plan.job.axis[d].size - 1 - i;
    const int from_end = after <= 0                  ? 0
                         : after < FF_INTERIOR_CLASS ? (int)after
                                                     : FF_INTERIOR_CLASS;
    return &args->by_class[i < FF_INTERIOR_CLASS ? (int)i : FF_LAST_CLASS - from_end];
}

/* ff_find_neighbours, from the table. */
FF_DEVICE void ff_args_neighbours(const ff_reg_args *args, int leaf_bound, int ndim,
                                  const ff_index at[3], ff_neighbours *near) {
    near->fraction = ff_reg_voxel_fraction(leaf_bound, ndim, &args->plan.job, at);
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const ff_neighbours *entry = ff_args_class(args, d, at[d]);
        near->slides[d] = args->by_class[0].slides[d];
        FF_UNROLL
        for (int k = 0; k < FF_REG_NEIGHBOURS; k++) {
            near->shift[d][k] = entry->shift[d][k];
            near->sign[d][k] = ff_reg_has_signs(leaf_bound) ? entry->sign[d][k] : 1;
        }
        FF_UNROLL
        for (int s = 0; s < 2; s++) {
            near->cross_factor[d][s] = entry->cross_factor[d][s];
            near->ghosts.side[d][s] = entry->ghosts.side[d][s];
        }
    }
}

/* The stored voxel that position k stands for in this channel. Beyond FF_REG_MAX_RADIUS from the
 * axis, it is one that is safe to read. */
FF_DEVICE ff_folded ff_args_source(const ff_reg_args *args, int d, ff_index k, ff_index channel) {
    const ff_reg_axis *axis = &args->plan.job.axis[d];
    const ff_index n = (ff_index)axis->size;
    ff_folded source = {k, 1};
    if ((ff_unsigned)k < (ff_unsigned)n) return source;
    const ff_neighbours *end = &args->by_class[k < 0 ? 0 : FF_LAST_CLASS];
    const int neighbour = k < 0 ? k == -1 : FF_REG_MAX_RADIUS + (k > n);
    source.index = (k < 0 ? 0 : n - 1) + end->shift[d][neighbour];
    if (!end->slides[d] || axis->component == channel) source.sign = (int)end->sign[d][neighbour];
    return source;
}

/* Removes the lowest digit of a mixed-radix number, and returns it. */
FF_DEVICE ff_index ff_take_digit(ff_unsigned *number, int64_t radix) {
    const ff_unsigned digit = *number % (ff_unsigned)radix;
    *number /= (ff_unsigned)radix;
    return (ff_index)digit;
}

#endif

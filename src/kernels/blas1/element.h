/* Level-1 BLAS: the arithmetic on elements, and the reduction of partial dot products. */
#ifndef FF_KERNELS_BLAS1_ELEMENT_H
#define FF_KERNELS_BLAS1_ELEMENT_H

#include "kernels/dispatch/blas1_dispatch.h"

FF_INLINE ff_lanes ff_axpby_value(const ff_axpby_job *job, ff_real a, ff_real b, int64_t i) {
    const ff_real *x = (const ff_real *)job->x, *y = (const ff_real *)job->y;
    if (!job->out) return ff_lanes_load(x + i);
    const ff_lanes ax = a != 0 ? a * ff_lanes_load(x + i) : ff_lanes_of(0);
    return b != 0 ? ff_lanes_madd(ff_lanes_of(b), ff_lanes_load(y + i), ax) : ax;
}

#ifndef FF_SIMD

/* Elements begin, begin + step, ... of one item. */
FF_INLINE ff_dots ff_axpby_elements(const ff_axpby_job *job, int64_t item, int64_t begin,
                                    int64_t end, int64_t step) {
    const ff_real a = (ff_real)job->a[item], b = (ff_real)job->b[item];
    ff_dots dots = {{0, 0}, 0, 0};
    ff_real min = INFINITY, max = -INFINITY;
    for (int64_t i = item * job->stride + begin; i < item * job->stride + end; i += step) {
        const ff_real v = ff_axpby_value(job, a, b, i);
        if (job->out) ((ff_real *)job->out)[i] = v;
        min = v < min ? v : min;
        max = v > max ? v : max;
        FF_UNROLL
        for (int k = 0; k < FF_MAX_DOTS; k++)
            if (k < job->dots)
                dots.dot[k] += (double)v * (job->with[k] ? ((const ff_real *)job->with[k])[i] : 1);
    }
    dots.min = min;
    dots.max = max;
    return dots;
}

/* Every channel of one voxel. */
FF_INLINE void ff_copy_voxel(const ff_operand *out, const ff_operand *in, ff_index item,
                             const ff_index at[3]) {
    ff_real *to = ff_operand_at(out, item, at);
    const ff_real *from = ff_operand_at(in, item, at);
    FF_NO_UNROLL
    for (int64_t c = 0; c < out->channels; c++)
        to[c * out->channel_stride] = from[c * in->channel_stride];
}

#endif

static inline void ff_dots_merge(ff_dots *total, const ff_dots *partial, int dots) {
    for (int k = 0; k < dots; k++) total->dot[k] += partial->dot[k];
    if (partial->min < total->min) total->min = partial->min;
    if (partial->max > total->max) total->max = partial->max;
}

/* Merges `count` partial results for each of a job's items, in order. */
static inline void ff_dots_reduce(const ff_axpby_job *job, ff_dots *total, const ff_dots *partials,
                                  int64_t count) {
    for (int64_t item = 0; job->dots && item < job->items; item++) {
        total[item] = partials[item * count];
        for (int64_t i = 1; i < count; i++)
            ff_dots_merge(&total[item], &partials[item * count + i], job->dots);
    }
}

#endif

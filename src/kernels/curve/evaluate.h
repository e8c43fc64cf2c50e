/* Evaluates a spline curve, and fills the table of its points that a search starts from. */
#ifndef FF_KERNELS_CURVE_EVALUATE_H
#define FF_KERNELS_CURVE_EVALUATE_H

#include "kernels/common/bound.h"
#include "kernels/common/spline.h"
#include "kernels/dispatch/curve_dispatch.h"

FF_INLINE bool ff_curve_is_closed(const ff_curve_job *job) {
    return job->search.bound == FF_BOUND_DFT;
}

/* The time on a closed curve is left unwrapped during refinement, and wrapped afterwards. */
FF_INLINE double ff_curve_clamp(const ff_curve_job *job, double t) {
    return ff_curve_is_closed(job) ? t : fmin(fmax(t, 0.0), (double)(job->count - 1));
}

FF_INLINE double ff_curve_wrap(const ff_curve_job *job, double t) {
    if (!ff_curve_is_closed(job)) return ff_curve_clamp(job, t);
    const double period = (double)job->count, rest = ff_remainder(t, period);
    return rest >= 0 ? rest : rest + period < period ? rest + period : 0;
}

/* The curve, or a derivative of it. At the end of an open polyline, the last segment is used. */
FF_RARE ff_xyz ff_curve_at(const ff_curve_job *job, double t, int derivative) {
    const int order = job->search.order;
    const bool is_at_end = order == 1 && !ff_curve_is_closed(job) && t == (double)(job->count - 1);
    const double shifted = t + (order % 2 ? 0 : 0.5), cell = floor(shifted) - is_at_end;
    double weight[FF_MAX_TAPS];
    ff_spline_weights(order, derivative, shifted - cell, weight);
    ff_xyz sum = {0, 0, 0};
    for (int j = 0; j <= order; j++) {
        const ff_folded tap = ff_fold(job->search.bound, (int64_t)cell - order / 2 + j, job->count);
        const ff_operand *c = &job->coefficients;
        if (tap.sign)
            sum = ff_xyz_add(sum, tap.sign * weight[j],
                             ff_xyz_load(c->data, job->coefficient_bits, tap.index * c->stride[0],
                                         c->channel_stride, c->channels));
    }
    return sum;
}

FF_INLINE double ff_curve_table_time(const ff_curve_job *job, int64_t entry) {
    entry = ff_min(entry, job->entries - 1);
    if (!job->times.data) return (double)entry / job->search.samples;
    const double t = ff_load_float(job->times.data, job->time_bits, entry * job->times.stride[0]);
    return ff_curve_wrap(job, isfinite(t) ? t : 0);
}

FF_INLINE void ff_curve_fill_block(const ff_curve_job *job, int64_t number) {
    ff_curve_block *block = &job->table[number];
    for (int k = 0; k <= FF_CURVE_BLOCK; k++) {
        block->time[k] = ff_curve_table_time(job, number * FF_CURVE_BLOCK + k);
        block->at[k] = ff_curve_at(job, block->time[k], 0);
    }
    double farthest = 0, max_deviation = 0;
    for (int k = 0; k < FF_CURVE_BLOCK; k++) {
        double deviation = 0;
        for (int third = 1; third < 3 && !job->times.data && job->search.order > 1; third++) {
            const ff_xyz on_chord =
                ff_xyz_add(block->at[k], third / 3.0, ff_xyz_minus(block->at[k + 1], block->at[k]));
            const double t = block->time[k] + third / 3.0 * (block->time[k + 1] - block->time[k]);
            deviation = fmax(deviation, 2 * sqrt(ff_squared_gap(on_chord, ff_curve_at(job, t, 0))));
        }
        max_deviation = fmax(max_deviation, block->deviation[k] = deviation);
    }
    for (int k = 0; k <= FF_CURVE_BLOCK; k++)
        farthest = fmax(farthest, ff_squared_gap(block->at[k], block->at[FF_CURVE_BLOCK / 2]));
    block->radius = (sqrt(farthest) + max_deviation) * (1 + 1e-9);
}

#endif

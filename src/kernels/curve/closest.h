/* Curves: the table, and one point's search and refinement. */
#ifndef FF_KERNELS_CURVE_CLOSEST_H
#define FF_KERNELS_CURVE_CLOSEST_H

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

typedef struct {
    double time, squared;
} ff_curve_sample;

FF_INLINE ff_curve_sample ff_curve_sample_at(const ff_curve_job *job, ff_xyz q, double t) {
    t = ff_curve_clamp(job, t);
    const ff_curve_sample sample = {t, ff_squared_gap(q, ff_curve_at(job, t, 0))};
    return sample;
}

FF_INLINE ff_curve_sample ff_curve_gauss_newton(const ff_curve_job *job, ff_xyz q,
                                                ff_curve_sample best) {
    for (int i = 0; i < job->search.max_iterations; i++) {
        const ff_xyz tangent = ff_curve_at(job, best.time, 1),
                     gap = ff_xyz_minus(ff_curve_at(job, best.time, 0), q);
        const double limit = (double)job->count, speed = ff_xyz_dot(tangent, tangent);
        double step = speed > 0 ? fmin(fmax(-ff_xyz_dot(tangent, gap) / speed, -limit), limit) : 0;
        ff_curve_sample next = best;
        /* Backtracking goes on while it improves: half of an overshoot may gain more. */
        while (fabs(step) > 1e-12) {
            const ff_curve_sample tried = ff_curve_sample_at(job, q, best.time + step);
            if (next.squared < best.squared && !(tried.squared < next.squared)) break;
            if (tried.squared < next.squared) next = tried;
            step /= 2;
        }
        if (!(next.squared < best.squared)) break;
        const double gain = 1 - next.squared / best.squared;
        best = next;
        if (gain < job->search.tolerance) break;
    }
    return best;
}

/* Brackets a minimum: moves downhill in growing steps, until neither side of the best sample is
 * lower. */
FF_INLINE ff_curve_sample ff_curve_bracket(const ff_curve_job *job, ff_xyz q, ff_curve_sample best,
                                           double step, ff_curve_sample side[2]) {
    for (int s = 0; s < 2; s++)
        side[s] = ff_curve_sample_at(job, q, best.time + (2 * s - 1) * step);
    const int down = side[1].squared < side[0].squared;
    while (side[down].squared < best.squared && step < (double)job->count) {
        side[1 - down] = best;
        best = side[down];
        side[down] = ff_curve_sample_at(job, q, best.time + (2 * down - 1) * (step *= 1.618));
    }
    return best;
}

/* Brent's method: parabolic interpolation through the three best samples while that stays in the
 * bracket and the steps keep shrinking, and otherwise a golden-section step. */
FF_INLINE ff_curve_sample ff_curve_brent(const ff_curve_job *job, ff_xyz q, ff_curve_sample best,
                                         double first_step) {
    ff_curve_sample side[2];
    best = ff_curve_bracket(job, q, best, first_step, side);
    ff_curve_sample second = side[side[1].squared < side[0].squared],
                    third = side[!(side[1].squared < side[0].squared)];
    const double least = job->search.tolerance / 2 + 4 * DBL_EPSILON * (1 + fabs(best.time));
    double low = side[0].time, high = side[1].time, last = high - low, before_last = last;
    for (int i = 0;
         i < job->search.max_iterations && fmax(best.time - low, high - best.time) > 2 * least;
         i++) {
        const double a = second.time - best.time, b = third.time - best.time;
        const double rise_a = (second.squared - best.squared) * b,
                     rise_b = (third.squared - best.squared) * a;
        const double wider =
            high - best.time > best.time - low ? high - best.time : low - best.time;
        double step = (rise_a * b - rise_b * a) / (2 * (rise_a - rise_b));
        const bool is_parabolic =
            fabs(step) < fabs(before_last) / 2 && best.time + step > low && best.time + step < high;
        before_last = is_parabolic ? last : wider;
        if (!is_parabolic) step = 0.382 * wider;
        last = step = fabs(step) < least ? copysign(least, wider) : step;
        const ff_curve_sample next = ff_curve_sample_at(job, q, best.time + step);
        if (next.squared < best.squared) {
            *(step > 0 ? &low : &high) = best.time;
            third = second;
            second = best;
            best = next;
            continue;
        }
        *(step > 0 ? &high : &low) = next.time;
        if (next.squared <= second.squared || second.time == best.time) {
            third = second;
            second = next;
        } else if (next.squared <= third.squared || third.time == best.time) {
            third = next;
        }
    }
    return best;
}

/* Finds a local minimum from time t. The result is never worse than the start. */
FF_RARE ff_curve_sample ff_curve_refine(const ff_curve_job *job, ff_xyz q, double t,
                                        double first_step) {
    const ff_curve_sample start = ff_curve_sample_at(job, q, t);
    if (job->search.refinement == FF_REFINE_BRENT) return ff_curve_brent(job, q, start, first_step);
    return job->search.refinement == FF_REFINE_GAUSS_NEWTON ? ff_curve_gauss_newton(job, q, start)
                                                            : start;
}

FF_INLINE bool ff_block_may_be_nearer(const ff_curve_block *block, ff_xyz q, double distance) {
    return ff_squared_gap(q, block->at[FF_CURVE_BLOCK / 2]) <=
           (distance + block->radius) * (distance + block->radius) * (1 + 1e-9);
}

/* The time of the nearest table entry; the first on ties. */
FF_INLINE double ff_curve_search_table(const ff_curve_job *job, ff_xyz q) {
    const ff_curve_block *end = job->table + ff_curve_blocks(job);
    double bound = INFINITY;
    for (const ff_curve_block *block = job->table; block < end; block++)
        bound = fmin(bound, ff_squared_gap(q, block->at[FF_CURVE_BLOCK / 2]));
    bound = sqrt(bound);
    ff_curve_sample best = {NAN, INFINITY};
    for (const ff_curve_block *block = job->table; block < end; block++) {
        if (!ff_block_may_be_nearer(block, q, bound)) continue;
        for (int k = 0; k < FF_CURVE_BLOCK; k++) {
            const ff_curve_sample entry = {block->time[k], ff_squared_gap(q, block->at[k])};
            if (entry.squared < best.squared) best = entry;
        }
    }
    return best.time;
}

/* The nearest entry may lie on the wrong branch of the curve, so this refines every chord that
 * could hold a nearer point. */
FF_INLINE ff_curve_sample ff_curve_search_chords(const ff_curve_job *job, ff_xyz q,
                                                 ff_curve_sample best, double first_step) {
    double distance = sqrt(best.squared);
    for (const ff_curve_block *block = job->table; block < job->table + ff_curve_blocks(job);
         block++) {
        if (!ff_block_may_be_nearer(block, q, distance)) continue;
        for (int k = 0; k < FF_CURVE_BLOCK && block->time[k] < block->time[k + 1]; k++) {
            const double along = ff_along_segment(q, block->at[k], block->at[k + 1]),
                         limit = distance + block->deviation[k];
            if (!(ff_squared_gap(q, ff_xyz_add(block->at[k], along,
                                               ff_xyz_minus(block->at[k + 1], block->at[k]))) <
                  limit * limit))
                continue;
            /* A sharp bend can hold several local minima, so it gets several starts. */
            const bool is_bent = 64 * block->deviation[k] * block->deviation[k] >
                                 ff_squared_gap(block->at[k], block->at[k + 1]);
            for (int i = 0; i <= (is_bent ? FF_CURVE_STARTS : 0); i++) {
                const double fraction = is_bent ? (double)i / FF_CURVE_STARTS : along;
                const ff_curve_sample other = ff_curve_refine(
                    job, q, block->time[k] + fraction * (block->time[k + 1] - block->time[k]),
                    is_bent ? first_step / 32 : first_step);
                if (other.squared < best.squared) distance = sqrt((best = other).squared);
            }
        }
    }
    return best;
}

FF_INLINE void ff_curve_point(const ff_curve_job *job, int64_t number) {
    const ff_points *points = &job->points;
    const ff_xyz q = ff_point_at(points, number);
    const bool has_uniform_table = job->entries > 0 && !job->times.data;
    const double first_step = has_uniform_table ? 0.25 / job->search.samples : 0.125;
    const double start =
        job->entries > 0
            ? ff_curve_search_table(job, q)
            : ff_load_float(points->array[FF_POINTS_FOUND].data, points->bits[FF_POINTS_FOUND],
                            ff_points_offset(points, FF_POINTS_FOUND, number));
    ff_curve_sample best = {NAN, NAN};
    if (isfinite(start) && ff_xyz_is_finite(q)) {
        best = ff_curve_refine(job, q, ff_curve_wrap(job, start), first_step);
        if (has_uniform_table && job->search.refinement != FF_REFINE_NONE && job->search.order > 0)
            best = ff_curve_search_chords(job, q, best, first_step);
        best.time = ff_curve_wrap(job, points->bits[FF_POINTS_FOUND] == 32
                                           ? (float)ff_curve_wrap(job, best.time)
                                           : best.time);
    }
    ff_points_put(points, FF_POINTS_DISTANCE, number,
                  job->search.squared ? best.squared : sqrt(best.squared));
    ff_points_put(points, FF_POINTS_FOUND, number, best.time);
}

#endif

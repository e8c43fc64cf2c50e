/* Local minimisation of the squared distance to a curve, by Gauss-Newton or Brent's method. */
#ifndef FF_KERNELS_CURVE_REFINE_H
#define FF_KERNELS_CURVE_REFINE_H

#include "evaluate.h"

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

#endif

/* What is worked out once for each slot, in float64: where its bins are, and its entropies. */
#ifndef FF_KERNELS_MUTUAL_INFORMATION_SLOT_H
#define FF_KERNELS_MUTUAL_INFORMATION_SLOT_H

#include "kernels/similarity/extremes.h"
#include "wave.h"

FF_INLINE ff_mi_extent ff_mi_no_extent(void) {
    const ff_mi_extent extent = {{{INFINITY, -INFINITY}, {INFINITY, -INFINITY}}, 0};
    return extent;
}

FF_INLINE void ff_mi_extent_merge(ff_mi_extent *extent, const ff_mi_extent *other) {
    for (int image = 0; image < 2; image++) {
        double *ends = extent->ends[image];
        ends[FF_MI_LOW] = fmin(ends[FF_MI_LOW], other->ends[image][FF_MI_LOW]);
        ends[FF_MI_HIGH] = fmax(ends[FF_MI_HIGH], other->ends[image][FF_MI_HIGH]);
    }
    extent->heaviest = fmax(extent->heaviest, other->heaviest);
}

/* The nearest finite number of the job's type. */
FF_INLINE double ff_mi_rounded(const ff_mi_job *job, double x) {
    if (job->pair.real_bits == 32) return (float)fmax(fmin(x, (double)FLT_MAX), -(double)FLT_MAX);
    return fmax(fmin(x, DBL_MAX), -DBL_MAX);
}

FF_INLINE ff_mi_axis ff_mi_axis_of(const ff_mi_job *job, const double ends[2]) {
    const double low = ends[FF_MI_LOW], high = ends[FF_MI_HIGH];
    ff_mi_axis axis = {1, 0, 0, 1, {ff_mi_rounded(job, low), ff_mi_rounded(job, high)}};
    if (!(low < high && isfinite(low) && isfinite(high))) return axis;
    axis.unit = ff_scale_for(job->pair.real_bits, fmax(fabs(low), fabs(high)), 0);
    axis.origin = ff_mi_rounded(job, low * axis.unit);
    axis.scale = ff_mi_rounded(job, ff_mi_cells(job) / (high * axis.unit - low * axis.unit));
    axis.shift = ff_mi_rounded(job, 1 + (axis.origin - low * axis.unit) * axis.scale);
    return axis;
}

/* A slot with nothing to count has its value and gain already: 0, or NaN. */
FF_INLINE ff_mi_slot ff_mi_place_bins(const ff_mi_job *job, const ff_mi_extent *extent) {
    const bool is_valid = isfinite(extent->heaviest);
    ff_mi_slot slot;
    for (int image = 0; image < 2; image++)
        slot.axis[image] =
            ff_mi_axis_of(job, job->has_range[image] ? job->range[image] : extent->ends[image]);
    const bool has_weight = is_valid && extent->heaviest > 0;
    slot.weight_unit = has_weight ? ff_scale_for(job->pair.real_bits, extent->heaviest, 0) : 0;
    slot.value = slot.gain = is_valid ? 0 : NAN;
    return slot;
}

/* The logarithm of a probability. An empty bin has no weight in any derivative, unless its count
 * was rounded to 0, so it gets about the largest count that can be. */
FF_INLINE double ff_mi_log(const ff_mi_job *job, double count, double total, double log_total) {
    return count > 0 ? log(count / total) : (job->pair.real_bits == 32 ? -21 : -43) - log_total;
}

/* Sets the value and gain from the entropies of a, of b and of both. With the factor that it
 * returns, the table is factor log p(a, b) - log p(a) - log p(b). */
FF_INLINE double ff_mi_summarise(const ff_mi_job *job, ff_mi_slot *slot, double total,
                                 double marginal_entropies, double joint_entropy) {
    slot->gain = 1 / (total * (double)job->pair.channels);
    if (!job->is_normalised) {
        slot->value = marginal_entropies - joint_entropy;
        return 1;
    }
    slot->gain /= joint_entropy; /* which the windows' width keeps above 1 */
    return slot->value = marginal_entropies / joint_entropy;
}

#endif

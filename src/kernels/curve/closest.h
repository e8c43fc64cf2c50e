/* The closest point of a curve to one point: a search of the table, and then refinement. */
#ifndef FF_KERNELS_CURVE_CLOSEST_H
#define FF_KERNELS_CURVE_CLOSEST_H

#include "refine.h"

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

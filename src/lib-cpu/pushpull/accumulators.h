/* pushpull: keeping the mass of a float32 scatter in crowded voxels.
 *
 * A float32 sum of n equal terms can lose n 2^-25 of itself, and stops growing at 2^24 of them. So
 * the leaves tally one point in 16, chosen by a hash of its place in the job. When a few tallies
 * have met in one place, the voxels there are moved to float64 carries and start again from 0. That
 * is about every 100 terms, and a voxel reaches 500 without it less than once in a million times.
 * The last job adds the carries back.
 *
 * Each plane of the field has tallies of its own, so that the thread that owns it decides alone,
 * and decides the same however the field is cut. Carries are taken from a pool when they are first
 * needed, so most of that memory is never touched. */
#ifndef FF_CPU_PUSHPULL_ACCUMULATORS_H
#define FF_CPU_PUSHPULL_ACCUMULATORS_H

#include "plan.h"

enum {
    FF_COUNTER_POINTS = 16, /* one of which is tallied */
    FF_COUNTER_VOXELS = 4   /* of a row, which share a tally */
};

/* A field has planes, lines and columns: its first, middle and last axis, or size 1 if it lacks
 * one. */
static inline int ff_accumulator_axis(int ndim, int d) {
    return d > 0 && d == ndim - 1 ? 2 : d;
}

typedef struct ff_accumulators {
    const ff_pushpull_job *job;
    int64_t size[3], stride[3];
    int taps[3];
    uint8_t *counters;
    int64_t item_counters, plane_counters, line_counters;
    int64_t mask;  /* with few points, distant parts of a plane share tallies */
    int threshold; /* the count at which a tally leads to a carry */
} ff_accumulators;

/* The size of job->carry.memory. */
size_t ff_accumulators_bytes(const ff_pushpull_job *job);

/* These go before and after each job that has that memory. */
void ff_accumulators_begin(ff_accumulators *accumulators, const ff_pushpull_job *job);
void ff_accumulators_end(const ff_accumulators *accumulators, int threads);

/* Four bits for each group of FF_COUNTER_POINTS points from this one on, which pick its tallied
 * one.
 */
FF_INLINE uint32_t ff_pick_counted_points(const ff_pushpull_job *job, int64_t item,
                                          const int64_t at[3]) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = ((uint64_t)job->accumulators.job + 1) * golden_ratio + (uint64_t)item;
    FF_UNROLL
    for (int a = 0; a < 3; a++) hash = hash * golden_ratio + (uint64_t)at[a];
    hash *= golden_ratio;
    return (uint32_t)((hash ^ hash >> 32) * golden_ratio >> 32);
}

/* Where a window starts. It may wrap round. */
typedef struct {
    int64_t item, plane, line, column;
} ff_window_start;

/* Carries one plane of all the windows that share this one's tally. */
void ff_flush_voxels(const ff_accumulators *accumulators, int64_t item, int64_t plane, int64_t line,
                     int64_t column);

FF_INLINE uint8_t *ff_counter_of(const ff_accumulators *c, ff_window_start at) {
    return c->counters +
           (at.item * c->item_counters + at.plane * c->plane_counters +
            ((at.line * c->line_counters + (int64_t)((uint64_t)at.column / FF_COUNTER_VOXELS)) &
             c->mask));
}

/* Counts one more, and says whether a carry is due. */
FF_INLINE bool ff_count_hit(uint8_t *counter, int threshold) {
    if (__builtin_expect(++*counter < threshold, 1)) return false;
    *counter = 0;
    return true;
}

#endif

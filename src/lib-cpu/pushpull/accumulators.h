/* pushpull: float64 accumulators for the voxels of a float32 scatter that receive many points.
 *
 * A float32 sum of n equal terms can have a relative error of n 2^-25, and stops growing at 2^24
 * terms. So the leaves count hits on small groups of voxels, sampling one point in 16 by a hash of
 * its index. When a group's counter reaches a threshold, its voxels are flushed: added to their
 * accumulators and reset to 0. That happens about every 100 terms, and the chance that a voxel
 * reaches 500 without it is below one in a million. The last job adds the accumulators back.
 *
 * Each plane of the field has its own counters, so only the thread that owns the plane updates
 * them, and the result does not depend on how the field is cut into slabs. Accumulators are
 * allocated from a pool on first use, so most of that memory is never touched. */
#ifndef FF_CPU_PUSHPULL_ACCUMULATORS_H
#define FF_CPU_PUSHPULL_ACCUMULATORS_H

#include "plan.h"

enum {
    FF_COUNTER_POINTS = 16, /* one point in this many is counted */
    FF_COUNTER_VOXELS = 4   /* this many voxels of a row share a counter */
};

/* Maps field axis d to 0 (planes), 1 (lines) or 2 (columns). A 2-D field has no lines axis, and a
 * 1-D field has only planes; the missing axes have size 1. */
static inline int ff_accumulator_axis(int ndim, int d) {
    return d > 0 && d == ndim - 1 ? 2 : d;
}

typedef struct ff_accumulators {
    const ff_pushpull_job *job;
    int64_t size[3], stride[3];
    int taps[3];
    uint8_t *counters;
    int64_t item_counters, plane_counters, line_counters;
    int64_t mask;  /* with few points, distant parts of a plane share counters */
    int threshold; /* the count that triggers a flush */
} ff_accumulators;

/* The size of job->accumulators.memory. */
size_t ff_accumulators_bytes(const ff_pushpull_job *job);

/* Call these before and after each job that has that memory. */
void ff_accumulators_begin(ff_accumulators *accumulators, const ff_pushpull_job *job);
void ff_accumulators_end(const ff_accumulators *accumulators, int threads);

/* A hash of a point's index. Each four bits pick the counted point in one group of
 * FF_COUNTER_POINTS, from this point on. */
FF_INLINE uint32_t ff_pick_counted_points(const ff_pushpull_job *job, int64_t item,
                                          const int64_t at[3]) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = ((uint64_t)job->accumulators.job + 1) * golden_ratio + (uint64_t)item;
    FF_UNROLL
    for (int a = 0; a < 3; a++) hash = hash * golden_ratio + (uint64_t)at[a];
    hash *= golden_ratio;
    return (uint32_t)((hash ^ hash >> 32) * golden_ratio >> 32);
}

/* The first voxel of a window. With dft, the window may wrap around the field. */
typedef struct {
    int64_t item, plane, line, column;
} ff_window_start;

/* Flushes one plane of all the windows that share this window's counter. */
void ff_flush_voxels(const ff_accumulators *accumulators, int64_t item, int64_t plane, int64_t line,
                     int64_t column);

FF_INLINE uint8_t *ff_counter_of(const ff_accumulators *c, ff_window_start at) {
    return c->counters +
           (at.item * c->item_counters + at.plane * c->plane_counters +
            ((at.line * c->line_counters + (int64_t)((uint64_t)at.column / FF_COUNTER_VOXELS)) &
             c->mask));
}

/* Increments a counter, and returns whether a flush is due. */
FF_INLINE bool ff_count_hit(uint8_t *counter, int threshold) {
    if (__builtin_expect(++*counter < threshold, 1)) return false;
    *counter = 0;
    return true;
}

#endif

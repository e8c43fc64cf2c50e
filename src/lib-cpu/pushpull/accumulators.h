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

#include "leaf.h"

enum {
    FF_TALLY_POINTS = 16, /* one of which is tallied */
    FF_TALLY_VOXELS = 4   /* of a row, which share a tally */
};

/* A field has planes, lines and columns: its first, middle and last axis, or size 1 if it lacks
 * one. */
static inline int ff_carry_axis(int ndim, int d) {
    return d > 0 && d == ndim - 1 ? 2 : d;
}

typedef struct ff_carries {
    const ff_pushpull_job *job;
    int64_t size[3], stride[3];
    int taps[3];
    uint8_t *tallies;
    int64_t item_tallies, plane_tallies, line_tallies;
    int64_t mask; /* with few points, distant parts of a plane share tallies */
    int due;      /* the count at which a tally leads to a carry */
} ff_carries;

/* The size of job->carry.memory. */
size_t ff_carries_bytes(const ff_pushpull_job *job);

/* These go before and after each job that has that memory. */
void ff_carries_open(ff_carries *carries, const ff_pushpull_job *job);
void ff_carries_close(const ff_carries *carries, int threads);

/* Four bits for each group of FF_TALLY_POINTS points from this one on, which pick its tallied one.
 */
FF_INLINE uint32_t ff_tally_picks(const ff_pushpull_job *job, int64_t item, const int64_t at[3]) {
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = ((uint64_t)job->carry.job + 1) * odd + (uint64_t)item;
    FF_UNROLL
    for (int a = 0; a < 3; a++) hash = hash * odd + (uint64_t)at[a];
    hash *= odd;
    return (uint32_t)((hash ^ hash >> 32) * odd >> 32);
}

/* Where a window starts. It may wrap round. */
typedef struct {
    int64_t item, plane, line, column;
} ff_window_start;

/* Carries one plane of all the windows that share this one's tally. */
void ff_carry_voxels(const ff_carries *carries, int64_t item, int64_t plane, int64_t line,
                     int64_t column);

FF_INLINE uint8_t *ff_tally_of(const ff_carries *c, ff_window_start at) {
    return c->tallies +
           (at.item * c->item_tallies + at.plane * c->plane_tallies +
            ((at.line * c->line_tallies + (int64_t)((uint64_t)at.column / FF_TALLY_VOXELS)) &
             c->mask));
}

/* Counts one more, and says whether a carry is due. */
FF_INLINE bool ff_tally_is_due(uint8_t *tally, int due) {
    if (__builtin_expect(++*tally < due, 1)) return false;
    *tally = 0;
    return true;
}

#endif

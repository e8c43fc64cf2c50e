/* pushpull: keeping the mass of a float32 scatter in crowded voxels.
 *
 * A float32 sum of n terms can lose n 2^-26 of itself, and stops growing at 2^24 of them. So the
 * leaves tally one point in 16, chosen by a hash of its place in the job. When a few tallies have
 * met in one place, the voxels there are moved to float64 carries and start again from 0. That is
 * about every 64 terms, and a voxel reaches 500 without it less than once in 10^9 times. The last
 * job adds the carries back.
 *
 * Each plane of the field has tallies of its own, so that the thread that owns it decides alone,
 * and decides the same however the field is cut. Tallies and carries are taken from a pool when
 * they are first needed, so most of that memory is never touched. */
#ifndef FF_CPU_PUSHPULL_CARRY_H
#define FF_CPU_PUSHPULL_CARRY_H

#include <stdatomic.h>

#include "pushpull_leaf.h"

enum {
    FF_TALLY_POINTS = 16, /* one of which is tallied */
    FF_TALLY_VOXELS = 4,  /* of a row, which share a tally */
    FF_TALLY_PAGE = 512
};

/* The address of a page of the pool, once it has been taken and cleared. */
typedef _Atomic(char *) ff_page;

/* The three axes are the field's first, its middle and its last. Those that it lacks have size 1.
 */
typedef struct ff_carries {
    const ff_pushpull_job *job;
    int64_t size[3], stride[3];
    int taps[3];
    int64_t row_tallies, plane_tallies, item_tallies;
    ff_page *tally_pages, *carry_pages, *pool;
} ff_carries;

/* The size of job->carry.memory. */
size_t ff_carries_bytes(const ff_pushpull_job *job);

/* These go before and after each job that has that memory. */
void ff_carries_open(ff_carries *carries, const ff_pushpull_job *job);
void ff_carries_close(const ff_carries *carries, int threads);

/* Tallies the windows that start at these voxels, in the planes of the slab. They wrap round. */
typedef struct {
    int64_t at[3];
} ff_voxel;

void ff_tally_windows(const ff_carries *carries, int64_t item, const ff_voxel *first, int count,
                      ff_slab slab);

/* Which of those three axes the field's axis d is. */
static inline int ff_carry_axis(int ndim, int d) {
    return d > 0 && d == ndim - 1 ? 2 : d;
}

#endif

/* pushpull: keeping the mass of a float32 scatter in crowded voxels.
 *
 * A float32 sum of n terms can lose n 2^-26 of itself, and stops growing at 2^24 of them. So the
 * leaves tally one point in 16, chosen by a hash of its place in the job. When a few tallies have
 * met in one place, the voxels there are moved to float64 carries and start again from 0. That is
 * about every 100 terms, and a voxel reaches 500 without it less than once in a million times. The
 * last job adds the carries back.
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

/* Where in the pool a page is, in bytes, or 0 until it has been taken. */
typedef _Atomic(uint64_t) ff_page;

/* The three axes are the field's first, its middle and its last. Those that it lacks have size 1.
 */
typedef struct ff_carries {
    const ff_pushpull_job *job;
    int64_t size[3], stride[3];
    int taps[3];
    int due; /* the count at which a tally leads to a carry */
    int64_t row_tallies, plane_tallies, item_tallies;
    char *pool;
    ff_page *used, *tally_pages, *carry_pages; /* the pool starts with these */
} ff_carries;

/* The size of job->carry.memory. */
size_t ff_carries_bytes(const ff_pushpull_job *job);

/* These go before and after each job that has that memory. */
void ff_carries_open(ff_carries *carries, const ff_pushpull_job *job);
void ff_carries_close(const ff_carries *carries, int threads);

/* Two threads may share a page. While one clears it, this stands for its place. */
enum { FF_PAGE_BEING_CLEARED = 1 };

char *ff_take_page(const ff_carries *carries, ff_page *page, size_t bytes);

FF_INLINE void *ff_page_at(const ff_carries *carries, ff_page *page, size_t bytes) {
    const uint64_t place = atomic_load_explicit(page, memory_order_acquire);
    return __builtin_expect(place > FF_PAGE_BEING_CLEARED, 1) ? carries->pool + place
                                                              : ff_take_page(carries, page, bytes);
}

/* Carries the voxels of all the windows that share this tally. */
void ff_carry_voxels(const ff_carries *carries, uint64_t tally);

/* The tally for plane 0 of a window that starts at this line and column. */
FF_INLINE uint64_t ff_tally_of(const ff_carries *carries, int64_t item, int64_t line,
                               uint64_t column) {
    return (uint64_t)(item * carries->item_tallies + line * carries->row_tallies) +
           column / FF_TALLY_VOXELS;
}

FF_INLINE void ff_tally(const ff_carries *carries, uint64_t tally) {
    uint8_t *page =
        ff_page_at(carries, &carries->tally_pages[tally / FF_TALLY_PAGE], FF_TALLY_PAGE);
    const int count = page[tally % FF_TALLY_PAGE] + 1;
    const bool is_due = __builtin_expect(count == carries->due, 0);
    page[tally % FF_TALLY_PAGE] = is_due ? 0 : (uint8_t)count;
    if (is_due) ff_carry_voxels(carries, tally);
}

/* Which of those three axes the field's axis d is. */
static inline int ff_carry_axis(int ndim, int d) {
    return d > 0 && d == ndim - 1 ? 2 : d;
}

#endif

/* filter: the rows or planes that a pass has loaded or computed most recently.
 *
 * Each is kept by its position on the extended axis. Where the boundary only repeats nearby
 * samples, the positions beyond the axis point at those instead. */
#ifndef FF_CPU_FILTER_RING_H
#define FF_CPU_FILTER_RING_H

#include "block.h"
#include "plan.h"

typedef struct {
    const ff_filter_axis *axis;
    row_set storage;
    ptrdiff_t size;
    const ff_real **slot;  /* each slot twice over, so that any window is a run of these */
    const ff_real **table; /* for a window that is not */
    ff_span held;
    ptrdiff_t next; /* the slot for position held.end */
} ring;

static ring ring_make(const ff_filter_axis *axis, row_set storage, ptrdiff_t size,
                      const ff_real **pointers) {
    return (ring){axis, storage, size, pointers, pointers + 2 * size, {0, 0}, 0};
}

FF_INLINE void ring_clear(ring *r) {
    r->held.begin = r->held.end;
}

FF_INLINE bool is_redirected(const ring *r, ff_span window) {
    return (window.begin < 0 || window.end > r->axis->n) && ff_reuses_samples(r->axis);
}

/* The positions to add, in order, so that the ring has all of a window. */
static ff_span ring_missing(ring *r, ff_span window) {
    ff_span needed = window;
    if (is_redirected(r, window)) {
        const ff_filter_axis *axis = r->axis;
        needed = (ff_span){ff_max(window.begin, 0), ff_min(window.end, axis->n)};
        const int64_t first = ff_fold(axis->bound, window.begin, axis->n).index;
        const int64_t last = ff_fold(axis->bound, window.end - 1, axis->n).index;
        needed = (ff_span){ff_min(needed.begin, last), ff_max(needed.end, first + 1)};
    }
    if (needed.begin < r->held.begin || needed.begin > r->held.end)
        r->held = (ff_span){needed.begin, needed.begin};
    return (ff_span){r->held.end, needed.end};
}

/* Where the next position can be stored, unless it already lies somewhere else. */
FF_INLINE ff_real *ring_storage(const ring *r) {
    return r->storage.at + r->next * r->storage.pitch;
}

FF_INLINE void ring_add(ring *r, const ff_real *row) {
    r->slot[r->next] = r->slot[r->size + r->next] = row;
    r->next = r->next + 1 == r->size ? 0 : r->next + 1;
    r->held.begin = ff_max(r->held.begin, ++r->held.end - r->size);
}

/* A pointer for each position of a window that the ring has. */
static const ff_real *const *ring_window(ring *r, ff_span window) {
    const ptrdiff_t shift = r->size + r->next - r->held.end;
    if (!is_redirected(r, window)) return r->slot + (window.begin + shift);
    for (int64_t k = window.begin; k < window.end; k++)
        r->table[k - window.begin] = r->slot[ff_fold(r->axis->bound, k, r->axis->n).index + shift];
    return r->table;
}

#endif

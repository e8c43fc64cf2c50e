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
    ptrdiff_t size;
    ff_real **slot;        /* each slot twice over, so that any window is a run of these */
    const ff_real **table; /* for a window that is not */
    ff_span held;
    ptrdiff_t next; /* the slot for position held.end */
} ring;

static ring ring_make(const ff_filter_axis *axis, row_set rows, ptrdiff_t size, void *pointers) {
    ff_real **slot = pointers;
    for (ptrdiff_t s = 0; s < size; s++) slot[s] = slot[size + s] = rows.at + s * rows.pitch;
    return (ring){axis, size, slot, (const ff_real **)slot + 2 * size, {0, 0}, 0};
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

/* The slot to fill for the next position. */
FF_INLINE ff_real *ring_add(ring *r) {
    ff_real *slot = r->slot[r->next];
    r->next = r->next + 1 == r->size ? 0 : r->next + 1;
    r->held.begin = ff_max(r->held.begin, ++r->held.end - r->size);
    return slot;
}

/* A pointer for each position of a window that the ring has. */
static const ff_real *const *ring_window(ring *r, ff_span window) {
    const ptrdiff_t shift = r->size + r->next - r->held.end;
    if (!is_redirected(r, window)) return (const ff_real *const *)r->slot + (window.begin + shift);
    for (int64_t k = window.begin; k < window.end; k++)
        r->table[k - window.begin] = r->slot[ff_fold(r->axis->bound, k, r->axis->n).index + shift];
    return r->table;
}

#endif

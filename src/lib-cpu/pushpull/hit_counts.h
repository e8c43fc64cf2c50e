/* pushpull: updating the hit counters of accumulators.h for a block of points. */
#ifndef FF_CPU_PUSHPULL_HIT_COUNTS_H
#define FF_CPU_PUSHPULL_HIT_COUNTS_H

#include "accumulators.h"
#include "tile.h"

/* Counts one point in each FF_COUNTER_POINTS slots, before the block is scattered. The windows span
 * `planes` planes. A NULL slab means that they all lie in the thread's slab, and that every slot
 * has a point. */
FF_INLINE void ff_count_block_hits(const ff_tile *tile, int ndim, int planes, const ff_slab *slab) {
    const ff_accumulators *accumulators = tile->block->accumulators;
    if (FF_REAL_BITS == 64 || !accumulators) return;
    const ff_accumulators c = {
        .counters = ff_counter_of(accumulators, (ff_window_start){.item = tile->block->batch}),
        .plane_counters = accumulators->plane_counters,
        .line_counters = accumulators->line_counters,
        .mask = accumulators->mask,
        .threshold = accumulators->threshold};
    const ff_slots absent = tile->padding | tile->dropped | tile->fallback;
    const size_t slots = (size_t)tile->vectors * FF_LANES;
    uint32_t picks = ff_pick_counted_points(tile->job, tile->block->batch, tile->block->at);
    for (size_t group = 0;; group += FF_COUNTER_POINTS, picks /= FF_COUNTER_POINTS) {
        const size_t slot = group + picks % FF_COUNTER_POINTS;
        if (slot >= slots) return;
        if (slab && (absent >> slot & 1)) continue;
        const ff_window_start at = {0, tile->start[0][slot], ndim == 3 ? tile->start[1][slot] : 0,
                                    ndim > 1 ? tile->start[ndim - 1][slot] : 0};
        uint8_t *counter = ff_counter_of(&c, at);
        ff_prefetch(counter, (planes + 1) * c.plane_counters);
        for (int a = 0; a < planes; a++) {
            if (slab && (at.plane + a < slab->begin || at.plane + a >= slab->end)) continue;
            if (ff_count_hit(counter + a * c.plane_counters, c.threshold))
                ff_flush_voxels(accumulators, tile->block->batch, at.plane + a, at.line, at.column);
        }
    }
}

static void ff_count_hits_in_slab(const ff_tile *tile, ff_slab slab) {
    ff_count_block_hits(tile, tile->job->ndim, ff_window_taps(&tile->job->axis[0]), &slab);
}

#endif

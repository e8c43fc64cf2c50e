/* pushpull: which points of a block are tallied; see pushpull_carry.h. */
#ifndef FF_CPU_PUSHPULL_HIT_COUNTS_H
#define FF_CPU_PUSHPULL_HIT_COUNTS_H

#include "accumulators.h"
#include "tile.h"

/* Tallies one point in each FF_TALLY_POINTS slots, before the block is added. Its windows have this
 * many planes. Unless a slab is given, they lie wholly in it, and every slot has a point. */
FF_INLINE void ff_tally_block(const ff_tile *tile, int ndim, int planes, const ff_slab *slab) {
    const ff_carries *carries = tile->block->carries;
    if (FF_REAL_BITS == 64 || !carries) return;
    const ff_carries c = {.tallies =
                              ff_tally_of(carries, (ff_window_start){.item = tile->block->batch}),
                          .plane_tallies = carries->plane_tallies,
                          .line_tallies = carries->line_tallies,
                          .mask = carries->mask,
                          .due = carries->due};
    const ff_slots absent = tile->padding | tile->dropped | tile->odd;
    const size_t slots = (size_t)tile->vectors * FF_LANES;
    uint32_t picks = ff_tally_picks(tile->job, tile->block->batch, tile->block->at);
    for (size_t group = 0;; group += FF_TALLY_POINTS, picks /= FF_TALLY_POINTS) {
        const size_t slot = group + picks % FF_TALLY_POINTS;
        if (slot >= slots) return;
        if (slab && (absent >> slot & 1)) continue;
        const ff_window_start at = {0, tile->start[0][slot], ndim == 3 ? tile->start[1][slot] : 0,
                                    ndim > 1 ? tile->start[ndim - 1][slot] : 0};
        uint8_t *tally = ff_tally_of(&c, at);
        ff_prefetch(tally, (planes + 1) * c.plane_tallies);
        for (int a = 0; a < planes; a++) {
            if (slab && (at.plane + a < slab->begin || at.plane + a >= slab->end)) continue;
            if (ff_tally_is_due(tally + a * c.plane_tallies, c.due))
                ff_carry_voxels(carries, tile->block->batch, at.plane + a, at.line, at.column);
        }
    }
}

static void ff_tally_in_slab(const ff_tile *tile, ff_slab slab) {
    ff_tally_block(tile, tile->job->ndim, ff_window_taps(&tile->job->axis[0]), &slab);
}

#endif

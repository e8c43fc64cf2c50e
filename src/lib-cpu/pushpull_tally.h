/* pushpull: which points of a block are tallied; see pushpull_carry.h. */
#ifndef FF_CPU_PUSHPULL_TALLY_H
#define FF_CPU_PUSHPULL_TALLY_H

#include "pushpull_carry.h"
#include "pushpull_tile.h"

/* Four bits for each FF_TALLY_POINTS slots, from a hash of the block's place. */
FF_INLINE uint32_t ff_pick_slots(const ff_tile *tile) {
    const ff_block *block = tile->block;
    const uint64_t odd = 0x9e3779b97f4a7c15;
    const int64_t place[] = {block->batch, block->at[0], block->at[1], block->at[2]};
    uint64_t hash = (uint64_t)tile->job->carry.job + 1;
    FF_UNROLL
    for (int i = 0; i < 4; i++) hash = hash * odd + (uint64_t)place[i];
    hash *= odd;
    return (uint32_t)((hash ^ hash >> 32) * odd >> 32);
}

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
    uint32_t picks = ff_pick_slots(tile);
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

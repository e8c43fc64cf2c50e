/* resize_labels: the vote of a window of any size, in one thread's hash table. */
#ifndef FF_CPU_RESIZE_LABELS_HASH_TABLE_H
#define FF_CPU_RESIZE_LABELS_HASH_TABLE_H

#include "kernels/resize_labels/vote.h"

/* `slots` is all zeros between passes. `used` lists those that are not, so that a pass costs
 * nothing for the others. */
typedef struct {
    ff_tally *slots;
    uint64_t *used;
    int bits;
} ff_tally_table;

static inline int64_t ff_tally_table_bytes(int bits) {
    return (int64_t)(sizeof(ff_tally) + sizeof(uint64_t) / 2) << bits;
}

static inline ff_tally_table ff_tally_table_in(void *memory, int bits) {
    memset(memory, 0, sizeof(ff_tally) << bits);
    return (ff_tally_table){memory, (uint64_t *)((ff_tally *)memory + ((size_t)1 << bits)), bits};
}

/* Adds a vote, unless its key is new and the table is half full. */
FF_INLINE bool ff_enter_vote(const ff_tally_table *table, uint64_t *count, ff_tally vote,
                             uint64_t hash) {
    const uint64_t mask = ((uint64_t)1 << table->bits) - 1;
    uint64_t slot = hash >> (64 - table->bits);
    for (; table->slots[slot].key != vote.key; slot = (slot + 1) & mask) {
        if (table->slots[slot].key) continue;
        if (*count > mask / 2) return false;
        table->slots[slot].key = vote.key;
        table->used[(*count)++] = slot;
        break;
    }
    ff_add_tally(&table->slots[slot], vote);
    return true;
}

/* Tallies the keys of one partition and updates `best`. Returns false if they did not fit. */
FF_INLINE bool ff_tally_part(int bytes, const ff_label_box *box, const ff_tally_table *table,
                             uint64_t part, uint64_t parts, ff_tally *best) {
    const ff_label_window *w = box->window;
    uint64_t count = 0;
    bool fits = true;
    for (int64_t i = w[0].first; fits && i <= w[0].last; i++)
        for (int64_t j = w[1].first; fits && j <= w[1].last; j++)
            for (int64_t k = w[2].first; fits && k <= w[2].last; k++) {
                const ff_tally vote = ff_voxel_tally(bytes, box, i, j, k);
                const uint64_t hash = ff_hash_key(vote.key);
                if (vote.key && (hash & (parts - 1)) == part)
                    fits = ff_enter_vote(table, &count, vote, hash);
            }
    for (uint64_t i = 0; i < count; i++) {
        if (fits) ff_keep_winner(best, table->slots[table->used[i]]);
        table->slots[table->used[i]] = (ff_tally){0};
    }
    return fits;
}

FF_INLINE ff_label_result ff_vote_in_table(int bytes, ff_label_box *box,
                                           const ff_tally_table *table) {
    ff_read_nearest(bytes, box);
    ff_tally best = ff_tally_nearest(bytes, box);
    const uint64_t others = ff_box_weight(box) - best.weight;
    for (uint64_t part = 0, parts = best.weight < others; part < parts;)
        if (!ff_tally_part(bytes, box, table, part++, parts, &best)) part = 0, parts *= 2;
    return (ff_label_result){best.key ^ box->nearest_label, others == 0};
}

#endif

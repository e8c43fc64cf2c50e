#include "partition.h"

#include <string.h>

static uint64_t hash(const ff_key *key) {
    uint64_t mixed = 0;
    for (int w = 0; w < 3; w++) {
        mixed ^= key->word[w];
        mixed = (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15;
        mixed = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9;
    }
    return mixed >> 32;
}

/* An open-addressing hash table stores label + 1, and keys[label] is reused for that label's
 * key. */
ff_status ff_label_keys(ff_context *ctx, int32_t *label, int32_t *labels, ff_key *keys,
                        int32_t count) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = ctx};
    const uint64_t slots = (uint64_t)count * 3 / 2 + 1;
    int32_t *table;
    FF_POOL_ARRAY(&pool, table, slots);
    *labels = 0;
    for (int32_t i = 0; i < count; i++) {
        const ff_key key = keys[i];
        uint64_t slot = hash(&key) * slots >> 32;
        while (table[slot] && memcmp(&keys[table[slot] - 1], &key, sizeof key) != 0)
            slot = slot + 1 < slots ? slot + 1 : 0;
        if (!table[slot]) {
            keys[*labels] = key;
            table[slot] = ++*labels;
        }
        label[i] = table[slot] - 1;
    }
    return FF_OK;
}

ff_status ff_union_find_make(ff_pool *pool, int32_t **parent, int32_t count) {
    FF_POOL_ARRAY(pool, *parent, count);
    for (int32_t i = 0; i < count; i++) (*parent)[i] = i;
    return FF_OK;
}

int32_t ff_union_find_label(int32_t *parent, int32_t count) {
    int32_t labels = 0;
    for (int32_t i = 0; i < count; i++) parent[i] = parent[i] == i ? labels++ : parent[parent[i]];
    return labels;
}

ff_status ff_group(ff_pool *pool, ff_groups *groups, const int32_t *label, int32_t labels,
                   int32_t count) {
    FF_POOL_ARRAY(pool, groups->start, labels + 2);
    FF_POOL_ARRAY(pool, groups->member, count);
    for (int32_t i = 0; i < count; i++)
        if (label[i] >= 0) groups->start[label[i] + 2]++;
    for (int32_t g = 0; g < labels; g++) groups->start[g + 2] += groups->start[g + 1];
    for (int32_t i = 0; i < count; i++)
        if (label[i] >= 0) groups->member[groups->start[label[i] + 1]++] = i;
    return FF_OK;
}

/* Partitions of the indices from 0 to count - 1: by equal keys, by union-find, and as lists. */
#ifndef FF_LIB_MESH_PARTITION_H
#define FF_LIB_MESH_PARTITION_H

#include "pool.h"

typedef struct {
    uint64_t word[3];
} ff_key;

/* Equal keys get the same label. Labels count from 0, in order of first appearance. The keys are
 * overwritten. */
ff_status ff_label_keys(ff_context *ctx, int32_t *label, int32_t *labels, ff_key *keys,
                        int32_t count);

/* Starts with each index in a set of its own. A set's root is always its lowest index. */
ff_status ff_union_find_make(ff_pool *pool, int32_t **parent, int32_t count);

static inline int32_t ff_union_find_root(int32_t *parent, int32_t i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
}

static inline void ff_union_find_merge(int32_t *parent, int32_t a, int32_t b) {
    a = ff_union_find_root(parent, a), b = ff_union_find_root(parent, b);
    parent[a > b ? a : b] = a > b ? b : a;
}

/* Replaces each parent by its set's label, in order of first appearance. Returns the number of
 * sets. */
int32_t ff_union_find_label(int32_t *parent, int32_t count);

/* The indices with label g are member[start[g]] to member[start[g + 1] - 1], in order. */
typedef struct {
    int32_t *start, *member;
} ff_groups;

/* A counting sort by label. Indices with a negative label are left out. */
ff_status ff_group(ff_pool *pool, ff_groups *groups, const int32_t *label, int32_t labels,
                   int32_t count);

static inline int32_t ff_group_size(const ff_groups *groups, int32_t g) {
    return groups->start[g + 1] - groups->start[g];
}

#endif
